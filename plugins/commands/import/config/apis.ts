import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { withoutEmpty } from "./access.ts";
import { listOf, mapOf } from "./source.ts";
import { bedrockTools, chatTools, geminiTools } from "./tools.ts";
import { compatibleVendors, vendorAddresses, vendorSettings } from "./vendors.ts";

/** The providers that are a vendor's API. promptfoo's own defaults are written out, so that requests stay alike. */

export interface VendorApi {
  use: string;
  /** The variable that promptfoo takes the key from. */
  key?: string;
  /** Set if the key is sent only where its variable is set. */
  needsNoKey?: boolean;
  /** Settings that people often write, and that promptfoo does not send. */
  ignored?: string[];
  /** Given where Probe's backend has no address of its own. */
  baseUrl?: string;
  /** Variables that promptfoo takes an address from. */
  addresses?: string[];
  /** Settings that go into the request as they are. */
  passed: string;
  /** Settings that `settings` reads. */
  read: string;
  settings(config: JsonObject, model: string): Record<string, unknown>;
}

const isReasoner = (model: string): boolean => /(^|\/)(o\d|gpt-([5-9]|\d\d\b(?!-turbo)))/.test(model);

const chat: VendorApi = {
  use: "openai-compatible",
  passed: `top_p frequency_penalty presence_penalty stop response_format reasoning_effort verbosity user service_tier
parallel_tool_calls logit_bias metadata store prompt_cache_key`,
  read: "max_tokens max_completion_tokens seed omitDefaults tools tool_choice functions function_call isReasoningModel o1",
  settings(config, model) {
    const { seed, omitDefaults, max_completion_tokens: limit } = config;
    const shared = { seed, body: chatTools(config) };
    if (isReasoner(model) || config.isReasoningModel || config.o1)
      return { maxTokens: limit, maxTokensField: limit ? "max_completion_tokens" : undefined, ...shared };
    return {
      temperature: config.temperature ?? (omitDefaults ? undefined : 0),
      maxTokens: config.max_tokens ?? limit ?? (omitDefaults ? undefined : 1024),
      ...shared,
    };
  },
};

/** Responses takes a schema's name and the rest beside its type, and no longer within `json_schema`. */
function responseFormat(given: Json | undefined): JsonObject | undefined {
  const { json_schema: inner, ...outer } = mapOf(given);
  const usual = outer.type === "json_schema" && { name: "response_schema", strict: true };
  return given ? { ...usual, ...outer, ...mapOf(inner) } : undefined;
}

const responses: VendorApi = {
  use: "openai",
  passed:
    "top_p reasoning instructions user service_tier tool_choice parallel_tool_calls truncation metadata include",
  read: "max_output_tokens reasoning_effort response_format verbosity tools",
  settings: ({ reasoning_effort: effort, verbosity, ...config }, model) => ({
    temperature: isReasoner(model) ? undefined : (config.temperature ?? 0),
    maxTokens: config.max_output_tokens ?? (isReasoner(model) ? undefined : 1024),
    body: withoutEmpty({
      reasoning: effort && { ...mapOf(config.reasoning), effort },
      text: withoutEmpty({ format: responseFormat(config.response_format), verbosity }),
      tools:
        config.tools &&
        listOf(config.tools)
          .map(mapOf)
          .map(({ function: inner, ...tool }) => ({ ...tool, ...mapOf(inner) })),
    }),
  }),
};

function claudeSampling(config: JsonObject, model: string): Record<string, unknown> {
  const takesNone = config.thinking || config.top_p || /claude-[a-z]+-(4-[7-9]\b|[5-9])/.test(model);
  const thoughts = Number(mapOf(config.thinking).budget_tokens ?? 0);
  return {
    temperature: config.temperature ?? (takesNone ? undefined : 0),
    maxTokens: config.max_tokens ?? (config.thinking ? Math.max(2048, thoughts + 1024) : 1024),
  };
}

const messages: VendorApi = {
  use: "anthropic",
  passed: "top_p top_k stop_sequences thinking tools tool_choice metadata service_tier",
  read: "max_tokens output_format effort extra_body",
  settings: (config, model) => ({
    ...claudeSampling(config, model),
    body: withoutEmpty({
      output_config: withoutEmpty({ format: config.output_format, effort: config.effort }),
      ...mapOf(config.extra_body),
    }),
  }),
};

const gemini: VendorApi = {
  use: "gemini",
  passed: "safetySettings toolConfig",
  read: "maxOutputTokens topP topK stopSequences generationConfig systemInstruction responseSchema tools tool_config",
  settings({
    topP,
    topK,
    stopSequences,
    generationConfig,
    systemInstruction: system,
    responseSchema,
    ...config
  }) {
    const { temperature, maxOutputTokens, ...others } = mapOf(generationConfig);
    const schema = responseSchema && { responseMimeType: "application/json", responseSchema };
    return {
      temperature: temperature ?? config.temperature,
      maxTokens: maxOutputTokens ?? config.maxOutputTokens,
      body: withoutEmpty({
        generationConfig: withoutEmpty({ topP, topK, stopSequences, ...mapOf(schema), ...others }),
        systemInstruction: typeof system === "string" ? { parts: [{ text: system }] } : (system ?? undefined),
        tools: config.tools && geminiTools(config.tools),
        toolConfig: config.toolConfig ?? config.tool_config,
      }),
    };
  },
};

/** promptfoo writes each maker's own format for Bedrock, and so has several names for one setting. */
const bedrock: VendorApi = {
  use: "bedrock",
  passed: "guardrailConfig",
  read: `region profile max_tokens maxTokens max_gen_len max_new_tokens top_p topP top_k stop stopSequences thinking
interfaceConfig inferenceConfig anthropic_version tools toolConfig additionalModelRequestFields`,
  settings({ interfaceConfig, inferenceConfig, ...outer }, model) {
    const config = { ...outer, ...mapOf(interfaceConfig), ...mapOf(inferenceConfig) };
    const { thinking, top_k, top_p = config.topP, stop = config.stopSequences } = config;
    const limit = config.max_tokens ?? config.maxTokens ?? config.max_gen_len ?? config.max_new_tokens;
    return {
      region: config.region,
      profile: config.profile,
      ...claudeSampling(withoutEmpty({ ...config, top_p, max_tokens: limit }), model),
      body: withoutEmpty({
        inferenceConfig: withoutEmpty({ topP: top_p, stopSequences: stop && listOf(stop) }),
        additionalModelRequestFields: withoutEmpty({
          thinking,
          top_k,
          ...mapOf(config.additionalModelRequestFields),
        }),
        toolConfig: config.toolConfig ?? (config.tools && bedrockTools(config.tools)),
      }),
    };
  },
};

const onVertex = (api: VendorApi): VendorApi => ({
  ...api,
  use: "vertex",
  addresses: ["VERTEX_API_HOST"],
  read: `${api.read} projectId region anthropic_version`,
  settings: (config, model) => ({
    project: config.projectId,
    location: config.region,
    ...api.settings(config, model),
  }),
});

const onAzure = (api: VendorApi, options = {}): VendorApi => ({
  ...api,
  use: "azure",
  key: "AZURE_API_KEY",
  addresses: [
    "AZURE_API_BASE_URL",
    "AZURE_OPENAI_API_BASE_URL",
    "AZURE_OPENAI_BASE_URL",
    "AZURE_API_HOST",
    "AZURE_OPENAI_API_HOST",
  ],
  read: `${api.read} apiVersion deploymentName`,
  settings: (config, model) => ({ ...options, ...api.settings(config, model) }),
});

const openai = {
  key: "OPENAI_API_KEY",
  addresses: ["OPENAI_API_HOST", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL"],
};

const compatible = Object.entries(compatibleVendors).map(([name, [baseUrl, key]]) => {
  const passed = `${chat.passed} ${vendorSettings[name] ?? ""}`.trim();
  // Perplexity's usage_tier only tells promptfoo which price to show.
  return [
    name,
    { ...chat, baseUrl, key, passed, read: `${chat.read} usage_tier`, addresses: vendorAddresses[name] },
  ];
});

const compatibleApis: Record<string, VendorApi> = Object.fromEntries(compatible);

export const apis: Record<string, VendorApi> = {
  ...compatibleApis,
  litellm: {
    ...compatibleApis.litellm,
    needsNoKey: true,
    settings: (config, model) => chat.settings({ omitDefaults: true, ...config }, model),
  } as VendorApi,
  openai: { ...chat, ...openai, baseUrl: "https://api.openai.com/v1" },
  "openai:responses": { ...responses, ...openai },
  azure: onAzure(chat),
  "azure:responses": onAzure(responses, { api: "responses" }),
  openrouter: {
    ...chat,
    use: "openrouter",
    key: "OPENROUTER_API_KEY",
    passed: `${chat.passed} provider transforms models route reasoning`,
    settings: (config, model) => ({ ...chat.settings(config, model), maxTokensField: undefined }),
  },
  anthropic: { ...messages, key: "ANTHROPIC_API_KEY", addresses: ["ANTHROPIC_BASE_URL"] },
  google: {
    ...gemini,
    key: "GEMINI_API_KEY",
    addresses: ["GOOGLE_API_HOST", "PALM_API_HOST", "GOOGLE_API_BASE_URL"],
  },
  vertex: onVertex(gemini),
  "vertex:claude": onVertex(messages),
  bedrock,
  ollama: {
    use: "ollama",
    key: "OLLAMA_API_KEY",
    needsNoKey: true,
    ignored: ["max_tokens"],
    addresses: ["OLLAMA_BASE_URL"],
    passed: "top_p stop frequency_penalty presence_penalty tools",
    read: "num_predict seed",
    settings: ({ temperature, num_predict, seed }) => ({ temperature, maxTokens: num_predict, seed }),
  },
};
