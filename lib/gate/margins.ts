import type { Comparison, GateCheck } from "../../core/report/types.ts";
import { significanceLevel } from "../../core/stats/significance.ts";
import type { Scoring } from "../../core/suite/schema.ts";
import { centreOf, knownMeans } from "../metrics/figures.ts";
import { shapeOf } from "../metrics/list.ts";
import { extremesOf, joined, type Metric, type MetricColumn, partOf, signOf } from "../metrics/metric.ts";
import {
  type ContestSetting,
  compareMetrics,
  differencesOf,
  type MetricContest,
  testOf,
} from "../metrics/paired.ts";
import { changeText, counted, differenceText } from "../wording.ts";

/** The checks of `noWorseThan` on metrics other than the pass rate. */

/** A cell against its baseline, on the baseline's cases, and then on the cases that were added since. */
export interface MarginContest extends MetricContest {
  added: number;
  /** In the metric's unit, or as a share of the baseline's figure, such as `20%`. */
  margin: number | string;
  /** A metric that the gate names must be shown to be no worse. Any other need only not be shown to be worse. */
  isNamed: boolean;
  /** Where both sides ran cases that are new since a revision, the positions of the others. */
  earlier?: number[];
}

/** A column's cases at `positions`, as a run's record keeps them. A case with no position is `-`. */
export function columnText({ means, given, lost }: MetricColumn, positions: (number | undefined)[]): string {
  return positions.map((at) => (at === undefined ? "-" : `${means[at]}/${given[at]}/${lost[at]}`)).join(" ");
}

/** The first `count` cases of such a text. A case that it lacks is lost. */
export function columnOfText(text: string | undefined, count: number, repeats: number): MetricColumn {
  const words = text?.split(" ") ?? [];
  const [means, given, lost] = [new Float64Array(count), new Uint16Array(count), new Uint16Array(count)];
  for (let rank = 0; rank < count; rank++) {
    const [mean = NaN, known = 0, broken = repeats] = (words[rank] ?? "-").split("/").map(Number);
    [means[rank], given[rank], lost[rank]] = [mean, known, broken];
  }
  return { label: "", repeats, idAt: () => "", means, given, lost };
}

/** Lines up the text of a baseline's column with a run's own, which has lost the cases that were removed. */
export function pairedWith(
  text: string,
  repeats: number,
  own: MetricColumn,
): Pick<MarginContest, "baseline" | "candidate" | "added"> {
  const isAdded = text.split(" ").map((word) => Number(word === "-"));
  const ranks = [...isAdded.keys()].sort((a, b) => (isAdded[a] as number) - (isAdded[b] as number));
  const padded = { ...columnOfText(undefined, ranks.length, own.repeats), label: own.label };
  for (const key of ["means", "given", "lost"] as const) padded[key].set(own[key]);

  return {
    baseline: partOf(columnOfText(text, ranks.length, repeats), ranks),
    candidate: partOf(padded, ranks),
    added: isAdded.filter(Boolean).length,
  };
}

/** A baseline's values may reach further than the run's own. */
export function joinedWith(metric: Metric, { means }: MetricColumn, declared: Scoring["metrics"]): Metric {
  const seen = extremesOf(means.length, (rank) => means[rank] as number);
  if (metric.shape === "set" || seen[0] > seen[1]) return metric;
  return joined(metric, shapeOf(metric, seen, declared?.[metric.name]?.range));
}

function withoutAdded({ metric, baseline, candidate, added }: MarginContest): MetricContest {
  const ranks = [...Array(candidate.means.length - added).keys()];
  return { metric, baseline: partOf(baseline, ranks), candidate: partOf(candidate, ranks) };
}

function marginOf({ metric, baseline, margin }: MarginContest): number {
  if (typeof margin === "number") return margin;
  return (Number.parseFloat(margin) / 100) * Math.abs(centreOf(metric, knownMeans(baseline)));
}

/** The contest with every missing value against the candidate. A loss is positive. */
function atWorst(contest: MetricContest, setting: ContestSetting) {
  const { least, most, isWhole } = differencesOf(contest);
  const sign = signOf(contest.metric);
  const [differences, test] = [sign > 0 ? least : most, testOf(contest, setting)];
  return {
    isWhole,
    fell: (): boolean => -sign * test.centre(differences) > 0,
    isWorseBy: (margin: number): boolean =>
      -sign * test.centre(differences) > margin && test.p(differences) < significanceLevel,
    rulesOut(margin: number): boolean {
      const end = test.interval(differences)?.[sign > 0 ? 0 : 1];
      // A missing amount could have been of any size.
      return end !== undefined && -sign * end <= margin && (isWhole || contest.metric.shape !== "amount");
    },
  };
}

/** Whether the cases of a revision show a loss that those added since could be hiding. */
function isDiluted(contest: MarginContest, setting: ContestSetting): boolean {
  const { metric, earlier, isNamed } = contest;
  if (!earlier?.length) return false;

  const own = { baseline: partOf(contest.baseline, earlier), candidate: partOf(contest.candidate, earlier) };
  const [worst, margin] = [atWorst({ metric, ...own }, setting), marginOf({ ...contest, ...own })];
  return isNamed ? worst.fell() && !worst.rulesOut(margin) : worst.isWorseBy(margin);
}

function check(
  contest: MarginContest,
  comparison: Comparison,
  against: string,
  setting: ContestSetting,
): Pick<GateCheck, "result" | "message"> | undefined {
  const { metric, isNamed } = contest;
  const { difference, verdict, cases } = comparison;
  if (difference === null)
    return { result: "unknown", message: `no case has a value both here and in ${against}` };

  const margin = marginOf(contest);
  const allowed = `${changeText(-signOf(metric) * margin, metric)}${metric.unit === "rate" ? " points" : ""}`;
  const found = `${differenceText(comparison)} against ${against} on ${counted(cases, "case")}`;
  if (verdict === "worse" && -signOf(metric) * difference > margin)
    return { result: "failed", message: `${found}, a real regression past the margin of ${allowed}` };

  if (isDiluted(contest, setting)) {
    const message = `${found}, but the revision's own cases got worse, and cannot rule out a change of ${allowed}`;
    return { result: "unknown", message };
  }

  const worst = atWorst(withoutAdded(contest), setting);
  if (!isNamed) {
    const message = `${found}, but the values that are missing could hide a change of ${allowed}`;
    return !worst.isWhole && worst.isWorseBy(margin) ? { result: "unknown", message } : undefined;
  }

  // Added cases could water down a loss, so the baseline's own cases must rule one out by themselves too.
  return worst.rulesOut(margin) && (contest.added === 0 || atWorst(contest, setting).rulesOut(margin))
    ? { result: "passed", message: `${found}, which rules out a change of ${allowed}` }
    : {
        result: "unknown",
        message: `${found}, too few with a value in both to rule out a change of ${allowed}`,
      };
}

/** The verdicts are corrected as one family, so that many metrics do not fail a gate by chance. */
export function marginChecks(
  contests: MarginContest[],
  against: string,
  setting: ContestSetting,
): GateCheck[] {
  return compareMetrics(contests.map(withoutAdded), setting).flatMap((comparison, position) => {
    const contest = contests[position] as MarginContest;
    const found = check(contest, comparison, against, setting);
    return found
      ? [{ rule: "noWorseThan", cell: comparison.candidate, metric: contest.metric.name, ...found }]
      : [];
  });
}
