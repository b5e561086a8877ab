import { defineBenchmark } from "./benchmark.ts";
import { inArena } from "./harness/arena.ts";
import { contest, harnessSources, quickCases, workloadRow } from "./harness/contest.ts";
import { bareClient, probe } from "./harness/contestants.ts";

const overhead = "Probe's time over the bare client's";

export default defineBenchmark({
  title: "1,000 cases with 50 ms replies",
  method: `The workload of \`throughput\`, unstreamed, with a stand-in server that waits 50 ms before each reply.
It shows what a harness adds when the model is the slow part.`,
  sources: harnessSources,
  ratios: { [overhead]: ["Probe: time", "Bare client: time"] },
  targets: [{ of: overhead, atMost: 1.15 }],
  measure: ({ quick }) =>
    inArena({ delayMs: 50 }, (arena) => {
      const rows = [probe, bareClient].map((contestant) =>
        workloadRow(arena, contestant, { cases: quick ? quickCases : 1000 }, quick ? 1 : 5),
      );
      return contest(rows, ["time", "CPU time"]);
    }),
});
