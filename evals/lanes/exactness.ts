import "../../cli/built-ins.ts";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { exitCodes, InputError } from "../../core/errors.ts";
import { wholeNumber } from "../../lib/command-line/flags.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import type { Batch } from "../exactness/batch.ts";
import { exactFamilies } from "../exactness/generators/exact.ts";
import { sampledFamilies } from "../exactness/generators/sampled.ts";
import { batchesFor, type Size } from "../exactness/schedule.ts";
import { findingLines, summarize } from "../exactness/summary.ts";
import { repository, runInThreads } from "../exactness/threads.ts";
import { LaneCommand } from "../lane-command.ts";

interface Flags extends Size {
  threads?: number;
  replay?: string;
  retain?: boolean;
}

async function replay(text: string): Promise<void> {
  const [, family, seed, path] = /^([a-z ]+)\/(\d+)\/([\d:]+)$/.exec(text) ?? [];
  if (!family || !path || !(family in exactFamilies || family in sampledFamilies))
    throw new InputError("--replay takes FAMILY/SEED/PATH, as a finding prints it");

  const batch: Batch = { family, seed: Number(seed), path, programs: 1 };
  const lines = (await runInThreads([batch])).flatMap(findingLines);
  console.log(lines.join("\n") || "The engine and the oracle agree.");
  if (lines.length > 0) process.exitCode = exitCodes.failed;
}

async function measure({ seed, programs, sampled, threads, retain }: Flags): Promise<void> {
  const batches = batchesFor({ seed, programs, sampled });
  let done = 0;
  const results = await runInThreads(batches, {
    threads,
    onResult: () => process.stderr.isTTY && process.stderr.write(`${++done} of ${batches.length} batches\r`),
  });

  const { series, problems } = summarize(results);
  for (const [name, { count, of }] of Object.entries(series)) {
    console.log(`${name.padEnd(36)}${String(count).padStart(8)}${of === undefined ? "" : ` of ${of}`}`);
  }
  console.log(
    [
      "",
      ...results.flatMap(findingLines),
      problems.length > 0 ? `Failed: ${problems.join("; ")}.` : "Passed.",
    ].join("\n"),
  );
  if (problems.length > 0) process.exitCode = exitCodes.failed;
  if (!retain) return;

  const sources = ["lib/pbit/engine", "evals/exactness"].flatMap((folder) =>
    readdirSync(join(repository, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => join(folder, file)),
  );
  const command = `./probe-dev exactness --programs ${programs} --sampled ${sampled} --seed ${seed} --retain`;
  const { path } = await retainMeasurement(
    "exactness",
    { command, seed, series, sources },
    { root: repository, replace: true },
  );
  console.log(`Retained in ${path}`);
}

await new LaneCommand("exactness")
  .description("Hold the p-bit engine to a brute-force oracle on generated programs")
  .option("--programs <n>", "for the exact tiers", wholeNumber("--programs"), 10_000)
  .option("--sampled <n>", "programs for the sampler", wholeNumber("--sampled"), 600)
  .option("--seed <n>", "decides every program", wholeNumber("--seed", 0), 1)
  .option("--threads <n>", "worker threads (default: one a core)", wholeNumber("--threads", 1, 64))
  .option("--replay <finding>", "check one program again, and shrink it")
  .option("--retain", "write reports/exactness.json, whatever the result")
  .action((flags: Flags) => (flags.replay === undefined ? measure(flags) : replay(flags.replay)))
  .run();
