import fc from "fast-check";
import { expect, test } from "vitest";
import { shapleyShares, tally } from "./quorum.ts";

const ballots = (values: string, weights = [1, 1, 1]) =>
  [...values].map((value, at) => ({ value, weight: weights[at] }));

test("votes count for their value, by their weight", () => {
  expect(tally(ballots("aab", [1, 1, 6]))).toEqual([
    { value: "b", support: 0.75 },
    { value: "a", support: 0.25 },
  ]);
});

test("of equal voters, two who agree get two fifths each, and the third nothing", () => {
  expect(shapleyShares(ballots("aab"), "a", 0.6)).toEqual([expect.closeTo(0.4), expect.closeTo(0.4), 0]);
});

test("Shapley shares are what averaging over every order of arrival gives", () => {
  const orders = (rest) =>
    rest.length === 0
      ? [[]]
      : rest.flatMap((first) =>
          orders(rest.filter((each) => each !== first)).map((tail) => [first, ...tail]),
        );
  const ballot = fc.record({ value: fc.constantFrom("a", "b"), weight: fc.integer({ min: 1, max: 9 }) });

  fc.assert(
    fc.property(fc.array(ballot, { minLength: 1, maxLength: 4 }), (others) => {
      const all = [{ value: "a", weight: 1 }, ...others];
      const gains = all.map(() => 0);
      for (const order of orders([...all.keys()])) {
        let [yes, total, won] = [0, 0, 0];
        for (const voter of order) {
          total += all[voter].weight;
          if (all[voter].value === "a") yes += all[voter].weight;
          gains[voter] += Number(yes / total >= 0.6) - won;
          won = Number(yes / total >= 0.6);
        }
      }
      const sum = gains.reduce((total, gain) => total + Math.abs(gain), 0);
      expect(shapleyShares(all, "a", 0.6)).toEqual(
        gains.map((gain) => expect.closeTo(Math.max(gain, 0) / sum)),
      );
    }),
    { seed: 1, numRuns: 30 },
  );
});
