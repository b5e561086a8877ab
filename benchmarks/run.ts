import "../cli/built-ins.ts";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { exitCodes, messageOf } from "../core/errors.ts";
import { measurementOf, readRetained, reportPath, retainMeasurement } from "../lib/retained/index.ts";
import type { Benchmark } from "./benchmark.ts";
import { overview } from "./overview.ts";
import { pageOf, type Result, textOf } from "./page.ts";
import { repository } from "./whole-process.ts";

const seed = 1;
const suffix = ".bench.ts";
const known = readdirSync(join(repository, "benchmarks"))
  .filter((file) => file.endsWith(suffix))
  .map((file) => file.slice(0, -suffix.length));

async function load(name: string): Promise<Benchmark> {
  return (await import(`./${name}${suffix}`)).default;
}

async function measure(name: string, benchmark: Benchmark, quick: boolean): Promise<void> {
  const versions = {};
  const input = {
    command: `./probe-dev bench ${name}`,
    seed,
    series: await benchmark.measure({ quick, seed, versions }),
    ratios: benchmark.ratios,
    versions,
    sources: [`benchmarks/${name}${suffix}`, ...(benchmark.sources ?? [])],
  };
  const report = quick
    ? await measurementOf(input, repository)
    : (await retainMeasurement(name, input, { root: repository, replace: true })).report;

  console.log(textOf({ name, benchmark, report }));
  if (Object.values(report.series).some((series) => "void" in series))
    process.exitCode = exitCodes.cannotVouch;
}

async function writePage(): Promise<void> {
  const results: Result[] = [];
  for (const name of known.filter((name) => existsSync(reportPath(repository, name)))) {
    const report = readRetained(reportPath(repository, name));
    if (report.kind === "probe-measurement") results.push({ name, benchmark: await load(name), report });
  }
  // Readers come first for the comparisons with other harnesses.
  const isHarness = ({ name }: Result): number => Number(name.startsWith("peers-"));
  results.sort((a, b) => isHarness(b) - isHarness(a));
  writeFileSync(join(repository, "BENCHMARKS.md"), pageOf(results, overview));
}

const program = new Command("./probe-dev bench")
  .argument("[name...]", `by default all of: ${known.join(", ")}`)
  .option("--quick", "run at a small size, and write nothing")
  .option("--no-peers", "leave out the benchmarks that run other harnesses")
  .option("--page-only", "measure nothing, and write BENCHMARKS.md from the retained measurements")
  .parse();
const {
  quick = false,
  peers,
  pageOnly,
} = program.opts<{ quick?: boolean; peers: boolean; pageOnly?: boolean }>();

const names = program.args.length > 0 ? program.args : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown)
  program.error(`There is no benchmark "${unknown}". Choose from: ${known.join(", ")}`, { exitCode: 2 });

if (quick)
  console.log("A quick run: the sizes are not those in the titles, and the figures prove nothing.\n");
for (const name of pageOnly ? [] : names) {
  // One broken benchmark must not cost the results of the others.
  try {
    const benchmark = await load(name);
    if (peers || !benchmark.peers) await measure(name, benchmark, quick);
  } catch (error) {
    console.error(`${name}: ${messageOf(error)}`);
    process.exitCode = exitCodes.cannotVouch;
  }
}
if (!quick) await writePage();
