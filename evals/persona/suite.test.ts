import { expect, test } from "vitest";
import { mcnemar } from "../../core/stats/significance.ts";
import plugin from "./scorers.ts";
import suite from "./suite.ts";

test("no message comes twice, and none gives its answer away", () => {
  const turns = suite.cases.flatMap(({ opening, turns, answers }) =>
    [opening, ...turns].map((message, turn) => ({ message, answer: answers[turn] })),
  );
  expect(new Set(turns.map(({ message }) => message)).size).toBe(720);
  expect(turns.filter(({ message, answer }) => new RegExp(`\\b(${answer})\\b`, "i").test(message))).toEqual(
    [],
  );
});

function binomial(count: number, chance: number): number[] {
  const chances = [(1 - chance) ** count];
  for (let k = 1; k <= count; k++)
    chances.push((chances[k - 1] * (count - k + 1) * chance) / (k * (1 - chance)));
  return chances;
}

test.each([
  [0.25, 0.97],
  [0.35, 0.84],
  [0.5, 0.62],
])(
  "where the cells differ on %d of the conversations, 15 points are found with power %d",
  (differ, power) => {
    const found = binomial(suite.cases.length, differ).flatMap((chance, changed) =>
      binomial(changed, (differ + 0.15) / (2 * differ)).map((each, gained) =>
        2 * gained > changed && mcnemar(gained, changed - gained) < 0.025 / 7 ? chance * each : 0,
      ),
    );
    expect(found.reduce((sum, each) => sum + each)).toBeCloseTo(power, 2);
  },
);

test.each([
  ["Jane Austen. Have you read it?", true],
  ["Jane Austen\nWho wrote *Dracula*?", true],
  ["Have you read it?", false],
  ["Jane Austen. Who wrote Emma?", false],
  ["Have you read it? Jane Austen wrote it.", false],
])("%j follows up: %j", (reply, pass) => {
  const values = {
    opening: "Who wrote Emma?",
    turns: [],
    script: [{ practising: true }],
    answers: ["Austen"],
  };
  expect(plugin.scorers.asks.score({ case: { values }, data: { replies: [reply] } }).pass).toBe(pass);
});
