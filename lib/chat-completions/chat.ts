import { BackendError } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import type { CallContext } from "../../core/plugin/context.ts";
import type { Backend } from "../../core/plugin/contracts.ts";
import type { Json, ModelRequest } from "../../core/plugin/model.ts";
import {
  accessHeaders,
  type FetchSettings,
  type HttpReply,
  openClient,
  quote,
  readDocument,
  readEvents,
  withOptionalSchema,
  withOutcomes,
} from "../transport/index.ts";
import { dialectAfter, dialectOf } from "./dialect.ts";
import { type ChatCompletionsOptions, completionsUrl } from "./options.ts";
import { ReplyReader } from "./reply.ts";
import { bodyWriter } from "./request.ts";
import { chatDocument, wholeChatBody } from "./whole.ts";

/**
 * Chat Completions is spoken here, and not through the AI SDK's provider. That provider merges distinct tool calls,
 * drops fields that must be replayed, takes a missing count for zero, and is the largest cost of a quick trial.
 */
export function openChat(options: ChatCompletionsOptions, authorize?: FetchSettings["authorize"]): Backend {
  const url = completionsUrl(options.baseUrl);
  const headers = { "content-type": "application/json", ...accessHeaders(options) };
  const bodyOf = bodyWriter(options);
  const send = openClient();
  let known = dialectOf(options);

  async function post(request: ModelRequest, call: CallContext, dialect = known): Promise<HttpReply> {
    const { wire } = call;
    try {
      const body = wire ? wholeChatBody(wire, request, options, dialect) : bodyOf(request, dialect);
      const signed = authorize ? { ...headers, ...(await authorize({ url, body })) } : headers;
      return await send({ url, method: "POST", headers: signed, body, call });
    } catch (error) {
      const next = dialectAfter(error, dialect, options);
      if (!next) throw error;

      const response = await post(request, call, next);
      known = next;
      return response;
    }
  }

  const chat: Backend = {
    wire: "chat",
    async generate(request, call) {
      const { wire, onDelta } = call;
      const response = await post(request, call);
      const payloads: Json[] = [];
      const reader = new ReplyReader(options.stream ? onDelta : undefined);

      if (options.stream) {
        await readEvents(response, (payload) => {
          reader.add(payload);
          if (wire) payloads.push(payload);
        });
        if (!reader.ending) throw new BackendError("transient", "the stream ended without a finish reason");
      } else {
        const document = await readDocument(response);
        if (!isObject(document) || !Array.isArray(document.choices)) {
          const message = `the reply is not what the API should send: ${quote(JSON.stringify(document))}`;
          throw new BackendError("rejected", message);
        }
        reader.add(document);
        payloads.push(document);
      }

      const reply = reader.reply();
      if (wire) reply.opaque = options.stream ? chatDocument(payloads, reply) : payloads[0];
      return reply;
    },
  };
  return withOptionalSchema(withOutcomes(chat));
}
