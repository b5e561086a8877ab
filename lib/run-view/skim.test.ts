import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { ChainWriter } from "../../core/record/chain.ts";
import { runFiles } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { numberedSuite, Project, serve } from "../../fixtures/project.ts";
import { sketchRun } from "../../fixtures/record.ts";
import { skimChain, skimRun } from "./skim.ts";

test("a skim and a catch-up find what a whole reading does, through a rescore and a retry", async () => {
  const followed = await sketchRun({
    cells: { a: "PF EU", b: "FP -P" },
    trial: (key) => ({
      output: 'é "broke":'.repeat(key.repeat ? 3000 : 1),
      marks: key.cell ? ["m".repeat(300)] : [],
    }),
  });
  const key = { cell: 0, case: 0, repeat: 1, attempt: 2 };
  const writer = new ChainWriter(runFiles(followed.folder).trials, followed.end);
  writer.append({ type: "start", at: "", plugins: {}, scoring: { scorers: [] } });
  writer.append({ type: "output", ...key, marks: [], latencyMs: 1, detail: { output: "", events: [] } });
  writer.append({ type: "grade", ...key, values: {}, outcome: "passed", detail: { scores: [], events: [] } });
  writer.flush();
  writer.close();

  await followed.catchUp();
  const [whole, skimmed] = [await Run.open(followed.folder), await skimRun(followed.folder)];
  onTestFinished(() => [whole, skimmed].forEach((run) => void run.close()));

  for (const { tally, end } of [skimmed, followed]) {
    const outcomes = Array.from({ length: 8 }, (_, index) => tally.outcome(index)?.[0] ?? "-");
    expect(outcomes.join("")).toBe("-peu----");
    expect([tally.outputOffsets, tally.gradeOffsets]).toEqual([
      whole.tally.outputOffsets,
      whole.tally.gradeOffsets,
    ]);
    expect(end).toEqual(whole.end);
  }
});

test("the entries of a real run need no parsing, and read the same with their keys in another order", async () => {
  const server = await serve((body) =>
    JSON.stringify(body).includes("2") ? { status: 400, body: "no" } : "ok",
  );
  const project = new Project({ "suite.yaml": numberedSuite(3, server.backend) });
  await project.probe("eval", "suite.yaml", "--out", "run");
  const path = runFiles(project.path("run")).trials;
  const entries = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  const essence = (entry) => {
    const { type, cell, repeat, attempt, outcome, broke } = entry;
    return [type, cell, entry.case, repeat, attempt, outcome, Boolean(broke)];
  };
  const isOfTrial = ({ type }) => type === "output" || type === "grade";
  const expected = entries.filter(isOfTrial).map(essence);
  expect(new Set(expected.map((fields) => fields.at(-1)))).toEqual(new Set([true, false]));
  async function skimmed() {
    const seen = [];
    await skimChain(path, (entry) => seen.push(entry));
    return seen.filter(isOfTrial).map(essence);
  }

  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  expect(await skimmed()).toEqual(expected);
  expect(
    parse.mock.calls.filter(([text]) => /^\{"n":\d+,"type":"(call|spend|output|grade)"/.test(text)),
  ).toEqual([]);

  const reversed = entries.map((entry) => Object.fromEntries(Object.entries(entry).reverse()));
  writeFileSync(path, reversed.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  expect(await skimmed()).toEqual(expected);
});

test("a large run's short lines need no parsing, whatever text they hold, and a torn line is left out", async () => {
  const { folder } = await sketchRun({
    cells: { a: "PF EU FP ".repeat(900), b: "FP -P UE ".repeat(900) },
    trial: (key) => ({ output: ["passed", '7,"failed"]', "é"][key.case % 3] }),
  });
  appendFileSync(runFiles(folder).trials, '{"n":99999,"type":"grade","like":1,"with":[0,');
  const whole = await Run.open(folder);
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  const skimmed = await skimRun(folder);
  onTestFinished(() => [whole, skimmed].forEach((run) => void run.close()));

  const seen = ({ tally, end }: Run) => ({
    end,
    outcomes: Array.from({ length: tally.size }, (_, index) => [
      tally.outcome(index),
      tally.gradable(index),
    ]).join(),
    places: [tally.attempts, tally.outputOffsets, tally.gradeOffsets].join(),
  });
  expect(seen(skimmed)).toEqual(seen(whole));
  expect(whole.end.torn).toBe(true);
  expect(readFileSync(runFiles(folder).trials, "utf8").match(/"like":/g).length).toBeGreaterThan(15_000);
  expect(parse.mock.calls.filter(([text]) => text.includes('"like":')).length).toBeLessThan(2);
});
