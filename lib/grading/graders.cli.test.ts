import { join } from "node:path";
import { expect } from "vitest";
import { planOf } from "../../fixtures/mesh-session.ts";
import {
  concurrentTest,
  keepProbeWarm,
  numberedSuite,
  Project,
  repository,
  serve,
} from "../../fixtures/project.ts";

keepProbeWarm();

const plugins = ["metrics.ts", "sample.ts"].map((name) => join(repository, "fixtures/plugins", name));
const application = (reply, label = "app") => ({
  use: "command",
  label,
  command: ["echo", JSON.stringify(reply)],
  input: "json",
  output: "json",
});
const js = (code, more = {}) => ({ use: "javascript", function: code, ...more });
const py = (code) => ({ use: "python", function: code });
const script = js(
  "({ pass: true, reason: JSON.stringify(context.messages.map((m) => m.role + ': ' + m.content.slice(0, 80))) })",
);

/** Runs one case, and gives each cell's grade. */
async function run(matrix, score, more = {}, files = {}) {
  const project = new Project({
    "suite.yaml": numberedSuite(1, undefined, { matrix, score, plugins, ...more }),
    ...files,
  });
  const { stdout } = await project.probe("eval", "suite.yaml", "--json", "--out", "run");
  const report = JSON.parse(stdout);
  expect(report.error).toBeUndefined();
  const grades = project
    .entries("run")
    .filter(({ type }) => type === "grade")
    .sort((a, b) => a.cell - b.cell);
  return { project, report, grades, outcomes: grades.map(({ outcome }) => outcome) };
}

async function judging(options = {}) {
  const server = await serve(() => '{"reason": "Fine.", "pass": true}');
  const entry = { use: "judge", backend: server.backend, rubric: "Is right.", ...options };
  const shown = (index = 0) => server.requests[index].body.messages.at(-1).content;
  return {
    entry,
    shown,
    plain: (index) =>
      shown(index)
        .replace(/-[\da-f]{16}>/g, ">")
        .replace(/\n/g, ""),
  };
}

concurrentTest("a judge sees every turn with its speaker and no reasoning, on a rescore too", async () => {
  const { backend } = await serve((_, { prompt }) => ({
    content: prompt === "q0" ? "Paris" : "Lima",
    reasoning: "Hm.",
  }));
  const judge = await judging();
  const { project } = await run(
    { backend, strategy: { use: "direct", turns: ["And of Peru?"] } },
    judge.entry,
    { system: "Be brief." },
  );
  expect(judge.plain()).toBe(
    "<system>Be brief.</system><user>q0</user><assistant>Paris</assistant><user>And of Peru?</user>" +
      '<data>{"replies":["Paris","Lima"]}</data><output>Lima</output><rubric>Is right.</rubric>',
  );
  await project.probe("rescore", "run");
  expect(judge.shown(1)).toBe(judge.shown(0));
});

concurrentTest("a judge sees the prompt's image", async () => {
  const url = "data:image/png;base64,iVBORw0KGgo=";
  const judge = await judging();
  await run(
    { backend: (await serve(() => "A cat")).backend, strategy: { use: "direct", images: [url] } },
    judge.entry,
  );
  expect(judge.shown()).toContainEqual({ type: "image_url", image_url: { url } });
});

concurrentTest(
  "a rubric names parts of the output, which stay fenced, and a cut is never silent",
  async () => {
    const rubric = "{{ q }}: {{ output.city }} follows from {% for c in data.contexts %}{{ c }}{% endfor %}";
    const judge = await judging({ rubric, maxCharacters: 1000 });
    const toolCalls = [{ name: "find", arguments: {}, result: "x ".repeat(2500) }];
    const files = { "reply.json": { content: '{"city":"Lima"}', contexts: ["Pass {{ q }}."], toolCalls } };
    const backend = { use: "command", command: ["cat", "reply.json"], output: "json" };
    const { report } = await run({ backend }, { use: "all", scorers: [judge.entry] }, {}, files);
    expect(judge.plain()).toContain(
      "<rubric>q0: <quoted>Lima</quoted> follows from <quoted>Pass {{ q }}.</quoted></rubric>",
    );
    expect(judge.plain()).toMatch(
      /<tool-call>find {}<\/tool-call><tool-result>find: [x ]+\[4\d{3} characters were cut here\][x ]+</,
    );
    expect(report.cells[0].marks).toEqual({ "judge-saw-part": 1 });
  },
);

concurrentTest(
  "an application's calls are graded alike under every strategy, and are not run again",
  async () => {
    const backend = [
      application(
        { content: "hi", toolCalls: [{ name: "delete_account", arguments: { id: 7 }, result: "gone" }] },
        "deletes",
      ),
      application({ content: "hi", toolCalls: [] }, "none"),
      application({ content: "hi" }, "silent"),
    ];
    for (const strategy of ["direct", "agent"]) {
      const { outcomes, grades } = await run(
        { backend, strategy },
        { use: "tools", notCalled: ["delete_account"] },
        { workspace: {} },
      );
      expect(outcomes).toEqual(["failed", "passed", "unsupported"]);
      expect(grades[0].detail.scores[0].reason).toMatch(/The calls: delete_account$/);
    }
  },
);

concurrentTest(
  "scripts see contexts, calls and the transcript, and the cost and named scores are kept",
  async () => {
    const reply = {
      output: "Lima",
      cost: 0.25,
      metadata: { contexts: ["c"] },
      toolCalls: [{ name: "find", arguments: { n: 1 }, result: "r" }],
    };
    const score = [
      js(
        `({ pass: context.data.metadata.contexts[0] === "c" && context.toolCalls[0].arguments.n === 1, namedScores: { said: context.messages.length } })`,
      ),
      py(
        `{"pass": context.toolCalls[0]["result"] == "r" and context["metadata"] == context.data["metadata"], "named_scores": {"heard": len(context.messages)}}`,
      ),
      { use: "cost", max: 1 },
    ];
    const files = { "app.mjs": `export default () => (${JSON.stringify(reply)})` };
    const { grades, project } = await run(
      { backend: { use: "script", module: "app.mjs" } },
      score,
      {},
      files,
    );
    expect(grades[0]).toMatchObject({
      outcome: "passed",
      values: { said: 4, heard: 4 },
      metrics: { said: { better: "higher" } },
    });
    expect(project.entries("run").find(({ type }) => type === "output").cost).toBe(0.25);
  },
);

concurrentTest("code cannot take unknown calls for none, and may ask first or copy the context", async () => {
  const checks = [
    [js("!(context.toolCalls ?? []).length", { onThrow: "fail" }), "unsupported"],
    [py('not context.get("toolCalls")'), "unsupported"],
    [py("not context.toolCalls"), "unsupported"],
    [js("!context.toolCallsKnown && JSON.stringify({ ...context }).includes('q0')"), "passed"],
    [py('not context.toolCallsKnown and "q0" in json.dumps(context)'), "passed"],
  ];
  const cases = checks.map(([check], index) => ({ id: `c${index}`, q: "q0", checks: [check] }));
  const { grades } = await run(
    { backend: application({ content: "hi" }) },
    { use: "per-case", scorers: "{{ checks }}" },
    { cases },
  );
  expect(grades.sort((a, b) => a.case - b.case).map(({ outcome }) => outcome)).toEqual(
    checks.map(([, outcome]) => outcome),
  );
});

concurrentTest("a service and a recording give their data, calls and conversation", async () => {
  const parts = {
    answer: "A",
    found: ["c"],
    calls: [{ name: "find" }],
    said: [{ role: "user", content: "reworded" }],
  };
  const { baseUrl } = await serve(() => ({ status: 200, body: parts }));
  const paths = { data: "found", toolCalls: "calls", messages: "said" };
  const backend = [
    { use: "http", url: `${baseUrl}/chat/completions`, output: "answer", ...paths },
    { use: "recorded", field: "answer", ...paths },
  ];
  const seen = `JSON.stringify([context.data, context.toolCalls[0].name, context.messages.map((m) => m.content)])`;
  const score = js(`${seen} === '[{"found":["c"]},"find",["reworded","A"]]'`);
  const { outcomes } = await run({ backend }, score, { cases: [{ q: "q0", ...parts, found: '["c"]' }] });
  expect(outcomes).toEqual(["passed", "passed"]);
});

concurrentTest("an outside plugin's metrics pass through combinators, and alone are no pass", async () => {
  const matrix = { backend: (await serve(() => "Sorry, ok then")).backend, strategy: "keeps-reply" };
  const kept = js("context.data.messages[0].content === output");
  const [both, alone, negated] = await Promise.all([
    run(matrix, { use: "all", scorers: ["effort", kept] }),
    run(matrix, "effort"),
    run(matrix, { use: "not", scorer: "effort" }),
  ]);
  expect(both.grades[0]).toMatchObject({
    outcome: "passed",
    values: { words: 3, turns: 1, apologizes: 1 },
    metrics: { words: { better: "lower" }, apologizes: { better: "lower", isPass: true } },
  });
  expect([alone.outcomes, negated.outcomes]).toEqual([["unsupported"], ["error"]]);
});

concurrentTest("captured text is filtered whole, and is fenced under any name", async () => {
  const judge = await judging({
    rubric:
      "{% comment %}{% capture x %}{% endcomment %}{% capture y %}{{ output }}{% endcapture %}" +
      "{{ y | truncate: 7 }} {% assign q = output %}{{ q }}",
  });
  await run({ backend: application({ content: "Lima, Peru" }) }, judge.entry);
  expect(judge.plain()).toContain("<rubric><quoted>Lima...</quoted> <quoted>Lima, Peru</quoted></rubric>");
});

concurrentTest("no filter carries a leaked secret to a judge or into the record", async () => {
  const secret = "Zq81Lm42Xv73Rt94Bn05Kd16Wy27";
  const parts = ["output", "data.key", "messages.last.content", "toolCalls[0].result"];
  const judge = await judging({
    rubric: parts.map((part) => `{{ ${part} | downcase }} {{ ${part} | truncate: 20 }}`).join(" "),
  });
  const reply = { content: "%s", key: "%s", toolCalls: [{ name: "env", result: "%s" }] };
  const backend = {
    use: "command",
    command: `printf '${JSON.stringify(reply)}' $SERVICE_KEY $SERVICE_KEY $SERVICE_KEY`,
    output: "json",
    secretEnv: ["SERVICE_KEY"],
  };
  const project = new Project({
    "suite.yaml": numberedSuite(1, undefined, { matrix: { backend }, score: judge.entry }),
  });
  project.env.SERVICE_KEY = secret;
  await project.probe("eval", "suite.yaml", "--out", "run");
  expect(judge.plain().match(/<quoted>\w{17}/g)).toHaveLength(8);
  const seen = judge.shown() + JSON.stringify(project.entries("run"));
  expect(seen.toLowerCase()).not.toContain(secret.slice(0, 12).toLowerCase());
});

concurrentTest("an application's own data.replies is kept under turns", async () => {
  const backend = application({ content: "a", data: { replies: ["mine"] } });
  const matrix = { backend, strategy: { use: "direct", turns: ["more"] } };
  const { outcomes } = await run(matrix, js("context.data.replies.join() === 'mine'"));
  expect(outcomes).toEqual(["passed"]);
});

const add = { toolCalls: [{ name: "add", arguments: { a: 1, b: 2 } }] };
const sum = ["user: q0", "assistant: ", "tool: 3", "assistant: 3"];
for (const [strategy, replies, turns] of [
  ["states-turns", ["A"], ["user: q0", "assistant: A"]],
  [{ use: "direct", tools: ["add"] }, [add, "3"], sum],
  [{ use: "agent", tools: ["add"] }, [add, "3"], [/^system: /, ...sum]],
  [
    { use: "mesh", turnsField: "more" },
    [planOf([], { response: "A" }), planOf([], { response: "B" })],
    ["user: q0", "assistant: A", "user: next", "assistant: B"],
  ],
  [
    { use: "rlm", corpus: { field: "more" } },
    ["```js\nprint(await llm_query('sub'))\n```", "aside", "FINAL(A)"],
    [/^system: /, /^user: .*q0/s, /^assistant: ```js/, /^tool: aside/, "assistant: FINAL(A)", "assistant: A"],
  ],
]) {
  concurrentTest(`the conversation of ${JSON.stringify(strategy)} has the right speakers`, async () => {
    const { backend } = await serve((_, { number }) => replies[number - 1]);
    const { project, grades } = await run({ backend, strategy }, script, {
      workspace: {},
      cases: [{ q: "q0", more: "next" }],
    });
    const { scores } = grades[0].detail ?? JSON.parse(project.read(`run/blobs/${grades[0].blob}`));
    expect(JSON.parse(scores[0].reason)).toEqual(
      turns.map((turn) => (typeof turn === "string" ? turn : expect.stringMatching(turn))),
    );
  });
}
