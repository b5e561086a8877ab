import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Run } from "../../../../core/record/run.ts";
import { writeRun } from "../../../../fixtures/record.ts";
import { holdBack, projectWithRuns, resultsApp } from "../../../../fixtures/results.ts";
import { call, webApp } from "../../../../fixtures/web.ts";
import { takeLock } from "../../../../lib/lock.ts";
import { summarize } from "../../../../lib/reports/summarize.ts";
import { mountResults, Shelf } from "./index.ts";

const getter = (app) => async (path) => (await call(app, `/api/${path}`)).json();

function served(runs) {
  const project = projectWithRuns(runs);
  return { project, get: getter(resultsApp(project)) };
}

async function list(get, query = "") {
  await expect.poll(async () => (await get("runs")).unchecked, { timeout: 20_000 }).toBe(0);
  return get(`runs${query}`);
}

const byName = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, row]));
const edit = (project, path, from, to) => project.write(path, project.read(path).replace(from, to));

test("a broken run has a row that says why, and the others are listed", async () => {
  const sketch = { cells: { a: "P P P F" } };
  const { project, get } = served({ good: sketch, altered: sketch, newer: sketch });
  edit(project, ".probe/runs/altered/trials.jsonl", '"failed"', '"passed"');
  edit(project, ".probe/runs/newer/manifest.json", '"format":3', '"format":4');
  project.write(".probe/runs/empty/report.json", { format: 1 });

  expect(byName(await list(get))).toMatchObject({
    good: { summary: { cells: [{ passRate: 0.75 }] } },
    altered: { fault: expect.stringContaining("line 13 was altered") },
    newer: { fault: expect.stringContaining("Upgrade Probe") },
    empty: { fault: expect.stringContaining("no manifest.json") },
  });
  expect(await get("runs/altered")).toMatchObject({ status: 422 });
});

test("the list is searched by every word, and a trend tells apart runs on other cases", async () => {
  const { get } = served({
    one: { name: "Sums", cells: { small: "P F" } },
    two: { name: "Sums", cells: { small: "P P", large: "P E" } },
    three: { name: "Sums", cells: { small: "P P P" } },
    other: { name: "Words", cells: { large: "F" } },
  });
  const names = async (query) => Object.keys(byName(await list(get, query))).sort();

  expect(await names("?find=LARGE")).toEqual(["other", "two"]);
  expect(await names("?find=sums+large")).toEqual(["two"]);
  expect(await names("?suite=Words")).toEqual(["other"]);

  const { trends } = await list(get);
  const { one, two, three } = byName({ rows: trends[0].runs });
  expect(trends).toHaveLength(1);
  expect([one.basis === two.basis, one.basis === three.basis, two.complete]).toEqual([true, false, false]);
});

test("the index spares a second reading, and is rebuilt when stale, corrupt or missing", async () => {
  const project = projectWithRuns({ run: { cells: { a: "P F" } } });
  const opened = vi.spyOn(Run, "open");
  onTestFinished(() => opened.mockRestore());

  async function afterRestart() {
    opened.mockClear();
    const app = resultsApp(project);
    const { rows } = await list(getter(app));
    await app.close();
    return [rows[0].summary.cells[0].passRate, opened.mock.calls.length];
  }
  expect(await afterRestart()).toEqual([0.5, 1]);
  expect(await afterRestart()).toEqual([0.5, 0]);

  rmSync(project.path(".probe/runs/run/trials.jsonl"));
  writeRun(project.path(".probe/runs/run"), { cells: { a: "P P P F" } });
  expect(await afterRestart()).toEqual([0.75, 1]);

  project.write(`home/cache/runs/${readdirSync(project.path("home/cache/runs"))[0]}`, "damaged ".repeat(200));
  expect(await afterRestart()).toEqual([0.75, 1]);
  expect(await afterRestart()).toEqual([0.75, 0]);

  rmSync(project.path("home"), { recursive: true });
  project.write("home", "a file, so no index can be made");
  expect(await afterRestart()).toEqual([0.75, 1]);
});

test("a run that another writer holds is followed from where the last reading ended", async () => {
  const { project, get } = served({ live: { cells: { a: "P F P P" } } });
  const finish = holdBack(project.path(".probe/runs/live"), 7);
  onTestFinished(takeLock(project.path(".probe/runs/live/lock"), "live"));

  expect(await get("runs/live")).toMatchObject({
    overview: { outcomes: "PF--" },
    progress: { done: 2, trials: 4, running: true },
  });

  const opened = vi.spyOn(Run, "open");
  onTestFinished(() => opened.mockRestore());
  finish();
  expect(await get("runs/live")).toMatchObject({
    overview: { outcomes: "PFPP", report: { cells: [{ passRate: 0.75, spend: { calls: 4 } }] } },
    progress: { done: 4, running: false },
  });
  expect(opened).not.toHaveBeenCalled();
});

test("a run that nobody holds is not under way, however lately it was written to", async () => {
  const { project, get } = served({ killed: { cells: { a: "P F P P" } } });
  holdBack(project.path(".probe/runs/killed"), 7);
  takeLock(project.path(".probe/runs/killed/lock"), "killed")();

  expect((await get("runs/killed")).progress).toMatchObject({ sealed: false, running: false });
});

test("a suite's folder shows the runs of its suites that were begun from above it", async () => {
  const project = projectWithRuns({});
  for (const name of ["demo", "demo-two"]) {
    mkdirSync(project.path(`.probe/runs/${name}`), { recursive: true });
    writeRun(project.path(`.probe/runs/${name}`), {
      cells: { a: "P" },
      file: project.path(`${name}/suite.yaml`),
    });
  }
  const app = webApp();
  mountResults(app, new Shelf(project.path("demo")));

  expect(Object.keys(byName(await list(getter(app))))).toEqual(["demo"]);
});

test("a large run is shown before it is checked, and then only as its record has it", async () => {
  const large = { cells: { a: "P F E U ".repeat(80) }, trial: () => ({ output: "x".repeat(15_000) }) };
  const { project, get } = served({ flattered: large, altered: large });
  const run = await Run.open(project.path(".probe/runs/altered"));
  const report = summarize(run);
  run.close();

  project.write(".probe/runs/altered/report.json", report);
  edit(project, ".probe/runs/altered/trials.jsonl", "xxx", "xyx");
  expect(await get("runs/altered")).toMatchObject({
    checked: false,
    overview: { outcomes: "PFEU".repeat(80) },
  });
  expect(await get("runs/altered/progress")).toMatchObject({ status: 422 });
  expect(await get("runs/altered/cases/0")).toMatchObject({ status: 422 });

  report.cells[0].passRate = 1;
  project.write(".probe/runs/flattered/report.json", report);
  await get("runs/flattered");
  await get("runs/flattered/progress");
  expect(await get("runs/flattered")).toMatchObject({
    checked: true,
    overview: { report: { cells: [{ passRate: 0.5 }] } },
  });
});

test("a name reaches only what was found in the folder", async () => {
  const outside = projectWithRuns({ secret: { cells: { a: "P" } } }).path(".probe/runs/secret");
  const { project, get } = served({ run: { cells: { a: "P" } } });
  symlinkSync(outside, project.path("link"));
  mkdirSync(project.path("out/kept"), { recursive: true });
  writeRun(project.path("out/kept"), { cells: { a: "F" } });

  expect(Object.keys(byName(await list(get))).sort()).toEqual(["out~kept", "run"]);
  for (const name of [outside, "link", "../runs/run", "out/kept"]) {
    expect(await get(`runs/${encodeURIComponent(name)}`)).toMatchObject({ status: 404 });
  }
  expect(await get("runs/run/cases/1")).toMatchObject({ status: 404 });
  expect(await get("runs/run/trials/0/0/-1")).toMatchObject({ status: 400 });
});

test("two cells are paired by case, whatever the order, the labels and the repeats", async () => {
  const cases = (ids) => [...ids].map((id) => ({ id, values: { id } }));
  const { get } = served({
    old: { cells: { x: "P P P", y: "F P F" }, cases: cases("abc") },
    new: { cells: { z: "PP FF PF" }, cases: cases("cda") },
  });
  const { overview, positions, notes } = await get("pair?a=old&aCell=1&b=new&bCell=0");

  expect(positions).toEqual([
    [0, 2],
    [2, 0],
  ]);
  expect(overview).toMatchObject({
    ids: ["a", "c"],
    outcomes: "F F PFPP",
    report: { status: "complete", comparisons: [{ baseline: "A: y", candidate: "B: z", difference: 0.75 }] },
  });
  expect(notes).toContain("Left out 1 case that only the baseline has.");
});

test("a search of a large run finds text that only a pattern holds", async () => {
  const { get } = served({
    run: { cells: { a: `${"P".padEnd(2500, "-")} `.repeat(4) }, trial: () => ({ output: "Alike" }) },
  });
  expect(await get("runs/run/find?text=alike")).toEqual([0, 1, 2, 3]);
});

test("a search finds text in values and outputs, however large, and not in the record's own words", async () => {
  const { get } = served({
    run: {
      cells: { a: "P P P", b: "P P P" },
      cases: [{ values: { list: ['Say "ÖL"'] } }],
      trial: (key) =>
        key.cell === 1 && key.case === 2 ? { output: `${"x".repeat(20_000)} say "öl"` } : undefined,
    },
  });
  const find = (text, more = "") => get(`runs/run/find?text=${encodeURIComponent(text)}${more}`);

  expect(await find('"öL"')).toEqual([0, 2]);
  expect(await find('"öl"', "&cell=0")).toEqual([0]);
  expect(await find("latencyMs")).toEqual([]);
});
