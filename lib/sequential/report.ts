import type { Tally } from "../../core/record/tally.ts";
import { type CaseResult, type Column, isGraded, rateOf } from "../../core/report/cases.ts";
import { againstBaseline, type EarlyStopping } from "../../core/report/summarize.ts";
import type { Comparison, Rate } from "../../core/report/types.ts";
import { type Contest, describeContest, differenceIf } from "../../core/report/verdicts.ts";
import type { Interval } from "../../core/stats/intervals.ts";
import type { CaseCounts } from "../../core/stats/rates.ts";
import { significanceLevel } from "../../core/stats/significance.ts";
import { anytimeInterval, type Bettor, type Bounded, plugInBettor, TwoSidedBet } from "./betting.ts";

/** Statistics for a run that may stop as soon as it has its answer. Columns are in the run's shuffled order. */

const meanOf = ({ passed, graded }: CaseCounts): number => passed / graded;

/** A paired difference scaled to [0, 1], with ungraded trials taken each way. */
function scaledDifference(before: CaseResult, after: CaseResult): Bounded | undefined {
  const [least, most] = [differenceIf(before, after, "fails"), differenceIf(before, after, "passes")];
  return least === undefined || most === undefined ? undefined : [(1 + least) / 2, (1 + most) / 2];
}

/** One candidate against the baseline, a case at a time. The run and its report both decide with this. */
export class SequentialTest {
  /** How many cases the test has taken. */
  cases = 0;
  readonly bet: TwoSidedBet;

  /** The level is split evenly among the comparisons, since each stops at its own time. */
  constructor(comparisons: number, bettor: Bettor) {
    this.bet = new TwoSidedBet(significanceLevel / comparisons, bettor);
  }

  get decided(): boolean {
    return this.bet.side !== undefined;
  }

  /** Takes the next case, unless the test is over or the case is not finished. */
  take(before: CaseResult, after: CaseResult): boolean {
    if (this.decided || before.pending + after.pending > 0) return false;

    this.bet.add(scaledDifference(before, after));
    this.cases += 1;
    return true;
  }
}

function runTest([baseline, candidate]: Contest, comparisons: number, bettor: Bettor): SequentialTest {
  const test = new SequentialTest(comparisons, bettor);
  candidate.results.every((after, rank) => test.take(baseline.results[rank] as CaseResult, after));
  return test;
}

const firstCases = ({ label, results }: Column, count: number): Column => ({
  label,
  results: results.slice(0, count),
});

/**
 * Each cell on the cases that it was needed for, given the columns as the tests took them. Trials that were under
 * way past that point are left out.
 */
export function neededColumns(
  columns: readonly Column[],
  tested: readonly Column[],
  contests: Tally["contests"],
  bettor = plugInBettor,
): Column[] {
  const counts = againstBaseline(tested, contests).map((contest) => {
    const test = runTest(contest, contests.length, bettor);
    return test.decided ? test.cases : contest[1].results.length;
  });
  return columns.map((column, cell) =>
    firstCases(column, Math.max(...counts.filter((_, contest) => contests[contest]?.includes(cell)))),
  );
}

/** The bounds are drawn from all the looks so far, and can drift past the last estimate. */
const around = (estimate: number, [low, high]: Interval): Interval => [
  Math.min(low, estimate),
  Math.max(high, estimate),
];

function sequentialRate(column: Column): Rate {
  const rate = rateOf(column);
  const means = column.results.filter(isGraded).map((result): Bounded => [meanOf(result), meanOf(result)]);
  const interval =
    rate.passRate === null ? null : around(rate.passRate, anytimeInterval(means, significanceLevel));
  return { ...rate, interval };
}

export function compareSequentially(contests: readonly Contest[], bettor = plugInBettor): Comparison[] {
  return contests.map((whole) => {
    const test = runTest(whole, contests.length, bettor);
    const [baseline, candidate] = whole.map((column) => firstCases(column, test.cases)) as Contest;
    const described = describeContest([baseline, candidate]);

    const values = candidate.results.map((after, rank) =>
      scaledDifference(baseline.results[rank] as CaseResult, after),
    );
    const [low, high] = anytimeInterval(values, significanceLevel / contests.length, bettor);
    const { p, side } = test.bet;

    return {
      ...described,
      interval:
        described.difference === null ? null : around(described.difference, [2 * low - 1, 2 * high - 1]),
      test: "betting",
      p,
      pAdjusted: Math.min(1, p * contests.length),
      verdict: side === undefined ? "undecided" : side === "above" ? "better" : "worse",
    };
  });
}

/** For groups and slices, and for stored runs that name no bets. A run's own verdicts take `bettorOf` its manifest. */
export const earlyStopping: EarlyStopping = {
  neededColumns,
  rate: sequentialRate,
  compare: compareSequentially,
};
