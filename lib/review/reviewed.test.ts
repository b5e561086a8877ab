import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runFiles } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { seededRandom } from "../../core/stats/random.ts";
import { sketchRun, writeRun } from "../../fixtures/record.ts";
import { distinctOutputs, labelCases, reviewCases } from "../../fixtures/reviewed-run.ts";
import { compareRuns } from "../reports/compare.ts";
import { summarize } from "../reports/summarize.ts";
import { verify } from "../reports/verify.ts";
import { saveAnswers, undoAnswers } from "./answers.ts";
import { carryLabels, inCarryingOrder } from "./carry.ts";
import { RunLabels } from "./labels.ts";
import { openQuestions } from "./questions.ts";
import { nextCases } from "./sample.ts";
import { labelsFile } from "./store.ts";

const pass = { question: "pass" };
const times = (word, count) => `${word} `.repeat(count);
const sketch = (count, more = {}) => ({
  cells: { old: times("P", count), new: times("F", count) },
  trial: distinctOutputs,
  ...more,
});
const rewrite = (folder, again) => {
  rmSync(runFiles(folder).trials);
  writeRun(folder, again);
};
/** People pass half of the old cell's outputs and all of the new one's, which the grader fails. */
const people = ({ cell }, position) => cell === 1 || position % 2 === 0;

test("labels overturn a grader that favours the wrong cell, and with every case labelled the rates are the people's", async () => {
  const run = await sketchRun(sketch(200));
  await reviewCases(run, 10, people);
  const early = summarize(run).reviewed.comparisons[0];
  await reviewCases(run, 90, people);
  const { reviewed, comparisons } = summarize(run);
  await reviewCases(run, 500, people);
  const whole = summarize(run).reviewed;

  expect(early.verdict).toBe("undecided");
  expect([comparisons[0].verdict, reviewed.comparisons[0].verdict]).toEqual(["worse", "better"]);
  expect(reviewed).toMatchObject({ labels: 200, cases: 100, unused: 0 });
  expect(whole.cells.map(({ passRate }) => +passRate.toFixed(9))).toEqual([0.5, 1]);
  // The cases are still a sample. Wilson's interval for 100 of 200 is 43.1% to 56.9%.
  expect(whole.cells[0].interval.map((end) => +end.toFixed(2))).toEqual([0.43, 0.57]);
});

test("labelling about as many more cases as the report says settles the verdict", async () => {
  const run = await sketchRun(sketch(600, { cells: { old: times("P", 600), new: times("P", 600) } }));
  const reviewer = ({ cell }, position) => cell === 1 || position % 5 > 0;
  await reviewCases(run, 40, reviewer);
  const { verdict, moreCases } = summarize(run).reviewed.comparisons[0];
  await reviewCases(run, 2 * moreCases, reviewer, 2);

  expect([verdict, summarize(run).reviewed.comparisons[0].verdict]).toEqual(["undecided", "better"]);
  expect(moreCases).toBeLessThan(200);
});

test("labels on cases of one's own choice change no figure, and are asked for again when their case is drawn", async () => {
  const run = await sketchRun(sketch(30));
  const drawn = await reviewCases(run, 10, people);
  const before = summarize(run).reviewed;
  const others = [...run.cases.ids.keys()].filter((position) => !drawn.includes(position));
  await labelCases(run, others, () => false);

  expect(summarize(run).reviewed).toMatchObject({ cells: before.cells, labels: 20, unused: 40 });
  expect(await nextCases(run, 30, pass)).toHaveLength(20);
});

test("skipping the cases that would tell against a cell gives it no verdict, and asking again redraws nothing", async () => {
  const run = await sketchRun(sketch(300));
  // The cells are equal: each alone passes every other case. Only the new cell's wins are labelled.
  const drawn = await reviewCases(run, 120, ({ cell }, position) => (position % 2 ? cell === 1 : undefined));
  const { verdict, interval } = summarize(run).reviewed.comparisons[0];

  expect(verdict).toBe("undecided");
  expect(interval[0]).toBeLessThan(0);
  expect(await nextCases(run, 20, pass)).toEqual(drawn.filter((position) => position % 2 === 0).slice(0, 20));
});

test("repeats are averaged by case, identical outputs are asked about once, and reviewers are averaged", async () => {
  const trial = ({ cell, repeat }) => ({ output: cell === 1 && repeat === 2 ? "other" : "same" });
  const run = await sketchRun({ cells: { old: times("PPP", 4), new: times("PPP", 4) }, trial });
  const drawn = await nextCases(run, 4, pass);
  expect(openQuestions(new RunLabels(run), 0, pass)).toHaveLength(2);

  await labelCases(run, drawn, ({ text }) => text === "same");
  expect(await nextCases(run, 9, { ...pass, by: "second" })).toEqual(drawn);
  await labelCases(run, drawn, () => true, "second");
  const { cells, agreement } = summarize(run).reviewed;

  expect(cells.map(({ passRate }) => +passRate.toFixed(6))).toEqual([1, +(2.5 / 3).toFixed(6)]);
  expect(agreement).toEqual([
    { reviewers: ["first", "second"], question: "pass", both: 8, agreed: 4, kappa: 0 },
  ]);
});

test("trials with no output count in no cell's favour", async () => {
  const verdictWith = async (word) => {
    const run = await sketchRun(
      sketch(0, { cells: { old: times("F", 100), new: times("P", 40) + times(word, 60) } }),
    );
    await reviewCases(run, 100, ({ cell }) => cell === 1);
    return summarize(run).reviewed.comparisons[0].verdict;
  };

  expect([await verdictWith("P"), await verdictWith("-"), await verdictWith("U")]).toEqual([
    "better",
    "undecided",
    "undecided",
  ]);
});

test("a grader that was changed to fit the labels does not narrow their interval", async () => {
  const run = await sketchRun(sketch(100));
  await reviewCases(run, 30, people);
  const before = summarize(run).reviewed;
  rewrite(run.folder, sketch(0, { cells: { old: times("P F", 50), new: times("P", 100) } }));
  const rescored = await Run.open(run.folder);

  expect(summarize(rescored)).toMatchObject({
    cells: [{ passRate: 0.5 }, { passRate: 1 }],
    reviewed: before,
  });
  rescored.close();
});

test("a gate that requires a review is unknown until the labels prove or refute it", async () => {
  const gateAfter = async (count, reviewed) => {
    const run = await sketchRun(sketch(60, { gate: { reviewed } }));
    if (count > 0) await reviewCases(run, count, people);
    return summarize(run).gate.checks.map(({ result }) => result);
  };

  expect(await gateAfter(0, { minDifference: 0 })).toEqual(["unknown"]);
  expect(await gateAfter(3, { minDifference: 0 })).toEqual(["unknown"]);
  expect(await gateAfter(60, { minDifference: 0, minPassRate: 0.5 })).toEqual(["passed", "passed", "passed"]);
  expect(await gateAfter(60, { minPassRate: 0.51 })).toEqual(["failed", "passed"]);
});

test("a gate that the grader passes is unknown once the labels refute it, and only then", async () => {
  const gateAfter = async (count, gate, truth) => {
    const run = await sketchRun(sketch(80, { gate, cells: { old: times("P", 80), new: times("P", 80) } }));
    await reviewCases(run, count, truth);
    return summarize(run).gate.result;
  };
  const newIsBad = ({ cell }, position) => cell === 0 || position % 4 === 0;

  for (const gate of [{ minPassRate: 0.75 }, { noWorseThan: { margin: 0.1 } }]) {
    expect(await gateAfter(60, gate, newIsBad)).toBe("unknown");
    expect(await gateAfter(2, gate, newIsBad)).toBe("passed");
    expect(await gateAfter(60, gate, () => true)).toBe("passed");
  }
});

test("preferences give a win rate, in which identical outputs tie", async () => {
  const trial = (key) => (key.case < 10 ? { output: "same" } : distinctOutputs(key));
  const run = await sketchRun(sketch(40, { trial }));
  const task = { question: "preference" };
  const positions = await nextCases(run, 40, task);
  const labels = new RunLabels(run);
  const answers = positions.map((position) => {
    const [question] = openQuestions(labels, position, task);
    return { position, question, value: question[1].cell, by: "first" };
  });
  await saveAnswers(run, answers);

  expect(answers).toHaveLength(30);
  expect(summarize(run).reviewed.preferences).toMatchObject([
    { winRate: expect.closeTo(35 / 40), verdict: "better" },
  ]);
});

test("labels survive a torn line and rival writers, can be undone, and show any edit to verify", async () => {
  const run = await sketchRun(sketch(20));
  const [one, other] = await Promise.all([nextCases(run, 6, pass), nextCases(run, 6, pass)]);
  await Promise.all(one.map((position) => labelCases(run, [position], people)));
  writeFileSync(runFiles(run.folder).report, JSON.stringify(summarize(run)));
  appendFileSync(labelsFile(run.folder), '{"type":"label","by":"fir');
  await labelCases(run, one, () => false, "second");
  await undoAnswers(run, "second");

  expect(other).toEqual(one);
  expect(summarize(run).reviewed).toMatchObject({ labels: 12, agreement: [] });
  await verify(run.folder);
  writeFileSync(
    labelsFile(run.folder),
    readFileSync(labelsFile(run.folder), "utf8").replace("first", "other"),
  );
  await expect(verify(run.folder)).rejects.toThrow(/disagrees with the record at reviewed/);
});

test("a run whose outputs changed under its labels is refused, and the labels are kept", async () => {
  const run = await sketchRun(sketch(5));
  await reviewCases(run, 2, people);
  const stored = readFileSync(labelsFile(run.folder), "utf8");
  rewrite(run.folder, sketch(5, { trial: () => ({ output: "rewritten" }) }));
  const changed = await Run.open(run.folder);

  await expect(nextCases(changed, 1, pass)).rejects.toThrow(/the run has changed.*no longer has an output/);
  expect(readFileSync(labelsFile(run.folder), "utf8")).toBe(stored);
  changed.close();
});

test("labels carry over to the same outputs, and count only where the later run's own sample reaches them", async () => {
  const first = await sketchRun(sketch(40));
  const drawn = await reviewCases(first, 20, people);
  const same = await sketchRun(sketch(40));
  const mended = await sketchRun(
    sketch(40, { trial: (key) => (key.cell ? { output: "mended" } : distinctOutputs(key)) }),
  );

  expect([await carryLabels(same, first.folder), await carryLabels(same, first.folder)]).toEqual([40, 0]);
  expect(summarize(same).reviewed.comparisons).toEqual(summarize(first).reviewed.comparisons);
  expect(await carryLabels(mended, first.folder)).toBe(20);
  expect(summarize(mended).reviewed).toMatchObject({ labels: 0, unused: 20 });
  await nextCases(mended, 40, pass);
  expect(openQuestions(new RunLabels(mended), drawn[0], pass).map(([{ text }]) => text)).toEqual(["mended"]);

  await undoAnswers(first, "first");
  await carryLabels(same, first.folder);
  expect(summarize(same).reviewed).toBeUndefined();
});

test("outputs that a resume adds stay unknown until the sample is begun again", async () => {
  const run = await sketchRun(
    sketch(0, { cells: { old: times("P", 20), new: times("F", 10) + times("-", 10) } }),
  );
  await reviewCases(run, 20, people);
  await expect(nextCases(run, 1, { ...pass, restart: true })).rejects.toThrow(/--restart is for/);
  rewrite(run.folder, sketch(20));
  const resumed = await Run.open(run.folder);

  expect(summarize(resumed).reviewed).toMatchObject({ late: 10, labels: 30 });
  const open = await nextCases(resumed, 20, { ...pass, restart: true });
  await labelCases(resumed, open, people);
  expect(open).toHaveLength(10);
  expect(summarize(resumed).reviewed).toMatchObject({ late: 0, labels: 40 });
  resumed.close();
});

test("undo takes back the last file, though it names another reviewer, and leaves the one before", async () => {
  const run = await sketchRun(sketch(10));
  const [position] = await reviewCases(run, 5, people);
  const question = [new RunLabels(run).outputsAt(position)[0]];
  await saveAnswers(run, [{ position, question, value: 0, by: "second" }], { savedBy: "first" });

  expect(await undoAnswers(run, "first")).toMatchObject([{ by: "second" }]);
  expect(summarize(run).reviewed).toMatchObject({ labels: 10, agreement: [] });
});

test("choosing a drawn case to label again changes no figure", async () => {
  const run = await sketchRun(sketch(10));
  const [position] = await reviewCases(run, 5, people);
  const { cells } = summarize(run).reviewed;
  const question = [new RunLabels(run).outputsAt(position)[1]];
  await saveAnswers(run, [{ position, question, value: 0, by: "first" }], { arePicked: true });

  expect(summarize(run).reviewed).toMatchObject({ cells, unused: 1 });
});

test.each([60, 100])("the cases still needed include those skipped among %i drawn", async (count) => {
  const run = await sketchRun(sketch(100));
  const drawn = await nextCases(run, count, { ...pass, random: seededRandom(1) });
  await labelCases(
    run,
    drawn.filter((_, at) => at % 3 === 2 || at === count - 1 || at > count / 2),
    people,
  );
  const { unfinished, comparisons } = summarize(run).reviewed;

  expect(comparisons[0].verdict).toBe("undecided");
  expect(unfinished).toBeGreaterThan(15);
  expect(comparisons[0].moreCases).toBeGreaterThanOrEqual(unfinished);
});

test("a comparison of runs says what people's labels make of a grader's rate", async () => {
  const [before, after] = [await sketchRun(sketch(10)), await sketchRun(sketch(10))];
  await reviewCases(after, 10, people);

  expect(compareRuns(before, after).notes.join()).toMatch(/candidate's run put old at 50.0%.*new at 100.0%/);
});

test("a third run with the same outputs takes the longest sample, without what the first run undid", async () => {
  const [first, second, third] = [
    await sketchRun(sketch(20)),
    await sketchRun(sketch(20)),
    await sketchRun(sketch(20)),
  ];
  const drawn = await reviewCases(first, 5, people);
  await labelCases(first, drawn, () => false, "second");
  await carryLabels(second, first.folder);
  await reviewCases(second, 5, people);
  await undoAnswers(first, "second");
  for (const folder of inCarryingOrder(third, [first.folder, second.folder]))
    await carryLabels(third, folder);

  expect(summarize(third).reviewed).toMatchObject({ cases: 10, unused: 0, agreement: [] });
});
