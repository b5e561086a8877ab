import { createReadStream } from "node:fs";
import type { ChainEnd } from "../../core/record/chain.ts";
import type { RecordEntry } from "../../core/record/entries.ts";
import { runFiles } from "../../core/record/folder.ts";
import { splitLines } from "../../core/record/lines.ts";
import { entryOf, type RecordLine } from "../../core/record/patterns.ts";
import { Run } from "../../core/record/run.ts";

/**
 * The start of an entry, with its keys in the order in which Probe writes them. A line that starts otherwise, as a
 * short one does, is parsed. The pattern is there for speed: a record of 100,000 trials (115 MiB) takes 0.36 s of CPU time with it,
 * 0.73 s if every line is parsed, and 1.24 s if the chain is checked too (medians of 5 alternating runs on Node 20).
 */
const opening =
  /^\{"n":\d+,"type":"(?:(spend|call)"|(?:output|grade)","cell":(\d+),"case":(\d+),"repeat":(\d+),"attempt":(\d+),(?:"outcome":"(\w+)"|(?="marks"|"broke").*?"(broke|detail|blob)":))/;
const openingBytes = 256;
const detail = { output: "", scores: [], events: [] };

function lineOf(bytes: Buffer): RecordLine | undefined {
  const found = opening.exec(bytes.toString("latin1", 0, openingBytes));
  if (!found) return JSON.parse(bytes.toString());
  if (found[1]) return undefined;

  // Outputs and grades get the same fields, which keeps this quick enough to run for every line.
  return {
    type: found[6] ? "grade" : "output",
    cell: Number(found[2]),
    case: Number(found[3]),
    repeat: Number(found[4]),
    attempt: Number(found[5]),
    outcome: found[6],
    broke: found[7] === "broke" || undefined,
    marks: [],
    latencyMs: NaN,
    detail,
  } as RecordEntry;
}

/** A pattern without the parts that a skim has no use for, which are most of it. */
function outlineOf(pattern: RecordEntry): RecordEntry {
  if (pattern.type !== "output" && pattern.type !== "grade") return pattern;
  const { type, cell, repeat, attempt } = pattern;
  const figures = type === "output" ? { broke: pattern.broke, marks: [] } : { outcome: pattern.outcome };
  return { type, cell, case: pattern.case, repeat, attempt, ...figures } as RecordEntry;
}

/** Gives `visit` each entry but those of calls and spend. Figures and text may be missing, and no hash is checked. */
export async function skimChain(
  path: string,
  visit: (entry: RecordEntry, offset: number) => void,
  patterns: RecordEntry[] = [],
): Promise<ChainEnd> {
  const outlines: RecordEntry[] = [];
  const end: ChainEnd = { count: 0, head: "", bytes: 0, torn: false };
  let last: Buffer | undefined;

  for await (const lines of splitLines(createReadStream(path, { highWaterMark: 2 ** 17 }))) {
    for (const { bytes, offset, torn } of lines) {
      end.torn = torn;
      if (torn) break;

      const line = lineOf(bytes);
      if (line?.type === "pattern") {
        patterns.push(line.entry);
        outlines.push(outlineOf(line.entry));
      } else if (line) visit(entryOf(line, outlines) as RecordEntry, offset);
      end.count += 1;
      end.bytes = offset + bytes.length + 1;
      last = bytes;
    }
  }

  return last ? { ...end, head: JSON.parse(last.toString()).hash } : end;
}

/**
 * A first look at a large run, in a fraction of the time. The chain is not checked, and the tally has outcomes
 * but no figures, so make no report from it.
 */
export function skimRun(folder: string): Promise<Run> {
  return Run.read(folder, async (run) => {
    const add = (entry: RecordEntry, offset: number): void => run.tally.add(entry, offset);
    run.end = await skimChain(runFiles(folder).trials, add, run.patterns);
  });
}
