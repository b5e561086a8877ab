import { expect, test } from "vitest";
import { keepProbeWarm, Project, serve } from "../../fixtures/project.ts";

keepProbeWarm();

const casesOf = (count) =>
  Array.from({ length: count }, (_, at) => ({
    id: `c${at}`,
    q: `q${at}`,
    tags: [at % 2 ? "odd" : "even", "all"],
  }));
const suiteOf = (backend, more = {}) => ({
  cases: "cases.json",
  prompt: "{{ q }}",
  matrix: { backend },
  score: [{ use: "contains", value: "ok" }],
  ...more,
});

test("a part of the suite says so and passes no gate, and a rerun of the failed cases gives no verdict", async () => {
  let isMended = false;
  const server = await serve((_, { prompt }) => (isMended || Number(prompt.slice(1)) >= 12 ? "ok" : "no"));
  const project = new Project({
    "cases.json": casesOf(40),
    "suite.yaml": suiteOf(server.backend, { gate: { minPassRate: 0.5 } }),
  });
  const run = (...flags) => project.probe("eval", "suite.yaml", ...flags);

  expect((await run("--where", "topic=x")).stderr).toContain(
    'unknown field "topic". The cases have id, q, tags',
  );
  expect(await run("--case", "c1", "--case", "c99")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("c99"),
  });
  expect(server.requests).toEqual([]);

  await run("--where", "Tags=odd", "--out", "odd", "--max-calls", "5");
  const odd = await project.probe("eval", "--resume", "odd", "--max-calls", "99");
  expect(odd).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("20 of 40 cases (--where Tags=odd)"),
  });
  expect(server.requests.map(({ prompt }) => prompt.slice(1) % 2)).toEqual(Array(20).fill(1));

  expect((await run("--out", "whole")).code).toBe(0);
  isMended = true;
  const again = await run("--failed", "--out", "again");
  expect(again.code).toBe(3);
  expect(again.stdout.replace(/\s+/g, " ")).toContain(
    "12 of 40 cases (--failed). They were chosen for having failed",
  );
  const [comparison] = JSON.parse(
    (await project.probe("compare", "whole", "again", "--json")).stdout,
  ).comparisons;
  expect(comparison).toMatchObject({ cases: 12, difference: 1, verdict: "undecided" });

  // Connor's formula, for 42% of cases that flip either way (2 × 0.7 × 0.3, and one more) and 3% that gain.
  const { casesNeeded } = JSON.parse((await run("--dry-run", "--json")).stdout);
  expect(casesNeeded.from.folder).toBe("whole");
  expect(casesNeeded.cases / ((7.849 * (0.42 + 1 / 41 + 0.03)) / 0.03 ** 2)).toBeCloseTo(1, 1);
});

test("under --cache, a program that declares its files pays only for what changed", async () => {
  const program = { use: "command", label: "app", command: "sh app.sh", dependsOn: ["data/*.txt"] };
  const project = new Project({
    "cases.json": casesOf(6),
    "suite.yaml": suiteOf(program),
    "app.sh": 'cat data/* ; echo "$STYLE"',
    "data/a.txt": "ok",
  });
  const after = async (files, ...flags) => {
    for (const [name, content] of Object.entries(files)) project.write(name, content);
    const { stdout } = await project.probe("eval", "suite.yaml", "--cache", "--json", ...flags);
    const { cells: [cell] = [], error } = JSON.parse(stdout);
    return error ?? { calls: cell.spend.calls, reused: cell.marks.reused ?? 0, passed: cell.passed };
  };

  expect(await after({})).toEqual({ calls: 6, reused: 0, passed: 6 });
  const edits = {
    "cases.json": casesOf(6).with(2, { id: "c2", q: "edited" }),
    "suite.yaml": suiteOf(program, { score: [{ use: "contains", value: "never" }] }),
    "notes.txt": "unrelated",
  };
  expect(await after(edits)).toEqual({ calls: 1, reused: 5, passed: 0 });
  const planned = await project.probe(
    "eval",
    "suite.yaml",
    "--cache",
    "--dry-run",
    "--repeats",
    "2",
    "--json",
  );
  expect(JSON.parse(planned.stdout).cells).toMatchObject([{ trials: 12, calls: 6, reused: 6 }]);
  expect(await after({}, "--repeats", "2")).toEqual({ calls: 6, reused: 6, passed: 0 });
  expect(await after({ "data/b.txt": "never" })).toEqual({ calls: 6, reused: 0, passed: 6 });
  project.env.STYLE = "terse";
  expect(await after({})).toMatchObject({ calls: 6 });

  // A reply that follows an edit in mid-run must not be kept under the key of the files as they were.
  const editing = { "app.sh": "printf edited > data/a.txt; cat data/a.txt", "data/a.txt": "ok" };
  expect(await after(editing)).toMatchObject({ calls: 6 });
  expect(await after(editing)).toMatchObject({ calls: 6 });
  expect(await after({ "suite.yaml": suiteOf({ ...program, dependsOn: ["dtaa"] }) })).toContain(
    "matches no file",
  );
});
