/** The start of BENCHMARKS.md. It is kept apart from the benchmarks, so that rewording it makes no result stale. */

export interface OverviewRow {
  work: string;
  benchmark: string;
  /** A series or a ratio of that benchmark. The peers' and the limit's are by the name to show. */
  ours: string;
  peers?: Record<string, string>;
  limit?: Record<string, string>;
}

export interface Overview {
  rows: OverviewRow[];
  /** By benchmark, what has been tried against its misses. It is shown only while there is one. */
  tried: Record<string, string>;
}

const everyPeer = ["promptfoo", "Inspect", "evalite"];

/** The harnesses' series are named by the contestant, and then by `measure`. */
function contest(
  work: string,
  benchmark: string,
  measure: string,
  peers: string[],
  hasLimit = true,
): OverviewRow {
  return {
    work,
    benchmark,
    ours: `Probe${measure}`,
    peers: Object.fromEntries(peers.map((peer) => [peer, peer + measure])),
    limit: hasLimit ? { "bare client": `Bare client${measure}` } : {},
  };
}

const overhead =
  "A thread pool library, a stream and an abort signal for each call were taken out, and the record's lines were shortened. " +
  "The profile has no hot spot: about a third of it is V8's compiler, and no flag gained over 5%. There is no code cache yet.";

export const overview: Overview = {
  rows: [
    contest("10,000 cases with instant replies", "peers-throughput", ", 10,000 cases: time", ["promptfoo"]),
    contest("Peak memory for those cases", "peers-throughput", ", 10,000 cases: peak memory", ["promptfoo"]),
    contest("2,000 cases with instant replies", "peers-throughput", ", 2,000 cases: time", [
      "Inspect",
      "evalite",
    ]),
    contest(
      "2,000 calls of a Python function",
      "peers-throughput",
      ", a Python function: time",
      ["promptfoo", "Inspect"],
      false,
    ),
    contest("1,000 cases with 50 ms replies", "peers-slow-replies", ": time", everyPeer),
    contest("Starting up", "peers-footprint", " --help: time", everyPeer, false),
    contest("Installed size", "peers-footprint", ": installed size", everyPeer, false),
    { work: "Peak memory for a million trials", benchmark: "scale", ours: "A million cases: peak memory" },
    {
      work: "Peak memory for one long reply",
      benchmark: "scale",
      ours: "One long reply: peak memory",
      limit: { "the reply": "One long reply: its size" },
    },
    {
      work: "Cases to decide a 21-point gap, steered by an earlier run",
      benchmark: "until-decided",
      ours: "whole runs, steered by the baseline: cases",
    },
    {
      work: "The p-bit router's effective samples",
      benchmark: "pbit",
      ours: "router, Probe, one thread: effective samples",
      peers: { "plain loop": "router, plain loop: effective samples" },
    },
    {
      work: "An agent's run on a local model",
      benchmark: "local",
      ours: "time, local",
      limit: { "llama-server": "time, llama-server" },
    },
  ],
  tried: {
    throughput: overhead,
    "peers-throughput": "See `throughput`.",
    "slow-replies":
      "The worker thread now starts earlier. What remains is start-up, and writing the report's page.",
    "peers-slow-replies": "See `slow-replies`.",
    "until-decided":
      "The bets are spread over four fixed stakes, and fewer cases are in flight as a verdict nears. One bold stake " +
      "decided this gap in about 43 cases, but lost most of its power on close pairs.",
    web: "The server now reads the run while the browser is loading the page.",
    "optimizer-gepa":
      "A race saves calls only when it ends early. Noise delays that, and so does a gain that touches few cases.",
  },
};
