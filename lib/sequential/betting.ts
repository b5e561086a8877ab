import type { Interval } from "../../core/stats/intervals.ts";

/**
 * A bet that the mean of values in [0, 1] is above some number. If it is not, the capital ever reaches `1 / a` with a
 * chance of at most `a`, however often one looks.
 */
export interface OneSidedBet {
  readonly capital: number;
  /** The most that the capital has been. */
  readonly peak: number;
  /** Takes the next case, which may have no value. */
  add(value: number | undefined): void;
}

/** Makes a bet for the two-sided level `alpha`. The side `below` is given each value's distance from 1. */
export type Bettor = (mean: number, alpha: number, side: "above" | "below") => OneSidedBet;

/** Sets each stake from the variance so far, after Waudby-Smith and Ramdas. */
class PlugInBet implements OneSidedBet {
  capital = 1;
  peak = 1;
  readonly #mean: number;
  readonly #boldness: number;
  #count = 0;
  #sum = 0.5;
  #squares = 0.25;

  /** `alpha` is the two-sided level that the stakes are tuned for. */
  constructor(mean: number, alpha: number) {
    this.#mean = mean;
    this.#boldness = 2 * Math.log(2 / alpha);
  }

  add(value: number | undefined): void {
    if (value === undefined) return;

    const time = ++this.#count;
    const variance = this.#squares / time;
    const stake = Math.sqrt(this.#boldness / (variance * time * Math.log(1 + time)));
    this.capital *= 1 + Math.min(stake, 0.5 / this.#mean) * (value - this.#mean);
    this.peak = Math.max(this.peak, this.capital);

    this.#sum += value;
    this.#squares += (value - this.#sum / (time + 1)) ** 2;
  }
}

export const plugInBettor: Bettor = (mean, alpha) => new PlugInBet(mean, alpha);

/** A value in [0, 1] that is known only to lie between two, as when some of a case's trials are errors. */
export type Bounded = [low: number, high: number];

/** Tests whether a mean is one half, by a bet on either side. Each takes a doubtful value at its worst. */
export class TwoSidedBet {
  readonly #alpha: number;
  readonly #above: OneSidedBet;
  readonly #below: OneSidedBet;

  constructor(alpha: number, bettor = plugInBettor) {
    this.#alpha = alpha;
    this.#above = bettor(0.5, alpha, "above");
    this.#below = bettor(0.5, alpha, "below");
  }

  add(value: Bounded | undefined): void {
    this.#above.add(value?.[0]);
    this.#below.add(value && 1 - value[1]);
  }

  /** How far the richer bet now is from a verdict: 1 at the start or when it has lost, and 0 on arrival. */
  get distance(): number {
    const come = Math.log(Math.max(this.#above.capital, this.#below.capital, 1));
    return Math.max(0, 1 - come / Math.log(2 / this.#alpha));
  }

  /** The p-value, which is valid whenever it is read. */
  get p(): number {
    return Math.min(1, 2 / Math.max(this.#above.peak, this.#below.peak));
  }

  get side(): "above" | "below" | undefined {
    return this.p > this.#alpha ? undefined : this.leader;
  }

  /** The side that `p` is the evidence for. */
  get leader(): "above" | "below" {
    return this.#above.peak > this.#below.peak ? "above" : "below";
  }
}

/** The means that no bet has ever ruled out. It holds at whatever point the values stopped. */
export function anytimeInterval(
  values: readonly (Bounded | undefined)[],
  alpha: number,
  bettor = plugInBettor,
): Interval {
  const lows = values.map((value) => value?.[0]);
  const mirrored = values.map((value) => value && 1 - value[1]);
  return [
    highestRuledOut(lows, alpha, (mean) => bettor(mean, alpha, "above")),
    1 - highestRuledOut(mirrored, alpha, (mean) => bettor(mean, alpha, "below")),
  ];
}

/** A bet's capital only falls as its mean rises, so bisection finds the edge. */
function highestRuledOut(
  values: readonly (number | undefined)[],
  alpha: number,
  betAbove: (mean: number) => OneSidedBet,
): number {
  let [ruledOut, allowed] = [0, 1];
  for (let step = 0; step < 24; step++) {
    const middle = (ruledOut + allowed) / 2;
    const bet = betAbove(middle);
    for (let at = 0; at < values.length && bet.peak < 2 / alpha; at++) bet.add(values[at]);
    if (bet.peak >= 2 / alpha) ruledOut = middle;
    else allowed = middle;
  }
  return ruledOut;
}
