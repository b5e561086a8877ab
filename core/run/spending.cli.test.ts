import { describe, expect, test, vi } from "vitest";
import { chunkEvent } from "../../fixtures/chat-server.ts";
import { keepProbeWarm, numberedSuite, Project, serve } from "../../fixtures/project.ts";

keepProbeWarm();

const price = { input: 0, output: 1000 };

async function run(project, ...flags) {
  const exit = await project.probe("eval", ...flags, "--json");
  return { ...exit, report: JSON.parse(exit.stdout) };
}

function die(response) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(chunkEvent({ content: "x".repeat(4096) }), () => response.destroy());
}

describe("--max-cost", () => {
  test("holds for a thinking budget, and never sends a call without its limit", async () => {
    const message = "`max_tokens` must be greater than `thinking.budget_tokens`";
    const server = await serve(() => ({ status: 400, body: { error: { message } } }));
    const body = { thinking: { type: "enabled", budget_tokens: 32_000 } };
    const backend = { ...server.backend, use: "anthropic", body, price: { input: 3, output: 15 } };
    const project = new Project({ "suite.yaml": numberedSuite(8, backend) });
    project.env.ANTHROPIC_API_KEY = "made-up";

    const { code, report } = await run(project, "suite.yaml", "--max-cost", "0.5");

    expect([code, report.stopped]).toEqual([3, expect.stringContaining("--max-cost")]);
    expect(server.requests.length).toBeGreaterThan(0);
    for (const request of server.requests) expect((request.body.max_tokens * 15) / 1e6).toBeLessThan(0.5);
  });

  test("charges each stream that dies its worst case", async () => {
    const server = await serve((_, { response }) => die(response));
    const backend = { ...server.backend, stream: true, price, maxTokens: 100 };

    const { report } = await run(
      new Project({ "suite.yaml": numberedSuite(20, backend) }),
      "suite.yaml",
      "--max-cost",
      "0.5",
    );

    expect(server.requests).toHaveLength(5);
    expect(report.stopped).toContain("$0.5000 so far");
  });

  test("finds the room that a small model has, and grades a reply that fills it as truncated", async () => {
    const server = await serve(({ max_tokens: allowed }, { prompt }) => {
      if (!(allowed <= 2000)) return { status: 400, body: { error: { message: "max_tokens is too large" } } };
      const output = Math.min(prompt === "q0" ? 1900 : Infinity, allowed);
      return { content: "ok", finish: output === allowed ? "length" : "stop", usage: { input: 1, output } };
    });
    const project = new Project({ "suite.yaml": numberedSuite(2, { ...server.backend, price }) });

    const { report } = await run(project, "suite.yaml", "--max-cost", "100");

    expect(report.cells[0]).toMatchObject({ passed: 2, marks: { truncated: 1 } });
  });

  test.each([
    ["undefined", 0, "cannot bound a program"],
    ["0.2", 2, "would pass --max-cost"],
  ])(
    "starts a program whose maxCost is %s only as often as that is sure to fit",
    async (maxCost, passed, why) => {
      const project = new Project({
        "agent.ts": `export default { strategies: { outside: {
        run: (trial) => trial.metered(async () => ({ output: "ok", cost: 0.19 }), ${maxCost}) } } };`,
        "suite.yaml": numberedSuite(8, undefined, {
          plugins: ["./agent.ts"],
          matrix: { backend: { use: "recorded", field: "q" }, strategy: "outside" },
        }),
      });

      const { report } = await run(project, "suite.yaml", "--max-cost", "0.5");

      expect(report).toMatchObject({ stopped: expect.stringContaining(why), cells: [{ passed }] });
    },
  );
});

test("an attempt that died is part of its trial's cost, and one that was refused is not", async () => {
  const server = await serve((_, { number, response }) => {
    if (number === 1) return die(response);
    return number === 2 ? { status: 429 } : { content: "ok", usage: { input: 1, output: 10 } };
  });
  const project = new Project({
    "suite.yaml": numberedSuite(1, { ...server.backend, stream: true, price, maxTokens: 100 }),
  });

  await run(project, "suite.yaml", "--out", "run");

  const output = project.entries("run").find(({ type }) => type === "output");
  expect(output).toMatchObject({ cost: expect.closeTo(0.1 + 0.01), marks: ["worst-case-cost"] });
});

test("--max-calls holds, and the report counts every call, over three kills with calls in flight", async () => {
  let answering = false;
  const server = await serve(() => (answering ? "ok" : new Promise(() => {})));
  const project = new Project({ "suite.yaml": numberedSuite(200, { ...server.backend, concurrency: 15 }) });

  for (const sitting of [1, 2, 3]) {
    const words = sitting === 1 ? ["suite.yaml", "--out", "run", "--max-calls", "50"] : ["--resume", "run"];
    const { child, exit } = project.start("eval", ...words);
    await vi.waitFor(() => expect(server.requests).toHaveLength(15 * sitting), { timeout: 60_000 });
    child.kill("SIGKILL");
    await exit;
  }
  answering = true;
  const { report } = await run(project, "--resume", "run");

  expect(server.requests).toHaveLength(50);
  expect(report.cells[0]).toMatchObject({ passed: 5, spend: { calls: 50, unmetered: 45 } });
});

describe("a run stops early, and can be resumed,", () => {
  const missing = { status: 404, body: { error: { code: "model_not_found", message: "no such model" } } };

  test.each([
    ["its model is not found", "scripted", missing, 8],
    ["its judge's model is not found", "judge", missing, 40],
    ["its judge gives no verdicts", "judge", "I would rather not say.", 60],
  ])("when %s", async (_, broken, reply, mostOutputs) => {
    let mended = false;
    const server = await serve(({ model }) => {
      if (model === broken && !mended) return reply;
      return model === "judge" ? '{"reason":"fine","pass":true}' : "ok";
    });
    const score = [{ use: "judge", backend: { ...server.backend, model: "judge" }, rubric: "Is fine" }];
    const project = new Project({ "suite.yaml": numberedSuite(150, server.backend, { score }) });

    const { code, report } = await run(project, "suite.yaml", "--out", "run");
    expect([code, typeof report.stopped]).toEqual([3, "string"]);
    expect(server.requests.filter(({ body }) => body.model === "scripted").length).toBeLessThanOrEqual(
      mostOutputs,
    );

    mended = true;
    expect((await run(project, "--resume", "run")).report.cells[0].passed).toBe(150);
  });
});
