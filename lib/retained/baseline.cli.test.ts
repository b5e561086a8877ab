import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project } from "../../fixtures/project.ts";
import { retainRun } from "./run.ts";

keepProbeWarm();

const cases = Array.from({ length: 200 }, (_, index) => ({
  q: `q${index}`,
  before: index < 160 ? "ok" : "no",
  alike: index > 1 && index < 162 ? "ok" : "no",
  worse: index < 130 ? "ok" : "no",
  patchy: index < 30 ? null : index < 160 ? "ok" : "no",
}));
const suiteOf = (field, gate, rows = cases.toReversed()) =>
  numberedSuite(0, { use: "recorded", field }, { cases: rows, gate: gate && { noWorseThan: gate } });

test("noWorseThan passes, fails or cannot tell, case by case against a retained run", async () => {
  const project = new Project({ "suite.yaml": suiteOf("before", undefined, cases) });
  await project.probe("eval", "suite.yaml", "--out", "first");
  await retainRun(project.path("first"), "main", { root: project.root });
  const gated = (suite, ...flags) => {
    project.write("suite.yaml", suite);
    return project.probe("eval", "suite.yaml", ...flags);
  };
  const exit = (code, stream, words) => ({ code, [stream]: expect.stringMatching(words) });

  expect(await gated(suiteOf("alike", "main"), "--out", "kept")).toMatchObject(
    exit(0, "stdout", /rules\s+out/),
  );
  expect(await gated(suiteOf("worse", "reports/main.json"))).toMatchObject(
    exit(1, "stdout", /real\s+regression/),
  );
  expect((await gated(suiteOf("worse", { report: "main", margin: 0.25 }))).code).toBe(0);
  expect(await gated(suiteOf("alike", "main"), "--limit", "20")).toMatchObject(
    exit(3, "stdout", /too\s+few/),
  );
  expect(JSON.parse((await gated(suiteOf("patchy", "main"), "--json")).stdout).gate.result).toBe("unknown");
  expect(await gated(suiteOf("q", "main", [{ q: "new" }]))).toMatchObject(
    exit(2, "stderr", /none of these cases/),
  );

  rmSync(project.path("reports"), { recursive: true });
  expect(await gated(suiteOf("alike", "main"))).toMatchObject(
    exit(2, "stderr", /suite.yaml:\d+: gate.noWorseThan: .*missing/),
  );
  expect((await project.probe("verify", "kept")).code).toBe(0);
});

/** Retains 200 cases that pass, and gives a function that runs other cases against them. */
async function withBaseline(more = {}) {
  const rows = Array.from({ length: 200 }, (_, index) => ({ q: `q${index}`, want: "ok", out: "ok" }));
  const project = new Project();
  const run = (out, some, gate, ...flags) => {
    const score = [{ use: "contains", value: "{{ want }}" }];
    project.write("suite.yaml", { ...suiteOf("out", undefined, some), score, gate, ...more });
    return project.probe("eval", "suite.yaml", "--out", out, ...flags);
  };
  await run("main", rows, undefined);
  await project.probe("retain", "main", "main");
  const edited = (change) => rows.map((row, index) => (index < 80 ? row : { ...row, ...change }));
  return { project, rows, run, edited, gate: { noWorseThan: "main" } };
}

test("a field that nothing reads does not unpair a case, and one that is read counts against the gate", async () => {
  const { project, run, edited, gate } = await withBaseline();

  expect((await run("noted", edited({ note: "new", out: "no" }), gate)).code).toBe(1);
  expect(JSON.parse((await project.probe("compare", "main", "noted", "--json")).stdout)).toMatchObject({
    cases: { paired: 200 },
    comparisons: [{ verdict: "worse" }],
  });
  expect((await project.probe("rescore", "noted")).code).toBe(1);

  expect((await run("eased", edited({ want: "no", out: "no" }), gate)).code).toBe(3);
  for (const format of ["text", "md", "json", "html", "junit"]) {
    const { stdout } = await project.probe("report", "eased", "--format", format);
    expect(stdout).toMatch(/120\s+cases\s+added\s+and\s+120\s+removed/);
  }
  const { stdout } = await project.probe("report", "eased", "--format", "csv");
  expect(stdout).toMatch(/,cases_added,cases_removed\n.*,120,120\n/);
});

test("every field counts where a scorer can read any", async () => {
  const score = [{ use: "javascript", function: "output === context.vars.want" }];
  const { run, edited, gate } = await withBaseline({ score });

  expect((await run("eased", edited({ want: "no", out: "no" }), gate)).code).toBe(3);
});

test("no gate passes under a --limit that leaves cases out", async () => {
  const { rows, run, gate } = await withBaseline();
  const part = { code: 3, stdout: expect.stringMatching(/only\s+a\s+part/) };

  expect(await run("part", rows, gate, "--limit", "199")).toMatchObject(part);
  expect(await run("rate", rows, { minPassRate: 1 }, "--limit", "100")).toMatchObject(part);
  expect((await run("whole", rows, { ...gate, minPassRate: 1 }, "--limit", "200")).code).toBe(0);
});
