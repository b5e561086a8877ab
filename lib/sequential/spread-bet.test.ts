import { expect, test } from "vitest";
import { seededRandom } from "../../core/stats/random.ts";
import { falseSteeredVerdicts, replayCases, steeredNulls } from "../../fixtures/steered-simulation.ts";
import { anytimeInterval, TwoSidedBet } from "./betting.ts";
import { SpreadBet, spreadBettor } from "./spread-bet.ts";

const ordersOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((first, at) => ordersOf(items.toSpliced(at, 1)).map((rest) => [first, ...rest]));

test("eight gains in a row decide, with the capital that the four stakes compound to", () => {
  const bet = new TwoSidedBet(0.05, spreadBettor());
  for (let gain = 0; gain < 7; gain++) bet.add([1, 1]);
  expect(bet.side).toBeUndefined();

  bet.add([1, 1]);
  expect(bet.side).toBe("above");
  expect(2 / bet.p).toBeCloseTo(0.7 * 1.7 ** 8 + 0.15 * 1.35 ** 8 + 0.12 * 1.15 ** 8 + 0.03 * 1.05 ** 8, 9);
});

test("on a suite of equal cells, no earlier run lets any step of the bet expect to gain", () => {
  const random = seededRandom(1);
  const values = [1, 1, 0, 0, 0.5, undefined];

  for (let earlierRun = 0; earlierRun < 8; earlierRun++) {
    const cases = values.map((value, id) => ({ id, value, handicap: Math.round(random()) }));
    // For each beginning of an order, the sum of what the next step gains over all the ways to go on.
    const gains = new Map();
    for (const order of ordersOf(cases)) {
      const bet = new SpreadBet(
        0.5,
        order.map(({ handicap }) => handicap),
      );
      let begun = "";
      for (const { id, value } of order) {
        const before = bet.capital;
        bet.add(value);
        gains.set(begun, (gains.get(begun) ?? 0) + bet.capital - before);
        begun += id;
      }
    }
    expect(Math.max(...gains.values())).toBeLessThan(1e-9);
  }
});

test.each(Object.entries(steeredNulls))("false verdicts stay rare where the earlier run %s", (_, kinds) => {
  expect(falseSteeredVerdicts(kinds, { size: 60, runs: 200, isDrawn: true, seed: 1 })).toBeLessThan(10);
});

test("a true earlier run saves cases, for a gain and for a loss, and few calls run past the verdict", () => {
  for (const [flip, side] of [
    [0, "above"],
    [1, "below"],
  ]) {
    const cases = Array.from({ length: 800 }, (_, at) => {
      const outcomes = [at % 2 === 0, at % 7 < 5].map((passed) => Number(passed) ^ flip);
      return { outcomes, earlier: outcomes[0] };
    });
    const [plain, steered] = [() => spreadBettor(), spreadBettor].map((bettor) =>
      Array.from({ length: 60 }, (_, seed) => replayCases(cases, seed, bettor)),
    );
    const total = (runs, key) => runs.reduce((sum, run) => sum + run[key], 0);

    expect(new Set(steered.map((run) => run.side))).toEqual(new Set([side]));
    expect(total(steered, "cases")).toBeLessThan(0.9 * total(plain, "cases"));
    expect(total(steered, "calls")).toBeLessThan(1.2 * 2 * total(steered, "cases"));
  }
});

test("a large suite's luck in its mix of cases does not decide, though the earlier run predicts every difference", () => {
  // Half of all such cases are of each kind, which makes the cells equal. This suite is two standard errors from half.
  const cases = Array.from({ length: 10_000 }, (_, at) =>
    at < 4900 ? { earlier: 1, outcomes: [0.8, 0.5] } : { earlier: 0, outcomes: [0.2, 0.5] },
  );

  for (const seed of [1, 2, 3]) expect(replayCases(cases, seed, spreadBettor).side).toBeUndefined();
});

test("the side bet alone gives no verdict, and no interval that leaves out a tie", () => {
  const earlier = Array.from({ length: 800 }, (_, at) => Number(at < 100));
  const ties = Array(100).fill([0.5, 0.5]);
  const bet = new TwoSidedBet(0.05, spreadBettor(earlier));
  for (const tie of ties) bet.add(tie);
  const [low, high] = anytimeInterval(ties, 0.05, spreadBettor(earlier));

  expect(bet.p).toBe(1);
  expect(low <= 0.5 && high >= 0.5).toBe(true);
});
