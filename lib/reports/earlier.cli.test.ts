import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Run } from "../../core/record/run.ts";
import { keepProbeWarm, Project, repository } from "../../fixtures/project.ts";
import { digestOf } from "../retained/folder.ts";
import { readRetained } from "../retained/index.ts";
import { summarizeAsEarlier } from "./earlier.ts";

keepProbeWarm();

/** `fixtures/released` was written by release 0.1.0, against a scripted server. */
function released(): Project {
  const project = new Project();
  cpSync(join(repository, "fixtures/released"), project.root, { recursive: true });
  return project;
}

const tamperings = {
  "cells[0].passed": (report) => report.cells[0].passed++,
  "cells[0].passRate": (report) => Object.assign(report.cells[0], { passRate: 0.9 }),
  "comparisons[0].p": (report) => Object.assign(report.comparisons[0], { p: 0.001 }),
  "comparisons[0].verdict": (report) => Object.assign(report.comparisons[0], { verdict: "worse" }),
};

test("a run of release 0.1.0 verifies, and an edit to its report shows", async () => {
  const project = released();
  const stored = project.read("run/report.json");
  expect((await project.probe("verify", "run")).code).toBe(0);

  const gate = { "gate.result": (report) => Object.assign(report.gate, { result: "passed" }) };
  for (const [path, tamper] of Object.entries({ ...tamperings, ...gate })) {
    const report = JSON.parse(stored);
    tamper(report);
    project.write("run/report.json", report);
    expect(await project.probe("verify", "run")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(path),
    });
  }
});

test("its record is reported by today's method, with the errored trial's cost unknown", async () => {
  const project = released();
  const report = JSON.parse((await project.probe("report", "run", "--json")).stdout);

  expect(JSON.parse(project.read("run/report.json")).cells[1].cost).toMatchObject({ p50: 0 });
  expect(report.cells[1]).toMatchObject({ cost: null, spend: { cost: null, inputTokens: 150 } });
  expect(report).toMatchObject({ format: 1, run: { limit: 9 }, comparisons: [{ test: "gaffke" }] });
  await project.probe("retain", "run", "again");
  expect(readRetained(project.path("reports/again.json")).summary.comparisons[0].test).toBe("gaffke");
});

test.each(["gated", "early"])(
  "its retained report %s opens, and an edit shows under a new digest",
  (name) => {
    const project = released();
    const file = `reports/${name}.json`;
    const stored = project.read(file);
    expect(readRetained(project.path(file)).summary.comparisons[0].verdict).toBe("better");

    for (const [path, tamper] of Object.entries(tamperings)) {
      const report = JSON.parse(stored);
      tamper(report.summary);
      project.write(file, { ...report, digest: digestOf(report) });
      expect(() => readRetained(project.path(file))).toThrow(path);
    }
  },
);

const suiteOf = (cases, report) => ({
  cases,
  prompt: "{{ q }}",
  matrix: { backend: { use: "recorded", field: "answer" } },
  score: [{ use: "contains", value: "ok" }],
  gate: { noWorseThan: report },
});

test("its retained reports serve as baselines, for cases that have gained an unread field too", async () => {
  const project = released();
  const gated = async (size, passing, report) => {
    const cases = Array.from({ length: size }, (_, at) => ({
      q: `q${at}`,
      answer: at < passing ? "ok" : "no",
    }));
    project.write("suite.yaml", suiteOf(cases, report));
    const { code, stdout } = await project.probe("eval", "suite.yaml", "--json");
    return [code, JSON.parse(stdout).gate.cases];
  };

  expect(await gated(100, 100, "main")).toEqual([0, { paired: 100, added: 0, removed: 0 }]);
  expect(await gated(100, 10, "main")).toEqual([1, { paired: 100, added: 0, removed: 0 }]);
  expect(await gated(80, 80, "main")).toEqual([3, { paired: 80, added: 0, removed: 20 }]);
  expect((await gated(10, 10, { report: "gated", cell: "old" }))[1]).toEqual({
    paired: 9,
    added: 1,
    removed: 0,
  });
});

test("a new run's report cannot claim the earlier method", async () => {
  const project = new Project({
    "suite.yaml": { ...suiteOf([{ q: "q", answer: "ok" }], ""), gate: undefined },
  });
  await project.probe("eval", "suite.yaml", "--out", "run");
  const run = await Run.open(project.path("run"));
  project.write("run/report.json", summarizeAsEarlier(run));
  run.close();

  expect(await project.probe("verify", "run")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("disagrees"),
  });
});
