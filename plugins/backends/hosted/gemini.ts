import { randomUUID } from "node:crypto";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { type Backend, isObject, type Json, type JsonObject } from "../../../core/index.ts";
import { type Generated, languageModelBackend } from "../ai-sdk/index.ts";
import { withOptionalSchema } from "../transport/index.ts";
import { type Connection, providerSettings } from "./connection.ts";

export function open(connection: Connection): Backend {
  const mend = (payload: Json): Json | undefined => (isObject(payload) ? payload : undefined);
  const settings = providerSettings(connection, { keyHeader: "x-goog-api-key", rewrite, mend });
  const model = createGoogleGenerativeAI(settings).chat(connection.model);

  return withOptionalSchema(languageModelBackend(model, { stream: connection.stream, amend }));
}

/** A model may answer with nothing, but the server refuses an empty turn in the history. */
function rewrite(body: JsonObject): void {
  body.contents = (body.contents as { parts: Json[] }[]).filter(({ parts }) => parts.length > 0);
}

/** A malformed call is the model's own outcome. To retry it, as the provider would have us, flatters the model. */
function amend(generated: Generated): Generated {
  const { finishReason, providerMetadata, content } = generated;
  if (finishReason.raw !== "MALFORMED_FUNCTION_CALL") return generated;

  // The server keeps the call back, and at most quotes it.
  const input = String(providerMetadata?.google?.finishMessage ?? "Malformed function call");
  content.push({ type: "tool-call", toolCallId: randomUUID(), toolName: "malformed_function_call", input });
  return { ...generated, finishReason: { ...finishReason, unified: "other" } };
}
