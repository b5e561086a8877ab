import { createReadStream } from "node:fs";
import type { Json } from "../../../../core/plugin/model.ts";
import type { GradeEntry, OutputEntry } from "../../../../core/record/entries.ts";
import { runFiles } from "../../../../core/record/folder.ts";
import { type Line, splitLines } from "../../../../core/record/lines.ts";
import { entryOf } from "../../../../core/record/patterns.ts";
import type { Run } from "../../../../core/record/run.ts";

/** The positions of the cases whose values, or standing outputs, reasons or errors, hold the text in any letter case. */
export async function searchTexts(
  run: Run,
  text: string,
  signal: AbortSignal,
  cell?: number,
): Promise<number[]> {
  const sought = text.toLowerCase();
  const holds = (value: Json): boolean =>
    value !== null && typeof value === "object"
      ? Object.values(value).some(holds)
      : String(value).toLowerCase().includes(sought);

  // Most lines are ruled out without being parsed.
  const asStored = JSON.stringify(sought).slice(1, -1);
  const mayHold = (line: string): boolean => line.toLowerCase().includes(asStored);
  const linesOf = (path: string): AsyncGenerator<Line[]> =>
    splitLines(createReadStream(path, { signal, highWaterMark: 2 ** 18 }));

  const files = runFiles(run.folder);
  const found = new Set<number>();
  let position = 0;
  for await (const lines of linesOf(files.cases)) {
    for (const line of lines.map(({ bytes }) => bytes.toString())) {
      if (mayHold(line) && holds(JSON.parse(line).values)) found.add(position);
      position++;
    }
  }

  const { cases, repeats, size, outputOffsets, gradeOffsets } = run.tally;
  const [start, end] =
    cell === undefined ? [0, size] : [cell * cases * repeats, (cell + 1) * cases * repeats];
  const standing = new Set([...outputOffsets.subarray(start, end), ...gradeOffsets.subarray(start, end)]);
  const textsOf = (entry: OutputEntry | GradeEntry): string[] =>
    entry.type === "output"
      ? [run.detail(entry).output]
      : [entry.problem?.message ?? "", ...run.detail(entry).scores.map(({ reason = "" }) => reason)];

  const isWorthReading = (line: string): boolean => line.includes('"blob":') || mayHold(line);
  // A short line leaves some of its text to its pattern.
  const likely = run.patterns.map((pattern) => isWorthReading(JSON.stringify(pattern)));

  for await (const lines of linesOf(files.trials)) {
    for (const { bytes, offset } of lines) {
      const line = standing.has(offset) ? bytes.toString() : "";
      const like = /^\{"n":\d+,"type":"\w+","like":(\d+)/.exec(line)?.[1];
      if (!likely[Number(like)] && !isWorthReading(line)) continue;

      const entry = entryOf(JSON.parse(line), run.patterns) as OutputEntry | GradeEntry;
      if (!found.has(entry.case) && holds(textsOf(entry))) found.add(entry.case);
    }
  }
  return [...found];
}
