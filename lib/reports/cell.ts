import type { MetricKind } from "../../core/plugin/score.ts";
import type { Problem } from "../../core/record/entries.ts";
import type { Run } from "../../core/record/run.ts";
import type { Spend, Tally } from "../../core/record/tally.ts";
import { type CaseResult, caseList, isGraded } from "../../core/report/cases.ts";
import type { CellReport, Percentiles, Rate, ReportedSpend, ScoreSummary } from "../../core/report/types.ts";
import { meanInterval } from "../../core/stats/intervals.ts";
import { type CaseCounts, passAtK, passHatK, passRateInterval } from "../../core/stats/rates.ts";
import { meanOf, percentiles, sumOf } from "../../core/stats/sample.ts";
import { excerpt } from "../../core/terminal.ts";

const listedProblems = 5;
const problemLength = 500;

/** What a cell's report holds besides its name and its pass rate. */
export function figuresOf(
  run: Pick<Run, "tally"> & Partial<Pick<Run, "gradeAt">>,
  cell: number,
  results: CaseResult[],
  /** The positions of the results' cases, in a run that could stop early. */
  used?: readonly number[],
): Omit<CellReport, keyof Rate | "axes"> {
  const { tally } = run;
  const { output, grade, user } = tally.spend[cell] as Tally["spend"][number];
  const indices = trialIndices(tally, cell, results, used);
  // Each figure is worked out in turn in one array, since a cell may have millions of trials.
  const scratch = new Float64Array(indices.length);
  const own = (column: ArrayLike<number>): Float64Array => {
    for (let at = 0; at < indices.length; at++) scratch[at] = column[indices[at] as number] as number;
    return scratch;
  };

  return {
    marks: byName(tally.marks, (marked) => sumOf(own(marked), Math.sign) || undefined),
    repeats: tally.repeats > 1 ? repeatsOf(results.filter(isGraded), tally.repeats) : undefined,
    scores: byName(tally.values, (values, name) => {
      const score = scoreOf(own(values), tally.repeats, tally.metrics.get(name));
      // A t interval does not hold at a stop that the data chose.
      return score && used ? { ...score, interval: null } : score;
    }),
    latencyMs: percentiles(own(tally.latencyMs)),
    cost: spentOnTrials(tally, "cost", indices),
    spend: reported(combined(combined(output, grade), user)),
    gradingSpend: reported(grade),
    ...(user.calls > 0 && { userSpend: reported(user) }),
    problems: commonestProblems(indices, (index) =>
      ["error", "unsupported"].includes(tally.outcome(index) ?? "")
        ? run.gradeAt?.(index)?.problem
        : undefined,
    ),
  };
}

export function trialIndices(
  tally: Tally,
  cell: number,
  results: CaseResult[],
  used?: readonly number[],
): Uint32Array {
  return new Uint32Array(results.length * tally.repeats).map((_, trial) => {
    const rank = Math.floor(trial / tally.repeats);
    return tally.index({ cell, case: used?.[rank] ?? rank, repeat: trial % tally.repeats });
  });
}

/**
 * What one trial spends, over the graded ones among `indices`. A prompt that was refused is free whatever the price,
 * so beside a trial whose figure is unknown, the zeros are left out.
 */
export function spentOnTrials(
  tally: Tally,
  unit: "cost" | "tokens",
  indices: ArrayLike<number>,
): Percentiles | null {
  const hasGrade = (index: number): boolean => ["passed", "failed"].includes(tally.outcome(index) ?? "");
  const all = new Float64Array(indices.length);
  let count = 0;
  for (let at = 0; at < indices.length; at++) {
    const index = indices[at] as number;
    if (hasGrade(index)) all[count++] = tally[unit][index] ?? NaN;
  }

  const amounts = all.subarray(0, count);
  return percentiles(amounts.some(Number.isNaN) ? amounts.filter((amount) => amount > 0) : amounts);
}

function reported(spend: Spend): ReportedSpend {
  const { calls, failedCalls, unmetered, unpriced, inputTokens, outputTokens, cost } = spend;
  const isUnknown = (total: number, lacking: number): boolean =>
    total === 0 && calls > 0 && (lacking > 0 || failedCalls === calls);
  return {
    ...spend,
    ...(isUnknown(inputTokens + outputTokens, unmetered) && { inputTokens: null, outputTokens: null }),
    ...(isUnknown(cost, unpriced) && { cost: null }),
  };
}

/** The figures are in order of name, since the order of arrival varies from run to run. */
function byName<Column, Figure>(
  columns: Map<string, Column>,
  figureOf: (column: Column, name: string) => Figure | undefined,
): Record<string, Figure> {
  const sorted = [...columns].sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(
    sorted.flatMap(([name, column]) => {
      const figure = figureOf(column, name);
      return figure === undefined ? [] : [[name, figure]];
    }),
  );
}

function repeatsOf(cases: CaseResult[], repeats: number): CellReport["repeats"] {
  const forEachK = (curve: number[]): (number | null)[] =>
    Array.from({ length: repeats }, (_, position) => curve[position] ?? null);
  const flawless = cases.filter(({ passed, graded }) => passed === graded);

  return {
    passAtK: forEachK(passAtK(cases)),
    passHatK: forEachK(passHatK(cases)),
    worstOfN: cases.length > 0 ? flawless.length / cases.length : null,
    flaky: caseList(cases.filter(({ passed, graded }) => passed > 0 && passed < graded)),
  };
}

function scoreOf(
  values: Float64Array,
  repeats: number,
  kind: Partial<MetricKind> = {},
): ScoreSummary | undefined {
  const means: number[] = [];
  const worst: number[] = [];
  const passes: CaseCounts[] = [];
  for (let first = 0; first < values.length; first += repeats) {
    const given = [...values.subarray(first, first + repeats)].filter(Number.isFinite);
    if (given.length === 0) continue;
    means.push(meanOf(given));
    worst.push(kind.better === "lower" ? Math.max(...given) : Math.min(...given));
    if (kind.isPass) passes.push({ passed: sumOf(given, Number), graded: given.length });
  }

  if (means.length === 0) return undefined;
  return {
    cases: means.length,
    mean: meanOf(means),
    interval: kind.isPass ? passRateInterval(passes) : meanInterval(means),
    worstOfN: meanOf(worst),
    ...kind,
  };
}

export function combined(output: Spend, grade: Spend): Spend {
  const total = { ...output };
  for (const key of Object.keys(total) as (keyof Spend)[]) total[key] += grade[key];
  return total;
}

export function commonestProblems(
  indices: Iterable<number>,
  problemAt: (index: number) => Problem | undefined,
): CellReport["problems"] {
  const problems = new Map<string, CellReport["problems"][number]>();

  for (const index of indices) {
    const problem = problemAt(index);
    if (!problem) continue;

    const message = excerpt(problem.message, problemLength);
    const key = `${problem.source} ${message}`;
    problems.set(key, { source: problem.source, message, count: (problems.get(key)?.count ?? 0) + 1 });
  }
  return [...problems.values()].sort((a, b) => b.count - a.count).slice(0, listedProblems);
}
