import { type Command, Option } from "commander";
import { InputError } from "../../../core/errors.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import type { Caps } from "../../../core/record/entries.ts";
import type { SittingOptions } from "../../../core/run/sitting.ts";
import {
  addExecutorFlags,
  concurrencyFlag,
  dollars,
  type ExecutorFlags,
  executorOf,
  printJson,
  repeated,
  wholeNumber,
} from "../../../lib/command-line/flags.ts";
import { present, type Watch, watched } from "../../../lib/command-line/present.ts";
import type { SizeOptions } from "../../../lib/evaluate/cases-needed.ts";
import { type EvaluateOptions, evaluate } from "../../../lib/evaluate/evaluate.ts";
import type { ReportOptions } from "../../../lib/evaluate/result.ts";
import { tuneV8 } from "./tune-v8.ts";

interface SittingFlags extends Caps, ExecutorFlags {
  json?: boolean;
  concurrency?: number;
}

type EvalFlags = SittingFlags &
  Omit<EvaluateOptions, "executor"> & {
    resume?: string;
    dryRun?: boolean;
    backend?: string[];
    agent?: string[];
    case?: string[];
  } & SizeOptions;

const laterSittings = (): Promise<typeof import("../../../lib/evaluate/resume.ts")> =>
  import("../../../lib/evaluate/resume.ts");

function addSittingFlags(command: Command): Command {
  command
    .option("--json", "print report.json, and nothing else")
    .option(...concurrencyFlag)
    .option("--max-cost <dollars>", "stop, resumably, before the whole run costs more", dollars)
    .option(
      "--max-calls <n>",
      "stop, resumably, before the whole run makes more model calls",
      wholeNumber("--max-calls", 0),
    );
  return addExecutorFlags(command);
}

async function sittingOptions(flags: SittingFlags): Promise<SittingOptions & ReportOptions> {
  const { concurrency, maxCost, maxCalls } = flags;
  return { concurrency, maxCost, maxCalls, executor: await executorOf(flags), summary: !flags.json };
}

/** Runs a sitting with a progress line, and tunes V8 for it. */
function tuned<Value>(work: (watch: Watch) => Promise<Value>): Promise<Value> {
  const tune = tuneV8();
  return watched(({ signal, onProgress }) =>
    work({
      signal,
      onProgress(progress) {
        tune(progress);
        onProgress(progress);
      },
    }),
  );
}

function pointsOf(text: string): number {
  const points = Number(text.replace(/%$/, ""));
  if (points >= 0.1 && points <= 100) return points;
  throw new InputError(`--detect takes points of pass rate from 0.1 to 100, such as 3, not "${text}"`);
}

function configureEval(command: Command): void {
  command
    .argument("[suite]", "the suite's file, in YAML or TypeScript, or a folder of tasks")
    .option("--out <dir>", "the run's folder (default: a new one under .probe/runs)")
    .option("--repeats <n>", "trials of each cell on each case", wholeNumber("--repeats", 1, 1000))
    .option("--limit <n>", "take only the first cases", wholeNumber("--limit"))
    .option(
      "--backend <backend>",
      "a label from the suite, NAME:MODEL or an entry in braces; repeatable",
      repeated,
    )
    .option("--agent <strategy>", "a strategy, such as oracle, or an entry in braces; repeatable", repeated)
    .option("--against <ref>", "compare each cell with its own self at this git revision")
    .option("--case <id>", "take only this case; repeatable", repeated)
    .option("--where <field=value>", "take only the cases with this value; repeatable", repeated)
    .option("--failed [dir]", "take only the cases that failed in this run (default: the suite's latest)")
    .option("--cache", "reuse the replies to identical requests, and so pay only for what changed")
    .option("--no-promoted", "run the suite as written, without the optimizer's promoted candidate")
    .option("--until-decided", "stop each comparison as soon as an anytime-valid test decides it")
    .option(
      "--steer [dir]",
      "with --until-decided: decide sooner by what this run knows of each case (default: the suite's latest)",
    )
    .option(
      "--seed <n>",
      "fixes the order of cases under --until-decided",
      wholeNumber("--seed", 0, 2 ** 32 - 1),
    )
    .option("--dry-run", "check the suite, and show its size, cost and power, without calling anything")
    .option(
      "--detect <points>",
      "with --dry-run: the difference to find the number of cases for (default: 3)",
      pointsOf,
    )
    .option(
      "--variance-from <dir>",
      "with --dry-run: the run whose variance to use (default: the suite's latest)",
    )
    .addOption(
      new Option("--resume <dir>", "finish the run in this folder").conflicts([
        "out",
        "repeats",
        "limit",
        "backend",
        "agent",
        "untilDecided",
        "steer",
        "seed",
        "dryRun",
        "against",
        "case",
        "where",
        "failed",
      ]),
    );

  addSittingFlags(command).action(async (suite: string | undefined, flags: EvalFlags) => {
    if ((suite === undefined) === (flags.resume === undefined)) {
      const greedy = (["failed", "steer"] as const).find((flag) => typeof flags[flag] === "string");
      const order = greedy ? `. The suite goes before --${greedy}.` : "";
      throw new InputError(`give either a suite to run, or --resume DIR${order}`);
    }
    if (!flags.dryRun && (flags.detect ?? flags.varianceFrom) !== undefined)
      throw new InputError("--detect and --variance-from go with --dry-run");

    const options = {
      ...flags,
      executor: undefined,
      backends: flags.backend,
      agents: flags.agent,
      caseIds: flags.case,
      ...(await sittingOptions(flags)),
    };
    if (suite !== undefined && flags.dryRun) {
      const { estimate } = await import("../../../lib/evaluate/estimate.ts");
      const planned = await watched((watch) => estimate(suite, { ...options, ...watch }));
      const { estimateText } = await import("./estimate-text.ts");
      return flags.json ? printJson(planned) : void process.stdout.write(estimateText(planned));
    }

    const result = await tuned(async (watch) =>
      suite === undefined
        ? (await laterSittings()).resume(flags.resume ?? "", { ...options, ...watch })
        : evaluate(suite, { ...options, ...watch }),
    );
    present(result, flags.json);
  });
}

function configureRescore(command: Command): void {
  command
    .argument("<dir>", "the run's folder")
    .option(
      "--suite <file>",
      "whose scorers, comparers, sections and gate to use (default: the run's suite, as it is now)",
    );

  addSittingFlags(command).action(async (folder: string, flags: SittingFlags & { suite?: string }) => {
    const options = { suite: flags.suite, ...(await sittingOptions(flags)) };
    const { rescore } = await laterSittings();
    present(await tuned((watch) => rescore(folder, { ...options, ...watch })), flags.json);
  });
}

export default definePlugin({
  commands: { eval: { configure: configureEval }, rescore: { configure: configureRescore } },
});
