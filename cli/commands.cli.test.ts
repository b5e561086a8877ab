import { existsSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { gsm8kFile, gsm8kSuite } from "../fixtures/gsm8k.ts";
import { keepProbeWarm, numberedSuite, Project, repository, serve } from "../fixtures/project.ts";

keepProbeWarm();

const sample = join(repository, "fixtures/plugins/sample.ts");

test("init writes a starter that runs, fits its schema, and is never overwritten", async () => {
  const project = new Project();
  await project.probe("init", "demo");

  const { code, stdout } = await project.probe("eval", "demo/suite.yaml");
  expect(stdout).toMatch(/after.*better/);
  expect(stdout).toContain("recorded");
  expect(existsSync(project.path(/Report: (.*)/.exec(stdout)[1]))).toBe(true);
  expect(code).toBe(0);

  const fits = new Ajv({ strict: false, logger: false }).compile(
    JSON.parse(project.read("demo/suite.schema.json")),
  );
  const suite = parse(project.read("demo/suite.yaml"));
  expect(fits(suite)).toBe(true);
  expect(fits({ ...suite, score: [{ use: "not", scorer: { use: "contains", vaule: "x" } }] })).toBe(false);
  expect((await project.probe("init", "demo")).code).toBe(2);
});

test.each([
  [["eval"], "give either a suite"],
  [["eval", "gone.yaml"], "there is no suite at gone.yaml"],
  [["eval", "x", "--repeats", "two"], "--repeats takes a whole number"],
  [["eval", "x", "--frobnicate"], "unknown option"],
  [["eval", "--resume", ".", "--limit", "2"], "cannot be used with"],
  [["eval", "--resume", "."], "not a run's folder"],
  [["verify", "gone"], "not a run's folder"],
  [["evl"], "unknown command"],
])("probe %j is one clear message and exit 2", async (words, message) => {
  const { code, stdout, stderr } = await new Project().probe(...words, "--json");

  expect(JSON.parse(stdout).error).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(2);
});

test("a run never overwrites a user's file or another run", async () => {
  const suite = numberedSuite(0, { use: "recorded", field: "q" }, { cases: "cases.jsonl" });
  const project = new Project({ "suite.yaml": suite, "cases.jsonl": '{"q":"ok"}\n' });

  expect((await project.probe("eval", "suite.yaml", "--out", ".")).stderr).toContain("would overwrite");
  expect((await project.probe("eval", "suite.yaml", "--out", "run")).code).toBe(0);
  expect((await project.probe("eval", "suite.yaml", "--out", "run")).stderr).toContain("already holds a run");
});

test("case text reaches the model and the judge byte for byte", async () => {
  const x = "{{ 7*7 }} {# a {% b $& \\n 007";
  const server = await serve(({ model }) => (model === "judge" ? '{"reason":"fine","pass":true}' : "ok"));
  const judge = { use: "judge", backend: { ...server.backend, model: "judge" }, rubric: "Says {{x}}" };
  const suite = numberedSuite(0, server.backend, {
    cases: [{ x }],
    prompt: "Echo: {{x}}",
    score: [{ use: "all", scorers: [judge] }],
  });

  const { code } = await new Project({ "suite.yaml": suite }).probe("eval", "suite.yaml");

  expect(server.requests[0].prompt).toBe(`Echo: ${x}`);
  expect(server.requests[1].body.messages.map(({ content }) => content).join()).toContain(`Says ${x}`);
  expect(code).toBe(0);
});

test("a user's plugin adds a backend, a scorer, a format and a command", async () => {
  const score = [
    { use: "equals", value: "Q0?" },
    { use: "brief", maxWords: 1 },
  ];
  const suite = numberedSuite(2, { use: "shout", ending: "?" }, { score, plugins: [sample] });
  const project = new Project({ "suite.yaml": suite });
  await project.probe("eval", "suite.yaml", "--out", "run");

  expect((await project.probe("--plugin", sample, "report", "run", "--format", "rates")).stdout).toBe(
    "shout=0.5\n",
  );
  expect((await project.probe("--plugin", sample, "greet", "you")).stdout).toBe("Hello, you\n");
  expect((await project.probe("--plugin", sample, "--help")).stdout).toContain("Say hello");
  expect((await project.probe("show", "run", "c1")).stdout).toMatch(
    /failed\n {2}user: q1\n {2}assistant: Q1\?/,
  );
});

test("compare pairs two runs by case", async () => {
  const cases = Array.from({ length: 10 }, (_, index) => ({
    q: `q${index}`,
    old: index < 8 ? "no" : "ok",
    new: "ok",
  }));
  const suiteOf = (field, rows) => numberedSuite(0, { use: "recorded", field }, { cases: rows });
  const project = new Project({
    "old.yaml": suiteOf("old", cases),
    "new.yaml": suiteOf("new", cases.toReversed()),
  });
  for (const name of ["old", "new"]) await project.probe("eval", `${name}.yaml`, "--out", name);

  const { stdout } = await project.probe("compare", "old", "new", "--json");

  expect(JSON.parse(stdout).comparisons).toMatchObject([{ cases: 10, difference: 0.8, verdict: "better" }]);
});

test.skipIf(!existsSync(gsm8kFile))(
  "the four GSM8K systems get their published totals and p-value",
  async () => {
    const systems = ["175b_finetuning", "6b_finetuning", "6b_verification", "175b_verification"];
    const suite = gsm8kSuite(systems);

    const { stdout } = await new Project({ "suite.yaml": suite }).probe("eval", "suite.yaml", "--json");

    const { cells, comparisons } = JSON.parse(stdout);
    expect(cells.map(({ passed }) => passed)).toEqual([458, 286, 515, 742]);
    expect(comparisons[1]).toMatchObject({ cases: 1319, gained: { count: 209 }, lost: { count: 152 } });
    expect(comparisons[1].p).toBeCloseTo(0.003151, 6);
  },
);
