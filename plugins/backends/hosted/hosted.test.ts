import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { asker } from "../../../fixtures/backend-calls.ts";
import { stream, typedEvent } from "../../../fixtures/wires/answers.ts";
import { geminiWire } from "../../../fixtures/wires/gemini.ts";
import { messagesWire } from "../../../fixtures/wires/messages.ts";
import { responsesWire } from "../../../fixtures/wires/responses.ts";
import { startStandIn } from "../conformance/index.ts";
import plugin from "./index.ts";

vi.setConfig({ testTimeout: 30_000 });
afterEach(() => vi.unstubAllEnvs());

const wires = { openai: responsesWire, anthropic: messagesWire, gemini: geminiWire };
const messages = [{ role: "user", content: "Hello" }];

async function setUp(name, options = {}, script = (request) => wires[name].reply({ text: "Hi" }, request)) {
  const { origin, requests, close } = await startStandIn(script);
  onTestFinished(close);
  return { ask: asker(plugin.backends[name], { baseUrl: origin, model: "small", ...options }), requests };
}

test.each([
  ["openai", "OPENAI_API_KEY", "authorization", "Bearer made-up"],
  ["anthropic", "ANTHROPIC_API_KEY", "x-api-key", "made-up"],
  ["gemini", "GOOGLE_GENERATIVE_AI_API_KEY", "x-goog-api-key", "made-up"],
])("%s sends a suite's address no key until the suite names %s", async (name, variable, header, value) => {
  vi.stubEnv(variable, "made-up");
  const [unnamed, named] = [await setUp(name), await setUp(name, { apiKeyEnv: variable })];
  await Promise.all([unnamed.ask(), named.ask()]);

  expect(JSON.stringify(unnamed.requests)).not.toMatch(/made-up|unused/);
  expect(Object.entries(named.requests[0].headers).filter(([, sent]) => /made-up/.test(sent))).toEqual([
    [header, value],
  ]);
});

test("Anthropic's reads and writes of its cache are told apart, and are part of the input", async () => {
  const usage = { input: 30, output: 12, cachedInput: 20, cacheWrite: 4 };
  const { ask } = await setUp("anthropic", {}, (request) =>
    messagesWire.reply({ text: "Hi", usage }, request),
  );
  expect((await ask()).usage).toEqual(usage);
});

test("body joins the call's own fields at any depth", async () => {
  const thinkingConfig = { includeThoughts: true };
  const { ask, requests } = await setUp("gemini", {
    body: { generationConfig: { thinkingConfig, seed: null } },
  });

  await ask({ messages, maxTokens: 9, seed: 1 });
  expect(requests[0].body.generationConfig).toEqual({ maxOutputTokens: 9, thinkingConfig });
});

test("a model of an unknown name that is asked to reason is asked for its reasoning back", async () => {
  const { ask, requests } = await setUp("openai", { body: { reasoning: { effort: "low" } } });
  await ask();
  expect(requests[0].body).toMatchObject({
    store: false,
    reasoning: { effort: "low" },
    include: ["reasoning.encrypted_content"],
  });
});

test.each([true, false])(
  "a temperature that would be dropped is an error, with stream: %s",
  async (stream) => {
    const { ask } = await setUp("openai", { model: "gpt-5", stream });
    await expect(ask({ messages, temperature: 0 })).rejects.toMatchObject({
      fault: "rejected",
      message: expect.stringContaining("temperature"),
    });
  },
);

test.each([
  ["context_length_exceeded", "overflow"],
  ["rate_limit_exceeded", "throttled"],
  ["insufficient_quota", "quota"],
  ["invalid_prompt", "rejected"],
])("a response that failed with %s is %s", async (code, fault) => {
  const failed = typedEvent("response.failed", { response: { error: { code, message: "No" } } });
  const { ask } = await setUp("openai", {}, () => stream([failed]));
  await expect(ask()).rejects.toMatchObject({ fault });
});

test("Anthropic's full context is a truncation, a paused turn no answer, and overload throttling", async () => {
  const ending = (from, to) => (request) =>
    stream(messagesWire.reply({ text: "So" }, request).pieces.map((piece) => piece.replace(from, to)));
  const hear = async (script) => (await setUp("anthropic", {}, script)).ask();

  expect(await hear(ending("end_turn", "model_context_window_exceeded"))).toMatchObject({ finish: "length" });
  await expect(hear(ending("end_turn", "pause_turn"))).rejects.toMatchObject({ fault: "rejected" });

  const overloaded = typedEvent("error", { error: { type: "overloaded_error", message: "Overloaded" } });
  await expect(hear(() => stream([overloaded]))).rejects.toMatchObject({ fault: "throttled" });
});

test("a response that is called completed at the token limit is a truncation", async () => {
  const turn = { text: "So", usage: { input: 5, output: 2 } };
  const { ask } = await setUp("openai", {}, (request) => responsesWire.reply(turn, request));

  expect((await ask({ messages, maxTokens: 2 })).finish).toBe("length");
  expect((await ask({ messages, maxTokens: 3 })).finish).toBe("stop");
});
