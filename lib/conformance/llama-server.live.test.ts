import { describe, test } from "vitest";
import { openBuiltIn } from "../../fixtures/backend-calls.ts";
import { liveChecks } from "./index.ts";

/** Runs only where LLAMA_SERVER_URL names a running llama-server. See docs/plugins.md. */
const origin = process.env.LLAMA_SERVER_URL;
const properties = origin && (await (await fetch(`${origin}/props`)).json());

describe.skipIf(!origin).each([
  ["openai-compatible", true, []],
  ["openai-compatible", false, ["streaming"]],
  // Its /v1/responses ignores text.format.
  ["openai", true, ["schemas"]],
  ["openai", false, ["schemas", "streaming"]],
  ["anthropic", true, []],
  ["anthropic", false, ["streaming"]],
])("%s, with stream: %s, against llama-server", (name, stream, lacks) => {
  const options = { baseUrl: `${origin}/v1`, model: "small", stream, body: { temperature: 0 } };
  const contextTokens = properties?.default_generation_settings.n_ctx;

  for (const check of liveChecks({ open: () => openBuiltIn(name, options), lacks, contextTokens })) {
    test(check.name, check.run, 300_000);
  }
});
