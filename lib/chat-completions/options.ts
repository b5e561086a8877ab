import { z } from "zod";
import { accessOptions, endpointSchema } from "../transport/index.ts";
import { withTypedFields } from "./case-body.ts";

/** Fields that `body` may not set, each with what to do instead. */
const reserved = new Map([
  ["model", "use the option model"],
  ["stream", "use the option stream"],
  ["messages", "use the suite's prompt and system"],
  ["input", "use the suite's prompt and system"],
  ["contents", "use the suite's prompt and system"],
  ["n", "use the suite's repeats"],
  // Limits and budgets reserve tokens by this setting, so it must not be bypassed.
  ["max_tokens", "use the setting maxTokens"],
  ["max_output_tokens", "use the setting maxTokens"],
  ["max_completion_tokens", "use the setting maxTokens, with maxTokensField: max_completion_tokens"],
  ["api_key", "it would be saved with the run; put it in a variable, and name that in apiKeyEnv"],
]);

export const optionsSchema = z.object({
  baseUrl: endpointSchema("apiKeyEnv or headersEnv").describe("The address before /chat/completions"),
  model: z.string().min(1),
  ...accessOptions.shape,
  stream: z.boolean().default(false),
  maxTokensField: z
    .enum(["max_tokens", "max_completion_tokens"])
    .optional()
    .describe("How maxTokens is sent. By default max_completion_tokens to OpenAI and Azure, else max_tokens"),
  body: z
    .record(z.string(), z.json())
    .superRefine((body, context) => {
      for (const [field, remedy] of reserved) {
        if (field in body)
          context.addIssue({ code: "custom", path: [field], message: `not allowed: ${remedy}` });
      }
    })
    .overwrite(withTypedFields)
    .default({})
    .describe("More fields for every request. Null removes a field"),
});

export type ChatCompletionsOptions = z.infer<typeof optionsSchema>;

/** Takes the endpoint's full address too, which people often paste, and keeps a query such as Azure's. */
export function completionsUrl(baseUrl: string): string {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/(\/chat\/completions)?\/?$/, "")}/chat/completions`;
  return url.href;
}
