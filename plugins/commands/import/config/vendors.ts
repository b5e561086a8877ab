/**
 * Services that speak Chat Completions: promptfoo's name for each, its address, and the variable of its key. They are
 * those of promptfoo 0.126.0, and for `lambdalabs` 0.112.6. Cohere's address is from its own docs, since promptfoo
 * speaks Cohere's own format.
 */
export const compatibleVendors: Record<string, [baseUrl: string, key?: string]> = {
  ai21: ["https://api.ai21.com/studio/v1", "AI21_API_KEY"],
  aimlapi: ["https://api.aimlapi.com/v1", "AIML_API_KEY"],
  alibaba: ["https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"],
  cerebras: ["https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"],
  cohere: ["https://api.cohere.ai/compatibility/v1", "COHERE_API_KEY"],
  cometapi: ["https://api.cometapi.com/v1", "COMETAPI_KEY"],
  deepseek: ["https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"],
  fireworks: ["https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"],
  groq: ["https://api.groq.com/openai/v1", "GROQ_API_KEY"],
  "huggingface:chat": ["https://router.huggingface.co/v1", "HF_TOKEN"],
  hyperbolic: ["https://api.hyperbolic.xyz/v1", "HYPERBOLIC_API_KEY"],
  lambdalabs: ["https://api.lambda.ai/v1", "LAMBDA_API_KEY"],
  litellm: ["http://127.0.0.1:4000", "LITELLM_API_KEY"],
  llamaapi: ["https://api.llama.com/compat/v1", "LLAMA_API_KEY"],
  localai: ["http://localhost:8080/v1"],
  mistral: ["https://api.mistral.ai/v1", "MISTRAL_API_KEY"],
  moonshot: ["https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"],
  nscale: ["https://inference.api.nscale.com/v1", "NSCALE_SERVICE_TOKEN"],
  nvidia: ["https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY"],
  perplexity: ["https://api.perplexity.ai", "PERPLEXITY_API_KEY"],
  togetherai: ["https://api.together.xyz/v1", "TOGETHER_API_KEY"],
  voyage: ["https://api.voyageai.com/v1", "VOYAGE_API_KEY"],
  xai: ["https://api.x.ai/v1", "XAI_API_KEY"],
};

export const otherNames: Record<string, string> = {
  alicloud: "alibaba",
  aliyun: "alibaba",
  azureopenai: "azure",
  dashscope: "alibaba",
  hf: "huggingface",
};

/** The variables that promptfoo tries where a vendor's usual one is not set. */
export const otherKeys: Record<string, string[]> = {
  AZURE_API_KEY: ["AZURE_OPENAI_API_KEY"],
  GEMINI_API_KEY: ["GOOGLE_API_KEY"],
  HF_TOKEN: ["HF_API_TOKEN"],
  NSCALE_SERVICE_TOKEN: ["NSCALE_API_KEY"],
};

/** Variables by which promptfoo would send a vendor's requests elsewhere. */
export const vendorAddresses: Record<string, string[]> = {
  ai21: ["AI21_API_BASE_URL"],
  cohere: ["COHERE_API_BASE_URL"],
  fireworks: ["FIREWORKS_API_BASE_URL"],
  litellm: ["LITELLM_API_BASE"],
  localai: ["LOCALAI_BASE_URL"],
  mistral: ["MISTRAL_API_HOST", "MISTRAL_API_BASE_URL"],
  nvidia: ["NVIDIA_API_BASE_URL"],
  voyage: ["VOYAGE_API_BASE_URL"],
  xai: ["XAI_API_BASE_URL"],
};

/** A vendor's own settings, which go into the request as they are. */
export const vendorSettings: Record<string, string> = {
  groq: "reasoning_format include_reasoning",
  mistral: "safe_prompt random_seed prompt_mode",
  perplexity: `search_domain_filter search_recency_filter search_mode search_after_date_filter search_before_date_filter
return_related_questions return_images web_search_options`,
  togetherai: "top_k repetition_penalty min_p",
  xai: "search_parameters",
};
