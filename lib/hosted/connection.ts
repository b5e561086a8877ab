import type { LanguageModelV3 } from "@ai-sdk/provider";
import { isObject } from "../../core/json.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import { createFetch, type FetchSettings } from "../transport/index.ts";

/** How to reach one model, whatever its wire format. */
export interface Connection {
  /** The address before the format's own path, such as `/responses`. A query is kept. */
  baseUrl: string;
  model: string;
  /** The headers, with names in lower case. They include the key, and no other key is sent. */
  headers: Record<string, string>;
  authorize?: FetchSettings["authorize"];
  stream: boolean;
  /** More fields for each request, merged at every depth. Null removes a field. */
  body?: JsonObject;
  /** Edits each request in place, last of all. */
  rewrite?(body: JsonObject): void;
}

export interface ProviderSettings {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** Makes a provider of the AI SDK. A cloud has its own for a format that it resells. */
export type ProviderMaker = (settings: ProviderSettings) => (model: string) => LanguageModelV3;

export interface Repairs {
  /** The header in which the provider would send its key. */
  keyHeader: string;
  rewrite?(body: JsonObject): void;
  mend: FetchSettings["mend"];
}

/** Settings that leave a provider no address, key or network of its own. */
export function providerSettings(connection: Connection, repairs: Repairs): ProviderSettings {
  const { origin, pathname, searchParams } = new URL(connection.baseUrl);

  const send = createFetch({
    stream: connection.stream,
    headers: connection.headers,
    authorize: connection.authorize,
    mend: repairs.mend,
    rewrite(body, ofCase) {
      repairs.rewrite?.(body);
      merge(body, ofCase ?? connection.body ?? {});
      connection.rewrite?.(body);
    },
  });

  return {
    baseURL: origin + pathname.replace(/\/$/, ""),
    // Given no key, the provider would read the vendor's variable, whatever the address.
    apiKey: "unused",
    fetch(address, init = {}) {
      const url = new URL(String(address));
      for (const [name, value] of searchParams) url.searchParams.set(name, value);

      const headers = new Headers(init.headers);
      headers.delete(repairs.keyHeader);
      return send(url, { ...init, headers: Object.fromEntries(headers) });
    },
  };
}

/** What the call itself set stands, so that `body` cannot override a judge's schema or a limit. */
function merge(body: JsonObject, extra: JsonObject): void {
  for (const [field, value] of Object.entries(extra)) {
    const present = body[field];
    if (value === null) delete body[field];
    else if (isObject(present) && isObject(value)) merge(present, value);
    else if (Array.isArray(present) && Array.isArray(value))
      body[field] = [...new Set([...present, ...value])];
    else body[field] ??= structuredClone(value);
  }
}
