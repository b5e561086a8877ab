import { createReadStream } from "node:fs";
import type { ChainEnd } from "../../core/record/chain.ts";
import type { GradeEntry, OutputEntry, RecordEntry } from "../../core/record/entries.ts";
import { runFiles } from "../../core/record/folder.ts";
import { blankOf, entryOf, type RecordLine } from "../../core/record/patterns.ts";
import { Run } from "../../core/record/run.ts";

/**
 * The start of a whole entry and of a short line, with the keys in the order in which Probe writes them. A line that
 * starts otherwise is parsed. A short line gives the values of a trial's key and its outcome before any text.
 */
const wholeStart =
  /\{"n":\d+,"type":"(output|grade)","cell":(\d+),"case":(\d+),"repeat":(\d+),"attempt":(\d+),(?:"outcome":"(\w+)"|(?="marks"|"broke").*?"(broke|detail|blob)":)/y;
const shortStart = new RegExp(
  String.raw`\{"n":\d+,"type":"(?:output|grade)","like":(\d+),"with":\[` +
    String.raw`(?:(\d+|"\w+")[,\]])?`.repeat(4),
  "y",
);
const spending = /\{"n":\d+,"type":"(?:spend|call)"/y;
const [detail, marks] = [{ output: "", scores: [], events: [] }, []];

function matchAt(pattern: RegExp, text: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(text);
}

/** Outputs and grades get the same fields, which keeps this quick enough to run for every line. */
function outline(type: string | undefined, key: unknown[], outcome: unknown, broke: unknown): RecordEntry {
  const [cell, position, repeat, attempt] = [Number(key[0]), Number(key[1]), Number(key[2]), Number(key[3])];
  const entry = {
    type,
    cell,
    case: position,
    repeat,
    attempt,
    outcome,
    broke,
    marks,
    latencyMs: NaN,
    detail,
  };
  return entry as RecordEntry;
}

/** The outline of the output or grade that starts here, if the start of its line tells enough. */
function outlineAt(text: string, start: number, patterns: RecordEntry[]): RecordEntry | undefined {
  const short = matchAt(shortStart, text, start);
  if (!short) {
    const whole = matchAt(wholeStart, text, start);
    return whole ? outline(whole[1], whole.slice(2), whole[6], whole[7] === "broke" || undefined) : undefined;
  }

  const like = patterns[Number(short[1])] as Partial<Omit<GradeEntry, "type"> & OutputEntry>;
  const filled = (leaf: unknown): unknown => (blankOf(leaf) < 0 ? leaf : short[blankOf(leaf) + 2]);
  const key = [filled(like.cell), filled(like.case), filled(like.repeat), filled(like.attempt)];
  const outcome = (filled(like.outcome) as string | undefined)?.replaceAll('"', "");
  const isKnown = !key.includes(undefined) && (like.type === "output" || outcome !== undefined);
  return isKnown ? outline(like.type, key, outcome, like.broke) : undefined;
}

/** Gives `visit` each entry but those of calls and spend. Figures and text may be missing, and no hash is checked. */
export async function skimChain(
  path: string,
  visit: (entry: RecordEntry, offset: number) => void,
  patterns: RecordEntry[] = [],
): Promise<ChainEnd> {
  const end: ChainEnd = { count: 0, head: "", bytes: 0, torn: false };
  const parse = (line: string): RecordLine & { hash: string } =>
    JSON.parse(Buffer.from(line, "latin1").toString());
  let [rest, last] = ["", ""];

  // In latin1 a character is a byte, so a place in the text is an offset in the file.
  for await (const chunk of createReadStream(path, { encoding: "latin1", highWaterMark: 2 ** 19 })) {
    const text = rest + chunk;
    let start = 0;
    for (let stop = text.indexOf("\n"); stop !== -1; start = stop + 1, stop = text.indexOf("\n", start)) {
      last = text.slice(start, stop);
      end.count += 1;
      if (matchAt(spending, text, start)) continue;

      const entry = outlineAt(text, start, patterns) ?? entryOf(parse(last), patterns);
      if (entry) visit(entry, end.bytes + start);
    }
    end.bytes += start;
    rest = text.slice(start);
  }

  return { ...end, torn: rest !== "", head: last && parse(last).hash };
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
