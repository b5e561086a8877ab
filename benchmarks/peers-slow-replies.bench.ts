import { defineBenchmark } from "./benchmark.ts";
import { contest, quickCases, workloadRow } from "./harness/contest.ts";
import { bareClient, probe } from "./harness/contestants.ts";
import { peerRatios, peerRivals, peerSources, peers, withPeers } from "./harness/peers.ts";

const time = (name: string): string => `${name}: time`;
const overhead = "Probe's time over the bare client's";

export default defineBenchmark({
  title: "Against other harnesses: 1,000 cases with 50 ms replies",
  method: "The workload of `slow-replies`, in the setting of `peers-throughput`.",
  peers: true,
  sources: peerSources,
  ratios: { [overhead]: [time("Probe"), time("Bare client")], ...peerRatios("time", time) },
  targets: [{ of: overhead, atMost: 1.15 }],
  rivals: peerRivals(time),
  measure: (sitting) =>
    withPeers(sitting, 50, (arena) => {
      const workload = { cases: sitting.quick ? quickCases : 1000 };
      const rows = [
        ...[probe, bareClient].map((ours) => workloadRow(arena, ours, workload, sitting.quick ? 1 : 3)),
        ...peers.map((peer) => workloadRow(arena, peer, workload, sitting.quick ? 1 : 3)),
      ];
      return contest(rows, ["time"]);
    }),
});
