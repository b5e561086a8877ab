import { BackendError } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import { readEvents } from "./events.ts";
import type { HttpReply } from "./exchange.ts";
import { classifyFailure, errorIn } from "./failure.ts";
import { openClient } from "./send.ts";
import { parseJson, quote } from "./text.ts";

export interface FetchSettings {
  /** Whether replies are server-sent events, or one JSON document. */
  stream: boolean;
  /** Headers that replace the provider's headers of the same name. Names are in lower case. */
  headers?: Record<string, string>;
  /** More headers, for credentials that expire or that sign the finished request. */
  authorize?(request: { url: string; body?: string }): Promise<Record<string, string>>;
  /** Edits the body that the provider wrote, in place. */
  rewrite?(body: JsonObject, ofCase?: JsonObject): void;
  /**
   * Sees the document, or each event's payload, before the provider does. Undefined drops an event. `earlier` has
   * the `type` of each event before this one.
   */
  mend?(payload: Json, earlier?: ReadonlySet<Json | undefined>): Json | undefined;
}

/** The `body` that a call's case filled in. The signal is all that a provider passes on from a call to its `fetch`. */
export const caseBodies = new WeakMap<AbortSignal, JsonObject | undefined>();

/**
 * A `fetch` for the AI SDK's providers, and no more of one than they use. It resolves only with a good reply:
 * failures, those inside a 200 too, are thrown as a `BackendError` while their details are still at hand.
 */
export function createFetch(settings: FetchSettings): typeof fetch {
  const { stream, headers, authorize, rewrite, mend = (payload) => payload } = settings;
  const send = openClient();

  return async (url, init = {}) => {
    let body = init.body as string | undefined;
    if (body && rewrite) {
      const fields: JsonObject = JSON.parse(body);
      rewrite(fields, init.signal ? caseBodies.get(init.signal) : undefined);
      body = JSON.stringify(fields);
    }

    const reply = await send({
      url: String(url),
      method: init.method ?? "GET",
      headers: {
        ...(init.headers as Record<string, string>),
        ...headers,
        ...(await authorize?.({ url: String(url), body })),
      },
      body,
      signal: init.signal ?? undefined,
    });
    if (stream) return new Response(eventStream(reply, mend), { headers: reply.headers });

    const payload = await readDocument(reply);
    return new Response(JSON.stringify(mend(payload) ?? payload), { headers: reply.headers });
  };
}

/** The one JSON document of an unstreamed reply. An error inside it is thrown. */
export async function readDocument(reply: HttpReply): Promise<Json> {
  const text = await reply.text();
  const payload = parseJson(text);
  if (payload === undefined) {
    const fault = /^\s*(\{|$)/.test(text) ? "transient" : "rejected";
    const remedy = text.startsWith("data:") ? "set stream: true" : "check the address";
    throw new BackendError(fault, `the reply is not whole JSON; ${remedy}: ${quote(text)}`);
  }
  if (errorIn(payload)) throw classifyFailure({ headers: reply.headers, body: payload });
  return payload;
}

/** Rewrites the reply's events in standard form, so that the provider's parser meets none of the servers' oddities. */
function eventStream(reply: HttpReply, mend: NonNullable<FetchSettings["mend"]>): ReadableStream<Uint8Array> {
  const earlier = new Set<Json | undefined>();
  return new ReadableStream({
    start(controller) {
      readEvents(reply, (payload) => {
        const mended = mend(payload, earlier);
        if (isObject(payload)) earlier.add(payload.type);
        if (mended !== undefined) controller.enqueue(Buffer.from(`data: ${JSON.stringify(mended)}\n\n`));
      })
        .then(() => controller.close())
        .catch((error) => controller.error(error));
    },
    cancel: reply.cancel,
  });
}
