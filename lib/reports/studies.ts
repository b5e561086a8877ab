import type { Column } from "../../core/report/cases.ts";
import type { RunColumns, RunFigures } from "../../core/report/summarize.ts";
import type { Contest } from "../../core/report/verdicts.ts";
import type { StoredCases } from "../metrics/fields.ts";
import type { FindingsInput, ReportView } from "../metrics/findings.ts";
import { membersOf } from "../metrics/groups.ts";
import { type MetricView, metricsOf, primaryOf } from "../metrics/list.ts";
import { joined, type Metric, readColumn } from "../metrics/metric.ts";
import type { RateStudy, StudiedMetric, Study } from "../metrics/study.ts";

/** Lines up the cells of one run, or of two, so that the same code finds the metrics and slices of both. */

export function asFailures({ label, results }: Column): Column {
  return {
    label,
    results: results.map((result) => ({
      ...result,
      graded: result.graded + result.errors + result.unsupported,
      errors: 0,
      unsupported: 0,
    })),
  };
}

/** The view changes rates and verdicts. The counts of errors and of unsupported trials stay as they are. */
export function viewed(
  reading: Pick<RunColumns, "rate" | "compare">,
  view: MetricView,
): Pick<RunColumns, "rate" | "compare"> {
  if (!view.errorsAsFailures) return reading;
  return {
    rate(column) {
      const { passRate, interval } = reading.rate(asFailures(column));
      return { ...reading.rate(column), passRate, interval };
    },
    compare: (contests) => reading.compare(contests.map((contest) => contest.map(asFailures) as Contest)),
  };
}

export function ratesOfRun({ tally }: RunFigures, { columns, rate, compare }: RunColumns): RateStudy {
  return { sides: columns, contests: tally.contests, rate, compare };
}

export function studyOfRun(run: RunFigures, reading: RunColumns, metrics: Metric[], view: MetricView): Study {
  const { columns, order } = reading;
  const positionAt = (rank: number): number => order?.[rank] ?? rank;
  const studied = metrics.map(
    (metric): StudiedMetric => ({
      ...metric,
      column: (cell, ranks) =>
        metric.column(cell, ranks?.map(positionAt) ?? order?.slice(0, columns[cell]?.results.length)),
    }),
  );
  return {
    ...ratesOfRun(run, { ...reading, ...viewed(reading, view) }),
    metrics: studied,
    primary: primaryOf(studied, run.tally.scoring.primary),
    setting: order ? "stopped" : "one run",
    positionAt,
  };
}

/** The suite's own groups. */
export function groupedOf(
  { manifest, cases }: RunFigures,
  order?: readonly number[],
): FindingsInput["grouped"] {
  const field = manifest.suite.groupBy;
  if (field === undefined) return undefined;
  return {
    field,
    members: membersOf(cases.groups.length, (rank) => [cases.groups[order?.[rank] ?? rank] ?? ""]),
  };
}

export function inputOf(
  run: RunFigures,
  order: readonly number[] | undefined,
  view: ReportView,
): FindingsInput {
  const cases = run.caseAt ? (run as StoredCases) : undefined;
  return { view, cases, cells: run.manifest.suite.cells, grouped: groupedOf(run, order) };
}

/** One cell of either run, with the positions in that run of the cases that are paired. */
export interface PairedCell {
  run: RunFigures;
  cell: number;
  positions: readonly number[];
}

/** The metrics of either run, by name. The last side's run says which is primary. */
export function metricsOfSides(
  sides: readonly PairedCell[],
  view: MetricView,
): Pick<Study, "metrics" | "primary"> {
  const ofRuns = new Map([...new Set(sides.map(({ run }) => run))].map((run) => [run, metricsOf(run, view)]));
  const all = [...ofRuns.values()].reverse().flat();

  const metrics = [...new Set(all.map(({ name }) => name))].map((name): StudiedMetric => {
    const alike = all.filter((metric) => metric.name === name);
    return {
      ...alike.reduce(joined),
      sameAs: alike.every(({ sameAs }) => sameAs) ? alike[0]?.sameAs : undefined,
      column(side, ranks) {
        const { run, cell, positions } = sides[side] as PairedCell;
        const chosen = ranks?.map((rank) => positions[rank] as number) ?? positions;
        const own = ofRuns.get(run)?.find((metric) => metric.name === name);
        return own?.column(cell, chosen) ?? readColumn(run, () => NaN, cell, chosen);
      },
    };
  });
  return { metrics, primary: primaryOf(metrics, sides.at(-1)?.run.tally.scoring.primary) };
}
