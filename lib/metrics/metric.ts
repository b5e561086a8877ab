import type { Tally } from "../../core/record/tally.ts";
import type { Interval, MetricName, MetricReport } from "../../core/report/types.ts";
import type { Cell } from "../../core/suite/schema.ts";

/** One cell's values of a metric, with an entry for each case. Columns that are compared hold the same cases. */
export interface MetricColumn {
  label: string;
  repeats: number;
  idAt(rank: number): string;
  /** The mean of the repeats that have a value, or NaN. */
  means: Float64Array;
  /** How many repeats have a value. */
  given: Uint16Array;
  /** How many repeats are errors or pending, and so might yet have had one. */
  lost: Uint16Array;
}

/**
 * Says how a metric is tested. A `pass` is true or false, a `bounded` value keeps within a range, an `amount` may
 * be of any size, and a `time` is an amount that is noisy and given by its median. A `set` figure is not a mean.
 */
export type MetricShape = "pass" | "bounded" | "amount" | "time" | "set";

export interface Metric extends MetricName, Pick<MetricReport, "source" | "sameAs"> {
  shape: MetricShape;
  /** The lowest and highest value that a trial with none is supposed to have had. */
  range: Interval;
  /** How far a rare case that the sample missed is supposed to be able to fall or rise. */
  reach: number;
  /** The column of a cell, on the cases at `positions`, or on all. */
  column(cell: number, positions?: ArrayLike<number>): MetricColumn;
  /** The value of the trial at `tally.index(key)`, or NaN. A `set` metric has none. */
  valueAt?(index: number): number;
}

/** The part of a run that metrics are read from. */
export interface MetricSource {
  tally: Tally;
  cases: { ids: readonly string[] };
  manifest: {
    suite: {
      cells: {
        label: string;
        standIn?: string;
        baseline?: number;
        revision?: Pick<NonNullable<Cell["revision"]>, "gaps" | "cases" | "scorers">;
      }[];
    };
  };
}

export const passRateName = "passRate";

export const isLost = (tally: Tally, index: number): boolean => (tally.outcome(index) ?? "error") === "error";

export const nameOf = ({ name, better, unit }: MetricName): MetricName => ({ name, better, unit });

/** 1 where higher is better, and otherwise -1. */
export const signOf = ({ better }: MetricName): number => (better === "higher" ? 1 : -1);

export function readColumn(
  { tally, cases, manifest }: MetricSource,
  valueAt: (index: number) => number,
  cell: number,
  positions?: ArrayLike<number>,
): MetricColumn {
  const { repeats } = tally;
  const count = positions?.length ?? tally.cases;
  const [means, given, lost] = [new Float64Array(count), new Uint16Array(count), new Uint16Array(count)];

  for (let rank = 0; rank < count; rank++) {
    const first = (cell * tally.cases + (positions?.[rank] ?? rank)) * repeats;
    let [sum, known, broken] = [0, 0, 0];
    for (let index = first; index < first + repeats; index++) {
      const value = valueAt(index);
      if (Number.isFinite(value)) {
        sum += value;
        known += 1;
      } else if (isLost(tally, index)) broken += 1;
    }
    means[rank] = sum / known;
    given[rank] = known;
    lost[rank] = broken;
  }

  const label = manifest.suite.cells[cell]?.label ?? "";
  return { label, repeats, idAt: (rank) => cases.ids[positions?.[rank] ?? rank] ?? "", means, given, lost };
}

/** The column on some of its cases. */
export function partOf(column: MetricColumn, ranks: ArrayLike<number>): MetricColumn {
  const pick = <Values extends Float64Array | Uint16Array>(from: Values, into: Values): Values => {
    for (let at = 0; at < ranks.length; at++) into[at] = from[ranks[at] as number] as number;
    return into;
  };
  return {
    ...column,
    idAt: (rank) => column.idAt(ranks[rank] as number),
    means: pick(column.means, new Float64Array(ranks.length)),
    given: pick(column.given, new Uint16Array(ranks.length)),
    lost: pick(column.lost, new Uint16Array(ranks.length)),
  };
}

/** A case's mean if each of its repeats that has no value had `value`. */
export function meanIf({ means, given, repeats }: MetricColumn, rank: number, value: number): number {
  const [mean, known] = [means[rank] as number, given[rank] as number];
  if (known === repeats) return mean;
  return known === 0 ? value : (mean * known + value * (repeats - known)) / repeats;
}

/** Whether the case ran to its end and gave no value, as when the metric does not apply to it. */
export const isExempt = ({ given, lost }: MetricColumn, rank: number): boolean =>
  given[rank] === 0 && lost[rank] === 0;

/** The lowest and highest finite value, which are infinite where there is none. */
export function extremesOf(size: number, valueAt: (index: number) => number): Interval {
  let [low, high] = [Infinity, -Infinity];
  for (let index = 0; index < size; index++) {
    const value = valueAt(index);
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

/** One metric as two runs have it, fit to test their columns against each other. */
export function joined<Own extends Pick<Metric, "shape" | "range" | "reach">>(
  own: Own,
  other: Pick<Metric, "shape" | "range" | "reach">,
): Own {
  const shapes = [own.shape, other.shape];
  return {
    ...own,
    shape: own.shape === other.shape ? own.shape : shapes.includes("amount") ? "amount" : "bounded",
    range: [Math.min(own.range[0], other.range[0]), Math.max(own.range[1], other.range[1])],
    reach: Math.max(own.reach, other.reach),
  };
}
