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
  "Probe checks every case before its first call, leases each call, and writes a record and a page, and the bare client " +
  "does none of that. Its profile has no hot spot, and the largest part is V8 compiling code that has yet to warm up. " +
  "Turning off V8's pretenuring helped, as did taking out a thread pool library, and each call's stream and abort signal. " +
  "Minifying, fewer chunks, other sizes of batch between threads, and V8's flags for inlining and tiering gained little or nothing.";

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
      "Most of the excess is outside the calls: loading the code and checking the cases before the first call, and writing the page " +
      "after the last. The thread starts early, and the report's code loads during the run. Node 20 has no code cache for " +
      "modules. Probe uses that of later versions, as in `peers-slow-replies`.",
    "peers-slow-replies": "See `slow-replies`.",
    "peers-footprint":
      "The clouds, the queue and local models are optional packages. SQLite, the `math` scorer, the vendors' clients and " +
      "code search are still installed, so that they work at once.",
    "until-decided":
      "The bets are spread over four fixed stakes, and fewer cases are in flight as a verdict nears. One bold stake, which " +
      "suits this very gap, only just met the target, and lost most of its power on close pairs. `--steer` meets it.",
    web:
      "The server skims the record without parsing its lines, and does so while the browser is loading the page. Putting " +
      "the page's code in one bundle gained nothing.",
    statistics:
      "Each is of a cell's own rate, and none of a verdict. Wilson's interval covers too seldom at some rates when the " +
      "cases are few. It is kept because an exact interval would be wider than most runs need.",
    "optimizer-gepa":
      "A race saves calls only when it ends early. Noise delays that, and so does a gain that touches few cases.",
  },
};
