import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { viewOf } from "../../../../lib/grading/view.ts";
import { readLogs } from "./import.ts";
import { casesOf, resultsOf } from "./rows.ts";

const folder = mkdtempSync(join(tmpdir(), "probe-traces-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Real instrumentation packages wrote these files: see write.py beside them. */
const written = (name) => new URL(`../../../../fixtures/traces/${name}`, import.meta.url).pathname;

function saved(content, name = "log.jsonl") {
  const text = typeof content === "string" ? content : content.map((row) => JSON.stringify(row)).join("\n");
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function trialsOf(file, flags = {}) {
  const { rows } = resultsOf(await readLogs([file], flags), "log", flags);
  return rows.map((row) => ({ ...row, view: viewOf({ output: row.output.text, events: row.events }) }));
}

test.each(["openinference.jsonl", "genai-events.jsonl", "genai-console.txt"])(
  "%s is read whole",
  async (name) => {
    const [weather, greeting, broken] = await trialsOf(written(name));

    expect(weather.values.prompt).toBe("What is the weather in Oslo?");
    expect(weather.output).toMatchObject({
      text: "It is 4 degrees.",
      usage: { input: 20, output: 6 },
      marks: [],
    });
    expect(weather.output.latencyMs).toBeGreaterThan(0);
    expect(weather.view.messages.map(({ role }) => role)).toEqual([
      "system",
      "user",
      "assistant",
      "tool",
      "assistant",
    ]);
    expect(weather.view.toolCalls).toMatchObject([
      { name: "weather", arguments: { city: "Oslo" }, result: "4" },
    ]);
    expect(greeting.view.toolCalls).toEqual([]);
    expect(broken.verdict).toMatchObject({
      source: "backend",
      message: expect.stringContaining("overloaded"),
    });
  },
);

test("a trace becomes a case that asks its question again", async () => {
  const [weather, greeting, broken] = casesOf(await readLogs([written("openinference.jsonl")], {}));
  expect(weather.conversation.map(({ role }) => role)).toEqual(["system", "user"]);
  expect(weather.logged).toMatchObject({
    toolCalls: [{ name: "weather" }],
    contexts: [{ id: "oslo" }, { id: "bergen" }],
  });
  expect(greeting.logged).toEqual({ output: "Hello.", toolCalls: [] });
  expect(Object.keys(broken.logged)).toEqual(["error"]);
});

const span = (spanId, parentSpanId, at, attributes, more = {}) => ({
  ...{
    traceId: "t",
    spanId,
    parentSpanId,
    name: spanId,
    startTimeUnixNano: at * 1e7,
    endTimeUnixNano: at * 1e7 + 1,
  },
  attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  ...more,
});
const exported = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const chat = (prompt, reply) => ({
  "llm.request.type": "chat",
  "gen_ai.prompt.0.content": prompt,
  "gen_ai.completion.0.content": reply,
});

test("the application's answer counts, with a tool that no model asked for, and not a later call's", async () => {
  const spans = [
    span("agent", "", 0, {
      "openinference.span.kind": "AGENT",
      "input.value": "Refund?",
      "output.value": "Done.",
    }),
    span(
      "refund",
      "agent",
      1,
      { "gen_ai.operation.name": "execute_tool" },
      { status: { code: 2, message: "no" } },
    ),
    span("answer", "agent", 2, chat("Policy: ... Refund?", "Done.")),
    span("guard", "agent", 3, chat("Is this safe?", "Safe.")),
  ];
  const [{ values, output, view }] = await trialsOf(saved([exported(...spans), exported(spans[1])]));
  expect([values.prompt, output.text, output.usage]).toEqual(["Refund?", "Done.", undefined]);
  expect(view.toolCalls).toMatchObject([{ name: "refund", outcome: "failed" }]);

  const [guessed] = await trialsOf(saved([exported(...spans.slice(2))]));
  expect(guessed.output.marks).toEqual(["last-of-several-calls"]);
  const [cut] = await trialsOf(saved([exported({ ...spans[2], droppedAttributesCount: 3 })]));
  expect(cut.verdict.message).toContain("dropped attributes");
});

test("a call for a tool that is a trace of its own joins the trace that answers", async () => {
  const printed = readFileSync(written("genai-console.txt"), "utf8");
  const apart = printed.replace(/"trace_id": "\w+",(\s*"span_id": ("\w+"))/g, '"trace_id": $2,$1');
  const [weather, ...others] = await trialsOf(saved(apart));
  expect(weather.output).toMatchObject({ text: "It is 4 degrees.", usage: { input: 20, output: 6 } });
  expect(others).toHaveLength(2);
});

test("a malformed trace is refused with its file and line", async () => {
  const good = span("a", "", 0, chat("Hi", "Hello"));
  const cut = span("b", "", 1, { "gen_ai.operation.name": "chat", "gen_ai.input.messages": '[{"role": "us' });
  const pretty = JSON.stringify(exported(good, cut), null, 1);
  const line = pretty.split("\n").findIndex((text) => text.includes('"spanId": "b"')) + 1;

  await expect(trialsOf(saved(pretty, "a.json"))).rejects.toThrow(
    `a.json:${line}: in the span "b", gen_ai.input`,
  );
  await expect(trialsOf(saved([exported(good), exported({ name: "x" })]))).rejects.toThrow(
    /:2: a span.*traceId/,
  );
  await expect(trialsOf(saved(`${JSON.stringify(exported(good))}\n{"resourceSpans": [`))).rejects.toThrow(
    /:2: /,
  );
  const [spansAlone] = readFileSync(written("genai-events.jsonl"), "utf8").split("\n");
  await expect(trialsOf(saved(spansAlone))).rejects.toThrow(/:1: no trace holds the text/);
});

const said = (...texts) =>
  texts.map((content, place) => ({ role: place % 2 ? "assistant" : "user", content }));

test("a chat stands as it was logged, and silence about tools is not none", async () => {
  const [{ view, values }] = await trialsOf(saved([{ messages: said("Hi", "Hello", "Bye") }]));
  expect([values.prompt, view.output, view.toolCalls]).toEqual(["Hi", "Hello", undefined]);
  expect(view.messages).toEqual(said("Hi", "Hello", "Bye"));

  const calling = said("Hi", "Hello", "Pay", [{ type: "tool_use", id: "1", name: "pay", input: {} }]);
  const [paid, plain] = await trialsOf(saved([{ messages: calling }, { messages: said("Hi", "Hello") }]));
  expect([paid.view.output, paid.view.toolCalls[0].outcome, plain.view.toolCalls]).toEqual([
    "",
    "unknown",
    [],
  ]);

  const bad = [{ messages: said("Hi", "Hello") }, { messages: [{ role: "robot", content: "" }] }];
  await expect(trialsOf(saved(bad))).rejects.toThrow(/log.jsonl:2: messages: message 1 has the role/);
});

test("what differs between repeats is no part of the case", async () => {
  const rows = [0, 1].map((trial) => ({
    task: 7,
    trial,
    info: { goal: "g", reward: trial },
    traj: said("Hi", "Hello"),
  }));
  const trials = await trialsOf(saved(rows), {
    messages: "traj",
    case: "task",
    repeat: "trial",
    score: ["info.reward"],
  });
  expect(trials.map(({ verdict }) => verdict)).toEqual([false, true]);
  expect(trials[1].values).toEqual({ prompt: "Hi", task: 7, info: { goal: "g" } });
});

test("a reply that is logged beside its request is the output, and not an earlier one", async () => {
  const messages = said("Hi", "Hello", "Why?");
  const whole = { choices: [{ message: { role: "assistant", content: "Because" } }] };
  const trials = await trialsOf(saved(["Because", whole].map((response) => ({ messages, response }))));
  for (const { values, view } of trials) expect([values.prompt, view.output]).toEqual(["Why?", "Because"]);
});

test("a case holds the user's question, without the old contexts or the user's credentials", async () => {
  const spanWith = (spanId, parentSpanId, attributes) => ({
    ...{
      traceId: "a".repeat(32),
      spanId,
      parentSpanId,
      name: "n",
      startTimeUnixNano: "1",
      endTimeUnixNano: "2",
    },
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  });
  const spans = [
    spanWith("1".repeat(16), "", {
      "openinference.span.kind": "CHAIN",
      "input.value": '{"question": "Why?", "k": 3}',
      "input.mime_type": "application/json",
      "http.request.header.authorization": "Bearer placeholder",
      "http.route": "/ask",
    }),
    spanWith("2".repeat(16), "1".repeat(16), {
      "gen_ai.prompt.0.content": "An old passage. Why?",
      "gen_ai.completion.0.content": "Because",
    }),
  ];

  const [found] = casesOf(await readLogs([saved([{ resourceSpans: [{ scopeSpans: [{ spans }] }] }])], {}));
  expect([found.conversation, found.logged.output]).toEqual([said("Why?"), "Because"]);
  expect(found.attributes).toEqual({ "http.route": "/ask" });
});

test("a log of requests and responses is read, and a request that failed has no reply", async () => {
  const said = (role, content) => ({ role, content });
  const messages = [said("user", "Hi"), said("assistant", "Yes?"), said("user", "Why?")];
  const completion = { choices: [{ message: said("assistant", "Because") }] };
  const trials = await trialsOf(
    saved([
      { request: { messages }, response: completion },
      { request: JSON.stringify({ messages }), response: JSON.stringify(completion) },
      {
        request: { body: { system: "Be brief", messages } },
        response: { body: said("assistant", "Because") },
      },
      { request: { input: "Why?" }, response: { output: [said("assistant", "Because")] } },
      { request: { messages }, response: { error: { message: "overloaded" } } },
    ]),
  );

  expect(trials.pop().verdict.message).toBe("the chat holds no reply");
  expect(trials.map(({ values, output }) => values.prompt + output.text)).toEqual(
    Array(4).fill("Why?Because"),
  );
  expect(trials[2].view.messages[0]).toEqual(said("system", "Be brief"));
});
