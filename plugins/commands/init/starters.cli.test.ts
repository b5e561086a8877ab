import { expect, test } from "vitest";
import { keepProbeWarm, Project } from "../../../fixtures/project.ts";

keepProbeWarm();

async function started(starter) {
  const project = new Project();
  await project.probe("init", "--starter", starter);
  const { code, stdout } = await project.probe("eval", "suite.yaml", "--out", "run", "--json");
  expect(code).toBe(0);
  return { project, ...JSON.parse(stdout) };
}

test.each([
  ["retrieval", [7, 15]],
  ["classifier", [8, 16]],
])("the %s starter finds its second cell better", async (starter, passed) => {
  const { cells, comparisons } = await started(starter);

  expect(cells.map((cell) => cell.passed)).toEqual(passed);
  expect(comparisons[0].verdict).toBe("better");
});

test("the conversation starter's end states can be graded again", async () => {
  const { project, cells } = await started("conversation");
  expect(cells[0]).toMatchObject({ passed: 4, userSpend: { calls: 8 } });

  project.write("again.yaml", {
    score: { use: "python", function: "context.data['state']['order']['status'] == 'shipped'" },
  });
  const { stdout } = await project.probe("rescore", "run", "--suite", "again.yaml", "--json");
  expect(JSON.parse(stdout).cells[0]).toMatchObject({ passed: 2, failed: 2 });
});
