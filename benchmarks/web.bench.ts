import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import type { TrialEvent } from "../core/plugin/events.ts";
import { runFiles } from "../core/record/folder.ts";
import { Run } from "../core/record/run.ts";
import { launchBrowser } from "../fixtures/browser.ts";
import { bin } from "../fixtures/project.ts";
import { type RunSketch, writeRun } from "../fixtures/record.ts";
import { summarize } from "../lib/reports/summarize.ts";
import { defineBenchmark, type Series } from "./benchmark.ts";

interface View {
  name: string;
  path: string;
  /** What must be on the page for it to count as usable. */
  shows: string;
}

const caseText = "th.case small";
const views: View[] = [
  { name: "100,000 trials, the list", path: "/runs", shows: 'tr:has(a[href="/runs/large"]) .rates' },
  { name: "100,000 trials, the run", path: "/runs/large", shows: caseText },
  { name: "100,000 trials, side by side", path: "/compare?a=large&aCell=1&b=large&bCell=0", shows: caseText },
  { name: "10,000 events, the transcript", path: "/runs/long#case=case-1", shows: "dialog .step" },
];
const unreported: View = { name: "100,000 trials with no report yet", path: "/runs/large", shows: caseText };

interface Slicing {
  by: string[];
  /** By default, the pass rate. */
  metric?: string;
}

/** What is picked in turn. The last makes 176 slices. */
const slicings: Slicing[] = [
  { by: ["topic"] },
  { by: ["tags"] },
  { by: ["length"], metric: "quality" },
  { by: ["topic", "tags", "length"] },
];
const slicingName = ({ by, metric }: Slicing): string =>
  `100,000 trials, ${metric ? "a score " : ""}sliced by ${by.join(", ")}: warm`;
const memory = {
  before: "The server's memory in the first 20 slicings",
  after: "The server's memory in the last 20 of 100",
};

function caseAt(position: number): NonNullable<RunSketch["cases"]>[number] {
  const tags = [`tag-${position % 3}`, ...(position % 7 === 0 ? ["rare"] : [])];
  return {
    values: {
      question: `Question ${position}`,
      topic: `topic-${position % 11}`,
      tags,
      length: (position * 37) % 1000,
    },
  };
}

function exchange(call: number): TrialEvent[] {
  const content = `Message ${call}, which is about as long as a short question or its answer.`;
  return [
    {
      type: "model-call",
      at: call,
      call,
      backend: "made-up",
      request: { messages: [{ role: "user", content }] },
    },
    { type: "model-reply", at: call, call, latencyMs: 1, reply: { content } },
  ];
}

async function writeReported(folder: string, sketch: RunSketch): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeRun(folder, sketch);

  const run = await Run.open(folder);
  writeFileSync(runFiles(folder).report, JSON.stringify(summarize(run)));
  run.close();
}

/** A new server, with no index. */
async function withServer(root: string, use: (address: URL, pid?: number) => Promise<void>): Promise<void> {
  const env = { ...process.env, PROBE_HOME: mkdtempSync(join(root, ".home-")) };
  const server = spawn(process.execPath, [bin, "view", "--port", "0"], { cwd: root, env });
  const closed = once(server, "close");
  try {
    const [printed] = await Promise.race([once(server.stdout, "data"), closed]);
    await use(new URL(/http\S+/.exec(`${printed}`)?.[0] ?? ""), server.pid);
  } finally {
    server.kill("SIGKILL");
    await closed;
  }
}

async function secondsTo(browser: Browser, address: URL, { path, shows }: View): Promise<number> {
  const url = new URL(path, address);
  url.searchParams.set("token", address.searchParams.get("token") ?? "");

  const page = await browser.newPage();
  try {
    await page.goto(url.href);
    // The page's own clock starts at the navigation.
    const shown = await page.waitForFunction(
      (selector) => Reflect.get(globalThis, "document").querySelector(selector) && performance.now(),
      shows,
    );
    return Math.round(Number(await shown.jsonValue())) / 1000;
  } finally {
    await page.close();
  }
}

/** From picking the fields in an open page until their slices show. */
async function secondsToSlice(page: Page, { by, metric }: Slicing): Promise<number> {
  const started = performance.now();
  await page.evaluate(
    `location.hash = ${JSON.stringify(`${new URLSearchParams({ by: by.join("\n"), ...(metric && { metric }) })}`)}`,
  );
  const slices = page.getByRole("region", { name: "Slices", exact: true });
  await slices.locator("thead th").getByText(by.join(" / "), { exact: true }).waitFor();
  return Math.round(performance.now() - started) / 1000;
}

function residentMiB(pid?: number): number {
  return Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024);
}

async function measureSlicing(
  browser: Browser,
  address: URL,
  pid: number | undefined,
  rounds: number,
): Promise<Record<string, Series>> {
  const page = await browser.newPage();
  await page.goto(new URL(`/runs/large${address.search}`, address).href);
  await page.getByLabel("Slice by", { exact: true }).waitFor();

  const seconds = slicings.map((): number[] => []);
  const resident: number[] = [];
  for (let round = 0; round < 5 * rounds; round++) {
    for (const [at, slicing] of slicings.entries()) seconds[at]?.push(await secondsToSlice(page, slicing));
    resident.push(residentMiB(pid));
  }
  await page.close();

  return {
    ...Object.fromEntries(
      slicings.map((slicing, at) => [slicingName(slicing), { unit: "s", samples: seconds[at] ?? [] }]),
    ),
    [memory.before]: { unit: "MiB", samples: resident.slice(0, rounds) },
    [memory.after]: { unit: "MiB", samples: resident.slice(-rounds) },
  };
}

/** Waits until the server has checked the large run, and has indexed both. */
async function settle(address: URL): Promise<void> {
  const headers = { Authorization: `Bearer ${address.searchParams.get("token")}` };
  const get = async (path: string): Promise<unknown> =>
    (await fetch(new URL(path, address), { headers })).json();

  await get("/api/runs/large/progress");
  while (((await get("/api/runs")) as { unchecked: number }).unchecked > 0);
}

export default defineBenchmark({
  title: "Opening a view in the browser",
  method: `\`probe view\` serves two made-up runs: 2 cells on 50,000 cases with one call a trial, and one trial of 10,000
events. Headless Chromium, with an empty cache, is timed from the navigation until the view shows its pass rates, its
cases with their text, or its first events. Cold is the first request to a new server with no index, with the files in
the system's cache; the record's chain is checked after that view. Warm is a server that has checked it. Slicing is timed in
an open page, from the change of its address until the table shows, and memory is the server's resident set. The last row is
a run with no \`report.json\`, as one under way is, whose whole record must be read first.`,
  sources: ["fixtures/record.ts"],
  ratios: { "Memory, last to first": [memory.after, memory.before] },
  targets: [
    ...views.flatMap(({ name }) => ["cold", "warm"].map((state) => ({ of: `${name}: ${state}`, below: 1 }))),
    ...slicings.map((slicing) => ({ of: slicingName(slicing), below: 1 })),
    { of: "Memory, last to first", atMost: 1.2 },
  ],

  async measure({ quick, versions }) {
    const root = mkdtempSync(join(tmpdir(), "probe-bench-"));
    const browser = await launchBrowser(["chromium"]);
    versions.chromium = browser.version();

    const series: Record<string, Series & { samples: number[] }> = {};
    async function time(address: URL, view: View, state: string): Promise<void> {
      const name = `${view.name}: ${state}`;
      series[name] ??= { unit: "s", samples: [] };
      series[name].samples.push(await secondsTo(browser, address, view));
    }

    try {
      const [large, fives] = [join(root, ".probe/runs/large"), quick ? 100 : 10_000];
      await writeReported(large, {
        cells: { old: "P P P F F ".repeat(fives), new: "P P F P P ".repeat(fives) },
        cases: Array.from({ length: 5 * fives }, (_, position) => caseAt(position)),
        trial: (key, outcome) => ({
          events: exchange(1),
          usage: { input: 20, output: 20 },
          scores: [
            {
              name: "quality",
              pass: outcome === "passed",
              value: ((key.case * (7 + 4 * key.cell)) % 1000) / 1000,
            },
          ],
        }),
      });
      await writeReported(join(root, ".probe/runs/long"), {
        cells: { agent: "P" },
        trial: () => ({ events: Array.from({ length: 5000 }, (_, call) => exchange(call + 1)).flat() }),
      });

      const samples = quick ? 1 : 5;
      for (let sample = 0; sample < samples; sample++) {
        for (const view of views) await withServer(root, (address) => time(address, view, "cold"));
      }
      await withServer(root, async (address, pid) => {
        await settle(address);
        for (let sample = 0; sample < samples; sample++)
          for (const view of views) await time(address, view, "warm");
        Object.assign(series, await measureSlicing(browser, address, pid, samples));
      });

      rmSync(runFiles(large).report);
      for (let sample = 0; sample < Math.min(samples, 3); sample++)
        await withServer(root, (address) => time(address, unreported, "cold"));
      return series;
    } finally {
      await browser.close();
      rmSync(root, { recursive: true, force: true });
    }
  },
});
