import { Run } from "../../core/record/run.ts";
import type { RunFigures } from "../../core/report/summarize.ts";
import type { GateCheck, Report, Reviewed } from "../../core/report/types.ts";
import type { Gate } from "../../core/suite/schema.ts";
import { gatedBy } from "../gate/gate.ts";
import { judgedParts, reviewOf } from "../review/reviewed.ts";

/** A check that the grader's grades pass does not stand where people's labels show the opposite. */
function refutation(check: GateCheck, gate: Gate | undefined, reviewed: Reviewed | undefined): GateCheck[] {
  if (check.result !== "passed" || check.metric !== undefined || !reviewed) return [];

  const [, highest = 1] = reviewed.cells.find(({ label }) => label === check.cell)?.interval ?? [];
  const [, bestChange = 1] =
    reviewed.comparisons.find(({ candidate }) => candidate === check.cell)?.interval ?? [];
  const rule = gate?.noWorseThan;
  const isRefuted =
    check.rule === "noWorseThan"
      ? rule && !rule.report && bestChange < -rule.margin
      : ["minPassRate", "allRepeats"].includes(check.rule) && highest < (gate?.minPassRate ?? 1);
  const message = `the grader's grades meet ${check.rule}, but the review's labels rule that out. Mend the grader, and rescore`;
  return isRefuted ? [{ rule: "reviewed", cell: check.cell, result: "unknown", message }] : [];
}

/** Adds what people's labels say. They lie in the run's folder, so figures that are not of a whole run have none. */
export function withReview(report: Report, run: RunFigures, labelLines?: number): Report {
  if (!(run instanceof Run)) return report;

  const { reviewed, checks } = reviewOf(run, labelLines);
  const own = report.gate?.checks ?? [];
  const refuted = own.flatMap((check) => refutation(check, run.tally.scoring.gate, reviewed));
  const gated = gatedBy([...own, ...checks, ...refuted]);
  const judged = judgedParts(run);
  const unreviewedJudge =
    (judged.trials && !reviewed?.cases) || (judged.pairs && !reviewed?.preferences && "pairs");
  return {
    ...report,
    ...(gated && { gate: { ...report.gate, ...gated } }),
    // The report must equal its stored copy, and JSON keeps neither `undefined` nor a negative zero.
    ...(reviewed && { reviewed: JSON.parse(JSON.stringify(reviewed)) }),
    ...(unreviewedJudge && { unreviewedJudge }),
  };
}
