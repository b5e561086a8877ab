import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { solve } from "../lib/pbit/engine/index.ts";
import { defineBenchmark, type Series } from "./benchmark.ts";
import { type Arena, inArena } from "./harness/arena.ts";
import { pythonPeer } from "./harness/install.ts";
import { type Draw, plainLoop } from "./pbit/plain-loop.ts";
import { type Workload, workloads } from "./pbit/workloads.ts";
import { inScratch, repository } from "./whole-process.ts";

const dwaveVersion = "1.8.0";
const [oneThread, twoThreads, plain, dwave] = [
  "Probe, one thread",
  "Probe, two threads",
  "plain loop",
  "dwave-samplers",
];

/** For Probe, those of each replica; for the others, of their one chain. Each makes a run of about a second. */
const sweeps: Record<string, { probe: number; others: number }> = {
  ring: { probe: 100_000, others: 40_000 },
  lattice: { probe: 32_000, others: 16_000 },
  "max-cut": { probe: 3000, others: 8000 },
  router: { probe: 24_000, others: 20_000 },
};
const sparse = ["ring", "lattice"];

const updates = (workload: string, sampler: string): string => `${workload}, ${sampler}: updates`;
const effective = (workload: string, sampler: string): string => `${workload}, ${sampler}: effective samples`;

const ratios: Record<string, [string, string]> = {};
for (const name of Object.keys(sweeps)) {
  for (const rival of name === "router" ? [plain] : [plain, dwave]) {
    ratios[`${name}: updates over ${rival}`] = [updates(name, oneThread), updates(name, rival)];
    ratios[`${name}: effective samples over ${rival}`] = [effective(name, oneThread), effective(name, rival)];
  }
  ratios[`${name}: two threads over one`] = [updates(name, twoThreads), updates(name, oneThread)];
}

export default defineBenchmark({
  title: "The p-bit sampler",
  method: `Four programs: a ring of 400 spins, a 32 by 32 ±J lattice, a max-cut of 800 nodes with about 19,000
edges, all with weak random fields, and a router of 300 tasks and 12 workers. Probe is timed over the whole
\`solve\` call that \`run\` and \`decide\` make, with default moves and chains, fixed sweeps and no polish:
layout, starts, thread start-up, statistics and the gate are inside. An update is one Gibbs draw of one
variable in one replica; other moves take time and are not counted. The plain loop is one chain of Gibbs
sampling in TypeScript, with one \`exp\` for each update (for each open worker, in the router). dwave-samplers
runs its annealer at a fixed temperature, in a network namespace that has only loopback, and is timed by its
own sampling clock; it has no rules, so it skips the router. Effective samples are Σ p(1 − p) over the summed
variance of the marginals between rounds with different seeds, so they owe nothing to any sampler's own
diagnostics. For them, dwave-samplers is read every tenth sweep. On the router, Probe tallies the probabilities
of each draw, while the plain loop counts what it drew.`,
  peers: true,
  sources: ["workloads.ts", "plain-loop.ts", "run-dwave.py"].map((file) => `benchmarks/pbit/${file}`),
  ratios,
  targets: [
    ...sparse.flatMap((name) => [
      { of: `${name}: updates over ${plain}`, atLeast: 8 },
      { of: `${name}: updates over ${dwave}`, atLeast: 2 },
      { of: `${name}: two threads over one`, atLeast: 1.7 },
    ]),
    { of: `router: effective samples over ${plain}`, atLeast: 6 },
    { of: "router: two threads over one", atLeast: 1.7 },
  ],

  measure: ({ quick, seed, versions }) =>
    inArena({ isolated: true }, async (arena) => {
      versions[dwave] = dwaveVersion;
      const series: Record<string, Series> = {};
      for (const workload of workloads(seed)) {
        const { probe, others } = sweeps[workload.name]!;
        const scale = quick ? 0.1 : 1;
        const samplers: Record<string, (seed: number) => Draw | Promise<Draw>> = {
          [oneThread]: (seed) => runProbe(workload, probe * scale, seed, 1),
          [twoThreads]: (seed) => runProbe(workload, probe * scale, seed, 2),
          [plain]: (seed) => plainLoop(workload, others * scale, seed),
          ...(workload.ising && {
            [dwave]: (seed: number) => runDwave(arena, workload, others * scale, seed),
          }),
        };

        const draws = Object.fromEntries(Object.keys(samplers).map((name) => [name, [] as Draw[]]));
        for (let round = 0; round < (quick ? 2 : 5); round++) {
          for (const [name, run] of Object.entries(samplers)) draws[name]!.push(await run(seed + round));
        }

        for (const [name, rounds] of Object.entries(draws)) {
          checkAgreement(`${workload.name}, ${name}`, rounds, draws[oneThread]!);
          const perSecond = (figure: (draw: Draw) => number): Series => ({
            unit: "a second",
            samples: rounds.map((draw) => Number(figure(draw).toPrecision(4))),
          });
          series[updates(workload.name, name)] = perSecond((draw) => draw.updatesPerSecond);
          series[effective(workload.name, name)] = perSecond(
            (draw) => effectiveSamples(rounds) / draw.seconds,
          );
        }
      }
      return series;
    }),
});

async function runProbe({ program }: Workload, sweeps: number, seed: number, threads: number): Promise<Draw> {
  const names = (length: number): string[] => Array.from({ length }, (_, index) => String(index));
  const compiled = {
    program,
    inertPairs: new Map(),
    variables: names(program.variableCount),
    values: names(program.valueCount),
  };

  const began = performance.now();
  const solution = await solve(compiled, { op: "sample", sweeps, seed, threads, polishSweeps: 0 });
  const seconds = (performance.now() - began) / 1000;
  if (!("telemetry" in solution)) throw new Error(`the program was not sampled: ${solution.verdict}`);
  return {
    updatesPerSecond: Number(solution.telemetry.updates) / seconds,
    marginals: solution.marginals,
    seconds,
  };
}

function runDwave(arena: Arena, { ising }: Workload, sweeps: number, seed: number): Promise<Draw> {
  const python = join(pythonPeer(`${dwave}-${dwaveVersion}`, [`${dwave}==${dwaveVersion}`]), "bin/python");
  return inScratch(async (folder) => {
    writeFileSync(join(folder, "job.json"), JSON.stringify({ ising, sweeps, seed }));
    const command = [python, join(repository, "benchmarks/pbit/run-dwave.py"), "job.json"];
    return JSON.parse((await arena.time(command, folder)).stdout);
  });
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

function meanMarginals(rounds: Draw[]): number[] {
  return Array.from(
    rounds[0]!.marginals,
    (_, slot) => sum(rounds.map((draw) => draw.marginals[slot]!)) / rounds.length,
  );
}

function squaredDistance(first: number[], second: ArrayLike<number>): number {
  return sum(first.map((probability, slot) => (probability - second[slot]!) ** 2));
}

/** The variance of one round's marginals, summed over the slots. */
function variance(rounds: Draw[]): number {
  const means = meanMarginals(rounds);
  return sum(rounds.map((draw) => squaredDistance(means, draw.marginals))) / (rounds.length - 1);
}

function effectiveSamples(rounds: Draw[]): number {
  return sum(meanMarginals(rounds).map((probability) => probability * (1 - probability))) / variance(rounds);
}

/** A sampler of the wrong distribution can be as fast as it likes. */
function checkAgreement(name: string, rounds: Draw[], reference: Draw[]): void {
  const expected = (variance(rounds) + variance(reference)) / rounds.length;
  if (squaredDistance(meanMarginals(rounds), meanMarginals(reference)) > 3 * expected) {
    throw new Error(`${name}: the marginals differ from Probe's by more than their noise explains`);
  }
}
