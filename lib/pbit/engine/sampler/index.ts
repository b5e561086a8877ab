import { logWeight, type Plan, type Program } from "../program.ts";
import type { Sample, Sampled, SampleRequest } from "../sampler-contract.ts";
import { sizeOf } from "../structure.ts";
import { countFrozenCaps, findFrozen } from "./frozen.ts";
import { type Judgement, judge, tolerance } from "./gate.ts";
import { Kernel, kernelModule } from "./kernel.ts";
import { type KernelLayout, layOut } from "./layout.ts";
import { layOutRouter } from "./router-layout.ts";
import { type ChainRun, now, type SamplerJob } from "./schedule.ts";
import { layOutSpins } from "./spin-layout.ts";
import { runOnThreads, threadsFor } from "./threads.ts";

/** A chain's replicas: one for each SIMD lane, or else one for each way of starting. */
const replicasOf = { simd: 16, general: 4 };
/** Columns × replicas × chains, at 32 bytes each. Fewer chains are run rather than more memory taken. */
const mostCells = 2 ** 24;
const mostChains = 1024;
/** About what it costs to close a cell of a tally, and to lay out or judge one number of the program. */
const cellMs = 3e-5;
const numberMs = 1e-3;

const assumptions = [
  "each mode that matters was reached by at least one replica",
  "batch means are close to independent and normal",
];

/**
 * Replicas that lack a move can all miss the same mode and agree, which no diagnostic of theirs would show. So
 * with any move off, half of the time goes to a run with all of them, and it must confirm what is released.
 */
export const sample: Sample = async (program, request) => {
  if (request.collective && request.cluster && request.cycles) return sampleOnce(program, request);

  const budgetMs = request.budgetMs / 2;
  const witness = await sampleOnce(program, {
    ...request,
    ...{ collective: true, cluster: true, cycles: true, budgetMs, polishMs: 0, polishSweeps: 0 },
    deadline: (performance.now() + request.deadline) / 2,
  });
  return sampleOnce(program, { ...request, budgetMs }, witness);
};

async function sampleOnce(program: Program, request: SampleRequest, witness?: Sampled): Promise<Sampled> {
  const began = now();
  const deadline = performance.timeOrigin + request.deadline;
  const slots = program.unary.length;
  const fits = (columns: number, replicas: number): boolean => columns * replicas <= mostCells;
  if (!fits(slots, replicasOf.general) || began + 2 * sizeOf(program) * numberMs >= deadline) {
    return unsampled(program, request, request.starts[0]!, began);
  }

  const layout = layOut(program);
  const components = layout.componentStart.length - 1;
  const width = slots + components + layout.watchedCaps.length;
  const spins = fits(width, replicasOf.simd) ? layOutSpins(program, layout) : undefined;
  const router = spins || request.routerKernel === false ? undefined : layOutRouter(program, layout);
  const replicas = spins ? replicasOf.simd : replicasOf.general;
  const chains = Math.min(request.chains, mostChains, Math.ceil(mostCells / (width * replicas)));
  const judgingMs = 2 + width * (replicas * chains * cellMs + numberMs);

  const { seed, sweeps, budgetMs, polishSweeps, polishMs, starts, collective, cluster, cycles } = request;
  const job: SamplerJob = {
    ...{ seed, sweeps, budgetMs, polishSweeps, polishMs, starts, replicas, components, width },
    chains: Array.from({ length: chains }, (_, chain) => chain),
    sweepMs: sweepNanoseconds(layout, spins !== undefined) / 1e6,
    due: deadline - judgingMs,
  };
  const globals = { ...layout, ...spins, ...router, collective, cluster, cycles };
  const kernel = new Kernel(kernelModule(), globals);
  const threads = threadsFor(job, request.threads);
  const jobs = await runOnThreads(kernel, globals, job, threads, deadline - judgingMs / 2);
  const runs = jobs.flatMap((run) => run.chains).sort((a, b) => a.index - b.index);
  if (runs.length === 0) return unsampled(program, request, starts[0]!, began);

  const ran = now();
  const sampledBest = bestPlan(layout, runs, "sampledBest");
  const sampledBestLogWeight = logWeight(program, sampledBest);
  const polished = bestPlan(layout, runs, "polishedBest");
  // SIMD lanes rank plans in single precision.
  const plan = logWeight(program, polished) >= sampledBestLogWeight ? polished : sampledBest;
  const sampled = runs.filter((run) => run.tally.samples > 0);
  const tallies = sampled.map((run) => run.tally);
  if (tallies.length === 0) return unsampled(program, request, plan, began);

  const mobile = jobs.map((run) => run.mobile);
  const frozen = spins ? new Set<number>() : findFrozen(kernel, layout, mobile, plan, deadline);
  const { diagnostics, ...judgement } = judge(layout, tallies, frozen, witness);

  const polish = jobs[0]!.polishMs;
  const samplingMs = ran - began - polish;
  const updates = sampled.reduce((sum, run) => sum + run.sweeps * replicas * program.variableCount, 0);
  return {
    ...judgement,
    plan,
    sampledBestLogWeight,
    gate: {
      ...report(diagnostics, seed),
      frozen_saturated_caps: countFrozenCaps(layout, frozen, plan),
      sweeps: Math.min(...sampled.map((run) => run.sweeps)),
      chains: tallies.length,
    },
    telemetry: {
      kernel: spins ? "simd" : router ? "router" : "general",
      threads: jobs.length,
      replicas: replicas * tallies.length,
      updates,
      updates_per_s: Math.round((1000 * updates) / samplingMs),
    },
    phases: { sample: samplingMs, gate: now() - ran, polish },
  };
}

/** A rough cost of a sweep, good enough to tell how often to read the clock and whether threads would pay. */
function sweepNanoseconds(layout: KernelLayout, simd: boolean): number {
  const { variableCount, edgeOther, slotValue, capSlot, weights } = layout;
  if (simd) return 100 + 5 * variableCount + edgeOther.length;
  return (
    replicasOf.general * (500 + 60 * variableCount + 5 * (slotValue.length + capSlot.length + weights.length))
  );
}

/** Takes each component from the chain that did best in it. */
function bestPlan(
  { componentStart, componentVariable }: KernelLayout,
  runs: ChainRun[],
  stage: "sampledBest" | "polishedBest",
): Plan {
  const candidates = runs.map((run) => run[stage]);
  const plan = new Int32Array(componentVariable.length);
  for (let component = 0; component + 1 < componentStart.length; component++) {
    const best = candidates.reduce((a, b) => (b.weights[component]! > a.weights[component]! ? b : a));
    for (let index = componentStart[component]!; index < componentStart[component + 1]!; index++) {
      plan[componentVariable[index]!] = best.plan[componentVariable[index]!]!;
    }
  }
  return plan;
}

function report(diagnostics: Judgement["diagnostics"], seed: number): Sampled["gate"] {
  const unused = { frozen_saturated_caps: 0, sweeps: 0, chains: 0 };
  return { version: "gate/3", ...diagnostics, tv_tol: tolerance, ...unused, seed, assumptions };
}

/** The refusal when there was no time or no room to draw a sample. Its marginals merely repeat the plan. */
function unsampled(program: Program, { seed }: SampleRequest, plan: Plan, began: number): Sampled {
  const marginals = new Float64Array(program.unary.length);
  for (const slot of plan) marginals[slot] = 1;

  const nothing = { min_batches: 0, min_batches_long: 0, samples: 0 };
  return {
    verdict: "refused",
    marginals,
    plan,
    sampledBestLogWeight: logWeight(program, plan),
    releaseReasons: new Array(plan.length).fill("batches"),
    bars: new Float64Array(plan.length).fill(1),
    gate: report({ rhat: Infinity, item_rhat_max: Infinity, tv_bound: 1, ...nothing }, seed),
    telemetry: { threads: 1, replicas: 0, updates: 0, updates_per_s: 0 },
    phases: { sample: now() - began, gate: 0, polish: 0 },
  };
}
