import type { Interval, MetricReport } from "../../core/report/types.ts";
import { t95 } from "../../core/stats/distributions.ts";
import { wilson } from "../../core/stats/intervals.ts";
import { type CaseCounts, passRate, passRateInterval } from "../../core/stats/rates.ts";
import { meanOf, standardError } from "../../core/stats/sample.ts";
import { significanceLevel } from "../../core/stats/significance.ts";
import { anytimeInterval, type Bounded } from "../sequential/betting.ts";
import type { Metric, MetricColumn } from "./metric.ts";
import { boundedTest, medianInterval, medianOf, studentInterval, within } from "./tests.ts";

/** A metric's figure in one cell, with an interval that stays inside what is possible. */

export type MetricFigure = MetricReport["cells"][number];

type Shaped = Pick<Metric, "shape" | "range">;

export function knownMeans({ means }: MetricColumn): number[] {
  // An array that grew by steps would leave twice its size for the collector.
  const known = new Array<number>(means.length).fill(NaN);
  let count = 0;
  for (const mean of means) if (!Number.isNaN(mean)) known[count++] = mean;
  known.length = count;
  return known;
}

export const centreOf = ({ shape }: Shaped, means: number[]): number =>
  shape === "time" ? medianOf(means) : meanOf(means);

/** `mayHaveStopped` says that the results chose where the run ended, after which only some intervals hold. */
export function figureOf(metric: Shaped, column: MetricColumn, mayHaveStopped = false): MetricFigure {
  const means = knownMeans(column);
  const counted = { label: column.label, cases: means.length };
  if (means.length === 0) return { ...counted, value: null, interval: null };

  if (metric.shape === "pass" && !mayHaveStopped) {
    const given = column.given.includes(0) ? column.given.filter((count) => count > 0) : column.given;
    // Cases with the same counts share one object, since there may be a million.
    const distinct = new Map<number, CaseCounts>();
    const cases = means.map((mean, rank) => {
      const graded = given[rank] as number;
      const passed = Math.round(mean * graded);
      const key = graded * (column.repeats + 1) + passed;
      if (!distinct.has(key)) distinct.set(key, { passed, graded });
      return distinct.get(key) as CaseCounts;
    });
    return { ...counted, value: passRate(cases), interval: passRateInterval(cases) };
  }

  // Rounding in a long sum must not put the mean outside the values.
  const [low, high] = metric.range;
  const value = Math.max(low, Math.min(high, Number(centreOf(metric, means).toPrecision(12))));
  const found = mayHaveStopped ? anytime(metric, means) : intervalOf(metric, means, value);
  const interval = found && within([Math.min(found[0], value), Math.max(found[1], value)], metric.range);
  return { ...counted, value, interval };
}

function intervalOf({ shape, range: [low, high] }: Shaped, means: number[], value: number): Interval | null {
  if (shape === "time") return medianInterval(means);
  if (shape === "bounded") {
    const middle = (low + high) / 2;
    const found = boundedTest(high - middle).interval(means.map((mean) => mean - middle)) as Interval;
    return [found[0] + middle, found[1] + middle];
  }
  if (means.length < 2) return null;

  const error = standardError(means);
  if (shape === "set")
    return wilson(value, Math.min(means.length, (value * (1 - value)) / error ** 2 || Infinity));
  if (low < 0 || value === 0) return studentInterval(means);

  // Amounts are skewed to the right, and an interval for the logarithm of their mean leans the same way.
  const factor = Math.exp((t95(means.length - 1) * error) / value);
  return [value / factor, value * factor];
}

function anytime({ shape, range: [low, high] }: Shaped, means: number[]): Interval | null {
  if (shape !== "pass" && shape !== "bounded") return null;

  const shares = means.map((mean) => (mean - low) / (high - low));
  const found = anytimeInterval(
    shares.map((share): Bounded => [share, share]),
    significanceLevel,
  );
  return found.map((share) => low + share * (high - low)) as Interval;
}
