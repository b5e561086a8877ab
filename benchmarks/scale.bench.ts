import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runFiles } from "../core/record/folder.ts";
import { defineBenchmark, type Series, type Sitting } from "./benchmark.ts";
import { inArena } from "./harness/arena.ts";
import { timeToOpen } from "./harness/browser.ts";
import { contest, harnessSources, quickCases, runWorkload } from "./harness/contest.ts";
import { probe } from "./harness/contestants.ts";

const [small, large, huge] = ["10,000 cases", "100,000 cases", "A million cases"];
const sizes = [
  { name: small, cases: 10_000, samples: 3 },
  { name: large, cases: 100_000, samples: 2 },
  { name: huge, cases: 1_000_000, samples: 1 },
];
const longReply = "One long reply";

/** The targets are in MB, and sizes are measured in MiB. */
const inMiB = (megabytes: number): number => Math.floor((megabytes * 1e6) / 2 ** 20);

function folderMiB(folder: string): number {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return paths.reduce((sum, path) => sum + statSync(join(folder, path)).size, 0) / 2 ** 20;
}

function manyCases({ quick, versions }: Sitting): Promise<Record<string, Series>> {
  return inArena({}, async (arena) => {
    const left: Record<string, Series & { samples: number[] }> = {};
    function note(name: string, unit: string, sample: number): void {
      left[name] ??= { unit, samples: [] };
      left[name].samples.push(sample);
    }

    const rows = sizes.map(({ name, cases, samples }) => {
      async function inspect(folder: string): Promise<void> {
        const { page } = runFiles(join(folder, "run"));
        note(`${name}: size of the folder`, "MiB", folderMiB(join(folder, "run")));
        note(`${name}: size of the page`, "MiB", statSync(page).size / 2 ** 20);
        note(`${name}: opening the page`, "s", await timeToOpen(pathToFileURL(page), versions));
      }
      const sample = () => runWorkload(arena, probe, { cases: quick ? quickCases : cases }, inspect);
      return { name, samples: quick ? 1 : samples, sample };
    });
    return { ...(await contest(rows, ["time", "peak memory"])), ...left };
  });
}

function oneLongReply({ quick }: Sitting): Promise<Record<string, Series>> {
  const paddingMiB = quick ? 2 : 50;
  return inArena({ paddingMiB }, async (arena) => {
    const row = {
      name: longReply,
      samples: quick ? 1 : 3,
      sample: () => runWorkload(arena, probe, { cases: 1 }),
    };
    const size = { [`${longReply}: its size`]: { unit: "MiB", samples: [paddingMiB] } };
    return { ...size, ...(await contest([row], ["time", "peak memory"])) };
  });
}

export default defineBenchmark({
  title: "A million trials, and one reply of 50 MiB",
  method: `The workload of \`throughput\`, unstreamed, at three sizes. Every trial is really run, and the reports are
written. Memory is the peak resident size of the whole process. After each run its \`report.html\` is opened in a new
headless Chromium with the network off, and timed from the navigation until the first case shows in its table. The long
reply is ASCII text that answers one case, unstreamed, and passes.`,
  sources: [...harnessSources, "benchmarks/harness/browser.ts"],
  ratios: {
    "Growth in time, from 10,000 to 100,000": [`${large}: time`, `${small}: time`],
    "Growth in time, from 100,000 to a million": [`${huge}: time`, `${large}: time`],
    "Peak memory over the long reply's size": [`${longReply}: peak memory`, `${longReply}: its size`],
  },
  targets: [
    { of: `${huge}: peak memory`, below: inMiB(400) },
    { of: `${huge}: size of the folder`, below: inMiB(650) },
    { of: "Peak memory over the long reply's size", atMost: 6 },
    { of: "Growth in time, from 10,000 to 100,000", atMost: 11 },
    { of: "Growth in time, from 100,000 to a million", atMost: 11 },
  ],
  measure: async (sitting) => ({ ...(await manyCases(sitting)), ...(await oneLongReply(sitting)) }),
});
