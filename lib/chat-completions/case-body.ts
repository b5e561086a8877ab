import { isObject, jsonOrText } from "../../core/json.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import { isFunction } from "../prices/index.ts";

/** What a case may put in an entry's `body`. */

/** These fields choose who answers, or what the server runs. */
const fixedFields = /^(models|fallbacks|route|provider|plugins|mcp_servers|container)$/;

/** A case may fill a field that the suite names, and so never the whole `body`. */
export function inBody([option, field]: string[], given?: { body: JsonObject }): boolean {
  if (option !== "body" || field === undefined || fixedFields.test(field)) return false;
  return field !== "tools" || [given?.body.tools ?? []].flat().every(isFunction);
}

/** The vendors' fields that take no JSON as text, in either spelling. */
const typedFields =
  /^(top_?[pk]|min_p|\w+penalty|temperature|seed|(top_|response_?)?logprobs|logit_bias|parallel_tool_calls|tools|tool_?(choice|config)|(response_)?format|\w*schema|parameters)$/i;

/** A table's cell is always text. It is read as JSON for those fields, and stays text for any other. */
export function withTypedFields(body: JsonObject): JsonObject {
  const typed = (field: string, value: Json): Json => {
    if (isObject(value)) return field === "metadata" ? value : withTypedFields(value);
    if (typeof value !== "string") return value;
    if (typedFields.test(field))
      return jsonOrText(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);

    const list = /^stop(_?sequences)?$/i.test(field) && jsonOrText(value);
    return Array.isArray(list) ? list : value;
  };
  return Object.fromEntries(Object.entries(body).map(([field, value]) => [field, typed(field, value)]));
}
