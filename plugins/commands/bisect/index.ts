import type { Command } from "commander";
import { exitCodes } from "../../../core/errors.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { type BisectOptions, bisect } from "../../../lib/bisect/bisect.ts";
import {
  concurrencyFlag,
  dollars,
  executorOf,
  printJson,
  repeated,
  wholeNumber,
} from "../../../lib/command-line/flags.ts";
import { watched } from "../../../lib/command-line/present.ts";
import { bisectionText } from "./text.ts";

type BisectFlags = BisectOptions & { json?: boolean; threads?: number; backend?: string };

function configure(command: Command): void {
  command
    .argument("<suite>", "the suite's file, whose cases and scorers are used as they are today")
    .requiredOption("--good <ref>", "a git revision from before the regression")
    .option("--bad <ref>", "a git revision that has the regression", "HEAD")
    .option("--cell <label>", "the cell to follow, where the suite has several")
    .option("--metric <name>", "a bounded metric to follow (default: the suite's primary one)")
    .option("--backend <backend>", "a label from the suite, NAME:MODEL or an entry in braces")
    .option("--where <field=value>", "take only the cases with this value; repeatable", repeated)
    .option("--repeats <n>", "trials of each commit on each case", wholeNumber("--repeats", 1, 1000))
    .option("--out <dir>", "the folder of the steps' runs (default: a new one under .probe/runs)")
    .option("--cache", "reuse the replies to identical requests")
    .option("--seed <n>", "fixes the order of cases", wholeNumber("--seed", 0, 2 ** 32 - 1))
    .option(...concurrencyFlag)
    .option("--threads <n>", "the most worker threads to use", wholeNumber("--threads", 1, 64))
    .option("--max-cost <dollars>", "stop before the whole search costs more", dollars)
    .option(
      "--max-calls <n>",
      "stop before the whole search makes more model calls",
      wholeNumber("--max-calls", 0),
    )
    .option("--json", "print bisect.json, and nothing else")
    .action(async (suite: string, { json, threads, backend, ...flags }: BisectFlags) => {
      const options = {
        ...flags,
        backends: backend ? [backend] : undefined,
        executor: await executorOf({ threads }),
      };
      const result = await watched((watch) => bisect(suite, { ...options, ...watch }));

      if (json) printJson(result);
      else process.stdout.write(bisectionText(result));
      process.exitCode = result.status === "found" ? exitCodes.answer : exitCodes.cannotVouch;
    });
}

export default definePlugin({ commands: { bisect: { configure } } });
