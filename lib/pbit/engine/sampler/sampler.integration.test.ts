import { describe, expect, it } from "vitest";
import { demo } from "../demo.ts";
import { compileProgram } from "../documents/general.ts";
import { compileRouter } from "../documents/router.ts";
import { logWeight, type Plan, type Program, violatedCaps } from "../program.ts";
import type { SampleRequest } from "../sampler-contract.ts";
import { solve } from "../solver.ts";
import { sample } from "./index.ts";

const range = (length: number) => [...Array(length).keys()];
/** Irregular but fixed weights, within ±1. */
const wobble = (index: number) => Math.sin(1 + index * index * 1.7);
const everyPair = (count: number) => range(count).flatMap((i) => range(i).map((j) => [i, j] as const));
const x = (index: number) => `x${index}`;

function program(count: number, values: string, rest: object, weight = wobble) {
  const h = (variable: number) =>
    Object.fromEntries([...values].map((value, index) => [value, weight(variable * values.length + index)]));
  const vars = range(count).map((variable) => ({ h: h(variable) }));
  return compileProgram({ probbit_ir: 1, values: [...values], vars, ...rest }).program;
}

function bruteForce(program: Program) {
  let plans: number[][] = [[]];
  for (const variable of range(program.variableCount)) {
    const first = program.domainStart[variable];
    plans = plans.flatMap((plan) =>
      range(program.domainStart[variable + 1] - first).map((i) => [...plan, first + i]),
    );
  }
  const feasible = plans
    .map((plan) => Int32Array.from(plan))
    .filter((plan) => !violatedCaps(program, plan).length);
  const weights = feasible.map((plan) => logWeight(program, plan));
  const best = Math.max(...weights);
  const total = weights.reduce((sum, weight) => sum + Math.exp(weight - best), 0);

  const marginals = new Float64Array(program.unary.length);
  for (const [index, plan] of feasible.entries()) {
    for (const slot of plan) marginals[slot] += Math.exp(weights[index] - best) / total;
  }
  return { marginals, best, start: feasible[0] };
}

function draw(program: Program, start: Plan, options: Partial<SampleRequest> = {}) {
  const work = { sweeps: 2000, polishSweeps: 50, budgetMs: 200, polishMs: 50, deadline: Infinity };
  const moves = { collective: true, cluster: true, cycles: true };
  return sample(program, { seed: 1, chains: 4, threads: 1, starts: [start], ...work, ...moves, ...options });
}

const firstSlots = (program: Program) => program.domainStart.slice(0, -1);
const singleMovesOnly = { collective: false, cluster: false, cycles: false };

const ring = (count: number, values: string) =>
  program(count, values, {
    pairs: range(count).map((i) => ({ i: x(i), j: x((i + 1) % count), potts: wobble(i) })),
  });
const cliques = (values: string, count: number) =>
  program(
    count,
    values,
    {
      pairs: everyPair(count).map(([i, j]) => ({
        i: x(i),
        j: x(j),
        potts: i % 2 === j % 2 ? 6 : wobble(i + j) / 4,
      })),
    },
    (slot) => wobble(slot) / 3,
  );
/** Each variable implies the next one's value, so the only plans are all `a` and all `b`. */
const allEqual = (count: number) =>
  program(
    count,
    "ab",
    {
      tables: range(count - 1).map((i) => ({
        vars: [x(i), x(i + 1)],
        forbid: [
          ["a", "b"],
          ["b", "a"],
        ],
      })),
    },
    (slot) => wobble(slot) / 4,
  );

describe("marginals and plans, against brute force", () => {
  const table = (size: number, seed: number) =>
    range(size).map((i) => range(size).map((j) => wobble(seed + i * size + j)));
  const tabled = (count: number, size: number) => ({
    pairs: everyPair(count).map(([i, j], pair) => ({ i: x(i), j: x(j), table: table(size, pair) })),
  });

  it.each([
    ["spins with few links", "simd", ring(9, "ab")],
    ["spins with many links", "simd", program(8, "ab", tabled(8, 2))],
    ["strongly tied clusters of spins", "simd", cliques("ab", 10)],
    ["strongly tied clusters of three values", "general", cliques("abc", 6)],
    ["tables of three values", "general", program(4, "abc", tabled(4, 3))],
    ["a permutation", "router", program(5, "abcde", { all_different: [{ vars: range(5).map(x) }] })],
    ["two plans that differ everywhere", "general", allEqual(10)],
    [
      "a knapsack",
      "general",
      program(9, "ab", { linear: [{ terms: range(9).map((i) => [x(i), "b", 2 + i]), limit: 17 }] }),
    ],
    [
      "a full router with affinity",
      "router",
      compileRouter({
        workers: [3, 2, 1, 1].map((cap, worker) => ({ id: `w${worker}`, cap })),
        tasks: range(7).map((task) => ({
          group: task % 2,
          scores: Object.fromEntries(
            [0, 1, 2].map((step) => [`w${(task + step) % 4}`, 2 * wobble(3 * task + step)]),
          ),
        })),
        affinity: 0.8,
      }).program,
    ],
    [
      "weights of a billion",
      "general",
      program(4, "ab", {
        pairs: [
          { i: "x0", j: "x1", potts: 1e9 },
          { i: "x1", j: "x2", potts: -1e9 },
        ],
      }),
    ],
  ])("%s", async (_, kernel, program) => {
    const exact = bruteForce(program);
    const sampled = await draw(program, exact.start, { sweeps: 10_000 });

    expect(sampled.verdict).toBe("diagnostics_passed");
    expect(sampled.telemetry.kernel).toBe(kernel);
    for (const [slot, probability] of exact.marginals.entries()) {
      const bar = sampled.bars[program.slotVariable[slot]];
      expect(Math.abs(sampled.marginals[slot] - probability)).toBeLessThan(Math.min(bar, 0.015));
    }
    expect(violatedCaps(program, sampled.plan)).toEqual([]);
    expect(logWeight(program, sampled.plan)).toBeCloseTo(exact.best, 5);
  });
});

describe("a router too large for brute force", () => {
  it.each([
    ["with room", false, 0.004],
    ["with every worker nearly full", true, 0.015],
  ])("%s has the marginals that counting gives", async (_, hard, within) => {
    const router = compileRouter({ ...demo({ tasks: 24, seed: 3, hard }), affinity: 0.5 });
    const exact = await solve(router, { op: "exact", lean: true });
    const sampled = await solve(router, { op: "sample", sweeps: 4000, polishSweeps: 0, threads: 1 });

    expect(sampled).toMatchObject({ verdict: "diagnostics_passed", telemetry: { kernel: "router" } });
    const errors = exact.marginals.map((probability, slot) =>
      Math.abs(sampled.marginals[slot] - probability),
    );
    expect(Math.max(...errors)).toBeLessThan(within);
    expect(sampled.marginals.reduce((sum, probability) => sum + probability)).toBeCloseTo(24, 9);
  });

  it.each([
    ["a cap on some of a value's holders", { caps: [{ value: "a", vars: ["x0", "x1"], limit: 1 }] }, wobble],
    ["weights too far apart for single precision", {}, (slot: number) => (slot === 0 ? -100 : 0)],
  ])("leaves %s to the general kernel", async (_, rules, weight) => {
    const other = program(3, "abc", rules, weight);
    const sampled = await draw(other, bruteForce(other).start, { sweeps: 20 });

    expect(sampled.telemetry.kernel).toBe("general");
  });
});

describe("the gate", () => {
  it.each([
    ["modes that no move crosses", cliques("ab", 10)],
    ["a feasible set in two pieces", allEqual(10)],
  ])("refuses %s, though it is given one start", async (_, program) => {
    expect((await draw(program, firstSlots(program), singleMovesOnly)).verdict).toBe("refused");
  });

  it("refuses when the heaviest mode is one plan that pays only once it is complete", async () => {
    const target = (variable: number) => (variable * variable + (variable >> 1)) % 4;
    const pairs = everyPair(8).map(([i, j]) => ({
      i: x(i),
      j: x(j),
      table: range(4).map((a) => range(4).map((b) => (a === target(i) && b === target(j) ? 4 : 0))),
    }));
    // That plan has log weight 16, and the 3⁸ plans that avoid it have 0 each.
    const needle = program(8, "abcd", { pairs }, (slot) => (slot % 4 === target(slot >> 2) ? -12 : 0));

    expect((await draw(needle, firstSlots(needle))).verdict).toBe("refused");
  });

  it("releases the component that mixed, and not the frozen one", async () => {
    const mixed = program(5, "ab", {
      tables: range(3).map((i) => ({
        vars: [x(i), x(i + 1)],
        forbid: [
          ["a", "b"],
          ["b", "a"],
        ],
      })),
    });
    const sampled = await draw(mixed, firstSlots(mixed), singleMovesOnly);

    expect(sampled.verdict).toBe("partial");
    expect(sampled.releaseReasons).toEqual(["frozen", "frozen", "frozen", "frozen", "item_gate"]);
    expect(sampled.gate.frozen_saturated_caps).toBeGreaterThan(0);
  });

  it("releases variables that their weights, or the rules, leave only one value", async () => {
    const forbid = [
      ["b", "a"],
      ["b", "b"],
    ];
    const still = program(3, "ab", { tables: [{ vars: ["x0", "x1"], forbid }] }, (slot) =>
      slot === 5 ? 50 : 0,
    );
    const sampled = await draw(still, firstSlots(still));

    expect(sampled.verdict).toBe("diagnostics_passed");
    expect([sampled.marginals[0], sampled.marginals[5]]).toEqual([1, 1]);
  });

  it("refuses a run that is too short to judge", async () => {
    const easy = ring(9, "ab");
    const sampled = await draw(easy, firstSlots(easy), { sweeps: 20 });

    expect(sampled.verdict).toBe("refused");
  });
});

describe("work and time", () => {
  it.each([
    ["simd", ring(400, "ab"), 12_000],
    ["general", ring(100, "abc"), 1200],
    ["router", program(100, "abc", { caps: [{ value: "c", limit: 30 }] }), 1200],
  ])("gives one answer for one seed at any thread count (%s)", async (kernel, large, sweeps) => {
    const answer = async (threads: number, seed = 1) => {
      const {
        telemetry,
        phases: _,
        ...rest
      } = await draw(large, firstSlots(large), { sweeps, threads, seed });
      expect(telemetry).toMatchObject({ threads, kernel });
      return rest;
    };

    const single = await answer(1);
    expect(await answer(3)).toEqual(single);
    expect((await answer(1, 2)).marginals).not.toEqual(single.marginals);
  });

  it("starts no thread for a small job", async () => {
    const small = ring(9, "ab");
    expect((await draw(small, firstSlots(small), { threads: 4 })).telemetry.threads).toBe(1);
  });

  it.each([
    ["sweeps", { sweeps: 1e12, polishSweeps: 1e12 }],
    ["time", { sweeps: undefined, polishSweeps: undefined, budgetMs: 1e9, polishMs: 1e9 }],
  ])("stops at the deadline when asked for endless %s", async (_, work) => {
    const large = ring(100, "abc");
    const sampled = await draw(large, firstSlots(large), {
      ...work,
      threads: 2,
      deadline: performance.now() + 300,
    });

    expect(sampled.plan).toHaveLength(100);
    expect(sampled.gate.sweeps).toBeLessThan(1e6);
  });

  it("refuses, with the start as its plan, when the deadline has passed", async () => {
    const small = ring(9, "ab");
    const sampled = await draw(small, firstSlots(small), { deadline: 0 });

    expect(sampled).toMatchObject({ verdict: "refused", plan: firstSlots(small), gate: { samples: 0 } });
  });
});
