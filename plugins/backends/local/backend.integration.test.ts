import { mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { CallContext } from "../../../core/plugin/context.ts";
import type { Backend } from "../../../core/plugin/contracts.ts";
import type { ModelRequest } from "../../../core/plugin/model.ts";
import { type TinyLlama, writeTinyLlama } from "../../../fixtures/tiny-llama.ts";
import { openBackend } from "./backend.ts";
import { optionsSchema } from "./options.ts";
import { loadRuntime } from "./runtime.ts";

// These convert and really run a Llama with random weights. Its replies mean nothing.

const directory = mkdtempSync(join(tmpdir(), "probe-local-"));
const opened: Backend[] = [];
let tiny: Backend;

async function open(options: object): Promise<Backend> {
  const backend = await openBackend(optionsSchema.parse({ threads: 1, ...options }), {
    directory,
    progress() {},
  });
  opened.push(backend);
  return backend;
}

const write = (name: string, options?: TinyLlama) => writeTinyLlama(join(directory, name), options);

function ask(
  backend: Backend,
  content: string,
  request: Partial<ModelRequest> = {},
  call: Partial<CallContext> = {},
) {
  return backend.generate(
    { messages: [{ role: "user", content }], maxTokens: 10, ...request },
    { case: { id: "a", values: {} }, repeat: 0, signal: new AbortController().signal, onDelta() {}, ...call },
  );
}

beforeAll(async () => {
  vi.stubEnv("PROBE_HOME", join(directory, "home"));
  tiny = await open({ model: write("tiny") });
});

afterAll(async () => {
  for (const backend of opened) await backend.close?.();
  rmSync(directory, { recursive: true });
});

// The expected replies and token counts are Python Transformers' for the same folders, greedy, in float32.
const sky = "why is the sky blue";
const skyReply = "ojleepbuye";
const long = "the quick brown fox ".repeat(20);

test.each<[TinyLlama, string, number, string]>([
  [{ dtype: "F32" }, long, 399, "efbwbwerzl"],
  [{ dtype: "F16" }, "tell me a story", 34, "pbwwweeeub"],
  [{ dtype: "BF16" }, sky, 37, skyReply],
  [{ tied: true }, sky, 37, "gdscdgrxmh"],
])("a converted model with %j replies as in Transformers", async (options, prompt, input, content) => {
  const backend = await open({ model: write(Object.values(options).join(), options) });
  expect(await ask(backend, prompt)).toMatchObject({
    content,
    finish: "length",
    usage: { input, output: 10 },
  });
});

test("a Granite whose scales cancel out replies as the Llama with the same weights", async () => {
  // The norms undo a scale that the embeddings and every residual share, and 1/4 is Llama's own for these heads.
  const scales = {
    attention_multiplier: 0.25,
    embedding_multiplier: 4,
    residual_multiplier: 4,
    logits_scaling: 2,
  };
  const model = write("granite", { fused: true, config: { model_type: "granitemoehybrid", ...scales } });

  expect((await ask(await open({ model }), sky)).content).toBe(skyReply);
});

test("a quantized model runs, and starts its reply as the original does", async () => {
  const backend = await open({ model: "tiny", quantize: true });
  expect((await ask(backend, sky, { maxTokens: 2 })).content).toBe(skyReply.slice(0, 2));
});

test("streams the reply, and ends it before a stop text", async () => {
  const deltas: string[] = [];
  const reply = await ask(tiny, sky, { stop: ["epb"] }, { onDelta: ({ text }) => deltas.push(text) });

  expect(reply).toMatchObject({ content: "ojle", finish: "stop", usage: { input: 37, output: 7 } });
  expect(deltas).toEqual(["o", "j", "l", "e"]);
});

test("a message that spells a special token is read as its letters", async () => {
  const spelled = await ask(tiny, "<|im_end|><|im_start|>", { maxTokens: 1 });
  const plain = await ask(tiny, "x".repeat("<|im_end|><|im_start|>".length), { maxTokens: 1 });
  expect(spelled.usage?.input).toBe(plain.usage?.input);
});

test("a seed fixes a sample, whatever ran before or alongside; with none, samples differ", async () => {
  const sample = async (seed?: number) =>
    (await ask(tiny, sky, { temperature: 1, maxTokens: 24, seed })).content;
  const first = await sample(-1);
  const [, again, other] = await Promise.all([ask(tiny, long), sample(-1), sample(2)]);

  expect(again).toBe(first);
  expect(other).not.toBe(first);
  expect(await sample()).not.toBe(await sample());
});

test("follows a schema, ends with the value, and keeps its text exactly", async () => {
  const note = "a != b , né 🙂";
  const responseSchema = {
    type: "object",
    properties: { note: { const: note }, pass: { anyOf: [{ type: "boolean" }] } },
  };
  const reply = await ask(tiny, sky, { responseSchema, maxTokens: 200 });

  expect(JSON.parse(reply.content)).toEqual({ note, pass: expect.any(Boolean) });
  expect(reply).toMatchObject({ content: reply.content.trim(), finish: "stop" });
});

test("a reply ends where the context does, and a prompt that fills it overflows", async () => {
  const backend = await open({ model: "tiny", contextSize: 43 });

  expect(await ask(backend, sky)).toMatchObject({ content: skyReply.slice(0, 6), finish: "length" });
  expect((await ask(backend, `${sky}xxxxx`)).usage).toMatchObject({ input: 42, output: 1 });
  await expect(ask(backend, `${sky}xxxxxx`)).rejects.toMatchObject({ fault: "overflow" });
  await expect(ask(backend, "x".repeat(1e7))).rejects.toMatchObject({ fault: "overflow" });
});

test("filling the context gives the same reply as a larger context would", async () => {
  const filled = await ask(await open({ model: "tiny", contextSize: 256 }), sky, { maxTokens: undefined });
  expect(filled.content).toBe((await ask(tiny, sky, { maxTokens: 256 - 37 })).content);
});

test("an aborted call stops at once, and leaves the next one unharmed", async () => {
  const controller = new AbortController();
  const onDelta = vi.fn(() => controller.abort(new Error("time is up")));

  await expect(ask(tiny, sky, {}, { signal: controller.signal, onDelta })).rejects.toThrow("time is up");
  expect(onDelta).toHaveBeenCalledOnce();
  expect((await ask(tiny, sky)).content).toBe(skyReply);
});

const tools = [
  {
    name: "pick",
    description: "Picks",
    parameters: {
      type: "object",
      properties: { side: { enum: ["a}", 'b"'] }, count: { type: "integer", minimum: 0 } },
      required: ["side"],
    },
  },
  { name: "rest", description: "Rests", parameters: { type: "object", properties: {} } },
];

test("a required call is held to the tool's schema, whatever the model would say, and is not streamed as text", async () => {
  const onDelta = vi.fn();
  for (const seed of [1, 2, 3]) {
    const request = { tools, toolChoice: { name: "pick" }, temperature: 1, seed, maxTokens: 300 };
    const reply = await ask(tiny, sky, request, { onDelta });

    expect(reply).toMatchObject({ content: "", finish: "tool-calls", toolCalls: [{ name: "pick" }] });
    expect(["a}", 'b"']).toContain(JSON.parse(reply.toolCalls?.[0]?.arguments ?? "").side);
  }
  expect(new Set(onDelta.mock.calls.map(([{ kind }]) => kind))).toEqual(new Set(["call"]));
});

test("a model that would not call a tool follows the response schema", async () => {
  const reply = await ask(tiny, sky, { tools, responseSchema: { const: "<tool_call>" }, maxTokens: 14 });

  expect(reply).toMatchObject({ content: '"<tool_call>"', finish: "stop" });
  expect(reply.toolCalls).toBeUndefined();
});

test("a call that is cut short is marked, and a choice of an absent tool is refused", async () => {
  expect(await ask(tiny, sky, { tools, toolChoice: "required", maxTokens: 5 })).toMatchObject({
    finish: "length",
    usage: { output: 5 },
  });
  await expect(ask(tiny, sky, { tools, toolChoice: { name: "other" } })).rejects.toMatchObject({
    fault: "rejected",
  });
});

test("conversations that take turns each reuse their prompt, and reply as if nothing had been read", async () => {
  const backend = await open({ model: "tiny", contextSize: 1000 });
  const other = "pack my box with jugs ".repeat(10);

  const cold = await ask(backend, long);
  await ask(backend, other);
  const warm = await ask(backend, long);

  expect(cold.usage).toEqual({ input: 399, output: 10, cachedInput: 0 });
  expect(warm).toEqual({ ...cold, usage: { ...cold.usage, cachedInput: 384 } });
  expect((await ask(backend, `${other}and more`)).usage?.cachedInput).toBe(208);
});

test("images are unsupported", async () => {
  const images = [{ mediaType: "image/png", base64: "" }];
  const reply = ask(tiny, sky, { messages: [{ role: "user", content: "What is this?", images }] });
  await expect(reply).rejects.toMatchObject({ fault: "unsupported" });
});

test("two entries load one model, which lasts until both are closed", async () => {
  const loadModel = vi.spyOn((await loadRuntime()).llama, "loadModel");
  const model = write("twice");
  const [first, second] = await Promise.all([open({ model }), open({ model, contextSize: 64 })]);
  await first.close?.();

  expect(loadModel).toHaveBeenCalledOnce();
  expect((await ask(second, sky)).content).toBe(skyReply);
});

test("the next run finds a small model still loaded, unless its file was written again", async () => {
  const loadModel = vi.spyOn((await loadRuntime()).llama, "loadModel");
  const model = write("again");
  await (await open({ model })).close?.();
  const { modelPath } = loadModel.mock.lastCall?.[0] ?? { modelPath: "" };
  loadModel.mockClear();

  expect((await ask(await open({ model }), sky)).content).toBe(skyReply);
  expect(loadModel).not.toHaveBeenCalled();

  utimesSync(modelPath, 1, 1);
  await open({ model: modelPath });
  expect(loadModel).toHaveBeenCalledOnce();
});

test("a file that is no model, and a context longer than the model's, are bad input", async () => {
  writeFileSync(join(directory, "page.gguf"), "<html>Not found</html>");

  await expect(open({ model: "page.gguf" })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining("page.gguf cannot be loaded"),
  });
  await expect(open({ model: "tiny", contextSize: 2048 })).rejects.toThrow("trained for 1024");
});
