import { InputError } from "../../core/errors.ts";
import type { Comparison, MetricFindings, MetricReport } from "../../core/report/types.ts";
import type { Contest } from "../../core/report/verdicts.ts";
import { answerFields, namedFields, type StoredCases, searchedFields } from "./fields.ts";
import { groupsOf, type Members, membersBy, worstFirst } from "./groups.ts";
import { type MetricView, requireMetric } from "./list.ts";
import { compareMetrics } from "./paired.ts";
import { searchSlices } from "./search.ts";
import { columnsOf, contestsOf, figuresOf, type Study } from "./study.ts";

/** How to look at a run, or at two. None of it changes what is stored. */
export interface ReportView extends MetricView {
  /** Fields of the cases, by whose values to make `groups`. */
  by?: readonly string[];
  /** The metric of the groups' verdicts. By default, the primary one. */
  metric?: string;
  /** Leaves out the search for slices that regressed, which reads every case. */
  skipsSearch?: boolean;
}

export interface FindingsInput {
  view: ReportView;
  /** Where the fields are read. A retained run has none. */
  cases?: StoredCases;
  cells: Parameters<typeof answerFields>[0];
  /** The suite's own `groupBy`. */
  grouped?: { field: string; members: Members };
  /** The primary metric's verdicts, where the run has its own way to reach them. */
  comparisons?: Comparison[];
}

/**
 * The primary metric is tested at the full level, as if it were alone, which allows a false `worse` 2.5% of the
 * time. The other metrics together have half the level, and so has the search of slices, which makes 5% in all.
 */
const secondaryShare = 2;

function metricReports(study: Study, primary: Comparison[]): MetricReport[] {
  const own = study.metrics.filter(({ sameAs }) => sameAs === undefined);
  // With nothing to compare, the columns need not all be in memory at once.
  const columns = study.contests.length > 0 ? own.map((metric) => columnsOf(study, metric)) : [];
  const secondary = compareMetrics(
    own.flatMap((metric, at) =>
      metric === study.primary ? [] : contestsOf(study, metric, columns[at] ?? []),
    ),
    study.setting,
    secondaryShare,
  );
  const reports = own.map((metric, at) => ({
    ...figuresOf(study, metric, columns[at] ?? columnsOf(study, metric)),
    comparisons: metric === study.primary ? primary : secondary.splice(0, study.contests.length),
  }));

  return study.metrics.map(({ name, source, sameAs }) => ({
    ...(reports.find((report) => report.name === (sameAs ?? name)) as MetricReport),
    name,
    source,
    sameAs,
  }));
}

function primaryVerdicts(study: Study): Comparison[] {
  const { primary, sides, contests } = study;
  return primary.source === "outcome"
    ? study.compare(contests.map((pair) => pair.map((side) => sides[side]) as Contest))
    : compareMetrics(contestsOf(study, primary, columnsOf(study, primary)), study.setting);
}

/** The groups alone, which is all that a picker of fields needs to work out again. */
export function groupFindings(
  study: Study,
  { view, cases, grouped }: FindingsInput,
): Pick<MetricFindings, "groupBy" | "groups"> {
  const metric = view.metric === undefined ? study.primary : requireMetric(study.metrics, view.metric);
  if (view.metric !== undefined && !view.by?.length && !grouped)
    throw new InputError("--metric chooses what groups are compared on, but there are none. Add --by FIELD.");
  if (!view.by?.length || !cases)
    return grouped ? { groupBy: grouped.field, groups: groupsOf(study, grouped.members, metric) } : {};

  const fields = namedFields(cases, view.by);
  return {
    groupBy: fields.map(({ field }) => field).join(" / "),
    groups: worstFirst(groupsOf(study, membersBy(study, fields), metric)),
  };
}

/** Whatever the findings call worse, for the pair of cells that `comparison` is of. */
function regressionsOf(
  { baseline, candidate }: Comparison,
  findings: MetricFindings,
  primary: string,
): Comparison["regressions"] {
  const isWorse = ({ comparisons }: { comparisons: Comparison[] }): boolean =>
    comparisons.some(
      (each) => each.verdict === "worse" && each.baseline === baseline && each.candidate === candidate,
    );
  const { metrics = [], slices, groups = [], groupBy: field } = findings;
  const outcome = metrics.find(({ source }) => source === "outcome")?.name ?? primary;

  const all = [
    ...metrics
      .filter((each) => isWorse(each) && !each.sameAs && each.name !== primary)
      .map(({ name }) => ({ metric: name })),
    ...(slices?.regressed ?? [])
      .filter(isWorse)
      .map(({ name, field, group }) => ({ metric: name, field, group })),
    ...groups.filter(isWorse).map(({ metric, group }) => ({ metric: metric?.name ?? outcome, field, group })),
  ];
  const distinct = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
  return distinct.length > 0 ? distinct : undefined;
}

/** Every metric, the groups and the slices that regressed, and the primary verdicts with what they must not hide. */
export function findingsOf(
  study: Study,
  input: FindingsInput,
): MetricFindings & { comparisons: Comparison[] } {
  const { view, cases, cells, comparisons = primaryVerdicts(study) } = input;
  const groups = groupFindings(study, input);
  const metrics = metricReports(study, comparisons);
  const findings: MetricFindings = {
    primary: study.primary.source === "outcome" ? undefined : study.primary.name,
    errorsAsFailures: view.errorsAsFailures || undefined,
    metrics,
    slices:
      cases && !view.skipsSearch
        ? searchSlices(study, metrics, () => searchedFields(cases, answerFields(cells)))
        : undefined,
    ...groups,
  };
  return {
    comparisons: comparisons.map((each) => ({
      ...each,
      regressions: regressionsOf(each, findings, study.primary.name),
    })),
    ...findings,
  };
}
