import { join } from "node:path";
import { expect, test } from "vitest";
import { numberedSuite, Project, repository, serve } from "../../../fixtures/project.ts";

const plugins = [join(repository, "fixtures/plugins/unruly.ts")];
const limits = { stallSeconds: 1.5, trialSeconds: 6, gradeSeconds: 3, callsPerTrial: 5 };
const casesWith = (faults) =>
  [...Array(12).fill("none"), ...faults, ...Array(12).fill("none")].map((fault, index) => ({
    q: `q${index}`,
    id: `c${index}`,
    fault,
  }));

test("a plugin that throws, loops, hangs or kills its thread costs its own trial and no other", async () => {
  const faults = {
    throws: "planted fault",
    loops: "blocked its thread",
    exits: "ended its thread",
    hangs: "did not finish within 6 s",
    "throws-later": "planted fault in a timer",
    "calls-for-ever": "callsPerTrial",
  };
  const { backend } = await serve(() => "ok");
  const cases = casesWith(Object.keys(faults));
  const matrix = { backend, strategy: "unruly" };
  const project = new Project({
    "suite.yaml": numberedSuite(0, backend, { cases, matrix, plugins, limits }),
  });

  const { code, stdout, stderr } = await project.probe("eval", "suite.yaml", "--out", "run", "--json");

  expect(JSON.parse(stdout).cells[0]).toMatchObject({ passed: 24, failed: 0, errors: 6, pending: 0 });
  expect(code).toBe(3);
  expect(JSON.parse(stdout).cells[0].marks.repeated).toBeGreaterThanOrEqual(3);
  expect(stderr).toContain('run again, marked "repeated"');
  const errors = project.entries("run").filter(({ outcome }) => outcome === "error");
  for (const { case: position, problem } of errors)
    expect(problem.message).toContain(faults[cases[position].fault]);
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test.each(["loops", "exits", "hangs", "throws"])(
  "when a grader %s on its first call, only grading is tried again",
  async (fault) => {
    // An output this long is stored by its thread, so the coordinator must read it back.
    const server = await serve(() => "ok".padEnd(fault === "exits" ? 2 ** 20 : 0, "!"));
    const suite = numberedSuite(0, server.backend, {
      cases: [{ q: "q", id: "c", fault }],
      plugins,
      limits,
      score: ["unruly-once", { use: "contains", value: "ok" }],
    });
    const project = new Project({ "suite.yaml": suite });

    await project.probe("eval", "suite.yaml", "--out", "run");
    const { code, stdout } = await project.probe("eval", "--resume", "run", "--json");

    expect(JSON.parse(stdout).cells[0]).toMatchObject({ passed: 1, errors: 0 });
    expect(code).toBe(0);
    expect(server.requests).toHaveLength(1);
  },
);

test("trials run off the main thread, several to a thread, under one limit for all threads", async () => {
  const server = await serve(() => new Promise((resolve) => setTimeout(resolve, 30, "ok")));
  const project = new Project({
    "thread.ts": `import { threadId } from "node:worker_threads";
      export default { scorers: { thread: { score: () => ({ pass: true, value: threadId }) } } };`,
    "suite.yaml": numberedSuite(
      90,
      { ...server.backend, concurrency: 6 },
      { plugins: ["./thread.ts"], score: ["thread"] },
    ),
  });

  await project.probe("eval", "suite.yaml", "--out", "run", "--threads", "3");

  const threads = new Set(project.entries("run").flatMap(({ values }) => values?.thread ?? []));
  expect(threads.size).toBe(3);
  expect(threads).not.toContain(0);
  expect(server.peakInFlight).toBeLessThanOrEqual(6);
  expect(server.peakInFlight).toBeGreaterThan(3);
});
