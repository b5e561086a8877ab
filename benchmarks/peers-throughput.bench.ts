import { defineBenchmark } from "./benchmark.ts";
import { contest, quickCases, workloadRow } from "./harness/contest.ts";
import { bareClient, probe, type Workload } from "./harness/contestants.ts";
import { evalite, inspect, type Peer, peerSources, promptfoo, withPeers } from "./harness/peers.ts";

/** Peers that are timed on one workload, each beside Probe on the same workload. */
interface Heat {
  label: string;
  workload: Workload;
  peers: Peer[];
}

const heats: Heat[] = [
  { label: "10,000 cases", workload: { cases: 10_000 }, peers: [promptfoo] },
  { label: "2,000 cases", workload: { cases: 2000 }, peers: [inspect, evalite] },
  { label: "a Python function", workload: { cases: 2000, python: true }, peers: [promptfoo, inspect] },
];

const pairsOf = (what: string, reading: string): [string, [string, string]][] =>
  heats.flatMap(({ label, peers }) =>
    peers.map(({ name }): [string, [string, string]] => [
      `${name}'s ${what} over Probe's, ${label}`,
      [`${name}, ${label}: ${reading}`, `Probe, ${label}: ${reading}`],
    ]),
  );
const [speedUps, savings] = [pairsOf("time", "time"), pairsOf("memory", "peak memory")];

export default defineBenchmark({
  title: "Against other harnesses: 10,000 cases, and a Python function",
  method: `The workload of \`throughput\`, unstreamed. Every contestant runs in a network namespace that has only
loopback, with the server inside, and those on Node share one Node. Each peer keeps its default storage, and has its
display, telemetry and cache off; \`benchmarks/harness/peers.ts\` has their settings. All first make a small untimed
run, and are then timed three times. Inspect and evalite take minutes on 10,000 cases, so they get 2,000. Every ratio
is of whole commands on the same cases, with start-up included and nothing extrapolated, so start-up weighs more in the
smaller runs. The Python function returns the last word of its prompt, on 2,000 cases, and calls no model; evalite cannot
call one. Each harness starts as many interpreters as it does by default at this concurrency. Memory is that of the whole process tree. This measures the harness alone: with a real model, the wait for
replies usually outweighs it.`,
  peers: true,
  sources: peerSources,
  ratios: Object.fromEntries([...speedUps, ...savings]),
  targets: [
    { of: "promptfoo's time over Probe's, 10,000 cases", atLeast: 50 },
    ...savings.map(([of]) => ({ of, above: 1 })),
  ],
  rivals: [...speedUps, ...savings].map(([, [theirs, ours]]) => [ours, theirs]),
  measure: (sitting) =>
    withPeers(sitting, 0, (arena) => {
      const rows = heats.flatMap(({ label, workload, peers }) =>
        [probe, ...(workload.python ? [] : [bareClient]), ...peers].map((contestant) =>
          sitting.quick
            ? workloadRow(arena, contestant, { ...workload, cases: quickCases }, 1, label)
            : workloadRow(arena, contestant, workload, 3, label),
        ),
      );
      return contest(rows, ["time", "peak memory"]);
    }),
});
