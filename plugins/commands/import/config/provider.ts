import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import type { Environment } from "./environment.ts";
import { type ConfigSource, isCode } from "./source.ts";

/** A provider in one form, whichever it was written in. */
export interface Provider {
  id: string;
  label?: string;
  config: JsonObject;
  delay?: Json;
  /** The labels of the only prompts that it is given. */
  prompts?: string[];
  transform?: Json;
  place: string;
  source: ConfigSource;
  environment: Environment;
  delegates: { backend(provider: Provider, lacking: string): Entry };
}

export type ProviderContext = Pick<Provider, "source" | "environment" | "delegates">;

/** Whether the provider is the user's own code or service, which may return `metadata` beside its output. */
export const isApplication = (id: string): boolean => isCode(id) || /^(https?|python)(:|$)/.test(id);
