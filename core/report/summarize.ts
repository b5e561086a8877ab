import { type ExitCode, exitCodes } from "../errors.ts";
import type { Head, Manifest } from "../record/entries.ts";
import type { Run } from "../record/run.ts";
import type { Tally } from "../record/tally.ts";
import { shuffledOrder } from "../stats/random.ts";
import type { Cell, Scoring } from "../suite/schema.ts";
import { type Column, columnAt, rateOf, resultsOf, statusOf } from "./cases.ts";
import { type CellReport, type MetricFindings, type Rate, type Report, reportFormat } from "./types.ts";
import type { Contest, compareColumns } from "./verdicts.ts";

type ReportedCell = Pick<CellReport, "label" | "axes" | "standIn" | "baseline" | "revision">;

/** The part of a `Run` that a report is made from. Without `gradeAt` and `pairAt`, no problems are listed. */
export interface RunFigures extends Partial<Pick<Run, "gradeAt" | "pairAt" | "caseAt">> {
  manifest: Pick<Manifest, "id" | "createdAt"> &
    Partial<Pick<Manifest, "seed" | "settings" | "differences" | "prices">> & {
      cases?: Pick<Manifest["cases"], "count" | "limit" | "selection">;
      suite: { name: string; groupBy?: string; cells: (ReportedCell & Partial<Pick<Cell, "backend">>)[] };
    };
  cases: { ids: readonly string[]; groups: readonly string[] };
  tally: Tally;
  end: Head;
}

/** How a run that may have stopped at its verdict is read. Columns are in the run's shuffled order. */
export interface EarlyStopping {
  /** Cuts each column down to the cases that it was needed for. `tested` has the columns as the tests took them. */
  neededColumns(columns: readonly Column[], tested: readonly Column[], contests: Tally["contests"]): Column[];
  rate: typeof rateOf;
  compare: typeof compareColumns;
}

/** The cases that a report is of, and how their pass rates are worked out. `order` is set if the run could stop early. */
export interface RunColumns extends Pick<EarlyStopping, "rate" | "compare"> {
  columns: Column[];
  order?: number[];
}

/** The steps of a report that are not the core's, or in which the method of an earlier release differs. */
export interface Method {
  version?: number;
  /** Turns a column into the form that the tests take. */
  tested(column: Column): Column;
  compare: typeof compareColumns;
  limitOf(cases: RunFigures["manifest"]["cases"]): number | undefined;
  figuresOf(
    run: RunFigures,
    cell: number,
    results: Column["results"],
    used?: readonly number[],
  ): Omit<CellReport, keyof Rate | "axes">;
  gateOf(scoring: Scoring, columns: Column[], limit: number | undefined): Report["gate"];
  earlyStopping: EarlyStopping;
  pairwiseOf?(run: RunFigures): Pick<Report, "pairwise" | "comparers">;
  findingsOf(
    reading: RunColumns,
    cells: CellReport[],
  ): MetricFindings & Pick<Report, "cells" | "comparisons">;
}

export function columnsBy(method: Method, run: RunFigures): RunColumns & { whole: Column[] } {
  const { manifest, tally } = run;
  const { earlyStopping } = method;
  const whole = manifest.suite.cells.map(({ label }, position) => ({
    label,
    results: resultsOf(tally, position, run.cases.ids),
  }));
  const order = manifest.settings?.untilDecided ? shuffledOrder(tally.cases, manifest.seed ?? 0) : undefined;
  const shuffled = order && whole.map((column) => columnAt(column, order));
  const columns = shuffled
    ? earlyStopping.neededColumns(shuffled, shuffled.map(method.tested), tally.contests)
    : whole;
  const rate = order ? earlyStopping.rate : rateOf;
  const compare: RunColumns["compare"] = (contests) =>
    (order ? earlyStopping : method).compare(
      contests.map((contest) => contest.map(method.tested) as Contest),
    );
  return { whole, columns, order, rate, compare };
}

export function summarizeBy(method: Method, run: RunFigures): Report {
  const { manifest, tally } = run;
  const reading = columnsBy(method, run);
  const { whole, columns, order, rate } = reading;
  const limit = method.limitOf(manifest.cases);

  const cells = columns.map((column, position) => {
    const { axes = {}, standIn, baseline, revision } = manifest.suite.cells[position] as ReportedCell;
    const figures = method.figuresOf(run, position, column.results, order);
    return { ...rate(column), axes, standIn, baseline, revision, ...figures };
  });
  const { pairwise, comparers } = method.pairwiseOf?.(run) ?? {};
  const status = statusOf([...cells, ...(comparers ?? [])]);

  const report: Report = {
    format: reportFormat,
    method: method.version,
    status,
    stopped: status === "incomplete" ? tally.stopped : undefined,
    run: {
      id: manifest.id,
      suite: manifest.suite.name,
      createdAt: manifest.createdAt,
      cases: tally.cases,
      repeats: tally.repeats,
      limit,
    },
    selection: manifest.cases?.selection,
    sequential: order && {
      seed: manifest.seed ?? 0,
      stoppedEarly: cells.some(({ cases }) => cases < tally.cases),
      casesUsed: Math.max(...cells.map(({ cases }) => cases)),
      steeredBy: manifest.settings?.bets?.steering?.run,
    },
    record: { count: run.end.count, head: run.end.head },
    ...method.findingsOf(reading, cells),
    differences: manifest.differences,
    pricesAsOf: manifest.prices?.asOf,
    pairwise,
    comparers,
    gate: method.gateOf(tally.scoring, whole, limit),
    sections: tally.sections,
  };

  // The report must equal its stored copy, and JSON keeps neither `undefined` nor a negative zero.
  return JSON.parse(JSON.stringify(report)) as Report;
}

/** A gate that has failed whatever the lost trials hold is an answer, even in an incomplete run. */
export function exitCodeOf({ status, gate }: Pick<Report, "status" | "gate">): ExitCode {
  if (gate?.result === "failed") return exitCodes.failed;
  return status === "incomplete" || gate?.result === "unknown" ? exitCodes.cannotVouch : exitCodes.answer;
}

export function againstBaseline(columns: readonly Column[], contests: Tally["contests"]): Contest[] {
  return contests.map((cells) => cells.map((cell) => columns[cell]) as Contest);
}
