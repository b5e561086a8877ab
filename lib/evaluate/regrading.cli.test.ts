import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project, repository, serve } from "../../fixtures/project.ts";

keepProbeWarm();

const cellOf = ({ stdout }) => JSON.parse(stdout).cells[0];

/** Release 0.1.0 passed three of its four outputs, each `<think>Oslo?</think>Bergen`, under `contains: Oslo`. */
test("a resume grades again, once, what release 0.1.0 graded", async () => {
  const project = new Project();
  cpSync(join(repository, "fixtures/released/unfinished"), project.path("run"), { recursive: true });

  const capped = await project.probe("eval", "--resume", "run", "--json");
  expect(capped.stderr).toContain("graded again");
  expect(cellOf(capped)).toMatchObject({ passed: 0, spend: { calls: 3 } });

  const resumed = await project.probe("eval", "--resume", "run", "--max-calls", "9", "--json");
  expect(resumed.stderr).not.toContain("graded again");
  expect(cellOf(resumed)).toMatchObject({ passed: 0, failed: 4, spend: { calls: 4 } });
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test.each([
  ["--max-calls", "9", "12"],
  ["--max-cost", "0.1", "1"],
])(
  "a rescore that the run's %s would cut short is refused, and keeps the grades",
  async (flag, cap, higher) => {
    const server = await serve(() => ({
      content: '{"reason": "fine", "pass": true}',
      usage: { input: 10, output: 20 },
    }));
    const backend = { ...server.backend, maxTokens: 20, price: { input: 0, output: 1000 } };
    const project = new Project({
      "suite.yaml": numberedSuite(4, "echo", { score: [{ use: "judge", rubric: "Fine?", backend }] }),
    });
    expect(
      cellOf(await project.probe("eval", "suite.yaml", "--out", "run", flag, cap, "--json")).passed,
    ).toBe(4);
    const record = project.read("run/trials.jsonl");

    expect(await project.probe("rescore", "run")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`Give a higher ${flag}`),
    });
    expect(project.read("run/trials.jsonl")).toBe(record);
    expect(cellOf(await project.probe("rescore", "run", flag, higher, "--json")).passed).toBe(4);
  },
);
