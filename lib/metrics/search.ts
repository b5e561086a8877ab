import type { Comparison, MetricFindings, MetricReport } from "../../core/report/types.ts";
import type { FieldColumn } from "./fields.ts";
import { membersBy, mostGroups } from "./groups.ts";
import { type MetricColumn, partOf, signOf } from "./metric.ts";
import {
  compareMetrics,
  type Evidence,
  evidenceOf,
  fewestChanges,
  type MetricContest,
  rulingsOf,
} from "./paired.ts";
import { columnsOf, contestsOf, figuresOf, ranksIn, type StudiedMetric, type Study } from "./study.ts";

/** Looks through the cases' fields for slices on which a candidate is worse. */

const listedPerContest = 10;
const muchFurther = 1.5;

interface Tried extends Omit<Evidence, "describe"> {
  metric: StudiedMetric;
  field: FieldColumn;
  group: string;
  contest: number;
}

/** Without this many losses in the whole run, no slice can be worse, and the cases need not be read. */
function hasLosses({ metric, baseline, candidate }: MetricContest): boolean {
  let losses = 0;
  for (let rank = 0; rank < candidate.means.length && losses < fewestChanges; rank++)
    losses += Number(
      signOf(metric) * ((candidate.means[rank] as number) - (baseline.means[rank] as number)) < 0,
    );
  return losses >= fewestChanges;
}

function tryFields(study: Study, metrics: StudiedMetric[], fields: FieldColumn[]): Tried[] {
  return fields.flatMap((field) => {
    const members = [...membersBy(study, [field])].filter(([, ranks]) => ranks.length >= fewestChanges);
    return metrics.flatMap((metric) => {
      const whole = columnsOf(study, metric);
      return members.flatMap(([group, ranks]) => {
        const columns = whole.map((column, side) => partOf(column, ranksIn(study, side, ranks)));
        return contestsOf(study, metric, columns).map((contest, position) => {
          const { describe: _, ...evidence } = evidenceOf(contest, study.setting);
          return { ...evidence, metric, field, group, contest: position };
        });
      });
    });
  });
}

/**
 * Every slice is tried on the primary metric and on each scorer's metric. The search has half of the level, of
 * which the primary metric keeps two thirds however many others there are. Timings and spend are not searched.
 */
export function searchSlices(
  study: Study,
  reports: MetricReport[],
  readFields: () => FieldColumn[],
): MetricFindings["slices"] {
  const { primary, contests } = study;
  if (contests.length === 0) return undefined;
  const metrics = study.metrics.filter(
    (metric) => !metric.sameAs && metric.shape !== "set" && (metric === primary || metric.source !== "usage"),
  );
  if (!metrics.some((metric) => contestsOf(study, metric, columnsOf(study, metric)).some(hasLosses)))
    return undefined;

  const fields = readFields().filter(({ groups }) => new Set(groups.flat()).size <= mostGroups);
  const tried = tryFields(study, metrics, fields).filter(({ isTestable }) => isTestable);
  const [first, others] = [true, false].map((isPrimary) =>
    tried.filter(({ metric }) => (metric === primary) === isPrimary),
  ) as [Tried[], Tried[]];
  const shares = first.length > 0 && others.length > 0 ? [3, 6] : [2, 2];

  const loss = ({ metric, difference }: Tried): number => Math.abs(difference ?? 0) / metric.reach;
  const worse = [first, others].flatMap((family, at) => {
    const rulings = rulingsOf(family, shares[at]);
    return family
      .map((slice, position) => ({ ...slice, ruling: rulings[position] }))
      .filter(({ ruling }) => ruling?.verdict === "worse")
      .sort((a, b) => loss(b) - loss(a));
  });

  // Where a secondary metric is worse over all the cases, only a slice that fell much further tells something.
  function isNews({ metric, contest, difference }: Tried): boolean {
    const whole = reports.find(({ name }) => name === metric.name)?.comparisons[contest];
    if (metric === primary || whole?.verdict !== "worse") return true;
    return Math.abs(difference ?? 0) >= muchFurther * Math.abs(whole.difference ?? 0);
  }
  const listed = contests.flatMap((_, at) =>
    worse.filter((slice) => slice.contest === at && isNews(slice)).slice(0, listedPerContest),
  );
  const members = new Map(
    [...new Set(listed.map(({ field }) => field))].map((field) => [field, membersBy(study, [field])]),
  );
  return {
    fields: fields.map(({ field }) => field),
    searched: tried.length,
    regressed: listed.map(({ metric, field, group, contest, ruling }) => {
      const columns = columnsOf(study, metric, members.get(field)?.get(group));
      const { baseline, candidate } = contestsOf(study, metric, columns)[contest] as MetricContest;
      const [comparison] = compareMetrics([{ metric, baseline, candidate }], study.setting) as [Comparison];
      const pair: MetricColumn[] = [baseline, candidate];
      return {
        field: field.field,
        group,
        ...figuresOf(study, metric, pair),
        comparisons: [{ ...comparison, ...ruling }],
      };
    }),
  };
}
