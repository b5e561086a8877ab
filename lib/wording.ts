import type { ScoreMetric } from "../core/plugin/score.ts";
import type {
  Comparison,
  Interval,
  MetricFindings,
  MetricName,
  MetricReport,
  PairwiseComparison,
  Rate,
  Report,
} from "../core/report/types.ts";

/** Phrases that every format shares. They hold labels as given, so each format must escape them. */

/** A whole number is written by hand, since the first use of a locale takes 10 ms. */
export const countText = (count: number): string =>
  Number.isSafeInteger(count)
    ? String(count).replace(/\B(?=(\d{3})+$)/g, ",")
    : count.toLocaleString("en-US");

export function counted(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A rate is never rounded to 0% or 100%, which would claim none or all. */
export function percent(rate: number | null): string {
  if (rate === null) return "n/a";
  if (rate > 0 && rate < 0.0005) return "<0.1%";
  return rate < 1 && rate >= 0.9995 ? ">99.9%" : `${(rate * 100).toFixed(1)}%`;
}

export function percentRange(interval: Interval | null): string {
  return interval ? `${(interval[0] * 100).toFixed(1)}–${(interval[1] * 100).toFixed(1)}%` : "n/a";
}

/** What must be read beside a pass rate: the trials that it leaves out, and whether the model was live. */
export function rateNotes({
  errors,
  pending,
  unsupported,
  coverage,
  standIn,
}: Rate & { standIn?: string }): string[] {
  const notes = [
    errors > 0 && counted(errors, "error"),
    pending > 0 && `${countText(pending)} pending`,
    errors + pending > 0 && `coverage ${percent(coverage)}`,
    unsupported > 0 && `${countText(unsupported)} unsupported`,
    standIn !== undefined && `stand-in: ${standIn}`,
  ];
  return notes.filter((note) => note !== false);
}

/** A difference of rates, in percentage points and with its sign. */
export function points(difference: number): string {
  const size = Math.abs(difference) * 100;
  if (size < 1e-9) return "0.0";
  return `${difference > 0 ? "+" : "-"}${size < 0.05 ? size.toPrecision(1) : size.toFixed(1)}`;
}

/** Such as `p = 0.0032`. A value just under the significance level is not rounded up to it. */
export function pValueText(p: number): string {
  if (p < 0.0001) return "p < 0.0001";
  return `p = ${Number(p.toPrecision(Math.abs(p - 0.05) < 0.001 ? 4 : 2))}`;
}

/** What a run under `--until-decided` says of itself. */
export function sequentialSentence({ sequential, run }: Report): string | undefined {
  if (!sequential) return undefined;

  const { stoppedEarly, casesUsed, seed, steeredBy } = sequential;
  const extent = `${countText(casesUsed)} of ${counted(run.cases, "case")}`;
  const stop = stoppedEarly
    ? `Stopped early: each cell ran until its verdict, on at most ${extent}`
    : "Nothing was decided early";
  const steering = steeredBy ? ` The run ${steeredBy} steered the bets, but not which cases ran.` : "";
  return `${stop} (seed ${seed}). The intervals and p-values are anytime-valid.${steering}`;
}

export function pricesSentence({ pricesAsOf }: Report): string | undefined {
  return pricesAsOf && `Where the suite gives no price, a cost is at the list price of ${pricesAsOf}.`;
}

/** What a run of only some cases says of itself. `quote` escapes the flags, which hold the user's words. */
export function limitSentence(
  { run, selection }: Report,
  quote = (text: string): string => text,
): string | undefined {
  const part = "This run covers only a part of the suite";
  if (!selection)
    return run.limit === undefined
      ? undefined
      : `${part}: the first ${counted(run.limit, "case")} (--limit).`;

  const extent = `${countText(run.cases)} of ${counted(selection.of, "case")} (${quote(selection.flags)})`;
  const bias =
    selection.failedIn === undefined
      ? ""
      : " They were chosen for having failed: some pass by chance alone, and no case that a change broke can show. " +
        "So the rates are not the suite's, and there is no verdict.";
  return `${run.limit === undefined ? "This run has" : `${part}:`} ${extent}.${bias}`;
}

/** The first few of some names, and how many more there are. */
export function listed(names: readonly string[], most = 3): string {
  return `${names.slice(0, most).join(", ")}${names.length > most ? ` and ${countText(names.length - most)} more` : ""}`;
}

/** A line for each thing that differs between two compared cells, and for each that a revision lacks. */
export function differenceSentences(
  { differences, cells = [] }: Pick<Report, "differences"> & Partial<Pick<Report, "cells">>,
  { baseline, candidate }: Pick<Comparison, "baseline" | "candidate">,
  quote = (text: string): string => text,
): string[] {
  const changes = differences?.find(
    (each) => each.baseline === baseline && each.candidate === candidate,
  )?.changes;
  const shown = (text: string | undefined): string =>
    text === undefined ? "not set" : quote(/^[\w.:/-]+$/.test(text) ? text : JSON.stringify(text));
  const lines = (changes ?? []).map(({ what, before, after }) =>
    what === "files"
      ? `Files that differ: ${quote(after ?? "")}`
      : `Differs in ${quote(what)}: ${shown(before)} → ${shown(after)}`,
  );
  const gaps = cells.flatMap(
    ({ label, revision }) => ([baseline, candidate].includes(label) && revision?.gaps) || [],
  );
  const isSame = changes?.every(({ what }) => what === "revision");

  return [
    ...lines.slice(0, 10),
    ...(lines.length > 10 ? [`Differs in ${countText(lines.length - 10)} more: see report.json.`] : []),
    ...(isSame
      ? [
          "No prompt, model or option differs, nor any file that the cells name. Code that they load from elsewhere may.",
        ]
      : []),
    ...[...new Set(gaps)].map((gap) => `Not rebuilt: ${quote(gap)}`),
  ];
}

export function viewSentence({ errorsAsFailures }: MetricFindings): string | undefined {
  return (
    errorsAsFailures && "In this view, errors and unsupported trials count as failures in the pass rate."
  );
}

/** A metric's figures in the two cells of a comparison. Two runs may share a label, and the baseline's cells are first. */
export function beforeAndAfter(
  metric: Omit<MetricReport, "comparisons">,
  { baseline, candidate }: Comparison,
): [string, string] {
  const figures = [
    metric.cells.find(({ label }) => label === baseline),
    metric.cells.findLast(({ label }) => label === candidate),
  ];
  return figures.map((figure) => metricText(figure?.value ?? null, metric)) as [string, string];
}

/** Leaves out copies of the pass rate, the verdict of a value that always passes, and where there is nothing to compare, what the totals already say. */
export function shownMetrics({ metrics = [], primary }: MetricFindings): MetricReport[] {
  return metrics.filter(({ name, source, sameAs, cells, comparisons }) => {
    if (source === "usage")
      return name === primary || (comparisons.length > 0 && cells.some(({ value }) => value));
    if (name.endsWith(".pass") && cells.every(({ value }) => value === 1)) return name === primary;
    return source === "outcome" ? comparisons.length > 0 : !sameAs;
  });
}

/** How far the search for slices went. */
export function searchSentence({ searched, fields }: NonNullable<MetricFindings["slices"]>): string {
  return `Found by a search of ${counted(fields.length, "field")}, and corrected for its ${counted(searched, "test")}.`;
}

/** Three significant figures, or a whole number. */
export function figureText(value: number): string {
  return Math.abs(value) >= 1000 ? countText(Math.round(value)) : String(Number(value.toPrecision(3)));
}

export function durationText(milliseconds: number): string {
  if (Math.abs(milliseconds) >= 999.5) return `${figureText(milliseconds / 1000)} s`;
  return `${Math.round(milliseconds) || 0} ms`;
}

/** A metric's figure, in its unit. */
export function metricText(value: number | null, { unit }: Pick<MetricName, "unit">): string {
  if (value === null) return "n/a";
  if (unit === "dollars") return `$${value >= 0.1 ? value.toFixed(2) : figureText(value)}`;
  return unit === "rate" ? percent(value) : unit === "ms" ? durationText(value) : figureText(value);
}

export function metricRange(interval: Interval | null, metric: Pick<MetricName, "unit">): string {
  if (metric.unit === "rate") return percentRange(interval);
  return interval?.map((end) => metricText(end, metric)).join(" to ") ?? "n/a";
}

/** A difference with its sign. One of rates is in points, and so is one of no metric, which is of the pass rate. */
export function changeText(difference: number, metric: Pick<MetricName, "unit"> = { unit: "rate" }): string {
  if (metric.unit === "rate") return points(difference);
  const size = metricText(Math.abs(difference), metric);
  return /[1-9]/.test(size) ? `${difference > 0 ? "+" : "-"}${size}` : size;
}

/** Such as `-0.3 (95% interval -0.35 to -0.25)`. */
export function differenceText({
  difference,
  interval,
  metric,
  test,
}: Pick<Comparison, "difference" | "interval" | "metric" | "test">): string {
  if (difference === null) return "n/a";

  const size = `${changeText(difference, metric)}${!metric || metric.unit === "rate" ? " points" : ""}`;
  const ends = interval?.map((end) => changeText(end, metric)).join(" to ");
  return ends ? `${size} (${test === "betting" ? "anytime-valid " : ""}95% interval ${ends})` : size;
}

const namedRegressions = 3;

type Regression = NonNullable<Comparison["regressions"]>[number];

type Judged = Pick<Comparison, "verdict" | "metric" | "regressions">;

/** Such as `but worse on quality and where topic is tax`, for a verdict that would otherwise hide it. */
export function regressionClause(
  { verdict, metric, regressions = [] }: Judged,
  quote = (text: string): string => text,
): string | undefined {
  const phrase = ({ metric: name, field, group = "" }: Regression): string => {
    const where = field === undefined ? "" : `where ${quote(field)} is ${quote(group)}`;
    return where && name === (metric?.name ?? "passRate") ? where : `on ${quote(name)} ${where}`.trim();
  };
  // A slice tells nothing new of a metric that is worse over all the cases.
  const isWorse = (name: string): boolean => regressions.some((each) => each.metric === name && !each.field);
  const news = regressions.filter((each) => !each.field || !isWorse(each.metric));
  if (verdict === "worse" || news.length === 0) return undefined;

  const phrases = news.slice(0, namedRegressions).map(phrase);
  if (news.length > namedRegressions)
    phrases.push(`in ${counted(news.length - namedRegressions, "more way")}`);
  return `but ${verdict === "undecided" ? "it is " : ""}worse ${new Intl.ListFormat("en-GB").format(phrases)}`;
}

/** The labels are taken as given. `quote` is for the names of metrics, fields and groups. */
export function verdictSentence(
  comparison: Judged & Pick<Comparison, "baseline" | "candidate">,
  quote = (text: string): string => text,
): string {
  const { baseline, candidate, verdict, metric } = comparison;
  const on = metric ? ` on ${quote(metric.name)}` : "";
  const main =
    verdict === "undecided"
      ? `${candidate} against ${baseline} is undecided${on}`
      : `${candidate} is ${verdict} than ${baseline}${on}`;
  const but = regressionClause(comparison, quote);
  return but ? `${main}, ${but}.` : `${main}.`;
}

/** The figures behind a verdict. */
export function evidenceSentence(comparison: Comparison): string {
  const { difference, metric, p, pAdjusted, gained, lost, cases, caveat } = comparison;
  if (difference === null)
    return `No case ${metric ? "has a value" : "was graded"} in both${caveat && metric ? `: ${caveat}` : ""}.`;

  const size = differenceText(comparison);
  const test = `${pValueText(pAdjusted)}${pAdjusted === p ? "" : " after correction"}`;
  const flips = `Gained ${countText(gained.count)} and lost ${countText(lost.count)}`;
  return `${size}, ${test}${caveat ? `, but ${caveat}` : ""}. ${flips} of ${counted(cases, "case")}.`;
}

/** What a comparer answered, and the pairs on which it gave no answer. */
export function pairCountsSentence(pairwise: PairwiseComparison): string {
  const { wins, losses, ties, errors, pending, unsupported, cases } = pairwise;
  const answers = `Won ${countText(wins)}, lost ${countText(losses)} and tied ${countText(ties)}`;
  const lacking = [
    errors > 0 && counted(errors, "error"),
    pending > 0 && `${countText(pending)} pending`,
    unsupported > 0 && `${countText(unsupported)} unsupported`,
  ].filter(Boolean);
  const extent = `${counted(wins + losses + ties, "pair")} on ${counted(cases, "case")}`;
  return `${answers} of ${extent}.${lacking.length > 0 ? ` Left out: ${lacking.join(", ")}.` : ""}`;
}

/** The figures behind a comparer's verdict. */
export function winRateSentence({ winRate, interval, p, pAdjusted, caveat }: PairwiseComparison): string {
  if (winRate === null) return "No pair was compared.";

  const test = `${pValueText(pAdjusted)}${pAdjusted === p ? "" : " after correction"}`;
  return `Win rate ${percent(winRate)} (95% interval ${percentRange(interval)}), ${test}${caveat ? `, but ${caveat}` : ""}.`;
}

/** Says how many pairs a resume could still compare, if there are any. */
export function lostPairsSentence({ comparers = [] }: Pick<Report, "comparers">): string | undefined {
  const lost = comparers.reduce((sum, { errors, pending }) => sum + errors + pending, 0);
  return lost > 0 ? `The win rates leave out ${counted(lost, "pair")} in error or pending.` : undefined;
}

/** A value in a section's table. Null is a figure that is unknown. */
export function sectionValueText(value: string | number | null): string {
  if (typeof value !== "number") return value ?? "n/a";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
}

/** The metrics that a scorer gave one trial, such as `cited: yes` and `words: 12 (lower is better)`. */
export function metricTexts(metrics: Record<string, ScoreMetric> = {}): string[] {
  return Object.entries(metrics).map(([name, metric]) => {
    const { value, better } = typeof metric === "boolean" ? { value: metric, better: undefined } : metric;
    const shown = typeof value === "number" ? sectionValueText(value) : value ? "yes" : "no";
    return `${name}: ${shown}${better ? ` (${better} is better)` : ""}`;
  });
}

/** A path as a reader would write it, such as `score[0].value`. */
export function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
    .join("")
    .replace(/^\./, "");
}
