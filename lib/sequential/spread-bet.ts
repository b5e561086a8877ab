import type { Manifest } from "../../core/record/entries.ts";
import { shuffledOrder } from "../../core/stats/random.ts";
import { sumOf } from "../../core/stats/sample.ts";
import { type Bettor, type OneSidedBet, plugInBettor } from "./betting.ts";

/**
 * The share of its capital that each purse stakes on a case, and the capital that it begins with. The best stake is
 * (gained − lost) / (gained + lost), which is not known, so the capital is spread. Most is on the bold purse, since a
 * clear gap is where stopping saves most. The timid purses outlast it, and decide close pairs.
 */
const purses = [
  { stake: 0.7, capital: 0.7 },
  { stake: 0.35, capital: 0.15 },
  { stake: 0.15, capital: 0.12 },
  { stake: 0.05, capital: 0.03 },
];

/** The side bet on a case's earlier result, as a share of the stake on its difference. */
const sideStake = 0.6;
/**
 * Steering takes the suite's own mix of cases as given, but a verdict should hold for other cases like them, from which
 * that mix differs by up to about 0.5 / √n. Three things keep that luck from deciding. Only this share of the n cases
 * is steered. A purse's side bets add up to √n at most, so that luck multiplies its capital by about 1.28 at most, on
 * average. And the steered capital begins that much short.
 */
const steeredCases = 1 / 8;
/** How a steered run shares each purse. The plain part ignores the earlier run, which bounds what a wrong one can cost. */
const shares = { plain: 0.3, steered: 0.55 };

interface Purse {
  stake: number;
  capital: number;
  /** How much more it may put on side bets. */
  allowance: number;
}

/** What an earlier run says of each case of the run, in the shuffled order: from 0 to 1, where 1 hurts the bet. */
type Handicaps = readonly number[];

/**
 * A bet that the mean of values in [0, 1] is above `mean`, with the capital spread over fixed stakes.
 *
 * With `handicaps` it adds a side bet that the next case has a higher handicap than the mean of those that are left.
 * The shuffle alone decides that bet, so it is fair whatever the handicaps are. Where they are true it offsets the luck
 * of drawing cases on which the main bet could not win.
 */
export class SpreadBet implements OneSidedBet {
  capital = 1;
  peak = 1;
  readonly #mean: number;
  readonly #handicaps: Handicaps | undefined;
  readonly #purses: Purse[];
  #handicapsLeft: number;
  #count = 0;
  /** The sum of the values so far, less `mean` for each. */
  #lead = 0;

  constructor(mean: number, handicaps?: Handicaps) {
    this.#mean = mean;
    this.#handicaps = handicaps;
    this.#handicapsLeft = sumOf(handicaps ?? [], (handicap) => handicap);
    this.#purses = purses.flatMap(({ stake, capital }) =>
      handicaps
        ? [
            { stake, capital: capital * shares.plain, allowance: 0 },
            { stake, capital: capital * shares.steered, allowance: Math.sqrt(handicaps.length) },
          ]
        : [{ stake, capital, allowance: 0 }],
    );
  }

  /** A case with no value still settles its side bet, or else which cases have none could tilt that bet. */
  add(value = this.#mean): void {
    const cases = this.#handicaps?.length ?? Infinity;
    const left = cases - this.#count;
    const handicap = this.#handicaps?.[this.#count] ?? 0;
    const expected = this.#handicapsLeft / left;
    const isSteered = this.#count < cases * steeredCases && expected > 0;
    // If the suite's mean is `mean` and the cases so far were below it, those that are left are above it.
    const fair = this.#mean + Math.max(0, -this.#lead / left);

    this.capital = 0;
    for (const purse of this.#purses) {
      // No purse may lose all that it has, even if both of its bets fail.
      const affordable = isSteered ? (0.9 * (1 - purse.stake)) / expected : 0;
      const side = Math.min(purse.stake * sideStake, purse.allowance, affordable);
      purse.allowance -= side;
      purse.capital *= 1 + purse.stake * (value / fair - 1) + side * (handicap - expected);
      this.capital += purse.capital;
    }

    this.#count += 1;
    this.#handicapsLeft -= handicap;
    this.#lead += value - this.#mean;
    // The side bet alone must not give a verdict that the cases in the report contradict.
    if (this.#lead > 0) this.peak = Math.max(this.peak, this.capital);
  }
}

/** `earlier` has how well the baseline did on each case, from 0 to 1, in the order in which the cases are taken. */
export function spreadBettor(earlier?: readonly number[]): Bettor {
  const handicaps = { above: earlier, below: earlier?.map((rate) => 1 - rate) };
  return (mean, _, side) => new SpreadBet(mean, handicaps[side]);
}

/** A manifest keeps an earlier run's result on each case as one digit. */
export const highestDigit = 9;

/**
 * The bets that a run stops by. A run that names none keeps the plug-in bets with which it was made. `isReversed` is
 * for comparisons in which the baseline is named second.
 */
export function bettorOf(
  { settings, seed = 0 }: Partial<Pick<Manifest, "settings" | "seed">>,
  isReversed = false,
): Bettor {
  if (!settings?.bets) return plugInBettor;

  const digits = settings.bets.steering?.digits;
  if (digits === undefined) return spreadBettor();
  const rates = shuffledOrder(digits.length, seed).map((position) => Number(digits[position]) / highestDigit);
  return spreadBettor(isReversed ? rates.map((rate) => 1 - rate) : rates);
}
