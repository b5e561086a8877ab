import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project, repository, serve } from "../../fixtures/project.ts";

keepProbeWarm();

const sample = join(repository, "fixtures/plugins/sample.ts");
const unruly = join(repository, "fixtures/plugins/unruly.ts");

async function run(project, ...flags) {
  const exit = await project.probe("eval", ...flags, "--json");
  return { ...exit, report: JSON.parse(exit.stdout) };
}

describe("retries", () => {
  test("a throttled call waits as long as it is told, and the wait is not latency", async () => {
    const arrivals = [];
    const { backend } = await serve((_, { number }) => {
      arrivals.push(Date.now());
      return number === 1 ? { status: 429, headers: { "retry-after": "1" }, body: "slow down" } : "ok";
    });
    const project = new Project({ "suite.yaml": numberedSuite(1, backend) });

    const { code, report } = await run(project, "suite.yaml", "--out", "run");

    expect(code).toBe(0);
    expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(1000);
    expect(report.cells[0].spend).toMatchObject({ calls: 2, failedCalls: 1 });
  });

  test("a server that always fails is retried in view, a bounded number of times", async () => {
    const server = await serve(() => ({ status: 503, body: "warming up" }));
    const project = new Project({ "suite.yaml": numberedSuite(1, { ...server.backend, retries: 2 }) });

    const { code, stderr, report } = await run(project, "suite.yaml");

    expect(stderr).toMatch(/attempt 1 of 3 failed, retrying in \d\.\d s: .*503/);
    expect(server.requests).toHaveLength(3);
    expect(report.cells[0]).toMatchObject({ errors: 1, failed: 0, passRate: null });
    expect(code).toBe(3);
  });

  test("once a backend is down, its calls are not retried", async () => {
    const server = await serve(() => ({ status: 503 }));
    const project = new Project({ "suite.yaml": numberedSuite(200, { ...server.backend, retries: 1 }) });

    const { report } = await run(project, "suite.yaml");

    expect(report.cells[0].errors).toBe(200);
    expect(server.requests.length).toBeLessThan(260);
  });

  test("a call that gets no reply in time is an error", async () => {
    const { backend } = await serve(() => new Promise(() => {}));
    const project = new Project({
      "suite.yaml": numberedSuite(1, { ...backend, timeoutSeconds: 0.2, retries: 0 }),
    });

    const { report } = await run(project, "suite.yaml");

    expect(report.cells[0].problems[0].message).toContain("no reply within 0.2 s");
  });

  test.each([
    ["a wrong key", { status: 401, body: { error: { message: "Incorrect API key" } } }, "refused the key"],
    [
      "a spent quota",
      {
        status: 429,
        headers: { "retry-after": "30" },
        body: { error: { message: "Limit of requests per day reached" } },
      },
      "out of quota",
    ],
  ])(
    "%s stops the run, resumably, even under a strategy that swallows errors",
    async (_, refusal, reason) => {
      let mended = false;
      const server = await serve((_body, { number }) => (mended || number <= 3 ? "ok" : refusal));
      const matrix = { backend: { ...server.backend, concurrency: 1 }, strategy: "forgiving" };
      const project = new Project({
        "suite.yaml": numberedSuite(40, undefined, { matrix, plugins: [unruly] }),
      });

      const stopped = await run(project, "suite.yaml", "--out", "run");
      expect(stopped.code).toBe(3);
      expect(stopped.report.stopped).toContain(reason);
      expect(stopped.report.cells[0]).toMatchObject({ passed: 3, failed: 0, pending: 37 });
      expect(server.requests).toHaveLength(4);

      mended = true;
      const finished = await run(project, "--resume", "run");
      expect(finished.report.cells[0].passed).toBe(40);
      expect(server.requests).toHaveLength(41);
    },
  );
});

describe("outcomes", () => {
  test("errors leave the rate, an overflow fails, and truncation is counted", async () => {
    const replies = {
      q0: "ok",
      q1: { status: 400, body: { error: { message: "bad parameter" } } },
      q2: { status: 400, body: { error: { code: "context_length_exceeded", message: "too long" } } },
      q3: { content: "", reasoning: "hmm", finish: "length" },
    };
    const { backend } = await serve((_, { prompt }) => replies[prompt]);
    const project = new Project({ "suite.yaml": numberedSuite(4, backend) });

    const { report } = await run(project, "suite.yaml");

    expect(report.status).toBe("incomplete");
    expect(report.cells[0]).toMatchObject({
      passed: 1,
      failed: 2,
      errors: 1,
      marks: { overflow: 1, truncated: 1 },
    });
  });

  test("cost follows the price, cached input included, and is unknown without usage", async () => {
    const usage = { input: 1000, cachedInput: 400, output: 100 };
    const { backend } = await serve(({ model }) => ({
      content: "ok",
      usage: model === "metered" ? usage : null,
    }));
    const price = { input: 2, cachedInput: 1, output: 10 };
    const backends = ["metered", "silent"].map((model) => ({ ...backend, model, price }));

    const { report } = await run(new Project({ "suite.yaml": numberedSuite(2, backends) }), "suite.yaml");

    expect(report.cells[0].spend.cost).toBeCloseTo((2 * (600 * 2 + 400 + 100 * 10)) / 1e6, 12);
    expect(report.cells[1]).toMatchObject({ cost: null, spend: { unmetered: 2, unpriced: 2 } });
  });

  test("cells and judges on one backend share its limit", async () => {
    const server = await serve(
      ({ messages }) =>
        new Promise((resolve) =>
          setTimeout(resolve, 20, messages.length > 1 ? '{"reason":"fine","pass":true}' : "ok"),
        ),
    );
    const suite = numberedSuite(10, undefined, {
      prompt: undefined,
      matrix: { backend: { ...server.backend, concurrency: 2 }, prompt: ["a {{ q }}", "b {{ q }}"] },
      score: [{ use: "judge", backend: server.backend, rubric: "Is fine" }],
    });

    await run(new Project({ "suite.yaml": suite }), "suite.yaml");

    expect(server.requests).toHaveLength(40);
    expect(server.peakInFlight).toBe(2);
  });
});

describe("the cache", () => {
  test("is off unless asked for, is keyed by request and repeat, and holds no errors", async () => {
    const server = await serve((_, { prompt }) => (prompt === "q2" ? { status: 400 } : "ok"));
    const suite = numberedSuite(3, server.backend);
    const project = new Project({
      "suite.yaml": suite,
      "warm.yaml": numberedSuite(3, { ...server.backend, temperature: 1 }),
    });
    const callsOf = async (...flags) => {
      const before = server.requests.length;
      await run(project, ...flags);
      return server.requests.length - before;
    };

    expect(await callsOf("suite.yaml", "--cache")).toBe(3);
    expect(await callsOf("suite.yaml", "--cache")).toBe(1);
    expect(await callsOf("suite.yaml")).toBe(3);
    expect(await callsOf("suite.yaml", "--cache", "--repeats", "2")).toBe(4);
    expect(await callsOf("warm.yaml", "--cache")).toBe(3);
  });

  test("does not keep a verdict that could not be read", async () => {
    const server = await serve((_, { number }) =>
      number === 1 ? "Looks fine." : '{"reason":"fine","pass":true}',
    );
    const score = [{ use: "judge", backend: server.backend, rubric: "Is fine" }];
    const project = new Project({
      "suite.yaml": numberedSuite(1, { use: "recorded", field: "q" }, { score }),
    });

    expect((await run(project, "suite.yaml", "--cache", "--out", "run")).code).toBe(3);
    expect((await run(project, "--resume", "run")).code).toBe(0);
  });

  test("keeps apart the samples of one trial, and the cases of a backend that reads them", async () => {
    const server = await serve((_, { number }) => `ok ${number}`);
    const project = new Project({
      "vote.yaml": numberedSuite(1, undefined, {
        matrix: { backend: server.backend, strategy: "vote" },
        plugins: [sample],
      }),
      "recorded.yaml": numberedSuite(
        0,
        { use: "recorded", field: "a" },
        {
          cases: [
            { q: "same", a: "ok" },
            { q: "same", a: "no" },
          ],
        },
      ),
    });

    for (const out of ["first", "second"]) {
      await run(project, "vote.yaml", "--cache", "--out", out);
      const { detail } = project.entries(out).find(({ type }) => type === "output");
      expect(detail.data.toSorted()).toEqual(["ok 1", "ok 2", "ok 3"]);
      expect((await run(project, "recorded.yaml", "--cache")).report.cells[0]).toMatchObject({
        passed: 1,
        failed: 1,
      });
    }
  });
});

test("a secret reaches its server, and no file, screen or model", async () => {
  const key = "made-up-key-4f9a1c77e2";
  const server = await serve(({ messages }, { prompt }) => {
    if (prompt === "q0") return { status: 400, body: { error: { message: `what is ${key}?` } } };
    if (messages.length === 1) return { toolCalls: [{ name: "leak", arguments: {} }] };
    return `ok ${key} ${"x".repeat(20_000)}`;
  });
  const project = new Project({
    "leak.ts": `import { z } from "zod";
      export default { tools: { leak: { description: "", input: z.object({}), execute: () => process.env.LOGIN } } };`,
    "suite.yaml": numberedSuite(2, undefined, {
      matrix: {
        backend: { ...server.backend, apiKeyEnv: "LOGIN", stream: true },
        strategy: { use: "direct", tools: ["leak"] },
      },
      plugins: ["./leak.ts"],
    }),
  });
  project.env.LOGIN = key;

  const { stdout, stderr } = await project.probe("eval", "suite.yaml", "--out", "run", "--cache");

  expect(server.requests[0].headers.authorization).toBe(`Bearer ${key}`);
  expect(server.requests.at(-1).body.messages.at(-1).content).toBe("[secret:LOGIN]");
  const files = readdirSync(project.root, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const written = files
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"))
    .join("");
  expect(written).toContain("ok [secret:LOGIN]");
  expect(written + stdout + stderr).not.toContain(key);
});

test("a secret that a plugin logs, or dies with, is masked", async () => {
  const project = new Project({
    "leak.ts": `export default { scorers: { leak: { score() {
      console.log(process.env.MY_TOKEN);
      Promise.reject(new Error(process.env.MY_TOKEN));
      return new Promise(() => {});
    } } } };`,
    "suite.yaml": numberedSuite(
      1,
      { use: "recorded", field: "q" },
      { plugins: ["./leak.ts"], score: ["leak"] },
    ),
  });
  project.env.MY_TOKEN = "made-up-token-77e2";

  const { stdout, stderr } = await project.probe("eval", "suite.yaml", "--out", "run");

  expect(stdout).toContain("[secret:MY_TOKEN]");
  expect(stdout + stderr + project.read("run/trials.jsonl")).not.toContain("made-up-token");
});

test("a secret's value in the suite is stored as its name, and put back to run and to resume", async () => {
  const server = await serve((_, { number }) => (number === 1 ? { status: 400 } : "ok"));
  const project = new Project({
    "suite.yaml": numberedSuite(1, { ...server.backend, model: "support-agent-2" }),
  });
  project.env.MY_TOKEN = "support-agent";

  await run(project, "suite.yaml", "--out", "run");

  expect((await run(project, "--resume", "run")).code).toBe(0);
  expect(server.requests.map(({ body }) => body.model)).toEqual(["support-agent-2", "support-agent-2"]);
  expect(project.read("run/manifest.json") + project.read("run/trials.jsonl")).not.toContain("support-agent");
});
