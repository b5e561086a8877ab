import { expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project } from "../../fixtures/project.ts";

keepProbeWarm();

const strict = 'export default (output) =>\n  output === "q0";\n';
const score = [{ use: "javascript", function: { module: "check.mjs" } }];
const suiteOf = (more) => numberedSuite(60, "echo", { score, gate: { noWorseThan: "main" }, ...more });
const gateOf = ({ code, stdout }) => [code, JSON.parse(stdout).gate.checks[0].message];

async function withBaseline() {
  const project = new Project({ "suite.yaml": suiteOf({ gate: undefined }), "check.mjs": strict });
  await project.probe("eval", "suite.yaml", "--out", "base");
  await project.probe("retain", "base", "main");
  project.write("suite.yaml", suiteOf({}));
  return project;
}

test("an edited scorer file gives no pass and no verdict, until the baseline is graded by it too", async () => {
  const project = await withBaseline();
  project.write("check.mjs", "export default () => true;");

  const gated = await project.probe("eval", "suite.yaml", "--out", "eased", "--json");
  expect(gateOf(gated)).toEqual([
    3,
    expect.stringMatching(/differs in check\.mjs.*probe rescore.*probe retain/),
  ]);
  expect((await project.probe("verify", "eased")).code).toBe(0);
  expect(JSON.parse((await project.probe("compare", "base", "eased", "--json")).stdout)).toMatchObject({
    comparisons: [{ verdict: "undecided" }],
    notes: [expect.stringContaining("check.mjs")],
  });

  await project.probe("rescore", "base");
  expect((await project.probe("retain", "base", "main", "--replace")).code).toBe(0);
  expect((await project.probe("rescore", "eased")).code).toBe(0);
  expect(project.read("reports/main.json")).not.toContain("check.mjs");
});

test("a checkout elsewhere with other labels and line ends passes, and one with another scorer does not", async () => {
  const project = new Project({
    "reports/main.json": (await withBaseline()).read("reports/main.json"),
    "suite.yaml": suiteOf({ score: [{ ...score[0], label: "renamed" }] }),
    "check.mjs": strict.replaceAll("\n", "\r\n"),
  });
  expect((await project.probe("eval", "suite.yaml")).code).toBe(0);

  project.write("suite.yaml", suiteOf({ score: [{ use: "contains", value: "q" }] }));
  const gated = await project.probe("eval", "suite.yaml", "--json");
  expect(gateOf(gated)).toEqual([3, expect.stringContaining("the scorer contains")]);
});

test("a scorer that is edited before a run's first grade is noticed on resume", async () => {
  const project = await withBaseline();
  await project.probe("eval", "suite.yaml", "--out", "run", "--max-calls", "0");
  project.write("check.mjs", "export default () => true;");

  const gated = await project.probe("eval", "--resume", "run", "--max-calls", "99", "--json");
  expect(gateOf(gated)).toEqual([3, expect.stringContaining("check.mjs")]);
});

test("a file that an inline function imports is part of the grading", async () => {
  const inline = [{ use: "javascript", function: 'require("./rule")(output)' }];
  const project = new Project({ "suite.yaml": suiteOf({ score: inline, gate: undefined }) });
  for (const verdict of ["false", "true"]) {
    project.write("rule.js", `module.exports = () => ${verdict};`);
    await project.probe("eval", "suite.yaml", "--out", verdict);
  }

  expect((await project.probe("compare", "false", "true")).stdout).toMatch(/\+100.*differ in rule\.js/s);
});
