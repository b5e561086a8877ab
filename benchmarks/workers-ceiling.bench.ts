import { defineBenchmark, type Series } from "./benchmark.ts";
import { inArena } from "./harness/arena.ts";
import { harnessSources } from "./harness/contest.ts";
import { fleetSources, onFleet } from "./workers/fleet.ts";

const one = (unit: string, value: number): Series => ({ unit, samples: [Number(value.toPrecision(4))] });

export default defineBenchmark({
  title: "The coordinator's ceiling on a Redis queue",
  method: `The workload of \`throughput\`, unstreamed, at 5,000 and 40,000 cases, on one worker that runs 256 trials at once.
The worker, Redis and the stand-in server share the coordinator's machine, so the rate that is reached is below what the
coordinator could do. Its ceiling is the added trials over the added CPU time of its process, from the small run to the
large one, and Redis's is found in the same way. The figures for a million trials are extrapolated, and were not run.`,
  sources: [...harnessSources, ...fleetSources],
  measure: ({ quick, versions }) =>
    inArena({}, async (arena) => {
      const [few, many] = quick ? [200, 2000] : [5000, 40_000];
      const small = await onFleet(arena, { workers: 1, trialsAtOnce: 256, cases: few }, versions);
      const large = await onFleet(arena, { workers: 1, trialsAtOnce: 256, cases: many }, versions);
      const ceiling = (many - few) / (large.cpuSeconds - small.cpuSeconds);

      return {
        "Rate reached": one("trials/s", many / large.seconds),
        "Coordinator's ceiling": one("trials/s", ceiling),
        "Redis's ceiling": one("trials/s", (many - few) / (large.redisSeconds - small.redisSeconds)),
        "Small run: coordinator's memory": one("MiB", small.peakMiB),
        "Large run: coordinator's memory": one("MiB", large.peakMiB),
        "Small run: Redis's memory": one("MiB", small.redisMiB),
        "Large run: Redis's memory": one("MiB", large.redisMiB),
        "A million trials: coordinator's CPU time": one("s", 1e6 / ceiling),
        "A million trials: run's folder": one("MiB", (large.folderMiB * 1e6) / many),
      };
    }),
});
