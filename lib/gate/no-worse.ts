import {
  type CaseResult,
  type Column,
  columnAt,
  imputed,
  lostTrials,
  ungradedTrials,
} from "../../core/report/cases.ts";
import type { GateCheck, Gated } from "../../core/report/types.ts";
import { type Contest, compareColumns, testFor } from "../../core/report/verdicts.ts";
import { sumOf } from "../../core/stats/sample.ts";
import type { Baseline } from "../../core/suite/gate.ts";
import { counted, countText, points } from "../wording.ts";

export function retainedResults(counts = ""): CaseResult[] {
  return (counts.match(/\S+/g) ?? []).map((text) => {
    const [passed = 0, graded = 0, errors = 0, unsupported = 0] = text.split("/").map(Number);
    return { id: "", passed, graded, errors, unsupported, pending: 0 };
  });
}

export const countsText = (result: CaseResult): string =>
  `${result.passed}/${result.graded}/${lostTrials(result)}/${result.unsupported}`;

export const hasTrials = (result: CaseResult): boolean => result.graded + ungradedTrials(result) > 0;

/** A case's pass rate if its ungraded trials all passed, or all failed. A case that a run lacks is ungraded whole. */
function rateIf(result: CaseResult | undefined, pass: boolean): number {
  if (!result || !hasTrials(result)) return Number(pass);
  const { passed, graded } = imputed(result, pass);
  return passed / graded;
}

export function pairingOf({ cells: [cell] }: Baseline): NonNullable<Gated["cases"]> {
  const results = retainedResults(cell?.counts);
  const paired = results.filter(hasTrials).length;
  const removed = cell?.removed === undefined ? null : retainedResults(cell.removed).length;
  return { paired, added: results.length - paired, removed };
}

/** Names what differs, where the baseline was not graded as the run is. */
export const gradedOtherwise = (baseline: Baseline): string | undefined =>
  baseline.grading || baseline.sameScorers ? baseline.gradingDifference : "its scorers";

/**
 * Passes a cell whose interval rules out a drop of `margin`, even if every ungraded trial, and every case that only
 * one run has, went against it. Failing takes a verdict of `worse`. In between, the gate cannot tell.
 * Where both sides ran cases that are new since a revision, `earlier` has the positions of the others, for each cell.
 */
export function noWorseChecks(
  baseline: Baseline,
  margin: number,
  columns: readonly Column[],
  earlier: (number[] | undefined)[],
): GateCheck[] {
  const cells = columns.map((column, cell) => {
    const { label, counts, removed } = baseline.cells[cell] as Baseline["cells"][number];
    const retained = { label, results: retainedResults(counts) };
    const paired = retained.results.flatMap((result, position) => (hasTrials(result) ? [position] : []));
    const contest: Contest = [columnAt(retained, paired), columnAt(column, paired)];

    const atWorst = (position: number): number =>
      rateIf(column.results[position], false) - rateIf(retained.results[position], true);
    const gone = retainedResults(removed).map((result) => -rateIf(result, true));
    // Added cases could water down a drop, so the baseline's own cases must rule one out by themselves too.
    const samples = [paired, [...column.results.keys()]].map((cases) => cases.map(atWorst).concat(gone));
    const { interval } = testFor(contest);
    const rulesOut = (sample: number[]): boolean => interval(sample)[0] >= -margin;
    // Cases that did not fall need not rule out a drop by themselves, or a small suite could never grow beside a change.
    const before = earlier[cell]?.map(atWorst) ?? [];
    const isDiluted = sumOf(before, (change) => change) < -1e-9 && !rulesOut(before);
    return { contest, isDiluted, ruledOut: !isDiluted && samples.every(rulesOut) };
  });

  const drop = `a drop of ${points(margin).replace("+", "")} points`;
  const { added, removed } = pairingOf(baseline);
  const remarks = [
    (added > 0 || Boolean(removed)) &&
      `${counted(added, "case")} added and ${countText(removed ?? 0)} removed or not run count against the gate ` +
        "(an edited case is one of each)",
    removed === null && "this run did not record whether cases were removed",
  ].filter((remark) => remark !== false);

  const otherwise = gradedOtherwise(baseline);
  if (otherwise !== undefined) {
    const message = [
      `${baseline.name} was graded otherwise (it differs in ${otherwise}), so the rates cannot be compared`,
      `run \`probe rescore\` on its run with this suite, \`probe retain --replace\` it, and then rescore this run`,
      ...remarks,
    ].join("; ");
    return columns.map(({ label }) => ({ rule: "noWorseThan", cell: label, result: "unknown", message }));
  }

  return compareColumns(cells.map(({ contest }) => contest)).map((comparison, cell) => {
    const { candidate, cases, difference, interval, verdict } = comparison;
    const result = cases > 0 && cells[cell]?.ruledOut ? "passed" : verdict === "worse" ? "failed" : "unknown";
    const reason = {
      passed: `which rules out ${drop}`,
      failed: "a real regression",
      unknown: cells[cell]?.isDiluted
        ? `but the revision's own ${counted(earlier[cell]?.length ?? 0, "case")} got worse, and cannot rule out ${drop}`
        : `too few graded in both runs to rule out ${drop}`,
    }[result];

    const found =
      difference === null || interval === null
        ? `no case was graded both here and in ${baseline.name}`
        : `${points(difference)} points (95% interval ${interval.map(points).join(" to ")}) ` +
          `against ${baseline.name} on ${counted(cases, "case")}, ${reason}`;
    return { rule: "noWorseThan", cell: candidate, result, message: [found, ...remarks].join("; ") };
  });
}
