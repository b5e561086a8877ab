import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project, serve } from "../../fixtures/project.ts";

keepProbeWarm();

async function run(project, ...flags) {
  const exit = await project.probe("eval", ...flags, "--json");
  return { ...exit, report: JSON.parse(exit.stdout) };
}

describe("--until-decided", () => {
  const passes = {
    base: (n) => n % 2 === 0,
    twin: (n) => n % 2 === 0,
    strong: (n) => n % 10 !== 0,
    weak: () => false,
  };

  async function contest(models, answer = (text) => text) {
    const server = await serve(({ model }, { prompt }) =>
      answer(passes[model](Number(prompt.slice(1))) ? "ok" : { content: "no", finish: "length" }),
    );
    const suite = numberedSuite(
      300,
      models.map((model) => ({ ...server.backend, model, retries: 0 })),
    );
    const callsTo = (model) => server.requests.filter(({ body }) => body.model === model).length;
    return { project: new Project({ "suite.yaml": suite }), callsTo };
  }

  test("drops each decided cell, and runs an undecided one to the end", async () => {
    const { project, callsTo } = await contest(["base", "strong", "weak", "twin"]);

    const { code, report } = await run(
      project,
      "suite.yaml",
      "--until-decided",
      "--seed",
      "1",
      "--out",
      "run",
    );

    expect(report.comparisons.map(({ verdict }) => verdict)).toEqual(["better", "worse", "undecided"]);
    expect(report).toMatchObject({ status: "complete", sequential: { stoppedEarly: true, seed: 1 } });
    expect(report.comparisons[0].interval[0]).toBeGreaterThanOrEqual(0);
    expect(callsTo("weak")).toBeLessThan(70);
    expect(callsTo("twin")).toBe(300);
    expect(code).toBe(0);
    expect(report.cells[2].marks.truncated).toBe(report.cells[2].failed);
    expect((await project.probe("compare", "run", "run")).code).toBe(2);
    expect((await project.probe("verify", "run")).code).toBe(0);
    expect((await project.probe("report", "run")).stdout).toContain("Stopped early");
    expect((await project.probe("report", "run", "--format", "junit")).stdout).not.toContain("<error");
  });

  test("gives one answer for a seed, whatever finishes first and across a resume", async () => {
    const flags = ["suite.yaml", "--until-decided", "--seed", "7", "--out", "run"];
    const steady = await contest(["base", "strong"]);
    const slowToFail = await contest(
      ["base", "strong"],
      (text) => new Promise((resolve) => setTimeout(resolve, text === "ok" ? 0 : 60, text)),
    );

    const expected = (await run(steady.project, ...flags)).report.comparisons;
    expect((await run(slowToFail.project, ...flags, "--max-calls", "25")).code).toBe(3);
    const resumed = await run(slowToFail.project, "--resume", "run", "--max-calls", "600");

    expect(resumed.report.comparisons).toEqual(expected);
    expect(expected[0]).toMatchObject({ verdict: "better", test: "betting" });
  });

  test("is not decided by a cell whose failures are lost as errors", async () => {
    const server = await serve(({ model }, { prompt }) => {
      const passed = (Number(prompt.slice(1)) + Number(model === "b")) % 2 === 0;
      return passed ? "ok" : model === "b" ? { status: 400 } : "no";
    });
    const suite = numberedSuite(
      80,
      ["a", "b"].map((model) => ({ ...server.backend, model })),
    );

    const { code, report } = await run(
      new Project({ "suite.yaml": suite }),
      "suite.yaml",
      "--until-decided",
      "--seed",
      "1",
    );

    expect(report.comparisons[0]).toMatchObject({ difference: 1, verdict: "undecided" });
    expect(code).toBe(3);
  });
});

describe("caps", () => {
  const price = { input: 0, output: 1000 };

  test("--max-calls counts judges and calls in flight, over the whole run", async () => {
    const server = await serve(({ model }) => (model === "judge" ? '{"reason":"fine","pass":true}' : "ok"));
    const score = [{ use: "judge", backend: { ...server.backend, model: "judge" }, rubric: "Is fine" }];
    const project = new Project({ "suite.yaml": numberedSuite(20, server.backend, { score }) });

    const capped = await run(
      project,
      "suite.yaml",
      "--out",
      "run",
      "--max-calls",
      "13",
      "--concurrency",
      "32",
    );
    expect(capped).toMatchObject({ code: 3, report: { stopped: expect.stringContaining("--max-calls 13") } });
    expect((await run(project, "--resume", "run")).code).toBe(3);
    expect(server.requests).toHaveLength(13);

    expect((await run(project, "--resume", "run", "--max-calls", "40")).code).toBe(0);
    expect(server.requests).toHaveLength(40);
  });

  test.each([
    ["replies as long as they may be", { maxTokens: 100 }, { input: 1, output: 100 }],
    ["a server that ignores maxTokens", { maxTokens: 1 }, { input: 1, output: 100 }],
    ["a server that reports no usage", { maxTokens: 100 }, null],
  ])("--max-cost holds with %s", async (_, settings, usage) => {
    const server = await serve(() => ({ content: "ok", usage }));
    const project = new Project({
      "suite.yaml": numberedSuite(30, { ...server.backend, price, ...settings }),
    });

    const { code } = await run(project, "suite.yaml", "--out", "run", "--max-cost", "0.75");
    await run(project, "--resume", "run");

    expect(server.requests).toHaveLength(7);
    expect(code).toBe(3);
  });

  test("--max-cost bounds a reply that has no maxTokens, and never grades one that it cut", async () => {
    const server = await serve(({ max_tokens: allowed }) =>
      allowed < 5000
        ? { content: "", finish: "length", usage: { input: 1, output: allowed } }
        : { content: "ok", usage: { input: 1, output: 5000 } },
    );
    const project = new Project({ "suite.yaml": numberedSuite(1, { ...server.backend, price }) });

    const short = (await run(project, "suite.yaml", "--max-cost", "3")).report.cells[0];
    const ample = (await run(project, "suite.yaml", "--max-cost", "30")).report.cells[0];

    expect(short).toMatchObject({ pending: 1, failed: 0, spend: { cost: 3 } });
    expect(ample).toMatchObject({ passed: 1, marks: {} });
  });

  test("--max-cost does not make a prompt overflow a small context", async () => {
    const overflow = {
      status: 400,
      body: { error: { message: "This model's maximum context length is 2048 tokens" } },
    };
    const server = await serve(({ max_tokens: allowed = 0 }) => (allowed > 2000 ? overflow : "ok"));
    const project = new Project({ "suite.yaml": numberedSuite(2, { ...server.backend, price }) });

    expect((await run(project, "suite.yaml", "--max-cost", "30")).report.cells[0].passed).toBe(2);
  });

  test("--max-cost charges for calls that time out", async () => {
    const server = await serve(() => new Promise(() => {}));
    const backend = { ...server.backend, price, maxTokens: 100, timeoutSeconds: 0.3, retries: 0 };

    const { report } = await run(
      new Project({ "suite.yaml": numberedSuite(9, backend) }),
      "suite.yaml",
      "--max-cost",
      "0.35",
    );

    expect(report.cells[0].spend).toMatchObject({ calls: 3, unpriced: 3 });
  });

  test("--max-cost refuses a judge with no price", async () => {
    const server = await serve(() => "ok");
    const score = [{ use: "judge", backend: { ...server.backend, model: "judge" }, rubric: "Is {{ q }}" }];
    const project = new Project({ "suite.yaml": numberedSuite(1, { ...server.backend, price }, { score }) });

    const { code, report } = await run(project, "suite.yaml", "--max-cost", "1");

    expect(report.error).toContain('a price for the backend "judge"');
    expect([code, server.requests.length]).toEqual([2, 0]);
  });
});

test("--dry-run counts calls, tokens and cost, and makes none", async () => {
  const server = await serve(() => "ok");
  const backend = { ...server.backend, maxTokens: 10, price: { input: 1e4, output: 1e5 } };
  const suite = numberedSuite(100, undefined, {
    prompt: "x".repeat(400),
    matrix: { backend, system: ["", "y".repeat(400)] },
    score: [
      { use: "not", scorer: { use: "judge", backend: { use: "recorded", field: "q" }, rubric: "Is rude" } },
    ],
  });
  const project = new Project({ "suite.yaml": suite });

  const { report } = await run(project, "suite.yaml", "--dry-run", "--repeats", "2");

  expect(report).toMatchObject({ trials: 400, calls: 800, cells: [{ cost: 400 }, { cost: 600 }] });
  expect((await project.probe("eval", "suite.yaml", "--dry-run")).stdout).toMatch(
    /100 cases can detect is about 18\.\d points/,
  );
  expect(server.requests).toHaveLength(0);
  expect(existsSync(project.path(".probe"))).toBe(false);
});
