import { statSync } from "node:fs";
import type { TrialKey } from "../../../core/record/entries.ts";
import { runFiles } from "../../../core/record/folder.ts";
import type { Run } from "../../../core/record/run.ts";
import { caseDetail, type StoredTrial, storedTrial } from "../../../lib/run-view/detail.ts";
import type { OutcomeGrid } from "../../../lib/run-view/outcomes.ts";
import { inertJson } from "./inert-json.ts";

/** The page is written after every run, so both its size and the work of writing it are bounded. */
export const budget = {
  pageBytes: 3_000_000,
  trials: 1000,
  /** The bytes to read of large values and outputs, which must be read whole to be clipped. */
  readBytes: 48_000_000,
  repeatsPerCell: 10,
  /** However many cases there are, a trial may take this many characters. Fewer cases are shown instead. */
  leastPerTrial: 40_000,
};

/** Takes from each kind of trouble in turn, so that thousands of one kind do not hide another. */
function byInterest(grid: OutcomeGrid): number[] {
  const most = Math.min(grid.cases, budget.trials);
  const candidates = grid.cells.filter((cell) => grid.baselineOf(cell) !== undefined);
  const troubles = [
    grid.where((cell, position) => grid.change(cell, position) < 0, candidates, most),
    grid.where((cell, position) => grid.change(cell, position) > 0, candidates, most),
    grid.where((cell, position) => grid.has(cell, position, "error"), grid.cells, most),
    grid.where((cell, position) => grid.has(cell, position, "failed"), grid.cells, most),
  ];

  const order = new Set<number>();
  for (let rank = 0; rank < most; rank++) {
    for (const position of troubles.flatMap((positions) => positions[rank] ?? [])) order.add(position);
  }
  for (let position = 0; order.size < most; position++) order.add(position);
  return [...order];
}

/** The first repeats of each cell that have run, with one of every outcome among them. */
function trialsOf(run: Run, grid: OutcomeGrid, position: number): TrialKey[] {
  return grid.cells.flatMap((cell) => {
    const states = grid.states(cell, position);
    const oneOfEach = [...new Set(states)].map((state) => states.indexOf(state));
    return [...new Set([...oneOfEach, ...states.keys()])]
      .map((repeat) => ({ cell, case: position, repeat }))
      .filter((key) => run.tally.attempts[run.tally.index(key)])
      .slice(0, budget.repeatsPerCell);
  });
}

/** Each case that fits the budget, as the JSON of its `CaseDetail`. The cases at `first` come before the rest. */
export function* selectedCases(
  run: Run,
  grid: OutcomeGrid,
  first: number[] = [],
): Generator<{ position: number; json: string }> {
  const left = { ...budget };
  const perCase = grid.cells.length * Math.min(grid.repeats, budget.repeatsPerCell);
  const fairShare = Math.max(budget.pageBytes / grid.cases, budget.leastPerTrial * perCase);
  const allowance = Math.min(fairShare, budget.pageBytes);

  for (const position of new Set([...first, ...byInterest(grid)])) {
    if (left.pageBytes <= 0 || left.trials <= 0 || left.readBytes <= 0) return;

    const trials = trialsOf(run, grid, position).map((key) => storedTrial(run, key));
    const bytes = storedBytes(run, position, trials);
    if (bytes > budget.readBytes) continue;

    const json = inertJson(caseDetail(run, position, trials, allowance));
    yield { position, json };

    left.pageBytes -= Buffer.byteLength(json);
    left.trials -= Math.max(trials.length, 1);
    left.readBytes -= bytes;
  }
}

function storedBytes(run: Run, position: number, trials: StoredTrial[]): number {
  const { offsets } = run.cases;
  const start = offsets[position] ?? 0;
  let bytes = (offsets[position + 1] ?? start) - start;

  for (const stored of trials.flatMap(({ entry, grade }) => [entry, grade])) {
    if (stored && "blob" in stored) bytes += statSync(runFiles(run.folder).blob(stored.blob)).size;
  }
  return bytes;
}
