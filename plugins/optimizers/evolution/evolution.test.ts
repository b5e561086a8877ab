import { expect, test } from "vitest";
import type { ModuleValues, SearchModule } from "../../../core/plugin/optimizer.ts";
import { simulateSearch } from "../../../fixtures/simulated-search.ts";
import { type BatchRunner, BudgetedEvaluator } from "../../../lib/search/budgeted.ts";
import { forecastLines, forecastOf } from "../../../lib/search/forecast.ts";
import { endsInsideBlock, textRefusal } from "../../../lib/search/refusal.ts";
import { search } from "../../../lib/search/search.ts";
import { frontOf, nextMerge } from "./front.ts";
import { evolution } from "./index.ts";
import { Population } from "./population.ts";
import { proposedText } from "./proposal.ts";
import { race } from "./race.ts";

const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const module = { path: "system", kind: "text", maxLength: 2000 } as const;
const optimizer = { definition: evolution, options: { minibatch: 3 } };
const plan = {
  optimizer,
  modules: [module] as SearchModule[],
  start: { system: "old" } as ModuleValues,
  seed: 1,
  maxProposals: 1,
};

/** Runs steps of the optimizer inside a real search, which rethrows a failed expectation. */
function inSearch(
  evaluator: BudgetedEvaluator<number>,
  steps: (pool: Population) => Promise<void>,
  more = {},
) {
  const definition = { search: (context) => steps(new Population(context)) };
  return search(evaluator, { ...plan, maxProposals: 10, ...more, optimizer: { definition, options: {} } });
}

/** Training cases are numbered from 0, and validation cases from 100. A score of nothing is an error. */
function scripted(
  score: (values: ModuleValues, item: number) => number | undefined,
  { train = 3, validation = 40, calls = Infinity, reply = (): string | undefined => "new" } = {},
) {
  const ran: string[] = [];
  const runner: BatchRunner<number> = {
    run: async (candidates, items) => ({
      value: candidates.map((values) =>
        items.map((item) => {
          ran.push(JSON.stringify([values, item]));
          return { score: score(values, item), lost: Number(score(values, item) === undefined) };
        }),
      ),
      spent: { calls: candidates.length * items.length, cost: 0 },
    }),
    reflect: async () => ({ value: reply(), spent: { calls: 1, cost: 0 } }),
    refusal: async () => undefined,
    textsOf: () => [],
  };
  const cases = { train: range(train), validation: range(validation, 100) };
  const allowance = { budget: { calls, cost: Infinity }, testRollouts: 0, callsPerRollout: 1 };
  return { ran, evaluator: new BudgetedEvaluator(runner, cases, allowance) };
}

test("ten validation cases and a budget of 12 give a warning with the proposals affordable", () => {
  const cases = { train: 10, validation: 10, test: 0 };
  const forecast = forecastOf({
    cases,
    calls: 12,
    proposals: 200,
    callsPerRollout: 1,
    needs: evolution.needs([module], { minibatch: 3 }),
    use: 1,
  });
  // The baseline takes 10, and each proposal 3 + 1 + 3 + 10.
  expect(forecastLines(forecast)).toContain(
    "Warning: The budget is sure to afford only 0 proposals. 95 calls would afford 5.",
  );
});

test("when one of a batch of three times out, the search goes on with the cases that both have", async () => {
  // Were the error a zero, the child would gain case 0 and lose case 1, and be filtered.
  const scores = { old: [0, 1, 1], new: [1, undefined, 1] };
  const { evaluator } = scripted(({ system }, item) =>
    item < 100 ? scores[system as "old"][item] : Number(system === "new"),
  );
  expect((await search(evaluator, plan)).winner?.values).toEqual({ system: "new" });
});

test("nothing is ranked where half of the baseline's cases are errors", async () => {
  const { evaluator } = scripted((_, item) => (item % 2 ? undefined : 1), { validation: 4 });
  expect(await search(evaluator, plan)).toMatchObject({
    winner: undefined,
    broke: true,
    ended: expect.stringContaining("2 of"),
  });
});

test("a challenger does not lead on the few cases that it did not lose to errors", async () => {
  const { evaluator } = scripted(({ system }, item) => (system === "old" ? 0 : item % 2 ? undefined : 1), {
    validation: 8,
  });
  const found = await inSearch(evaluator, async (pool) =>
    race(pool, [await pool.add({ system: "new" }, "sample", [pool.baseline])]),
  );
  expect(found).toMatchObject({ winner: undefined, candidates: [{}, { fate: "dropped" }] });
});

test("a race drops a bad challenger early, runs an equal one to the end, and repeats no rollout", async () => {
  const { evaluator, ran } = scripted(({ system }) => Number(system !== "bad"));
  const { candidates } = await inSearch(evaluator, async (pool) =>
    race(
      pool,
      await Promise.all(["bad", "equal"].map((system) => pool.add({ system }, "sample", [pool.baseline]))),
    ),
  );
  expect(candidates.slice(1).map(({ fate, validation }) => [fate, validation.cases])).toEqual([
    ["dropped", 8],
    ["kept", 40],
  ]);
  expect([ran.length, new Set(ran).size]).toEqual([88, 88]);
});

test("the front leaves out what others cover, and its cousins merge", async () => {
  expect.assertions(3);
  const modules = ["a", "b"].map((path) => ({ path, kind: "choice", choices: [0, 1, 2] }));
  const steps = async (pool: Population) => {
    const kept = async (values: ModuleValues, scores: number[]) =>
      Object.assign(await pool.add(values, "sample", [pool.baseline]), {
        fate: "kept",
        validation: scores.map((score) => ({ score, lost: 0 })),
      });
    const [left, right] = [
      await kept({ a: 1, b: 0 }, [1, 1, 0, 0]),
      await kept({ a: 0, b: 1 }, [0, 0, 1, 1]),
      await kept({ a: 2, b: 2 }, [0, 0.5, 1, 0]),
    ];
    pool.leader = left;
    expect([...frontOf(pool)]).toEqual([
      [left, 2],
      [right, 2],
    ]);
    expect((await nextMerge(pool))?.values).toEqual({ a: 1, b: 1 });
    expect(await nextMerge(pool)).toBeUndefined();
  };
  await inSearch(scripted(() => 0, { validation: 4 }).evaluator, steps, { modules, start: { a: 0, b: 0 } });
});

test("a simulated search keeps to any budget, its test included, and is the same for the same seed", async () => {
  for (const calls of [130, 177, 260, 400]) {
    for (const kind of ["text", "number"] as const) {
      const world = { kind, cases: 100, calls, gain: 0.15 };
      const result = await simulateSearch(world, calls);
      expect(result.calls).toBeLessThanOrEqual(calls);
      expect(await simulateSearch(world, calls)).toEqual(result);
    }
  }
});

test.each([
  ["Say {{ q }} well.", undefined],
  ["Say {{ q }}: {{ answer }}", "placeholders"],
  ["Say it.", "placeholders"],
  ["Say {{ q }} {{ oops", "placeholders"],
  [`{{ q }}${"x".repeat(2000)}`, "limit is 2000"],
  ["{{ q }} For 'WHERE is my  card', say arrival.", "copies"],
  ["{{ q }} two three four five six seven eight nine", "copies"],
  ["{{ q }} two three four five, and my card", undefined],
  ["{{ q }} 如果问我的卡在哪里", "copies"],
])("the proposal %s", (text, refusal) => {
  const caseTexts = ["Where is my card?", "one two three four five six seven eight nine ten", "我的卡在哪里"];
  expect(textRefusal({ maxLength: 2000 }, "Say {{ q }}.", text, caseTexts)).toEqual(
    refusal && expect.stringContaining(refusal),
  );
});

test.each([
  ["```\nWhole.\n```", false],
  ["No fence at all.", false],
  ["```text\nWhole.```", false],
  ["Use ```this``` inline.", false],
  ["````\nA lone\n```\ninside.\n````", false],
  ["```md\nSo:\n```json\n{}\n```\n```", false],
  ["Here:\n```\nHalf of a sen", true],
  ["```md\nSo:\n```json\n{", true],
  ["```md\nSo:\n```json\n{}\n```\nand th", true],
])("the reply %j was cut off: %s", (reply, isCut) => {
  expect(endsInsideBlock(reply)).toBe(isCut);
});

test("a reflection that was cut off takes no proposal", async () => {
  const replies = [undefined, undefined, "new"];
  const { evaluator } = scripted(({ system }) => Number(system === "new"), { reply: () => replies.shift() });
  expect(await search(evaluator, plan)).toMatchObject({
    silences: 2,
    candidates: [{}, { led: true }],
    winner: { values: { system: "new" } },
  });
});

test("examples cover every answer, gain the cases that the leader fails, and outlast a silent reflector", async () => {
  // Training case 7 is the only one of its kind, and a quarter of the validation cases need it.
  const answers = range(16).map((item) => item % 4);
  const score = ({ examples }: ModuleValues, item: number) => {
    const shown = examples as number[];
    return Number(
      item % 4 === 3
        ? shown.includes(7) || (item < 100 && item !== 7)
        : shown.some((each) => each % 4 === item % 4),
    );
  };
  const { evaluator } = scripted(score, { train: 16, reply: () => undefined });
  const modules = [module, { kind: "examples", path: "examples", most: 4, answers }] as SearchModule[];
  const { winner } = await search(evaluator, {
    ...plan,
    modules,
    start: { system: "old", examples: [] },
    maxProposals: 6,
  });

  const chosen = winner?.values.examples as number[];
  expect(chosen).toContain(7);
  expect(chosen.map((item) => item % 4).sort()).toEqual([0, 1, 2, 3]);
});

test("what a reflector says about an unfenced text is no part of the proposal", () => {
  const praised =
    'Improved System Prompt:\n\n"Name the intent.\n\n1. Say "none" if unsure."\n\nThis revised prompt is clearer.';
  expect(proposedText(praised)).toBe('Name the intent.\n\n1. Say "none" if unsure.');
  expect(proposedText("Here is the new text:\nBe brief.")).toBe("Be brief.");
  expect(proposedText('Answer as follows:\n\n"Yes"\n\nor "No".')).toBe(
    'Answer as follows:\n\n"Yes"\n\nor "No".',
  );
});

test("a proposal may hold fenced blocks of its own", () => {
  expect(proposedText("Here:\n```text\nReply so:\n```json\n{}\n```\n```\nDone.")).toBe(
    "Reply so:\n```json\n{}\n```",
  );
});
