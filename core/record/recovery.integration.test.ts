import { appendFileSync, cpSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { bin, numberedSuite, Project, repository, serve } from "../../fixtures/project.ts";

const soon = { timeout: 60_000, interval: 20 };
const count = (project, type) => project.entries("run").filter((entry) => entry.type === type).length;

/** A run of which `answered` trials are saved and four more calls are in flight. */
async function runHeldAt(answered, cases) {
  const hold = { on: true };
  const server = await serve((_, { number }) =>
    hold.on && number > answered
      ? new Promise(() => {})
      : { content: "ok", usage: { input: 60, output: 40 } },
  );
  const project = new Project({ "suite.yaml": numberedSuite(cases, { ...server.backend, concurrency: 4 }) });
  const running = project.start("eval", "suite.yaml", "--out", "run", "--json");
  await vi.waitUntil(
    () => count(project, "grade") === answered && server.requests.length === answered + 4,
    soon,
  );
  hold.on = false;
  return { server, project, ...running };
}

async function expectFinished(project, cases) {
  const { code, stdout } = await project.probe("eval", "--resume", "run", "--json");
  const report = JSON.parse(stdout);
  expect(report.cells[0]).toMatchObject({ trials: cases, passed: cases, pending: 0 });
  expect(code).toBe(0);
  expect((await project.probe("verify", "run")).code).toBe(0);
  return report;
}

describe("resume", () => {
  test("after kill -9 asks only for what was in flight, and the totals count every trial once", async () => {
    const { server, project, child, exit } = await runHeldAt(500, 1000);
    child.kill("SIGKILL");
    await exit;
    expect((await project.probe("verify", "run")).code).toBe(3);
    appendFileSync(project.path("run/trials.jsonl"), '{"n":1502,"type":"out');

    const report = await expectFinished(project, 1000);

    expect(server.requests).toHaveLength(1004);
    expect(report.cells[0].spend).toMatchObject({ inputTokens: 60_000, outputTokens: 40_000 });
  });

  test("after Ctrl-C, which leaves a verified report of the part that was done", async () => {
    const { server, project, child, exit } = await runHeldAt(6, 20);
    child.kill("SIGINT");

    const { code, stdout, stderr } = await exit;
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({
      status: "incomplete",
      cells: [{ passed: 6, errors: 0, pending: 14 }],
    });
    expect(stderr).toContain("probe eval --resume run");
    expect((await project.probe("report", "run")).stdout).toMatch(/≥ 600 +unknown/);
    expect((await project.probe("verify", "run")).code).toBe(0);

    await expectFinished(project, 20);
    expect(server.requests).toHaveLength(24);
  });

  test("after the disk filled", async () => {
    const { backend } = await serve(() => "ok");
    const project = new Project({ "suite.yaml": numberedSuite(200, backend) });

    const limited = [
      "-c",
      'ulimit -f 60; exec "$@"',
      "-",
      process.execPath,
      bin,
      "eval",
      "suite.yaml",
      "--out",
      "run",
    ];
    const { code, stderr } = await project.spawn("bash", limited).exit;

    expect(stderr).toMatch(/the record could not be written.*--resume/);
    expect(code).toBe(3);
    expect(statSync(project.path("run/trials.jsonl")).size).toBe(60 * 1024);
    await expectFinished(project, 200);
  });

  test("refuses a second writer, even while the first is suspended", async () => {
    const { project, child } = await runHeldAt(2, 10);
    child.kill("SIGSTOP");

    for (const words of [
      ["eval", "--resume", "run"],
      ["rescore", "run"],
      ["eval", "suite.yaml", "--out", "run"],
    ]) {
      expect(await project.probe(...words)).toMatchObject({
        code: 4,
        stderr: expect.stringContaining("locked"),
      });
    }
  });

  test("refuses changed cases, and goes on from its own copy when their file is gone", async () => {
    let broken = true;
    const { backend } = await serve(() => (broken ? { status: 400 } : "ok"));
    const project = new Project({
      "cases.csv": "q\none\ntwo\n",
      "suite.yaml": numberedSuite(0, backend, { cases: "cases.csv" }),
    });
    await project.probe("eval", "suite.yaml", "--out", "run");
    broken = false;

    project.write("cases.csv", "q\none\nthree\n");
    const refused = await project.probe("eval", "--resume", "run");
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("the cases in cases.csv have changed"),
    });

    rmSync(project.path("cases.csv"));
    await expectFinished(project, 2);
  });
});

test("rescore grades the saved outputs by the edited suite, with no generation and no key", async () => {
  const server = await serve((_, { prompt }) => (prompt === "q0" ? "ok" : "fine"));
  const backend = { ...server.backend, apiKeyEnv: "LOGIN" };
  const project = new Project({ "suite.yaml": numberedSuite(4, backend) });
  project.env.LOGIN = "x";
  await project.probe("eval", "suite.yaml", "--out", "run");
  delete project.env.LOGIN;

  project.write(
    "suite.yaml",
    numberedSuite(4, backend, { score: [{ use: "equals", value: "fine" }], gate: { minPassRate: 0.9 } }),
  );
  const { code, stdout } = await project.probe("rescore", "run", "--json");

  expect(JSON.parse(stdout).cells[0]).toMatchObject({ passed: 3, failed: 1 });
  expect(code).toBe(1);
  expect(server.requests).toHaveLength(4);
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test("rescore takes a file of scorers alone, with its limits, and the run can still be resumed", async () => {
  const project = new Project({
    "cases.csv": "q,Answer\nq0,Q0!\nq1,Q1!\n",
    "slow.ts":
      "export default { scorers: { slow: { score: () => new Promise((done) => setTimeout(done, 300, { pass: true })) } } };",
    "suite.yaml": numberedSuite(0, "shout", {
      cases: "cases.csv",
      limits: { gradeSeconds: 0.2 },
      plugins: [join(repository, "fixtures/plugins/sample.ts")],
    }),
    "scorers.yaml": { score: [{ use: "equals", value: "{{ answer }}" }, "slow"], plugins: ["./slow.ts"] },
  });
  await project.probe("eval", "suite.yaml", "--out", "run", "--max-calls", "1");

  const rescored = await project.probe("rescore", "run", "--suite", "scorers.yaml", "--json");
  expect(JSON.parse(rescored.stdout).cells[0]).toMatchObject({ passed: 1, pending: 1 });

  project.write("suite.yaml", project.read("suite.yaml").replace("0.2", "60"));
  expect((await project.probe("eval", "--resume", "run", "--max-calls", "2")).code).toBe(0);
});

test("verify names what was altered", async () => {
  const { backend } = await serve((_, { prompt }) => (prompt === "q0" ? "x".repeat(50_000) : "ok"));
  const project = new Project({ "suite.yaml": numberedSuite(5, backend) });
  await project.probe("eval", "suite.yaml", "--out", "run");
  const lines = project.read("run/trials.jsonl").split("\n");
  const failed = lines.findIndex((line) => line.includes('"outcome":"failed"'));
  const replace = (name, from, to) =>
    project.write(`copy/${name}`, project.read(`copy/${name}`).replace(from, to));

  const alterations = [
    [
      () => replace("trials.jsonl", '"outcome":"failed"', '"outcome":"passed"'),
      `line ${failed + 1} was altered`,
    ],
    [() => replace("trials.jsonl", `${lines[3]}\n`, ""), "line 4 is missing"],
    [() => project.write("copy/trials.jsonl", `${lines.slice(0, 9).join("\n")}\n`), "line 10 is missing"],
    [() => truncateSync(project.path("copy/trials.jsonl"), lines[0].length + 9), "line 2 is cut short"],
    [
      () => replace("report.json", '"passRate": 0.8', '"passRate": 0.9'),
      "disagrees with the record at cells[0].passRate",
    ],
    [() => replace("manifest.json", '"scripted"', '"another"'), "or the manifest"],
    [() => replace("manifest.json", '"cells"', '"cellz"'), "or the manifest"],
    [() => replace("cases.jsonl", "q1", "q9"), "cases.jsonl does not match"],
    [() => replace(`blobs/${readdirSync(project.path("copy/blobs"))[0]}`, "xx", "ok"), "was altered"],
  ];
  for (const [alter, message] of alterations) {
    cpSync(project.path("run"), project.path("copy"), { recursive: true });
    alter();
    expect(await project.probe("verify", "copy")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  }

  replace("manifest.json", '"format": 3', '"format": 4');
  expect((await project.probe("report", "copy")).code).toBe(5);
});

test("200 cases with a 1 MB input and output run in a 128 MB heap", async () => {
  const filler = "0123456789".repeat(100_000);
  const project = new Project({
    "suite.yaml": numberedSuite(0, { use: "recorded", field: "q" }, { cases: "cases.jsonl" }),
  });
  for (let index = 0; index < 200; index++)
    appendFileSync(project.path("cases.jsonl"), `{"q":"ok ${index} ${filler}"}\n`);
  project.env.NODE_OPTIONS = "--max-old-space-size=128";

  const { code, stdout } = await project.probe("eval", "suite.yaml", "--out", "run", "--json");

  expect(JSON.parse(stdout).cells[0].passed).toBe(200);
  expect(code).toBe(0);
}, 300_000);
