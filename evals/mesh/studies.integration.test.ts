import { expect, test } from "vitest";
import { Project } from "../../fixtures/project.ts";
import { studies, suiteOf } from "./studies.ts";

test("injected faults reach the files with consensus off, and not with it on", async () => {
  const project = new Project({ "suite.yaml": suiteOf("writes", studies.writes, 1, 20) });
  const { stdout } = await project.probe("eval", "suite.yaml", "--json");
  const [on, off] = JSON.parse(stdout).cells;

  expect(on).toMatchObject({ standIn: "injected faults, scripted planner", passed: 20 });
  expect(on.scores.agentCalls.mean).toBe(5);
  expect(off).toMatchObject({ errors: 0, scores: { rejected: { mean: 0 } } });
  expect(off.scores.wrong.mean).toBeGreaterThan(0);
});
