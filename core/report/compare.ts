import { canonicalJson, sha256 } from "../digest.ts";
import { InputError } from "../errors.ts";
import type { Run } from "../record/run.ts";
import { textOf } from "../suite/template.ts";
import { excerpt, printable } from "../terminal.ts";
import { type Column, caseList, columnAt, rateOf, resultsOf, statusOf } from "./cases.ts";
import { summarize } from "./summarize.ts";
import { type ComparedRun, type RunComparison, reportFormat } from "./types.ts";
import { compareColumns } from "./verdicts.ts";
import { counted, evidenceSentence, percent, percentRange, rateNotes, verdictSentence } from "./wording.ts";

type RunColumn = Column & { standIn?: string };

/** Compares two runs on the cases that they share. */
export function compareRuns(baseline: Run, candidate: Run): RunComparison {
  return compare(baseline, candidate).comparison;
}

export interface PairedRuns {
  comparison: RunComparison;
  /** The positions of the paired cases in the baseline, and in the candidate. */
  positions: [number[], number[]];
}

/** Compares one cell with another, of the same run or of another, whatever their labels. */
export function compareCells(baseline: Run, candidate: Run, cells: [number, number]): PairedRuns {
  return compare(baseline, candidate, cells);
}

function compare(baseline: Run, candidate: Run, cells?: [number, number]): PairedRuns {
  const early = [baseline, candidate].find(
    (run) => run.manifest.settings.untilDecided && summarize(run).sequential?.stoppedEarly,
  );
  if (early) {
    throw new InputError(
      `${early.folder} stopped when its own results said so, which would bias a comparison. Run all its cases.`,
    );
  }

  const fields = importedFields(baseline, candidate);
  const { before, after, changed } = fields
    ? pairByFields(baseline, candidate, fields)
    : pairCases(baseline, candidate);
  const [baselines, candidates] = [
    columnsOf(baseline, before, cells?.[0]),
    columnsOf(candidate, after, cells?.[1]),
  ];
  const contests = matchCells(baselines, candidates);
  const used = new Set(contests.flat());

  const sideOf = ({ manifest, end }: Run, columns: RunColumn[]): ComparedRun => ({
    id: manifest.id,
    suite: manifest.suite.name,
    record: { count: end.count, head: end.head },
    cells: columns
      .filter((column) => used.has(column))
      .map((column) => ({ ...rateOf(column), standIn: column.standIn })),
  });
  const sides = { baseline: sideOf(baseline, baselines), candidate: sideOf(candidate, candidates) };

  const unshared = (run: Run): number => run.cases.ids.length - before.length - changed.length;
  const unmatched = [...baselines, ...candidates].filter((column) => !used.has(column));
  const scorersOf = (run: Run): string => canonicalJson(run.tally.scoring.scorers);
  const notes = [
    scorersOf(baseline) !== scorersOf(candidate) &&
      "The runs have different scorers, so a difference may come from grading alone. Rescore one to match.",
    fields !== undefined &&
      `One run is imported, so cases are paired by its fields: ${excerpt(fields.join(", "), 200)}.`,
    changed.length > 0 && `Left out ${counted(changed.length, "case")} whose values differ between the runs.`,
    unshared(baseline) > 0 && `Left out ${counted(unshared(baseline), "case")} that only the baseline has.`,
    unshared(candidate) > 0 &&
      `Left out ${counted(unshared(candidate), "case")} that only the candidate has.`,
    unmatched.length > 0 && `Left out the cells that only one run has: ${labelsOf(unmatched)}.`,
  ];

  const comparison: RunComparison = {
    format: reportFormat,
    status: statusOf([...sides.baseline.cells, ...sides.candidate.cells]),
    ...sides,
    cases: {
      paired: before.length,
      changed: caseList(changed),
      onlyBaseline: unshared(baseline),
      onlyCandidate: unshared(candidate),
    },
    comparisons: compareColumns(contests),
    notes: notes.filter((note) => note !== false),
  };
  return { comparison, positions: [before, after] };
}

/** For the terminal. */
export function comparisonText(result: RunComparison): string {
  const sides = (["baseline", "candidate"] as const).map((side) => [
    `${side}: ${result[side].suite}, run ${result[side].id}`,
    ...result[side].cells.map((cell) => {
      const rate = `${percent(cell.passRate)} (95% interval ${percentRange(cell.interval)})`;
      return `  ${cell.label}: ${[rate, ...rateNotes(cell)].join(", ")}`;
    }),
  ]);
  const verdicts = result.comparisons.map((comparison) => [
    verdictSentence({
      ...comparison,
      baseline: `${comparison.baseline} (baseline)`,
      candidate: `${comparison.candidate} (candidate)`,
    }),
    `  ${evidenceSentence(comparison)}`,
  ]);
  const incomplete = result.status === "incomplete" ? ["Incomplete: some trials are errors or pending."] : [];

  const paragraphs = [sides.flat(), verdicts.flat(), [...result.notes, ...incomplete]];
  const oneLine = (line: string): string => `${printable(line.replaceAll("\n", " "))}\n`;
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(oneLine).join(""))
    .join("\n");
}

interface Pairs {
  before: number[];
  after: number[];
  changed: { id: string }[];
}

/** Where just one run is imported, the fields that it has. Its ids are its own, and it lacks what a suite adds. */
function importedFields(...runs: Run[]): string[] | undefined {
  const [run, other] = runs.filter(({ manifest }) => manifest.imported);
  if (!run || other) return undefined;
  return [...new Set(run.cases.ids.flatMap((_, position) => Object.keys(run.caseAt(position).values)))];
}

/** Cases that are alike in the fields are paired in order, if both runs have equally many. */
function pairByFields(baseline: Run, candidate: Run, fields: string[]): Pairs {
  const groupsOf = (run: Run): Map<string, number[]> => {
    const groups = new Map<string, number[]>();
    for (const position of run.cases.ids.keys()) {
      const { values } = run.caseAt(position);
      const key = sha256(JSON.stringify(fields.map((field) => textOf(values[field]))));
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(position);
    }
    return groups;
  };

  const inCandidate = groupsOf(candidate);
  const shared = [...groupsOf(baseline)].filter(
    ([key, { length }]) => inCandidate.get(key)?.length === length,
  );
  if (shared.length === 0) {
    throw new InputError(
      `${baseline.folder} and ${candidate.folder} cannot be compared: no cases agree in the imported run's ` +
        `fields (${excerpt(fields.join(", "), 200)}). Run both on the same cases.`,
    );
  }
  return {
    before: shared.flatMap(([, positions]) => positions),
    after: shared.flatMap(([key]) => inCandidate.get(key) ?? []),
    changed: [],
  };
}

/** The positions, in each run, of the cases that have the same id and the same values in both. */
function pairCases(baseline: Run, candidate: Run): Pairs {
  if (baseline.manifest.cases.digest === candidate.manifest.cases.digest) {
    const all = baseline.cases.ids.map((_, position) => position);
    return { before: all, after: all, changed: [] };
  }

  const inCandidate = new Map(candidate.cases.ids.map((id, position) => [id, position]));
  const valuesAt = (run: Run, position: number): string => canonicalJson(run.caseAt(position).values);
  const pairs: Pairs = { before: [], after: [], changed: [] };

  for (const [position, id] of baseline.cases.ids.entries()) {
    const match = inCandidate.get(id);
    if (match === undefined) continue;

    if (valuesAt(baseline, position) === valuesAt(candidate, match)) {
      pairs.before.push(position);
      pairs.after.push(match);
    } else pairs.changed.push({ id });
  }
  if (pairs.before.length > 0) return pairs;

  const [example] = pairs.changed;
  const cause = example
    ? `every id that they share, such as "${excerpt(example.id, 60)}", has different values in each`
    : "they share no case id";
  throw new InputError(
    `${baseline.folder} and ${candidate.folder} cannot be compared: ${cause}. Run both on the same cases.`,
  );
}

function columnsOf({ manifest, tally, cases }: Run, positions: number[], only?: number): RunColumn[] {
  return [...manifest.suite.cells.entries()]
    .filter(([cell]) => cell === (only ?? cell))
    .map(([cell, { label, standIn }]) => ({
      ...columnAt({ label, results: resultsOf(tally, cell, cases.ids) }, positions),
      standIn,
    }));
}

/** A run's only cell meets every cell of the other. Otherwise a cell meets the one with its label. */
function matchCells(baselines: RunColumn[], candidates: RunColumn[]): [RunColumn, RunColumn][] {
  const meetsAll = baselines.length === 1 || candidates.length === 1;
  const contests = baselines.flatMap((baseline) =>
    candidates
      .filter(({ label }) => meetsAll || label === baseline.label)
      .map((candidate): [RunColumn, RunColumn] => [baseline, candidate]),
  );
  if (contests.length > 0) return contests;

  throw new InputError(
    `The runs share no cell: the baseline has ${labelsOf(baselines)}, and the candidate has ` +
      `${labelsOf(candidates)}. Give the cells to compare the same label, or run one cell alone.`,
  );
}

function labelsOf(columns: Column[]): string {
  return columns.map(({ label }) => JSON.stringify(label)).join(", ");
}
