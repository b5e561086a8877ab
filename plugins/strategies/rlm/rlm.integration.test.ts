import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { sha256 } from "../../../core/digest.ts";
import { Run } from "../../../core/record/run.ts";
import { Project, serve } from "../../../fixtures/project.ts";
import { evaluate } from "../../../lib/evaluate/evaluate.ts";

/** The model is a script, so these test mechanics and say nothing of how well RLM answers. */

const js = (code) => `\`\`\`js\n${code}\n\`\`\``;
const lines = (count) =>
  Array.from({ length: count }, (_, line) => `entry ${sha256(String(line))}`).join("\n");

/** Gives the replies listed under a question in turn, then the last for ever. Usage is the worst case. */
function model(turns, sub = async (prompt) => prompt.toUpperCase()) {
  return serve(async ({ messages, max_tokens }, { prompt }) => {
    const replies = turns[/Question: (.*)$/.exec(messages[1]?.content ?? "")?.[1]];
    const content = replies
      ? (replies[messages.length / 2 - 1] ?? replies.at(-1))
      : prompt.includes("No more code can run")
        ? "my best guess"
        : await sub(prompt);
    const input = messages.reduce((sum, message) => sum + message.content.length, 0);
    return typeof content === "string" ? { content, usage: { input, output: max_tokens } } : content;
  });
}

/** One trial for each question under each set of options. */
async function trials(backend, questions, strategies = [{}], { text = lines(50), ...suite } = {}) {
  const project = new Project({
    "corpus.txt": text,
    "suite.yaml": {
      cases: questions.map((q) => ({ id: q, q })),
      prompt: "{{ q }}",
      matrix: {
        backend,
        strategy: strategies.map((each) => ({
          use: "rlm",
          corpus: { path: "corpus.txt" },
          replyTokens: 100,
          ...each,
        })),
      },
      score: [{ use: "regex", value: "." }],
      ...suite,
    },
  });
  const { folder } = await evaluate(project.path("suite.yaml"), { out: project.path("run") });
  const run = await Run.open(folder);
  const all = Array.from({ length: run.tally.size }, (_, index) => {
    const [entry, grade] = [run.outputAt(index), run.gradeAt(index)];
    return { ...run.detail(entry), marks: entry.marks, outcome: grade.outcome, problem: grade.problem };
  });
  run.close();
  return all;
}

test("the corpus reaches sub-calls and never the root, whose prompt and record do not grow with it", async () => {
  const server = await model({
    read: [js("const seen = llm_query(context.slice(-70)); print(seen.length)"), "FINAL_VAR(seen)"],
    leak: [js("for (const piece of chunk_text(context, 3000)) print(piece)"), "FINAL(done)"],
  });
  const score = ["corpus-hidden"];
  const [small, leak] = await trials(server.backend, ["read", "leak"], [{}], { score });
  const before = server.requests.length;
  const [large] = await trials(server.backend, ["read"], [{}], { score, text: lines(20_000) });

  expect([small.outcome, large.outcome, leak.outcome]).toEqual(["passed", "passed", "failed"]);
  expect(large.output).toBe(`ENTRY ${sha256("19999").toUpperCase()}`);
  const roots = server.requests.slice(before).filter(({ body }) => body.messages[0].role === "system");
  expect(roots.length).toBe(2);
  expect(JSON.stringify(roots.map(({ body }) => body))).not.toMatch(/[0-9a-f]{16}/i);

  // 3549 and 1419999 characters: three digits more.
  expect(large.data.totals.rootPromptBytes - small.data.totals.rootPromptBytes).toBe(3);
  expect(JSON.stringify(large).length).toBeLessThan(JSON.stringify(small).length + 200);
});

test("a batch runs at once on the sub-backend, in order, with a receipt for each call", async () => {
  let release = () => {};
  const allHere = new Promise((resolve) => (release = resolve));
  const cheap = await serve(async (_, { prompt, number }) => {
    if (number === 3) release();
    await allHere;
    await sleep(prompt === "a" ? 50 : 0);
    return `${prompt}!`;
  });
  const root = await model({ q: [js("FINAL(llm_query_batched([...'abcde']).join(''))")] });
  const subBackend = { ...cheap.backend, price: { input: 1000, output: 2000 } };
  const [{ output, data, events }] = await trials(root.backend, ["q"], [{ subBackend, concurrency: 3 }]);

  expect([output, cheap.peakInFlight, root.requests.length]).toEqual(["a!b!c!d!e!", 3, 1]);
  // The stand-in reports 10 tokens in and 5 out.
  expect(data.receipts[1]).toMatchObject({
    promptDigest: sha256("b"),
    replyBytes: 2,
    tokens: 15,
    cost: 0.02,
  });
  expect(data.totals).toMatchObject({ subCalls: 5, calls: 6, loadedBytes: 5, cost: null });
  expect(events.filter(({ span }) => span === "call-2").map(({ type }) => type)).toEqual([
    "model-call",
    "model-reply",
    "note",
  ]);
});

test("errors go back to the model, and the common misuses of FINAL give what was meant", async () => {
  const server = await model({
    mends: [js("nope()"), "I am thinking.", js("FINAL(6 * 7)")],
    bareName: [js("const answer = 'Oslo'"), "FINAL(answer)"],
    bareWord: [js("const answer = 1"), "FINAL(Oslo)"],
    value: [js("const answer = 'Oslo'; FINAL_VAR(answer); llm_query('too late')")],
    early: [`${js("const answer = 'Oslo'")}\nFINAL("a guess")`, `${js("1")}\nFINAL_VAR("answer")`],
    noVariable: ["FINAL_VAR(answer)", 'FINAL("Oslo")'],
  });
  const all = await trials(server.backend, ["mends", "bareName", "bareWord", "value", "early", "noVariable"]);

  expect(all.map(({ output }) => output)).toEqual(["42", "Oslo", "Oslo", "Oslo", "Oslo", "Oslo"]);
  const prompts = server.requests.map(({ prompt }) => prompt);
  expect(prompts).toContain("ReferenceError: 'nope' is not defined (line 1)");
  expect(prompts).not.toContain("too late");
});

test("imagined results stay out of the history, and a block is a repeat only if it gives the same again", async () => {
  const server = await model({
    q: [`${js("var n = 0; print('real')")}\nOutput: imagined\n${js("FINAL(0)")}`].concat(
      ["print(++n)", "print(++n)", "print(n)", "print(n)", "FINAL(n)"].map(js),
    ),
  });
  const [{ output }] = await trials(server.backend, ["q"]);

  const { messages, stop } = server.requests.at(-1).body;
  expect([output, stop]).toEqual(["2", ["\n```\n\n", "\n```\nOutput"]]);
  expect(JSON.stringify(messages)).not.toContain("imagined");
  expect(server.requests.slice(1).map(({ prompt }) => prompt.trim())).toEqual([
    expect.stringMatching(/^Output:\nreal\s+What you wrote after the block was left out/),
    ...["1", "2", "2"].map((value) => `Output:\n${value}`),
    expect.stringMatching(/^You have already run this block/),
  ]);
});

test.each([
  [
    "refuses",
    { status: 400, body: { error: { message: "Unsupported parameter: 'stop' is not supported" } } },
  ],
  ["says nothing under", { content: "" }],
])("a model that %s a stop sequence is asked without one from then on", async (_, refusal) => {
  const server = await serve(({ stop }, { prompt }) =>
    stop ? refusal : js(/^Output/.test(prompt) ? "FINAL(7)" : "1"),
  );
  const [{ output, outcome }] = await trials(server.backend, ["q"], [{ contextTokens: 8192 }]);

  expect([output, outcome]).toEqual(["7", "passed"]);
  expect(server.requests.map(({ body }) => "stop" in body)).toEqual([true, false, false]);
  expect(server.requests[0].body.messages[2]).toMatchObject({
    role: "assistant",
    content: expect.stringContaining("search("),
  });
});

test("depth 0 has no sub-calls, 1 no children, and a child's spend counts in its receipt", async () => {
  const server = await model({
    top: [js("try { FINAL(rlm_query('child', 'abc')) } catch { FINAL(llm_query('flat')) }"), "FINAL(alone)"],
    child: [js("FINAL(llm_query(context))")],
  });
  const all = await trials(server.backend, ["top"], [{ depth: 0 }, { depth: 1 }, { depth: 2 }]);

  expect(all.map(({ output }) => output)).toEqual(["alone", "FLAT", "ABC"]);
  const [child, leaf] = all[2].data.receipts;
  expect(leaf).toMatchObject({ parent: child.id, depth: 2, tokens: 103 });
  const replies = all[2].events.filter(({ type, span }) => type === "model-reply" && span);
  expect(child.tokens).toBe(replies.reduce((sum, { reply }) => sum + reply.usage.input + 100, 0));
});

test.each([
  ["token-limit", { tokens: 30_000 }, ({ tokens }) => tokens <= 30_000 && tokens > 20_000],
  ["cost-limit", { cost: 0.03 }, ({ tokens }) => tokens <= 30_000 && tokens > 20_000],
  ["sub-call-limit", { subCalls: 7, iterations: 12 }, ({ plain }) => plain === 4],
  ["load-limit", { loadedBytes: 4500, iterations: 12 }, ({ plain }) => plain === 4],
  ["iteration-limit", { iterations: 6 }, ({ turns }) => turns === 6],
])(
  "children that spend for ever stop at the %s, with room for the forced answer",
  async (mark, budget, kept) => {
    const server = await model({
      top: [js("rlm_query_batched([1, 2, 3].map(() => ({ question: 'child', text: 'x' })))"), "Hmm."],
      child: [js(`for (let n = 0; n < 20; n++) llm_query("p".repeat(1000))`)],
    });
    const backend = { ...server.backend, price: { input: 1, output: 1 } };
    const [{ output, marks, data }] = await trials(backend, ["top"], [{ depth: 2, budget }]);

    // Counted at the server, apart from the ledger.
    const sent = server.requests.map(({ body }) => body.messages);
    const tokens = sent.flat().reduce((sum, { content }) => sum + content.length, 100 * sent.length);
    const turns = sent.filter((messages) => messages.length > 1).length;
    const spent = { tokens, turns, plain: sent.length - turns - 1 };
    expect(spent).toSatisfy(kept);
    expect(data.totals.tokens).toBe(tokens);
    expect([output, data.forced, marks]).toEqual([
      "my best guess",
      true,
      expect.arrayContaining(["forced", mark]),
    ]);
  },
);

test("output and time are limited too, and a cost limit needs a price", async () => {
  const server = await model(
    { prints: [js("print(context)")], waits: [js("llm_query('x')")] },
    () => new Promise(() => {}),
  );
  const [prints, unpriced] = await trials(
    server.backend,
    ["prints"],
    [{ budget: { outputBytes: 5000 } }, { budget: { cost: 1 } }],
  );
  expect(prints.marks).toEqual(["forced", "output-limit"]);
  expect(prints.data.totals).toMatchObject({ outputBytes: 5000, iterations: 2 });
  expect([unpriced.outcome, unpriced.problem.message]).toEqual(["error", expect.stringMatching(/no price/)]);
  expect(server.requests.length).toBe(3);

  const [waits] = await trials(server.backend, ["waits"], [{ budget: { seconds: 5 } }]);
  expect(waits.marks).toContain("time-limit");
  expect(waits.outcome).not.toBe("error");
});

test.each([
  ["time", 2, ["for (;;) try { for (;;); } catch {}", "/(a+)+$/.test('a'.repeat(60) + '!')"]],
  [
    "memory",
    100,
    ["for (const a = []; ; ) a.push({ b: [0] })", "for (const a = []; ; ) a.push('x'.repeat(1e6))"],
  ],
  ["stack", 100, ["const f = () => f() + 1; f()", "JSON.parse('['.repeat(1e6))"]],
])("code that runs out of %s ends its own trial and no other", async (resource, seconds, [first, second]) => {
  const server = await model({ first: [js(first)], second: [js(second)], fine: [js("FINAL('well')")] });
  const all = await trials(
    server.backend,
    ["first", "second", "fine"],
    [{ repl: { seconds, memoryMb: 32 } }],
  );

  const ended = ["my best guess", ["forced", `repl-${resource}-limit`]];
  expect(all.map(({ output, marks }) => [output, marks])).toEqual([ended, ended, ["well", []]]);
  // A trial that had lost its thread would have been run again.
  expect(server.requests.length).toBe(5);
});

test("a broken backend is an error even if the code catches it, and an overlong sub-call is the model's", async () => {
  const catching = (prompt) => [js(`try { llm_query("${prompt}") } catch (error) { FINAL(error.message) }`)];
  const server = await model({ broken: catching("a"), long: catching("b") }, (prompt) =>
    prompt === "a"
      ? { status: 500 }
      : { status: 400, body: { error: { code: "context_length_exceeded", message: "too long" } } },
  );
  const [broken, long] = await trials({ ...server.backend, retries: 0 }, ["broken", "long"]);

  expect([broken.outcome, broken.problem.source]).toEqual(["error", "backend"]);
  expect([long.output, long.data.receipts[0].error]).toEqual([
    expect.stringMatching(/too long/),
    expect.any(String),
  ]);
});

test("direct sends the same snapshot whole, and any sign of a cut is an overflow", async () => {
  const text = lines(3000);
  const server = await serve((_, { prompt }) => ({
    content: "FINAL(1)",
    usage: { input: prompt.endsWith("cuts") ? 2048 : 90_000, output: 1 },
  }));
  const arms = [{ mode: "direct" }, { mode: "direct", contextTokens: 4096 }, { depth: 0 }];
  arms.push({ mode: "direct", budget: { tokens: 1000 } });
  const all = await trials(server.backend, ["whole", "cuts"], arms, { text });

  expect(all.map(({ marks }) => marks.join())).toEqual([
    "",
    "overflow",
    "overflow",
    "overflow",
    "",
    "",
    "overflow",
    "overflow",
  ]);
  expect(server.requests.filter(({ prompt }) => prompt.includes(text)).length).toBe(2);
  const digests = all.map(({ events }) => events.find(({ kind }) => kind === "corpus").data.digest);
  expect(new Set(digests)).toEqual(new Set([sha256(text)]));
});
