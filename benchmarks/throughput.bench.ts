import { defineBenchmark } from "./benchmark.ts";
import { inArena } from "./harness/arena.ts";
import { contest, harnessSources, quickCases, workloadRow } from "./harness/contest.ts";
import { bareClient, probe } from "./harness/contestants.ts";

export default defineBenchmark({
  title: "10,000 cases, whole and streamed",
  method: `Single-turn cases with one \`contains\` check, at concurrency 32, with no cache and the default storage.
The model is a stand-in: an OpenAI-compatible server on loopback, in its own process, that answers at once. A
streamed reply is 20 deltas. The bare client asks, checks and counts with undici, and stores nothing. Times are of
the whole command. A row is void unless every case passed and the server saw one request for each.`,
  sources: harnessSources,
  ratios: {
    "Probe's time over the bare client's": ["Probe: time", "Bare client: time"],
    "The same, streamed": ["Probe, streamed: time", "Bare client, streamed: time"],
  },
  targets: [{ of: "Probe's time over the bare client's", atMost: 2 }],
  measure: ({ quick }) =>
    inArena({}, (arena) => {
      const rows = [false, true].flatMap((streamed) =>
        [probe, bareClient].map((contestant) =>
          workloadRow(arena, contestant, { cases: quick ? quickCases : 10_000, streamed }, quick ? 1 : 5),
        ),
      );
      return contest(rows, ["time", "CPU time", "peak memory"]);
    }),
});
