import { defineBackend } from "../../core/plugin/contracts.ts";
import { listPrice } from "../prices/index.ts";
import { accessVariables, preloadTransport } from "../transport/index.ts";
import { inBody } from "./case-body.ts";
import { openChat } from "./chat.ts";
import { providerAt } from "./dialect.ts";
import { type ChatCompletionsOptions, completionsUrl, optionsSchema } from "./options.ts";
import { billedTokens, thinkingTokens } from "./reply-tokens.ts";

export const openAiCompatible = defineBackend<ChatCompletionsOptions>({
  options: optionsSchema,
  label: ({ model }) => model,
  model: ({ model, baseUrl }) => ({ provider: providerAt(baseUrl) ?? "openai-compatible", name: model }),
  price: listPrice,
  limitKey: (options) =>
    JSON.stringify([completionsUrl(options.baseUrl), options.model, accessVariables(options)]),
  perCase: inBody,
  thinkingTokens,
  billedTokens,
  preload: preloadTransport,
  open: (options) => openChat(options),
});
