import type { Column } from "../../core/report/cases.ts";
import {
  columnsBy,
  type Method,
  type RunColumns,
  type RunFigures,
  summarizeBy,
} from "../../core/report/summarize.ts";
import {
  type CellReport,
  type Comparison,
  type MetricFindings,
  type Report,
  reportMethod,
} from "../../core/report/types.ts";
import { type Contest, compareColumns } from "../../core/report/verdicts.ts";
import { shuffledOrder } from "../../core/stats/random.ts";
import { gateOf } from "../gate/gate.ts";
import { type Aim, aimOf, inUnitsOf } from "../metrics/aim.ts";
import { confusionOf } from "../metrics/classes.ts";
import { findingsOf, groupFindings, type ReportView } from "../metrics/findings.ts";
import { metricsOf } from "../metrics/list.ts";
import type { Metric } from "../metrics/metric.ts";
import type { Study } from "../metrics/study.ts";
import { compareSequentially, earlyStopping, neededColumns } from "../sequential/report.ts";
import { bettorOf } from "../sequential/spread-bet.ts";
import { againstRetained } from "./against-retained.ts";
import { figuresOf } from "./cell.ts";
import { pairwiseOf } from "./pairwise.ts";
import { asFailures, inputOf, studyOfRun } from "./studies.ts";
import { withReview } from "./with-review.ts";
import { chosenForFailing, withoutVerdicts } from "./without-verdicts.ts";

/** The same record and view always give the same report, with the same labels: all, or the first `labelLines`. */
export function summarize(run: RunFigures, view: ReportView & { labelLines?: number } = {}): Report {
  return unlessChosen(run, withReview(summarizeBy(methodFor(run, view), run), run, view.labelLines));
}

function unlessChosen<Compared extends object>({ manifest }: RunFigures, compared: Compared): Compared {
  return manifest.cases?.selection?.failedIn === undefined
    ? compared
    : withoutVerdicts(compared, chosenForFailing);
}

/** The `groups` that `summarize` gives for a view, without the rest of the report. */
export function sliceRun(run: RunFigures, view: ReportView): Pick<Report, "groupBy" | "groups"> {
  const metrics = metricsOf(run, view);
  const reading = columnsBy(methodFor(run, view, metrics), run);
  const study = studyOfRun(run, reading, metrics, view);
  return unlessChosen(run, groupFindings(study, inputOf(run, reading.order, view)));
}

export function methodFor(run: RunFigures, view: ReportView, metrics = metricsOf(run, view)): Method {
  return {
    version: reportMethod,
    tested: (column) => column,
    compare: compareColumns,
    limitOf: (cases) => (cases?.count === cases?.limit ? cases?.limit : undefined),
    figuresOf,
    gateOf: (scoring, columns, limit) =>
      gateOf(scoring, columns, limit, { run, metrics: view.errorsAsFailures ? metricsOf(run) : metrics }),
    earlyStopping: {
      ...earlyStopping,
      neededColumns(columns, tested, contests) {
        const aim = aimOf(run);
        const taken = aim ? aimedColumns(run, aim, columns) : tested;
        return neededColumns(columns, taken, contests, bettorOf(run.manifest));
      },
    },
    pairwiseOf,
    findingsOf: (reading, cells) => reportFindings(run, reading, cells, metrics, view),
  };
}

function aimedColumns({ tally, manifest }: RunFigures, aim: Aim, columns: readonly Column[]): Column[] {
  const order = shuffledOrder(tally.cases, manifest.seed ?? 0);
  return columns.map(({ label, results }, cell) => ({
    label,
    results: results.map(({ id }, rank) => aim.resultAt(cell, order[rank] as number, id)),
  }));
}

/** The verdicts at which a run stopped, by its own bets and on the metric that it aimed at. */
export function stoppedVerdicts(
  run: RunFigures,
  { setting, primary, sides, contests }: Study,
  view: ReportView,
): Comparison[] | undefined {
  if (setting !== "stopped") return undefined;

  const isReversed = contests.every(([, second]) => run.tally.baselineOf(second) === undefined);
  const compare = (columns: readonly Column[]): Comparison[] =>
    compareSequentially(
      contests.map((cells) => cells.map((cell) => columns[cell]) as Contest),
      bettorOf(run.manifest, isReversed),
    );
  if (primary.source === "outcome") return compare(view.errorsAsFailures ? sides.map(asFailures) : sides);

  const aim = aimOf(run);
  return (
    aim && compare(aimedColumns(run, aim, sides)).map((comparison) => inUnitsOf(primary, aim, comparison))
  );
}

function reportFindings(
  run: RunFigures,
  reading: RunColumns,
  cells: CellReport[],
  metrics: Metric[],
  view: ReportView,
): MetricFindings & Pick<Report, "cells" | "comparisons" | "againstRetained"> {
  const { columns, order } = reading;
  const study = studyOfRun(run, reading, metrics, view);
  const comparisons = stoppedVerdicts(run, study, view);
  const findings = findingsOf(study, { ...inputOf(run, order, view), comparisons });

  return {
    cells: cells.map((cell, position) => ({
      ...cell,
      ...(view.errorsAsFailures && study.rate(columns[position] as Column)),
      scores: withIntervals(cell, position, findings),
    })),
    ...findings,
    againstRetained: order || view.errorsAsFailures ? undefined : againstRetained(run, columns, metrics),
    confusion: confusionOf(run, (cell) => order?.slice(0, columns[cell]?.results.length)),
  };
}

/** A score has one interval, which is its metric's. */
function withIntervals(
  { scores }: CellReport,
  cell: number,
  { metrics = [] }: MetricFindings,
): CellReport["scores"] {
  const intervalOf = (name: string) =>
    metrics.find((metric) => metric.name === name)?.cells[cell]?.interval ?? null;
  return Object.fromEntries(
    Object.entries(scores).map(([name, score]) => [name, { ...score, interval: intervalOf(name) }]),
  );
}
