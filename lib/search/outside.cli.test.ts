import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { inlinePlugin, Project, repository, serve } from "../../fixtures/project.ts";

const source = readFileSync(join(repository, "fixtures/plugins/hill-climb.ts"), "utf8");
const cases = Array.from({ length: 40 }, (_, index) => ({ q: `question ${index}`, a: "YES" }));

const program = `
import { optimize } from "probe-harness";
const { resume, ...options } = JSON.parse(process.argv[2]);
await optimize("suite.yaml", { out: "s", resume, ...options }).then(
  ({ report }) => console.log(JSON.stringify(report)),
  (error) => { console.log(JSON.stringify({ error: error.message })); process.exitCode = error.exitCode; },
);`;

const ways = {
  command: (project: Project, resume: boolean, executor: string) => {
    const search = resume ? ["--resume", "s"] : ["suite.yaml", "--out", "s"];
    return project.start("optimize", ...search, "--executor", executor, "--json");
  },
  library: (project: Project, resume: boolean, executor: string) =>
    project.spawn(process.execPath, ["program.mjs", JSON.stringify({ resume, executor: { use: executor } })]),
};

/** The scripted model is right once told to shout, wherever `heeds` says. The scripted reflector tells it to. */
async function setUp(
  way: keyof typeof ways,
  {
    heeds = (_question: string) => true,
    onCall = (_number: number) => {},
    more = {},
    executor = "inline",
  } = {},
) {
  const server = await serve(({ model, messages }, { number, prompt }) => {
    onCall(number);
    if (model === "reflector") return "Shout.";
    return String(messages[0]?.content).includes("Shout") && heeds(prompt) ? "YES" : "no";
  });
  const project = new Project({
    "optimizer.ts": source,
    "program.mjs": program,
    "suite.yaml": {
      plugins: ["./optimizer.ts", inlinePlugin],
      cases,
      prompt: "{{ q }}",
      system: "Answer.",
      matrix: { backend: { ...server.backend, concurrency: 1 } },
      score: { use: "equals", value: "{{ a }}" },
      optimize: {
        use: "hill-climb",
        rounds: 1,
        modules: ["system"],
        reflector: { ...server.backend, model: "reflector" },
        budget: { calls: 200 },
        ...more,
      },
    },
  });
  mkdirSync(project.path("node_modules"));
  symlinkSync(repository, project.path("node_modules/probe-harness"));

  const start = (resume = false) => ways[way](project, resume, executor);
  async function run(resume = false) {
    const { code, stdout } = await start(resume).exit;
    return { code, ...JSON.parse(stdout) };
  }
  return { server, project, start, run };
}

const callsOf = ({ spent }) => spent.search.calls + spent.test.calls;

describe.each(["command", "library"] as const)("an outside optimizer, through the %s", (way) => {
  test("is shown outputs and reasons, and its winner is admitted by the test", async () => {
    const { server, run } = await setUp(way, { executor: "threads" });
    const report = await run();
    expect(report).toMatchObject({
      code: 0,
      status: "admitted",
      search: { optimizer: "hill-climb" },
      candidates: [{ validation: { score: 0 } }, { origin: "advice", led: true, validation: { score: 1 } }],
      winner: { changes: { system: { to: "Answer. Shout." } } },
    });
    expect(callsOf(report)).toBe(server.requests.length);
    expect(server.requests.find(({ body }) => body.model === "reflector")?.prompt).toMatch(
      /question \d+\nno\nequals failed: .*YES/,
    );
  });

  test("has a winner refused that gains only on the cases of the search", async () => {
    const { project, run } = await setUp(way, { heeds: () => !existsSync(project.path("s/test")) });
    expect(await run()).toMatchObject({
      code: 0,
      status: "not-admitted",
      candidates: [{}, { validation: { gain: 1 } }],
    });
    expect(project.read("reports/ledger.jsonl")).toContain('"admitted":false');
  });

  test("is stopped at the budget, with the calls for the test of its leader kept", async () => {
    const { server, run } = await setUp(way, { more: { rounds: 50, budget: { calls: 75 } } });
    const report = await run();
    expect(report).toMatchObject({ status: "admitted", ended: "the budget is spent" });
    expect(callsOf(report)).toBe(server.requests.length);
    expect(server.requests.length).toBeLessThanOrEqual(75);
  });

  test("uses no test case if it throws, and once mended pays for nothing twice", async () => {
    const { server, project, run } = await setUp(way);
    project.write("optimizer.ts", source.replace("lead(best);", 'lead(best); throw new Error("a slip");'));
    expect(await run()).toMatchObject({
      code: 3,
      error: expect.stringMatching(/"hill-climb" failed: a slip.*--resume s/),
    });
    expect(existsSync(project.path("reports"))).toBe(false);

    project.write("optimizer.ts", source);
    const report = await run(true);
    expect([report.status, callsOf(report)]).toEqual(["admitted", server.requests.length]);
  });

  test("is resumed after a kill, unless it takes other steps", async () => {
    const onCall = (number: number) => void (number === 20 && running.child.kill("SIGKILL"));
    const { server, project, start, run } = await setUp(way, { onCall });
    const running = start();
    await running.exit;

    project.write("optimizer.ts", source.replace('[best], "train"', '[best], "train", [0]'));
    expect(await run(true)).toMatchObject({
      code: 2,
      error: expect.stringContaining("did not repeat the step"),
    });
    expect(server.requests).toHaveLength(20);

    project.write("optimizer.ts", source);
    const report = await run(true);
    expect(report.status).toBe("admitted");
    // One call is in flight at the kill, and the reply before it may not have reached the disk.
    expect(server.requests.length - callsOf(report)).toBeLessThanOrEqual(2);
  });
});

test.each([
  [{ use: "climb" }, /suite.yaml:\d+.*unknown optimizer "climb". Known: evolution, hill-climb/],
  [{ minibatch: 2 }, /suite.yaml:\d+.*unknown key "minibatch". The keys here are rounds, use/],
  [{ rounds: 0 }, /suite.yaml:\d+.*optimize.rounds/],
])("%j is refused with its line, before any call", async (more, message) => {
  const { server, run } = await setUp("command", { more });
  expect(await run()).toMatchObject({ code: 2, error: expect.stringMatching(message) });
  expect(server.requests).toEqual([]);
});
