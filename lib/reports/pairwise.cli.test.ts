import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test, vi } from "vitest";
import {
  bin,
  keepProbeWarm,
  numberedSuite,
  Project,
  repository,
  serve,
  whenFinished,
} from "../../fixtures/project.ts";
import { heard, RedisServer } from "../../fixtures/redis.ts";

keepProbeWarm();

vi.setConfig({ testTimeout: 180_000 });

const plugin = readFileSync(join(repository, "fixtures/plugins/pairwise.ts"), "utf8");

/** Two scripted cells on ten cases, and a scripted judge that by default prefers the baseline only on the first. */
async function setUp(
  judge = (prompt) => (prompt.startsWith("q0") ? "A is fuller" : "B is plainer"),
  more = {},
) {
  const cells = await serve(({ model }) => (model === "old" ? "ok, at some length" : "ok"));
  const judging = await serve((_, { prompt, number }) => judge(prompt, number));
  const backend = { ...judging.backend, retries: 0, price: { input: 1000, output: 0 } };
  const backends = ["old", "new"].map((model) => ({ ...cells.backend, model, label: model }));
  const suite = numberedSuite(10, backends, {
    plugins: ["./pairwise.ts"],
    compare: [{ use: "asked", backend, question: "{{ q }}" }],
    ...more,
  });
  const project = new Project({ "suite.yaml": suite, "pairwise.ts": plugin });
  const json = async (...words) => {
    const exit = await project.probe(...words, "--json");
    return { ...exit, report: JSON.parse(exit.stdout) };
  };
  return { project, suite, cells, judging, json };
}

const pairsOf = (project) => project.entries("run").filter(({ type }) => type === "pair");

test("an outside comparer's verdict is in every format, with no need of the plugin", async () => {
  const { project, judging, json } = await setUp();
  expect((await json("eval", "suite.yaml", "--dry-run")).report.calls).toBe(30);

  const { code, report } = await json("eval", "suite.yaml", "--out", "run");

  expect(code).toBe(0);
  expect(report.pairwise).toMatchObject([
    {
      comparer: "asked",
      baseline: "old",
      candidate: "new",
      wins: 9,
      losses: 1,
      winRate: 0.9,
      verdict: "better",
    },
  ]);
  expect(judging.requests.map(({ prompt }) => prompt)).toContain("q3\nA: ok, at some length\nB: ok");
  expect(report.cells.map(({ gradingSpend }) => gradingSpend.calls)).toEqual([0, 10]);
  expect(report.cells[1].gradingSpend.cost).toBeCloseTo(0.1);

  rmSync(project.path("pairwise.ts"));
  const printed = async (format) => (await project.probe("report", "run", "--format", format)).stdout;
  expect(await printed("text")).toMatch(/By asked, new is better than old\.\s+Win rate 90\.0%/);
  expect(await printed("md")).toContain("Won 9, lost 1 and tied 0 of 10 pairs on 10 cases.");
  expect(await printed("junit")).toContain('<testcase classname="compare" name="new: asked">');
  const rows = parse(await printed("csv"), { columns: true });
  expect(rows[10]).toMatchObject({
    cell: "new",
    "compare.asked": "loss",
    "compare_reason.asked": "is fuller",
  });
  expect((await project.probe("show", "run", "c0")).stdout).toContain("asked, against old: loss, is fuller");

  expect((await project.probe("retain", "run", "kept")).code).toBe(0);
  expect(JSON.parse(project.read("reports/kept.json")).summary.pairwise[0]).toMatchObject({
    wins: 9,
    verdict: "better",
  });
  expect(project.read("reports/kept.json")).not.toContain("fuller");
});

test("a kill, a cap and an error each leave pairs to a resume, which asks for no answer twice", async () => {
  let trouble = "hang";
  const { project, cells, judging, json } = await setUp((prompt, number) => {
    if (trouble === "hang" && number > 3) return new Promise(() => {});
    return trouble === "babble" && prompt.startsWith("q9") ? "Hmm" : "B";
  });
  const first = project.start("eval", "suite.yaml", "--out", "run", "--concurrency", "1");
  await vi.waitFor(() => expect([pairsOf(project).length, judging.requests.length]).toEqual([3, 4]), 120_000);
  first.child.kill("SIGKILL");
  await first.exit;

  trouble = "babble";
  const capped = await json("eval", "--resume", "run", "--max-calls", "26");
  expect(capped.code).toBe(3);
  expect(capped.report.pairwise[0]).toMatchObject({ wins: 5, pending: 5, ties: 0, verdict: "undecided" });

  const broken = await json("eval", "--resume", "run", "--max-calls", "100");
  expect([broken.code, broken.report.status]).toEqual([3, "incomplete"]);
  expect(broken.report.pairwise[0]).toMatchObject({ wins: 9, errors: 1, problems: [{ source: "grader" }] });

  project.write("pairwise.ts", `${plugin}// edited\n`);
  expect((await project.probe("eval", "--resume", "run")).stderr).toContain("would mix two gradings");
  project.write("pairwise.ts", plugin);

  trouble = "";
  const { code, report } = await json("eval", "--resume", "run");
  expect([code, report.pairwise[0].wins]).toEqual([0, 10]);
  // Beside the ten answers there are the call that the kill cut off and the one that could not be read.
  expect([cells.requests.length, judging.requests.length]).toEqual([20, 12]);
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test("a rescore adds, redoes and removes comparers with no generation", async () => {
  const { project, suite, cells, json } = await setUp(undefined, { compare: undefined, repeats: 2 });
  expect((await json("eval", "suite.yaml", "--out", "run")).report).not.toHaveProperty("pairwise");
  const rescored = async (compare) => {
    project.write("suite.yaml", { ...suite, compare });
    return (await json("rescore", "run")).report.pairwise;
  };

  expect(await rescored("shorter")).toMatchObject([
    { wins: 20, cases: 10, test: "gaffke", verdict: "better" },
  ]);
  expect(await rescored({ use: "shorter", margin: 99 })).toMatchObject([{ wins: 0, ties: 20, winRate: 0.5 }]);
  expect(await rescored(undefined)).toBeUndefined();
  expect(cells.requests).toHaveLength(40);
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test("a comparer that cannot work is refused before any call", async () => {
  const { project, suite, cells } = await setUp();
  const refusal = async (changes, ...flags) => {
    project.write("suite.yaml", { ...suite, ...changes });
    const { code, stderr } = await project.probe("eval", "suite.yaml", ...flags);
    expect(code).toBe(2);
    return stderr;
  };

  expect(await refusal({ compare: [{ use: "shorter", margn: 1 }] })).toMatch(/suite\.yaml:\d+.*margn/);
  expect(await refusal({ compare: [{ ...suite.compare[0], question: "{{ absent }}" }] })).toContain("absent");
  expect(await refusal({ matrix: { backend: cells.backend } })).toContain("two or more cells");
  expect(await refusal({}, "--until-decided")).toContain("cannot be used with --until-decided");
  expect(cells.requests).toEqual([]);
});

test("a comparer sees the four parts with secrets restored, and one that ends its thread spoils only its pair", async () => {
  const secret = "sk-made-up-0123456789abcdef";
  const server = await serve(() => `ok ${secret}`);
  const backends = ["a", "b"].map((model) => ({ ...server.backend, model, apiKeyEnv: "MY_KEY" }));
  const project = new Project({
    "suite.yaml": numberedSuite(3, backends, { plugins: ["./peek.js"], compare: "peek" }),
    "peek.js": `export default { comparers: { peek: { compare({ case: { id }, baseline, candidate }) {
      if (id === "c1") process.exit(1);
      if (id === "c2") return { winner: "B" };
      const isWhole = [baseline, candidate].every(({ output }) => output === "ok " + process.env.MY_KEY);
      const { prompt, messages, toolCalls } = candidate;
      return { winner: isWhole ? "tie" : "baseline", reason: JSON.stringify({ prompt, messages, toolCalls }) };
    } } } }`,
  });
  project.env.MY_KEY = secret;

  const { stdout } = await project.probe("eval", "suite.yaml", "--out", "run", "--json");

  const { pairwise, cells } = JSON.parse(stdout);
  expect(pairwise[0]).toMatchObject({ ties: 1, errors: 2 });
  expect(pairwise[0].problems.map(({ message }) => message).join()).toMatch(/a comparer broke.*must return/);
  expect(cells.map(({ passed }) => passed)).toEqual([3, 3]);
  expect(JSON.parse(pairsOf(project).findLast(({ result }) => result === "tie").detail.reason)).toMatchObject(
    {
      prompt: "q0",
      messages: [{ role: "user" }, { role: "assistant", content: "ok [secret:MY_KEY]" }],
      toolCalls: [],
    },
  );
  expect(project.read("run/trials.jsonl")).not.toContain(secret);
});

test("pairs are compared on a Redis worker", async () => {
  const { project, json } = await setUp(undefined, { sections: "longest" });
  const redis = await RedisServer.start();
  whenFinished(() => redis.kill());
  const machine = new Project();
  machine.env.TMPDIR = machine.root;
  const worker = machine.spawn(process.execPath, [bin, "worker", redis.url, "--runs", "1"]);
  await heard(worker.child.stderr, /is listening/);

  const { report } = await json(
    "eval",
    "suite.yaml",
    "--out",
    "run",
    "--executor",
    JSON.stringify({ use: "redis", url: redis.url }),
  );

  expect(report.pairwise[0]).toMatchObject({ wins: 9, losses: 1 });
  expect(report.sections[0].title).toBe("Longest outputs");
  expect((await project.probe("verify", "run")).code).toBe(0);
});
