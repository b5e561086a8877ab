import { mostMetrics } from "../../../core/record/tally.ts";
import type { Comparison, MetricFindings, MetricReport, Report } from "../../../core/report/types.ts";
import { significanceLevel } from "../../../core/stats/significance.ts";
import {
  beforeAndAfter,
  changeText,
  counted,
  countText,
  evidenceSentence,
  metricRange,
  metricText,
  searchSentence,
  shownMetrics,
} from "../../../lib/wording.ts";
import type { OutlineSection } from "./outline-types.ts";
import { type Escaper, type Table, tableOf } from "./tables.ts";

const shownRows = 30;
const shownSlices = 5;
const widestMatrix = 8;
const shownConfusions = 5;

const ownTitles: Record<string, string> = {
  passRate: "pass rate",
  latency: "median latency",
  cost: "cost a trial",
  tokens: "tokens a trial",
};

const titleOf = ({ name, better, source }: MetricReport, quote: Escaper): string =>
  `${source === "scorer" || name.includes(".") ? quote(name) : (ownTitles[name] ?? name)}${better === "lower" && source === "scorer" ? " (lower is better)" : ""}`;

function leftOut(metrics: MetricReport[]): OutlineSection["findings"] {
  const texts = [
    metrics.length > shownRows &&
      `${shownRows} of ${counted(metrics.length, "metric")}. report.json has all.`,
    metrics.length >= mostMetrics &&
      `A report takes only the first ${mostMetrics} verdicts and ${mostMetrics} values that scorers name.`,
  ];
  return texts.flatMap((text) => (text ? [{ text }] : []));
}

/** For a run that has no comparison: each figure with its interval. */
function figureSection({ cells, run }: Report, metrics: MetricReport[], quote: Escaper): OutlineSection {
  const rows = metrics.slice(0, shownRows).flatMap((metric) =>
    metric.cells.map((figure, cell) => ({
      metric,
      ...figure,
      worst: cells[cell]?.scores[metric.name]?.worstOfN,
    })),
  );
  return {
    title: "Metrics",
    findings: leftOut(metrics),
    table: tableOf(rows, [
      ["Metric", "left", ({ metric }) => titleOf(metric, quote)],
      ["Figure", "right", ({ metric, value }) => metricText(value, metric)],
      ["95% interval", "right", ({ metric, interval }) => metricRange(interval, metric)],
      [
        "Worst of N",
        "right",
        ({ metric, worst }) => (run.repeats > 1 && worst !== undefined ? metricText(worst, metric) : ""),
      ],
      ["Cases", "right", ({ cases }) => countText(cases)],
    ]),
  };
}

/** Each metric before and after, for one pair of cells. Those that are worse come first. */
function changeSection(
  metrics: MetricReport[],
  contest: number,
  title: string,
  quote: Escaper,
): OutlineSection {
  const isWorse = ({ verdict }: Comparison): number => Number(verdict === "worse");
  const rows = metrics
    .map((metric) => ({ ...(metric.comparisons[contest] as Comparison), metric }))
    .sort((a, b) => isWorse(b) - isWorse(a))
    .slice(0, shownRows);
  const caveats = rows.flatMap(({ metric, caveat }) =>
    caveat ? [{ text: `${quote(metric.name)} is undecided: ${caveat}.`, tone: "doubtful" as const }] : [],
  );
  const corrected = rows.filter(
    ({ verdict, caveat, p, pAdjusted }) =>
      verdict === "undecided" && !caveat && p < significanceLevel && pAdjusted >= significanceLevel,
  );
  const correction =
    "Each interval stands alone, but the verdicts allow for the number of comparisons. So a metric can be " +
    "undecided although its interval leaves out zero.";

  // The verdict above has said all that a lone row would.
  if (rows.length === 1) return { title };
  return {
    title,
    findings: [
      ...caveats,
      ...(corrected.length > 0 ? [{ text: correction }] : []),
      ...(leftOut(metrics) ?? []),
    ],
    table: tableOf(rows, [
      ["Metric", "left", ({ metric }) => titleOf(metric, quote)],
      ["Before", "right", (row) => beforeAndAfter(row.metric, row)[0]],
      ["After", "right", (row) => beforeAndAfter(row.metric, row)[1]],
      [
        "Change",
        "right",
        ({ metric, difference }) => (difference === null ? "n/a" : changeText(difference, metric)),
      ],
      [
        "95% interval",
        "right",
        ({ metric, interval }) => interval?.map((end) => changeText(end, metric)).join(" to ") ?? "n/a",
      ],
      ["Verdict", "left", ({ verdict }) => verdict],
    ]),
  };
}

export function metricSections(report: Report, quote: Escaper): OutlineSection[] {
  const changes = [report, report.againstRetained ?? { comparisons: [] }].flatMap((findings) =>
    findings.comparisons.map(({ baseline, candidate }, contest) =>
      changeSection(
        shownMetrics(findings),
        contest,
        `Metrics: ${quote(candidate)} against ${quote(baseline)}`,
        quote,
      ),
    ),
  );
  return changes.length > 0 ? changes : [figureSection(report, shownMetrics(report), quote)];
}

export function sliceSection({ slices }: MetricFindings, quote: Escaper): OutlineSection {
  const { regressed = [] } = slices ?? {};
  const findings = regressed.slice(0, shownSlices).flatMap(({ comparisons, ...slice }) =>
    comparisons.map((comparison) => {
      const what = slice.source === "outcome" ? "the pass rate" : quote(slice.name);
      const [before, after] = beforeAndAfter(slice, comparison);
      const change = `from ${before} in ${quote(comparison.baseline)} to ${after} in ${quote(comparison.candidate)}`;
      return {
        text: `Where ${quote(slice.field)} is ${quote(slice.group)}, ${what} is worse: ${change}.`,
        tone: "bad" as const,
        details: [evidenceSentence(comparison)],
      };
    }),
  );
  const more = regressed.length > shownSlices ? " report.json has more." : "";
  return {
    title: "Slices that regressed",
    findings: slices && findings.length > 0 ? [...findings, { text: searchSentence(slices) + more }] : [],
  };
}

type Matrix = NonNullable<MetricFindings["confusion"]>[number];

function matrixTable({ classes, counts }: Matrix, quote: Escaper): Table | undefined {
  const given = [...classes.map(quote), "No class"];
  const hasNone = counts.some((row) => row.at(-1));
  return tableOf(
    [...classes.keys()],
    [
      ["Expected, by given", "left", (row) => given[row] ?? ""],
      ...given
        .slice(0, hasNone ? undefined : -1)
        .map((title, column): [string, "right", (row: number) => string] => [
          title,
          "right",
          (row) => countText(counts[row]?.[column] ?? 0),
        ]),
    ],
  );
}

/** A matrix of many classes fits no screen, so its largest mistakes stand for it. */
function mistakeTable({ classes, counts }: Matrix, quote: Escaper): Table | undefined {
  const mistakes = counts
    .flatMap((row, expected) => row.map((count, given) => ({ expected, given, count })))
    .filter(({ expected, given, count }) => expected !== given && count > 0)
    .sort((a, b) => b.count - a.count);
  const named = (position: number): string =>
    position < classes.length ? quote(classes[position] ?? "") : "No class";
  return tableOf(mistakes.slice(0, shownConfusions), [
    ["Expected", "left", ({ expected }) => named(expected)],
    ["Most often given instead", "left", ({ given }) => named(given)],
    ["Trials", "right", ({ count }) => countText(count)],
  ]);
}

export function confusionSections({ confusion = [] }: Report, quote: Escaper): OutlineSection[] {
  return confusion.map((matrix) => {
    const isNarrow = matrix.classes.length <= widestMatrix && matrix.classes.join("  ").length <= 50;
    return {
      title: `Confusion of ${quote(matrix.scorer)} in ${quote(matrix.cell)}`,
      table: (isNarrow ? matrixTable : mistakeTable)(matrix, quote),
    };
  });
}
