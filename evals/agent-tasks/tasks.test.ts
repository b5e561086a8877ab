import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Project } from "../../fixtures/project.ts";
import plugin from "./plugin.ts";
import { agentTasks } from "./tasks.ts";

test("a seed fixes the tasks, and no prompt names a tool", () => {
  expect(agentTasks(7)).toEqual(agentTasks(7));
  expect(agentTasks(7)).not.toEqual(agentTasks(8));
  for (const { prompt } of agentTasks(7)) expect(prompt).not.toMatch(/_file|code_search|apply_patch|shell/);
});

test.each(agentTasks(7, 20))("$id passes with its solution, and fails untouched", async (task) => {
  const project = new Project(task.files);
  const passes = async (output: string) => {
    const trial = { case: { values: task }, output, workspace: async () => ({ root: project.root }) };
    const { pass } = await plugin.scorers.outcome.score(trial);
    return pass && !task.removed.some((path) => existsSync(project.path(path)));
  };

  expect(await passes(task.prompt)).toBe(false);
  const printed = execFileSync("bash", ["-c", task.solution], { cwd: project.root, encoding: "utf8" });
  expect(await passes(printed)).toBe(true);
  for (const decoy of task.decoys) expect(await passes(`${printed} ${decoy}`)).toBe(false);
});
