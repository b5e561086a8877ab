import type { Run } from "../../core/record/run.ts";
import type { Report } from "../../core/report/types.ts";
import { shuffledOrder } from "../../core/stats/random.ts";
import { spentOnTrials } from "../reports/cell.ts";
import { withinStops } from "../reports/reported-cases.ts";
import type { Overview } from "./data.ts";
import { stateLetters } from "./outcomes.ts";
import { scalingOf } from "./scaling.ts";

export function overviewOf(report: Report, run: Run): Overview {
  const { tally, cases, manifest } = run;
  const groups = new Map(report.groups?.map(({ group }, position) => [group, position]));
  const perCell = tally.size / tally.cells;
  const isUsed =
    report.sequential &&
    withinStops(
      shuffledOrder(tally.cases, report.sequential.seed),
      report.cells.map((cell) => cell.cases),
    );
  const letters = Array.from({ length: tally.size }, (_, index) => {
    const isUnused =
      isUsed?.(Math.floor(index / perCell), Math.floor((index % perCell) / tally.repeats)) === false;
    return stateLetters[isUnused ? "unused" : (tally.outcome(index) ?? "pending")];
  });
  // Under --by, the report's groups are not those that the cases were put in.
  const hasOwnGroups =
    report.groupBy === manifest.suite.groupBy && cases.groups.every((group) => groups.has(group) || isUsed);

  return {
    report,
    description: manifest.suite.description,
    ids: cases.ids,
    groups: hasOwnGroups ? cases.groups.map((group) => groups.get(group) ?? -1) : [],
    outcomes: letters.join(""),
    tokens: report.cells.map((_, cell) => {
      const indices = new Uint32Array(perCell).map((_, trial) => cell * perCell + trial);
      return spentOnTrials(tally, "tokens", indices)?.p50 ?? null;
    }),
    scaling: hasOwnGroups ? scalingOf(report, run) : undefined,
  };
}
