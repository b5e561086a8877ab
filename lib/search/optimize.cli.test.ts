import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { keepProbeWarm, Project, serve } from "../../fixtures/project.ts";

keepProbeWarm();

const cases = Array.from({ length: 40 }, (_, index) => ({ q: `question ${index}`, a: "YES" }));

/** A scripted model that is right once told to shout, and a scripted reflector that tells it so. */
async function shouting(onCall = (_number: number) => {}) {
  const server = await serve(({ model, messages }, { number }) => {
    onCall(number);
    if (model === "reflector") return "Try:\n```\nShout <b>loudly</b>.\n```";
    return String(messages[0]?.content).includes("Shout") ? "YES" : "no";
  });
  const suite = {
    cases,
    prompt: "{{ q }}",
    system: "Answer.",
    matrix: { backend: { ...server.backend, concurrency: 1 } },
    score: { use: "equals", value: "{{ a }}" },
    optimize: {
      modules: ["system"],
      reflector: { ...server.backend, model: "reflector" },
      budget: { calls: 120, proposals: 1 },
    },
  };
  return { server, suite, project: new Project({ "suite.yaml": suite }) };
}

test("a winner is tested once, and suites use it only while it is promoted", async () => {
  const { server, project } = await shouting();
  const searched = await project.probe("optimize", "suite.yaml", "--out", "s", "--json");
  const report = JSON.parse(searched.stdout);
  expect(report).toMatchObject({
    status: "admitted",
    winner: { changes: { system: { from: "Answer.", to: "Shout <b>loudly</b>." } }, admission: { use: 1 } },
  });
  expect(report.spent.search.calls + report.spent.test.calls).toBe(server.requests.length);
  expect(project.read("s/report.html")).not.toContain("<b>");

  const asked = (run: string) => project.read(`s/${run}/cases.jsonl`).match(/question \d+/g) ?? [];
  const inSearch = readdirSync(project.path("s/runs")).flatMap((run) => asked(`runs/${run}`));
  expect(asked("test")).toHaveLength(report.forecast.cases.test);
  expect(asked("test").filter((question) => inSearch.includes(question))).toEqual([]);
  expect(JSON.parse(project.read(`reports/${report.winner.report}.json`)).summary.comparisons).toMatchObject([
    { baseline: "baseline", candidate: "candidate", verdict: "better" },
  ]);
  expect((await project.probe("claims", "check", "--strict")).code).toBe(0);

  const move = async (to: string) =>
    (await project.probe("adopt-candidate", report.winner.id, "--to", to)).code;
  const evaluated = async () => (await project.probe("eval", "suite.yaml", "--limit", "2")).stdout;
  expect([await move("promoted"), await move("shadow")]).toEqual([1, 0]);
  expect(await evaluated()).toMatch(/ 0\.0%.*in shadow/s);
  expect(await move("promoted")).toBe(0);
  expect(await evaluated()).toMatch(/100\.0%.*promoted candidate c-\w+ sets system/s);
  project.env.PROBE_PROMOTED = "off";
  expect(await evaluated()).toMatch(/ 0\.0%/);
}, 120_000);

test("a search killed twice pays again only for the calls in flight, and its test counts once", async () => {
  let running: ReturnType<Project["start"]>;
  const { server, project } = await shouting((number) => {
    if (number === 17 || number === 35) running.child.kill("SIGKILL");
  });
  const ledger = () =>
    project
      .read("reports/ledger.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).type);

  running = project.start("optimize", "suite.yaml", "--out", "s");
  await running.exit;
  running = project.start("optimize", "--resume", "s");
  await running.exit;
  expect(ledger()).toEqual(["test"]);

  const report = JSON.parse((await project.probe("optimize", "--resume", "s", "--json")).stdout);
  expect(report.winner.admission).toMatchObject({ admitted: true, use: 1 });
  expect(ledger()).toEqual(["test", "decision"]);
  // At each kill, one call is in flight, and the reply before it may not have reached the disk.
  expect(server.requests.length).toBeLessThanOrEqual(8 + 3 + 1 + 3 + 8 + 2 * report.forecast.cases.test + 4);
}, 120_000);

test("a budget too small for one proposal is refused with the figures, before any call", async () => {
  const { server, project } = await shouting();
  const { code, stderr } = await project.probe("optimize", "suite.yaml", "--max-calls", "12");
  expect([code, server.requests.length]).toEqual([2, 0]);
  expect(stderr).toMatch(/afford 0 proposals.*\d+ calls would afford/);
}, 60_000);

test("numbers are searched with no reflection, and retries cannot take a search past its budget", async () => {
  const server = await serve(({ temperature }, { number }) =>
    number % 9 === 0
      ? { status: 503, headers: { "retry-after": "0" } }
      : Number(temperature) > 0.5
        ? "YES"
        : "no",
  );
  const project = new Project({
    "suite.yaml": {
      cases,
      prompt: "{{ q }}",
      matrix: { backend: { ...server.backend, temperature: 0 } },
      score: { use: "equals", value: "{{ a }}" },
      optimize: {
        modules: [{ path: "backend.temperature", min: 0, max: 1, step: 0.1 }],
        budget: { calls: 110 },
      },
    },
  });
  const report = JSON.parse((await project.probe("optimize", "suite.yaml", "--json")).stdout);
  expect(report.winner.changes["backend.temperature"].to).toBeGreaterThan(0.5);
  expect(report.spent.search.calls + report.spent.test.calls).toBe(server.requests.length);
  expect(server.requests.length).toBeLessThanOrEqual(110);
}, 120_000);

test("a budget in dollars covers the search and the test", async () => {
  // The stand-in reports 10 tokens in and 5 out, so each call costs a cent.
  const { server, suite, project } = await shouting();
  const backend = { ...server.backend, maxTokens: 5, price: { input: 0, output: 2000 } };
  const optimize = { modules: ["system"], reflector: { ...backend, model: "reflector" } };
  project.write("suite.yaml", { ...suite, matrix: { backend }, optimize });

  const report = JSON.parse(
    (await project.probe("optimize", "suite.yaml", "--max-cost", "0.7", "--json")).stdout,
  );
  expect(report).toMatchObject({ status: "admitted", ended: "the budget is spent" });
  expect(report.spent.search.cost + report.spent.test.cost).toBeCloseTo(server.requests.length / 100);
  expect(server.requests.length).toBeLessThanOrEqual(70);
}, 120_000);
