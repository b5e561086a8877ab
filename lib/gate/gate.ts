import { type Column, imputed, isGraded } from "../../core/report/cases.ts";
import type { GateCheck, Report } from "../../core/report/types.ts";
import { type CaseCounts, passRate } from "../../core/stats/rates.ts";
import type { Gate, Scoring } from "../../core/suite/schema.ts";
import { excerpt } from "../../core/terminal.ts";
import { counted, listed } from "../wording.ts";
import { boundChecks, type MeasuredRun } from "./bounds.ts";
import { pairingOf } from "./no-worse.ts";
import { regressionChecks } from "./regressions.ts";

/** A sum of fractions may fall this far short of its true value. */
const roundingError = 1e-12;

/** `limit` is the number of cases that ran, where the suite has more. */
export function gateOf(
  { gate, baseline, unsettled = [] }: Scoring,
  columns: readonly Column[],
  limit: number | undefined,
  measured: MeasuredRun,
): Report["gate"] {
  const rule = gate?.noWorseThan;
  // A cell at an earlier revision is there to be compared with, and no change can bring it within a bound.
  const cells = [...columns.keys()].filter((cell) => !measured.run.manifest.suite.cells[cell]?.revision);
  const checks = [
    ...rateChecks(
      gate,
      cells.map((cell) => columns[cell] as Column),
      "errors, pending or unsupported",
    ),
    ...boundChecks(gate?.metrics ?? {}, measured, cells),
    ...(rule ? regressionChecks(rule, baseline, columns, measured, cells) : []).map((check) =>
      baseline ? check : unlessUnlikeItself(check, measured.run.manifest.suite.cells),
    ),
  ];
  const lacking: GateCheck = {
    rule: "unsettled",
    cell: "the suite",
    result: "unknown",
    message: `it lists ${counted(unsettled.length, "thing")} under "unsettled". Add or give up each, and delete its line`,
  };
  const gated = gatedBy([
    ...(unsettled.length > 0 ? [lacking] : []),
    ...(limit === undefined ? checks : checks.map(onPart)),
  ]);
  return gated && { ...gated, cases: rule && baseline && pairingOf(baseline) };
}

export function gatedBy(checks: GateCheck[]): Report["gate"] {
  const gravest = (["failed", "unknown"] as const).find((result) => checks.some((c) => c.result === result));
  return checks.length === 0 ? undefined : { result: gravest ?? "passed", checks };
}

/** A revision may hide a regression if it is partly today's, lacks something, or is no longer graded as it was. */
function unlessUnlikeItself(
  check: GateCheck,
  cells: MeasuredRun["run"]["manifest"]["suite"]["cells"],
): GateCheck {
  const { baseline = -1 } = cells.find(({ label }) => label === check.cell) ?? {};
  const { gaps = [], scorers } = cells[baseline]?.revision ?? {};
  const doubts = [
    gaps.length > 0 &&
      "the revision was not wholly rebuilt (mend that with revision.setup, or accept it under revision.share)",
    scorers &&
      `this change also edits or removes ${excerpt(listed(scorers), 300)} (do that in a change that touches nothing else)`,
  ].filter(Boolean);
  if (check.result !== "passed" || doubts.length === 0) return check;

  return { ...check, result: "unknown", message: `${doubts.join("; ")}; as it ran, ${check.message}` };
}

/** The cases that did not run could undo any pass, and any verdict against a baseline. */
function onPart(check: GateCheck): GateCheck {
  const result = check.result === "failed" && check.rule !== "noWorseThan" ? "failed" : "unknown";
  return {
    ...check,
    result,
    message: `only a part of the cases ran, which cannot pass a gate; there, ${check.message}`,
  };
}

/** The checks of `minPassRate` and `allRepeats`. `ungraded` names the kinds of trial that have no grade. */
export function rateChecks(
  gate: Gate | undefined,
  columns: readonly Column[],
  ungraded: string,
): GateCheck[] {
  if (gate?.minPassRate === undefined && !gate?.allRepeats) return [];

  const rule = gate.minPassRate === undefined ? "allRepeats" : "minPassRate";
  return columns.map((column) => ({ rule, cell: column.label, ...check(gate, column, ungraded) }));
}

function check(gate: Gate, { results }: Column, ungraded: string): Pick<GateCheck, "result" | "message"> {
  if (!results.some(isGraded)) return { result: "unknown", message: "no trial was graded" };

  const { minPassRate = 1, allRepeats } = gate;
  const asOneTrial = ({ passed, graded }: CaseCounts): CaseCounts => ({
    passed: passed === graded ? 1 : 0,
    graded: 1,
  });
  const casesIf = (pass: boolean): CaseCounts[] => {
    const cases = results.map((result) => imputed(result, pass)).filter(isGraded);
    return allRepeats ? cases.map(asOneTrial) : cases;
  };
  const best = casesIf(true);
  const [low, high] = [passRate(casesIf(false)), passRate(best)];
  const reaches = (rate: number): boolean => rate >= minPassRate - roundingError;
  const result = reaches(low) ? "passed" : reaches(high) ? "unknown" : "failed";

  // Rounded down, so that a rate just short of the minimum never reads as equal to it.
  const shown = (rate: number): string => `${Math.floor((rate + roundingError) * 1e4) / 100}%`;
  const range = low === high ? shown(low) : `between ${shown(low)} and ${shown(high)}`;
  const found = allRepeats
    ? `${range} of ${counted(best.length, "case")} passed every repeat`
    : `the pass rate is ${range}`;
  const reason = low === high ? "" : `, as some trials are ${ungraded}`;
  return { result, message: `${found}${reason}; the gate needs ${+(minPassRate * 100).toPrecision(12)}%` };
}
