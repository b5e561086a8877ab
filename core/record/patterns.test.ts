import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { sketchRun } from "../../fixtures/record.ts";
import { skimRun } from "../../lib/run-view/skim.ts";
import { runFiles } from "./folder.ts";
import { entryOf, PatternFinder } from "./patterns.ts";
import { Run } from "./run.ts";
import { RecordWriter } from "./writer.ts";

function linesOf(entries) {
  const lines = [];
  let patterns = 0;
  const finder = new PatternFinder((entry) => {
    lines.push(JSON.stringify({ type: "pattern", entry }));
    return patterns++;
  });
  for (const entry of entries) {
    const line = JSON.stringify(finder.shorten(entry) ?? entry);
    lines.push(line);
  }
  return lines;
}

test("any entries read back as JSON would have kept them, with their keys in order", () => {
  const leaf = fc.constantFrom(0, -0, 1, "1", "", "$", "$0", "$1", "$x", true, null, undefined, Number.NaN);
  const shapes = [
    ([a, b, c]) => ({ a, b, c }),
    ([a, b, c]) => ({ b, a, c }),
    ([a, b, c]) => [a, [b], { c }],
    ([a, b]) => ({ 0: a, 1: b }),
    ([a, b]) => [a, b],
    ([a, b]) => ({ ["__proto__"]: { a }, $0: b }),
    ([a]) => ({ a, when: new Date(0) }),
  ];
  const entry = fc.record({
    cell: fc.nat(1),
    detail: fc.tuple(fc.constantFrom(...shapes), fc.tuple(leaf, leaf, leaf)).map(([shape, of]) => shape(of)),
  });

  const property = fc.property(fc.array(entry, { minLength: 100, maxLength: 200 }), (drawn) => {
    const [entries, patterns] = [drawn.map((fields) => ({ type: "output", ...fields })), []];
    const read = linesOf(entries).flatMap((line) => entryOf(JSON.parse(line), patterns) ?? []);
    expect(JSON.stringify(read)).toBe(JSON.stringify(entries));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("text that every trial shares is left out, and text that a trial repeats is stored once", () => {
  const entries = ["one", "two", "three"].map((output, position) => ({
    type: "output",
    cell: 0,
    case: position,
    detail: { output, system: "Be brief.", reply: { content: output } },
  }));
  expect(JSON.parse(linesOf(entries).at(-1))).toEqual({ type: "output", like: 1, with: [2, "three"] });
});

test("a large run is read, skimmed and continued in short lines, and an altered one is named", async () => {
  const run = await sketchRun({
    cells: { only: `PFPEP ${"----- ".repeat(1999)}` },
    trial: ({ repeat }) => ({ output: `answer ${repeat}` }),
  });
  const writer = new RecordWriter(run, expect.unreachable);
  for (const repeat of [0, 1, 2]) {
    const figures = { cell: 0, case: 1, repeat, attempt: 1, marks: [], latencyMs: 1 };
    writer.append(() => ({ type: "output", ...figures, detail: { output: `later ${repeat}`, events: [] } }));
  }
  writer.append(() => ({ type: "seal", at: "" }));
  writer.close();

  const reopened = [await Run.open(run.folder), await skimRun(run.folder)];
  onTestFinished(() => reopened.forEach((each) => void each.close()));
  for (const each of [run, ...reopened]) {
    expect([4, 7].map((index) => each.detail(each.outputAt(index)).output)).toEqual(["answer 4", "later 2"]);
    expect([0, 1, 2, 3, 4].map((index) => each.tally.outcome(index)[0]).join("")).toBe("pfpep");
    expect(each.end).toEqual(run.end);
  }

  const path = runFiles(run.folder).trials;
  const text = readFileSync(path, "utf8");
  const line = text.split("\n").findIndex((each) => /"like":.*"later 2"/.test(each)) + 1;
  writeFileSync(path, text.replace("later 2", "later 3"));
  await expect(Run.open(run.folder)).rejects.toThrow(`line ${line} was altered`);
});
