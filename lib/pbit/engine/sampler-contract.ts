import type { Plan, Program } from "./program.ts";

/**
 * Samples a program that has a feasible plan. The program has been simplified: each variable has two slots or
 * more, and each cap can be overloaded. It may still fall into several components.
 */
export type Sample = (program: Program, request: SampleRequest) => Promise<Sampled>;

export interface SamplerOptions {
  seed: number;
  /** How long to sample, where `sweeps` is not given. */
  budgetMs: number;
  /** Fixed work for each chain. With `polishSweeps`, one seed then gives one answer at any thread count. */
  sweeps?: number;
  chains: number;
  threads: number;
  /** How long to anneal the best plan, where `polishSweeps` is not given. */
  polishMs: number;
  polishSweeps?: number;
  /** Whether to use the global flip and the exchange of labels. */
  collective: boolean;
  /** Whether to use Wolff cluster moves. */
  cluster: boolean;
  /** Whether to use rotations of three variables. */
  cycles: boolean;
  /** `false` gives a router to the general kernel, which is slower, and draws other numbers from a seed. */
  routerKernel?: boolean;
}

export interface SampleRequest extends SamplerOptions {
  /** Feasible plans, drawn at random: at least one. Chain `c` starts from `starts[c % starts.length]`. */
  starts: Plan[];
  /** When the answer is due, gate and polish included, on the clock of `performance.now()`; or Infinity. */
  deadline: number;
}

export type ReleaseReason =
  | "whole_answer_gate"
  | "item_gate"
  | "frozen"
  | "rhat"
  | "batches"
  | "batch_stability"
  | "item_rhat"
  | "item_bound";

/** The gate's diagnostics, under the names that an answer gives them. */
export interface GateReport {
  version: "gate/3";
  rhat: number;
  tv_bound: number;
  tv_tol: number;
  frozen_saturated_caps: number;
  min_batches: number;
  min_batches_long: number;
  item_rhat_max: number;
  samples: number;
  sweeps: number;
  chains: number;
  seed: number;
  assumptions: string[];
}

export interface Sampled {
  verdict: "diagnostics_passed" | "partial" | "refused";
  /** The probability of each slot. */
  marginals: Float64Array;
  /** The best feasible plan, after polishing. */
  plan: Plan;
  /** The best log weight that a chain met before polishing. */
  sampledBestLogWeight: number;
  /** For each variable: `whole_answer_gate` or `item_gate` if it is released, or else the check it failed. */
  releaseReasons: ReleaseReason[];
  /** For each variable, its error bar in total variation. */
  bars: Float64Array;
  gate: GateReport;
  /** Figures that the answer prints unchanged, such as `threads`, `updates` and `updates_per_s`. */
  telemetry: Record<string, number | string | boolean>;
  /** Milliseconds spent on each phase. */
  phases: { sample: number; gate: number; polish: number };
}
