import { defineBenchmark } from "./benchmark.ts";
import { inArena } from "./harness/arena.ts";
import { contest, harnessSources } from "./harness/contest.ts";
import { fleetSources, onFleet } from "./workers/fleet.ts";

const trialsAtOnce = 8;
const speedUp = "Speed-up at 4 workers";

export default defineBenchmark({
  title: "1, 2 and 4 workers on a Redis queue",
  method: `768 cases against a stand-in server that waits 500 ms before each reply. Each worker runs ${trialsAtOnce} trials at
once, and is listening before the clock starts. The time is the whole of \`probe eval\`. The workers, Redis and the
coordinator share one machine and its loopback, so no network delay is counted. The limit of ${trialsAtOnce} stands for a
machine that is full: this measures what the queue loses, and one worker with a higher limit would be as quick.`,
  sources: [...harnessSources, ...fleetSources],
  ratios: {
    "Speed-up at 2 workers": ["1 worker: time", "2 workers: time"],
    [speedUp]: ["1 worker: time", "4 workers: time"],
  },
  targets: [{ of: speedUp, atLeast: 3.5 }],
  measure: ({ quick, versions }) =>
    inArena({ delayMs: 500 }, (arena) => {
      const rows = [1, 2, 4].map((workers) => ({
        name: workers === 1 ? "1 worker" : `${workers} workers`,
        // The shortest run is the one that the time to start disturbs most.
        samples: workers === 4 ? 3 : 1,
        sample: () => onFleet(arena, { workers, trialsAtOnce, cases: quick ? 64 : 768 }, versions),
      }));
      return contest(rows, ["time"]);
    }),
});
