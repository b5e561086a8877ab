import { isObject } from "../../core/json.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import type { TokenPrice } from "../../core/suite/schema.ts";

/**
 * The table's name for the vendor at each host. The table's own patterns also fit an address that merely holds a
 * vendor's, such as a proxy's, where a familiar name may be any model at any price.
 */
const vendorHosts: [string, RegExp][] = [
  ["openai", /^api\.openai\.com$/],
  ["anthropic", /^api\.anthropic\.com$/],
  ["google", /^(generativelanguage|([a-z\d-]+-)?aiplatform(\.\w+\.rep)?)\.googleapis\.com$/],
  ["aws", /^bedrock-runtime\.(?!us-gov)[a-z\d-]+\.amazonaws\.com$/],
  ["azure", /\.(openai|services\.ai|cognitiveservices)\.azure\.com$/],
  ["openrouter", /^openrouter\.ai$/],
  ["mistral", /^api\.mistral\.ai$/],
  ["groq", /^api\.groq\.com$/],
  ["deepseek", /^api\.deepseek\.com$/],
  ["x-ai", /^api\.x\.ai$/],
  ["together", /^api\.together\.(xyz|ai)$/],
  ["fireworks", /^api\.fireworks\.ai$/],
  ["cerebras", /^api\.cerebras\.ai$/],
  ["cohere", /^api\.cohere\.(ai|com)$/],
  ["moonshotai", /^api\.moonshot\.ai$/],
  ["voyageai", /^api\.voyageai\.com$/],
];

/** With these in a request, the bill is not that of the tokens at the model's usual rates. */
const billedApart =
  /^(plugins|web_search_options|search_parameters|models|provider|speed|inference_geo|serviceTier|audio)$/;

/** A tool that the server runs itself, such as a search, has a fee. */
export const isFunction = (tool: Json): boolean =>
  isObject(tool) && (tool.type === "function" || "input_schema" in tool || "functionDeclarations" in tool);

export interface PricedModel {
  baseUrl: string;
  model: string;
  body?: JsonObject;
}

/** The list price of a known model on its vendor's own service. The table loads only for such an address. */
export async function listPrice({ baseUrl, model, body = {} }: PricedModel): Promise<TokenPrice | undefined> {
  const { hostname } = new URL(baseUrl);
  const [vendor] = vendorHosts.find(([, host]) => host.test(hostname)) ?? [];
  if (!vendor || Object.keys(body).some((field) => billedApart.test(field))) return undefined;
  if (![body.tools ?? []].flat().every(isFunction)) return undefined;

  const tier = String(body.service_tier ?? "auto");
  const isUsual = /^(auto|default|standard_only|on_demand)$/.test(tier);
  return (await import("./table.ts")).priceIn(vendor, model, isUsual ? undefined : tier);
}
