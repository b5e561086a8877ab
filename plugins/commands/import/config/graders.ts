import { InputError } from "../../../../core/errors.ts";
import { isObject } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { defaultGrader } from "./default-graders.ts";
import { embeddingOptions } from "./models.ts";
import type { Provider, ProviderContext } from "./provider.ts";
import { backendOf, readProviders } from "./providers.ts";

type GraderKind = keyof typeof kinds;

const kinds = {
  text: { flag: "grader", noun: "judge" },
  embedding: { flag: "embedder", noun: "embedder" },
  classification: { noun: "classifier" },
  moderation: { noun: "moderator" },
} as const;

const moderator = "openai:moderation:omni-moderation-latest";

/** Reads judges and embedders. Outputs are sent to these, so the import names any that the user did not. */
export class Graders {
  readonly #context: ProviderContext;
  /** Graders are kept by kind and by what was written, so that a provider is read once however many tests name it. */
  readonly #known = new Map<string, Promise<JsonObject>>();

  constructor(context: ProviderContext) {
    this.#context = context;
  }

  /** A judge's backend, or the options of `similar` that name its embedder. */
  of(kind: GraderKind, written: Json | undefined, place: string): Promise<JsonObject> {
    const key = JSON.stringify([kind, written]);
    const found =
      this.#known.get(key) ??
      this.provider(kind, written, place).then(kind === "text" ? backendOf : embeddingOptions);
    this.#known.set(key, found);
    return found;
  }

  /** The grader of assertions that name none. */
  usual(kind: GraderKind, place: string): string {
    const { source, environment } = this.#context;
    if (kind === "classification")
      throw new InputError(
        "name the classifier as the assertion's provider: huggingface:text-classification:MODEL",
      );
    if (kind === "moderation") {
      source.decisions.add(place, `the moderator is ${moderator}, as in promptfoo`);
      return moderator;
    }

    const { flag, noun } = kinds[kind];
    const named = source.choices[flag];
    if (named) return named;

    const { id, key } = defaultGrader(kind, environment, place);
    const reason = key ? `since ${key} is set` : "since no vendor's key is set";
    source.decisions.add(
      source.file,
      `where no ${noun} is named, outputs go to ${id}, promptfoo's choice ${reason}. --${flag} names another`,
    );
    return id;
  }

  async provider(kind: GraderKind, written: Json | undefined, place: string): Promise<Provider> {
    const { noun } = kinds[kind];
    const isByKind = isObject(written) && Object.keys(kinds).some((key) => key in written);
    const given =
      (isByKind ? (written[kind] ?? (written.id ? written : undefined)) : written) ?? this.usual(kind, place);

    const [provider, other] = await readProviders(given, place, this.#context);
    if (!provider || other) throw new InputError(`the ${noun} must be one provider`);
    return provider;
  }
}
