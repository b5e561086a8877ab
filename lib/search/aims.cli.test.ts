import { expect, test } from "vitest";
import { inlinePlugin, keepProbeWarm, Project, serve } from "../../fixtures/project.ts";
import { splitItems } from "./split.ts";

keepProbeWarm();

/** Every model and reviewer here is scripted, so these test mechanics alone. */

const cases = Array.from({ length: 60 }, (_, index) => ({ id: `c${index}`, q: `question ${index}` }));
const split = { validation: 0.2, test: 0.6 };
const splits = splitItems(cases, { ...split, content: ({ q }) => [q] });
const heldOut = splits.test.map(({ item }) => item.q);

const optimizing = ["--plugin", inlinePlugin, "optimize", "--executor", "inline"];

async function searched(project: Project, ...words: string[]) {
  const { stdout, stderr, code } = await project.probe(...optimizing, ...words, "--json");
  return { code, stderr, ...JSON.parse(stdout) };
}

const grader = `export default (output) => {
  const [edits, polite] = output.split(" ").map(Number);
  return { metrics: { edits: { value: edits, better: "lower" }, polite: polite === 1 } };
};`;

test("a search lowers its primary metric, and a winner that is worse on another is refused unless the suite allows that", async () => {
  // The rude prompt saves most edits. The curt one is rude too, but only where the search cannot see it.
  const server = await serve(({ messages }, { prompt }) => {
    const replies = { plain: "8 1", rude: "1 0", curt: `3 ${Number(!heldOut.includes(prompt))}` };
    return replies[messages[0]?.content as "plain"];
  });
  const optimize = {
    modules: [{ path: "system", choices: ["rude", "curt"] }],
    split,
    budget: { calls: 400 },
  };
  const suite = {
    cases,
    prompt: "{{ q }}",
    system: "plain",
    matrix: { backend: server.backend },
    score: { use: "javascript", function: { module: "grade.mjs" } },
    primary: "edits",
    metrics: { edits: { range: [0, 10] }, polite: {} },
    optimize,
  };
  const project = new Project({ "suite.yaml": suite, "grade.mjs": grader });

  const refused = await searched(project, "suite.yaml");
  expect(refused.candidates).toContainEqual(
    expect.objectContaining({ changed: { system: "rude" }, why: "it is clearly worse on polite" }),
  );
  expect(refused.winner.admission).toMatchObject({
    admitted: false,
    reason: "it is better on edits, but it is worse on polite",
    baseline: expect.closeTo(8),
    candidate: expect.closeTo(3),
  });

  project.write("suite.yaml", { ...suite, optimize: { ...optimize, margins: { polite: "off" } } });
  const allowed = await searched(project, "suite.yaml");
  expect(allowed).toMatchObject({ status: "admitted", winner: { changes: { system: { to: "rude" } } } });
  expect(allowed.winner.admission.reason).toMatch(/^it is better on edits, but it is worse on polite/);

  project.write("suite.yaml", { ...suite, metrics: { edits: {} } });
  expect(await searched(project, "suite.yaml")).toMatchObject({
    code: 2,
    error: expect.stringContaining("range"),
  });
});

test("examples come from the training cases alone, and a dearer winner is admitted unless it misses a bound", async () => {
  const server = await serve(({ messages }, { prompt }) => ({
    content: messages.length > 1 ? "YES" : "no",
    usage: { input: messages.length * (heldOut.includes(prompt) ? 100 : 10), output: 1 },
  }));
  const suite = {
    cases,
    prompt: "{{ q }}",
    matrix: { backend: server.backend },
    score: { use: "equals", value: "YES" },
    optimize: {
      examples: { into: "strategy.history", answer: "YES", most: 2 },
      split,
      budget: { calls: 400, proposals: 1 },
    },
  };
  const project = new Project({ "suite.yaml": suite });
  const { stdout, stderr } = await project.probe(...optimizing, "suite.yaml");
  expect(stdout).toMatch(/is admitted: it is better, but it has a price in tokens/);
  expect(stdout).toMatch(/tokens 101 to 501 \(\+396%\).*cost unknown/);
  expect(stderr.match(/^Searching$/gm)).toHaveLength(1);

  const shown = server.requests
    .flatMap(({ body }) => body.messages.slice(0, -1))
    .filter(({ role }) => role === "user");
  const train = splits.train.map(({ item }) => item.q);
  expect(shown.length).toBeGreaterThan(0);
  expect(shown.filter(({ content }) => !train.includes(content))).toEqual([]);

  project.write("suite.yaml", { ...suite, gate: { metrics: { tokens: { max: 200 } } } });
  expect((await searched(project, "suite.yaml")).winner.admission).toMatchObject({
    admitted: false,
    reason: "it is better, but it misses the gate's bound on tokens",
  });
});

test.each([
  ["candidate", "admitted"],
  ["baseline", "not-admitted"],
])(
  "a winner awaits review, and once people prefer the %s it is %s with no new call",
  async (preferred, status) => {
    const server = await serve(({ messages }, { prompt }) => `${messages[0]?.content} to ${prompt}`);
    const project = new Project({
      "suite.yaml": {
        cases,
        prompt: "{{ q }}",
        system: "no",
        matrix: { backend: server.backend },
        score: { use: "contains", value: "YES" },
        optimize: { modules: [{ path: "system", choices: ["no", "YES"] }], split, budget: { calls: 400 } },
      },
    });
    const waiting = await searched(project, "suite.yaml", "--reviewed", "--out", "s");
    const calls = server.requests.length;
    expect(waiting).toMatchObject({
      code: 3,
      status: "awaiting-review",
      winner: { admission: { admitted: false } },
    });
    expect((await project.probe("adopt-candidate", waiting.winner.id, "--to", "shadow")).code).toBe(3);

    const { trials } = JSON.parse((await project.probe("review", "s/test", "--next", "30", "--json")).stdout);
    const rows = trials.map(
      (trial) => `${trial.case},${trial.cell},${trial.repeat},${trial.cell === preferred}`,
    );
    project.write("labels.csv", ["case,cell,repeat,pass", ...rows].join("\n"));
    await project.probe("review", "s/test", "--labels", "labels.csv");

    const decided = await searched(project, "--resume", "s");
    expect(decided).toMatchObject({
      code: 0,
      status,
      winner: { admission: { use: 1, review: { cases: 30 } } },
    });
    expect(server.requests).toHaveLength(calls);
    expect(JSON.parse(project.read(`reports/${decided.winner.report}.json`)).summary.reviewed.cases).toBe(30);
  },
);

test("the reflector sees the stage that it rewrites, and a reply that is cut off is no proposal", async () => {
  const server = await serve((_, { number }) =>
    number === 1 ? "```\nKEYWORDS, and half a sen" : "```\nUse KEYWORDS.\n```",
  );
  const app = `export default (q, search_prompt) => ({
    output: search_prompt.includes("KEYWORDS") ? "YES" : "no",
    stages: { read: "x".repeat(5000), search: { found: "nothing for " + q }, answer: "y".repeat(5000) },
  });`;
  const project = new Project({
    "app.mjs": app,
    "suite.yaml": {
      cases,
      matrix: {
        backend: {
          use: "javascript",
          function: { module: "app.mjs" },
          arguments: { search_prompt: "Search." },
          concurrency: 1,
        },
      },
      score: { use: "equals", value: "YES" },
      optimize: {
        modules: ["backend.arguments.search_prompt"],
        reflector: server.backend,
        split,
        budget: { calls: 400, proposals: 1 },
      },
    },
  });
  expect(await searched(project, "suite.yaml")).toMatchObject({
    status: "admitted",
    silences: 1,
    candidates: [{}, { changed: { "backend.arguments.search_prompt": "Use KEYWORDS." } }],
  });
  expect(server.requests[0].prompt).toMatch(
    /Input:\nq: (question \d+)\n\n.*stage that uses this text:\n\{"found":"nothing for \1"\}/,
  );
});
