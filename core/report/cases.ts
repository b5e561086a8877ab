import type { Tally } from "../record/tally.ts";
import { type CaseCounts, passRate, passRateInterval } from "../stats/rates.ts";
import type { CaseList, Rate } from "./types.ts";

/** How the repeats of one case went, in one cell. */
export interface CaseResult extends CaseCounts {
  id: string;
  errors: number;
  unsupported: number;
  pending: number;
}

/** One cell's results on some cases. Columns that are compared hold the same cases in the same order. */
export interface Column {
  label: string;
  results: CaseResult[];
}

const listedIds = 100;

export function resultAt(tally: Tally, cell: number, position: number, id: string): CaseResult {
  const result = { id, passed: 0, graded: 0, errors: 0, unsupported: 0, pending: 0 };
  const first = tally.index({ cell, case: position, repeat: 0 });

  for (let index = first; index < first + tally.repeats; index++) {
    const outcome = tally.outcome(index);
    if (outcome === "passed") result.passed += 1;
    if (outcome === "passed" || outcome === "failed") result.graded += 1;
    else result[outcome === "error" ? "errors" : (outcome ?? "pending")] += 1;
  }
  return result;
}

export function resultsOf(tally: Tally, cell: number, ids: readonly string[]): CaseResult[] {
  return ids.map((id, position) => resultAt(tally, cell, position, id));
}

export function columnAt({ label, results }: Column, positions: readonly number[]): Column {
  return { label, results: positions.map((position) => results[position] as CaseResult) };
}

export const isGraded = (result: CaseCounts): boolean => result.graded > 0;

/** Trials that a resume may yet grade. */
export const lostTrials = (counts: Pick<Rate, "errors" | "pending">): number =>
  counts.errors + counts.pending;

/** Trials with no grade. None may count in favour of a verdict or a gate. */
export const ungradedTrials = (result: CaseResult): number => lostTrials(result) + result.unsupported;

export const isUnsupported = (result: CaseResult): boolean => result.graded + lostTrials(result) === 0;

/** The case as it would stand if its ungraded trials all passed, or all failed. */
export function imputed(result: CaseResult, pass: boolean): CaseCounts {
  const ungraded = ungradedTrials(result);
  return { passed: result.passed + (pass ? ungraded : 0), graded: result.graded + ungraded };
}

export function caseList(cases: readonly { id: string }[]): CaseList {
  return { count: cases.length, ids: cases.slice(0, listedIds).map(({ id }) => id) };
}

export function rateOf({ label, results }: Column): Rate {
  let [passed, graded, errors, unsupported, pending] = [0, 0, 0, 0, 0];
  for (const result of results) {
    passed += result.passed;
    graded += result.graded;
    errors += result.errors;
    unsupported += result.unsupported;
    pending += result.pending;
  }
  const supported = graded + errors + pending;
  const gradedCases = results.every(isGraded) ? results : results.filter(isGraded);

  return {
    label,
    cases: results.length,
    trials: supported + unsupported,
    passed,
    failed: graded - passed,
    errors,
    unsupported,
    pending,
    coverage: graded > 0 ? graded / supported : 0,
    passRate: graded > 0 ? passRate(gradedCases) : null,
    interval: graded > 0 ? passRateInterval(gradedCases) : null,
  };
}

export function statusOf(rates: readonly Pick<Rate, "errors" | "pending">[]): "complete" | "incomplete" {
  return rates.some((rate) => lostTrials(rate) > 0) ? "incomplete" : "complete";
}
