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

function againstHarnesses(work: string, benchmark: string, measure: string, hasLimit = true): OverviewRow {
  const peers = Object.fromEntries(["promptfoo", "Inspect", "evalite"].map((peer) => [peer, peer + measure]));
  return {
    work,
    benchmark,
    ours: `Probe${measure}`,
    peers,
    limit: hasLimit ? { "bare client": `Bare client${measure}` } : {},
  };
}

export const overview: Overview = {
  rows: [
    againstHarnesses("10,000 cases with instant replies", "peers-throughput", ": time"),
    againstHarnesses("Peak memory for those cases", "peers-throughput", ": peak memory"),
    againstHarnesses("1,000 cases with 50 ms replies", "peers-slow-replies", ": time"),
    againstHarnesses("Starting up", "peers-footprint", " --help: time", false),
    againstHarnesses("Installed size", "peers-footprint", ": installed size", false),
  ],
  tried: {},
};
