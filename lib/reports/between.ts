import type { Run } from "../../core/record/run.ts";
import { type Column, rateOf } from "../../core/report/cases.ts";
import { columnsBy } from "../../core/report/summarize.ts";
import type { Comparison, MetricFindings } from "../../core/report/types.ts";
import { compareColumns } from "../../core/report/verdicts.ts";
import { findingsOf, type ReportView } from "../metrics/findings.ts";
import { metricsOf } from "../metrics/list.ts";
import type { Study } from "../metrics/study.ts";
import { inputOf, metricsOfSides, type PairedCell, studyOfRun, viewed } from "./studies.ts";
import { methodFor, stoppedVerdicts } from "./summarize.ts";

/** The verdicts, metrics and slices of cells that are set side by side. */

export type SideColumn = Column & PairedCell & { run: Run };

type Compared = MetricFindings & { comparisons: Comparison[] };
type Pair<Cell> = readonly [baseline: Cell, candidate: Cell];

/** A pair has the verdicts that it has in its family. A pair from outside is corrected as one more of the family. */
function withPair<Cell>(family: readonly Pair<Cell>[], pair: Pair<Cell> | undefined): readonly Pair<Cell>[] {
  return !pair || family.some(([baseline, candidate]) => baseline === pair[0] && candidate === pair[1])
    ? family
    : [...family, pair];
}

/** Leaves out the comparisons of every other pair. */
function only(findings: Compared, [baseline, candidate]: Pair<Column>): Compared {
  const within = <Part extends Pick<Compared, "comparisons">>(part: Part): Part => ({
    ...part,
    comparisons: part.comparisons.filter(
      (each) => each.baseline === baseline.label && each.candidate === candidate.label,
    ),
  });
  const { metrics, groups, slices } = findings;
  return {
    ...within(findings),
    metrics: metrics?.map(within),
    groups: groups?.map(within),
    slices: slices && {
      ...slices,
      regressed: slices.regressed.map(within).filter(({ comparisons }) => comparisons.length > 0),
    },
  };
}

/** For cells of two runs. The fields of the cases are read from the candidate's. With `pair`, only its verdicts are kept. */
export function findingsBetween(
  family: Pair<SideColumn>[],
  view: ReportView,
  pair?: Pair<SideColumn>,
): Compared {
  const contests = withPair(family, pair);
  const sides = [0, 1].flatMap((side) =>
    [...new Set(contests.map((contest) => contest[side] as SideColumn))].sort((a, b) => a.cell - b.cell),
  );
  const { run, positions } = sides.at(-1) as SideColumn;
  const study: Study = {
    sides,
    contests: contests.map(([baseline, candidate]) => [sides.indexOf(baseline), sides.indexOf(candidate)]),
    ...viewed({ rate: rateOf, compare: compareColumns }, view),
    ...metricsOfSides(sides, view),
    setting: "two runs",
    positionAt: (rank) => positions[rank] as number,
  };

  const cells = [...new Set(sides.map((side) => side.run))].flatMap(({ manifest }) => manifest.suite.cells);
  const findings = findingsOf(study, { view, cases: run, cells });
  return pair ? only(findings, pair) : findings;
}

/** Two cells of one run are judged as its report judges them, whichever is named first. */
export function findingsWithin(run: Run, pair: Pair<number>, view: ReportView): Compared {
  const metrics = metricsOf(run, view);
  const columns = columnsBy(methodFor(run, view, metrics), run);
  const isReversed = run.tally.baselineOf(pair[1]) === undefined;
  const family = run.tally.contests.map(
    ([first, other]): Pair<number> => (isReversed ? [other, first] : [first, other]),
  );

  const study = { ...studyOfRun(run, columns, metrics, view), contests: withPair(family, pair) };
  const findings = findingsOf(study, {
    ...inputOf(run, columns.order, view),
    comparisons: stoppedVerdicts(run, study, view),
  });
  return only(findings, [columns.columns[pair[0]] as Column, columns.columns[pair[1]] as Column]);
}
