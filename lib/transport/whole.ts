import { isObject } from "../../core/json.ts";
import type { CallOptions } from "../../core/plugin/context.ts";
import type { JsonObject, ModelRequest } from "../../core/plugin/model.ts";

/** A request that an agent wrote in the backend's own format, and that is sent on whole. */
export type WholeRequest = NonNullable<CallOptions["wire"]>;

/** The entry's `body` as the case filled it in, if it has templates. */
export const bodyOfCase = ({ options }: ModelRequest): JsonObject | undefined =>
  isObject(options?.body) ? options.body : undefined;

/**
 * The agent's body with what the backend's entry decides. The entry's `body` wins over the agent's fields, or two
 * cells that differ only in it would be the same.
 */
export function wholeBody(
  { body }: WholeRequest,
  request: ModelRequest,
  entry: { model: string; stream: boolean; body?: JsonObject },
): JsonObject {
  const { temperature } = request;
  // These two fields name other models for the server to fall back on, whose replies would count as this one's.
  const { models: _models, fallbacks: _fallbacks, stream: _stream, stream_options, ...kept } = body;
  return overlaid(
    {
      ...kept,
      model: entry.model,
      ...(temperature !== undefined && { temperature }),
      ...(entry.stream && { stream: true, ...(stream_options && { stream_options }) }),
    },
    bodyOfCase(request) ?? entry.body ?? {},
  );
}

function overlaid(under: JsonObject, over: JsonObject): JsonObject {
  const merged = { ...under };
  for (const [field, value] of Object.entries(over)) {
    const present = merged[field];
    if (value === null) delete merged[field];
    else if (isObject(present) && isObject(value)) merged[field] = overlaid(present, value);
    else if (Array.isArray(present) && Array.isArray(value))
      merged[field] = [...new Set([...present, ...value])];
    else merged[field] = value;
  }
  return merged;
}
