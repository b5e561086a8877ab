import { type Column, isGraded } from "../../core/report/cases.ts";
import type { GateCheck } from "../../core/report/types.ts";
import type { Baseline } from "../../core/suite/gate.ts";
import type { Gate } from "../../core/suite/schema.ts";
import type { Metric } from "../metrics/metric.ts";
import type { TestedMetric } from "../metrics/paired.ts";
import type { MeasuredRun } from "./bounds.ts";
import { columnText, joinedWith, type MarginContest, marginChecks, pairedWith } from "./margins.ts";
import { countsText, gradedOtherwise, noWorseChecks, retainedResults } from "./no-worse.ts";

/** `noWorseThan`, on the pass rate and on every metric, against a retained run or the run's own baseline. */

type Rule = NonNullable<Gate["noWorseThan"]>;

const noCounts = "0/0/0/0";

/** The metrics of a baseline that the gate looks at: those of scorers, and any that the suite names. */
export function gatedMetrics(
  metrics: readonly Metric[],
  rule: Rule | undefined,
  primary: string | undefined,
): Metric[] {
  const named = [primary, ...Object.keys(rule?.margins ?? {})];
  // The verdict of an only scorer is the pass rate, which has a check of its own.
  const hasMany = metrics.filter(({ source, unit }) => source === "scorer" && unit === "rate").length > 1;
  return metrics.filter(
    ({ name, source, sameAs }) => named.includes(name) || (source === "scorer" && (hasMany || !sameAs)),
  );
}

/** The run's baseline cells, in the form of a retained run, with an entry for each cell that is compared with one. */
function ownBaseline(
  rule: Rule,
  columns: readonly Column[],
  { run: { tally, manifest }, metrics }: MeasuredRun,
): Baseline {
  const positions = [...Array(tally.cases).keys()];
  const cells = columns.map((_, candidate) => {
    const cell = tally.baselineOf(candidate);
    if (cell === undefined) return { label: "", counts: "" };

    const { label, results } = columns[cell] as Column;
    // A removed case ran on neither side. Its edited self counts as added, so that a gain there cannot make up for it.
    const edits = manifest.suite.cells[cell]?.revision?.cases;
    const added = new Set(edits?.removed ? edits.added : []);
    const kept = positions.map((position) => (added.has(position) ? undefined : position));
    const gone = (word: string): string[] => Array(edits?.removed ?? 0).fill(word);
    const texts = gatedMetrics(metrics, rule, tally.scoring.primary)
      .map((metric) => ({ name: metric.name, column: metric.column(cell) }))
      .map(({ name, column }) => [
        name,
        [columnText(column, kept), ...gone(`NaN/0/${tally.repeats}`)].join(" "),
      ]);
    return {
      label,
      counts: results
        .map((result, position) => (added.has(position) ? noCounts : countsText(result)))
        .join(" "),
      removed: gone(noCounts).join(" "),
      metrics: Object.fromEntries(texts),
    };
  });
  return { name: "its baseline", digest: "", sameScorers: true, repeats: tally.repeats, cells };
}

/** Where cases have only been added since a cell's revision, the positions of those that it had. */
function earlierCases({ run: { tally, manifest } }: MeasuredRun, cell: number): number[] | undefined {
  const edits = manifest.suite.cells[tally.baselineOf(cell) ?? -1]?.revision?.cases;
  if (!edits || edits.removed > 0) return undefined;

  const added = new Set(edits.added);
  return [...Array(tally.cases).keys()].filter((position) => !added.has(position));
}

/** `cells` are the positions of those that are not of an earlier revision. */
export function regressionChecks(
  rule: Rule,
  retained: Baseline | undefined,
  columns: readonly Column[],
  measured: MeasuredRun,
  cells: readonly number[],
): GateCheck[] {
  const { tally } = measured.run;
  const checked = retained ? cells : tally.contests.map(([, candidate]) => candidate);
  if (checked.length === 0) {
    const message = "the run has no baseline cell. Name a retained run as `report`, or use --against";
    return columns.map(({ label }) => ({ rule: "noWorseThan", cell: label, result: "unknown", message }));
  }

  const baseline = retained ?? ownBaseline(rule, columns, measured);
  const margins = new Map(Object.entries(rule.margins ?? {}));
  const outcomes = measured.metrics
    .filter(({ source, sameAs }) => source === "outcome" || sameAs)
    .map(({ name }) => name);
  const margin = outcomes.map((name) => margins.get(name)).find((given) => typeof given === "number");
  const earlier = checked.map((cell) => earlierCases(measured, cell));
  const onPassRate = noWorseChecks(
    { ...baseline, cells: checked.map((cell) => baseline.cells[cell] as Baseline["cells"][number]) },
    margin ?? rule.margin,
    checked.map((cell) => columns[cell] as Column),
    earlier,
  );
  if (gradedOtherwise(baseline) !== undefined) return onPassRate;

  const named = [...margins.keys(), tally.scoring.primary].filter((name) => name !== undefined);
  // The check of the pass rate has dealt with its margin, unless that is a share.
  const isDone = (name: string): boolean =>
    outcomes.includes(name) && named.includes(name) && typeof margins.get(name) !== "string";
  const [contests, lacking]: [MarginContest[], GateCheck[]] = [[], []];

  for (const [at, cell] of checked.entries()) {
    const texts = new Map(Object.entries(baseline.cells[cell]?.metrics ?? {}));
    for (const name of new Set([...texts.keys(), ...named])) {
      if (margins.get(name) === "off" || isDone(name)) continue;

      const own = measured.metrics.find((each) => each.name === name);
      const [text = "", isNamed] = [texts.get(name), named.includes(name)];
      const isKept = /\/[1-9]\d*\//.test(text);
      if (own && isKept) {
        const paired = pairedWith(text, baseline.repeats ?? 1, own.column(cell));
        const metric = joinedWith(own, paired.baseline, tally.scoring.metrics);
        const margin = margins.get(name) ?? usualMargin(metric, rule);
        contests.push({ ...paired, metric, isNamed, margin, earlier: earlier[at] });
      } else if (isNamed || isKept) {
        const message = `${baseline.name} ${isKept ? "has this metric, but no trial here does" : "lacks this metric"}`;
        lacking.push({
          rule: "noWorseThan",
          cell: columns[cell]?.label ?? "",
          metric: name,
          result: "unknown",
          message,
        });
      }
    }
  }

  // Scorers that only measure give no pass rate, and the check of the primary metric then counts what is missing.
  const isMeasured =
    measured.metrics.some(({ name, source }) => name === tally.scoring.primary && source === "scorer") &&
    !named.some((name) => outcomes.includes(name)) &&
    margins.get(tally.scoring.primary ?? "") !== "off";
  const hasRate = (cell: number): boolean =>
    Boolean(columns[cell]?.results.some(isGraded)) ||
    retainedResults(baseline.cells[cell]?.counts).some(isGraded);
  return [
    ...(isMeasured && !checked.some(hasRate) ? [] : onPassRate),
    ...marginChecks(contests, baseline.name, retained ? "two runs" : "one run"),
    ...lacking,
  ];
}

/** `margin` is a share of a metric's range, or of the baseline's figure where the metric has no bounds. */
export function usualMargin(
  { shape, source, range: [low, high] }: TestedMetric,
  { margin }: Pick<Rule, "margin">,
): number | string {
  return shape === "amount" || source === "usage" ? `${margin * 100}%` : margin * (high - low);
}
