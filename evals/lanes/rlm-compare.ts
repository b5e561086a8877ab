import "../../cli/built-ins.ts";
import { parse } from "yaml";
import { InputError, messageOf } from "../../core/errors.ts";
import { Run } from "../../core/record/run.ts";
import { wholeNumber } from "../../lib/command-line/flags.ts";
import { present, watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { addBackendFlags, type BackendFlags } from "../../lib/profiles/index.ts";
import { laneBackend, namesBackend } from "../lane-backend.ts";
import { LaneCommand } from "../lane-command.ts";
import { readLabelled } from "../rlm/messages.ts";
import { comparisonSuite, type TaskName, taskNames } from "../rlm/suite.ts";
import { sizeTable } from "../rlm/table.ts";

interface Flags extends BackendFlags {
  contextTokens?: number;
  options: object;
  sizes: number[];
  tasks: TaskName[];
  cases: number;
  seed: number;
  csv?: string;
  textColumn: string;
  labelColumn: string;
  concurrency?: number;
  out?: string;
  json?: boolean;
}

/** The local model's window, and replies that leave most of it for the corpus. */
const localLimits = { contextTokens: 8192, replyTokens: 256 };

const listOf =
  <Item>(item: (text: string) => Item) =>
  (text: string): Item[] => [...new Set(text.split(",").map((each) => item(each.trim())))];

function taskName(text: string): TaskName {
  const name = taskNames.find((each) => each === text);
  if (!name) throw new InputError(`--tasks takes any of ${taskNames.join(", ")}, not "${text}"`);
  return name;
}

function strategyOptions(text: string): object {
  try {
    if (text.trim().startsWith("{")) return parse(text);
  } catch (error) {
    throw new InputError(`--options is not valid YAML: ${messageOf(error)}`);
  }
  throw new InputError('--options takes a map in braces, such as "{ depth: 2 }"');
}

async function compare(flags: Flags): Promise<void> {
  const { contextTokens, csv, concurrency, out, seed } = flags;
  const labelled = csv === undefined ? undefined : readLabelled(csv, flags.textColumn, flags.labelColumn);
  const entry = { temperature: 0, ...(await laneBackend(flags)) };
  const suited = namesBackend(flags) ? {} : localLimits;
  const suite = comparisonSuite({ ...flags, labelled }, entry, {
    ...suited,
    ...(contextTokens && { contextTokens }),
    ...flags.options,
  });

  // Flags that were not given must be absent, not undefined.
  const result = await watched((watch) =>
    evaluate(JSON.parse(JSON.stringify(suite)), { concurrency, out, seed, ...watch }),
  );
  const run = await Run.open(result.folder);
  present({ ...result, summary: `${result.summary.trim()}\n\n${sizeTable(result.report, run)}` }, flags.json);
  run.close();
}

await addBackendFlags(new LaneCommand("rlm-compare"))
  .description("Compare direct, the REPL alone (depth 0) and RLM on the same corpora, at growing sizes")
  .option("--context-tokens <n>", "the model's context window", wholeNumber("--context-tokens"))
  .option("--options <map>", "more options of the rlm strategy, in braces", strategyOptions, {})
  .option(
    "--sizes <list>",
    "in characters",
    listOf(wholeNumber("--sizes", 500, 50_000_000)),
    [4e3, 16e3, 64e3],
  )
  .option("--tasks <list>", "which tasks", listOf(taskName), [...taskNames])
  .option("--cases <n>", "for each task at each size", wholeNumber("--cases", 1, 1000), 3)
  .option("--seed <n>", "of the generators", wholeNumber("--seed", 0, 2 ** 32 - 1), 1)
  .option("--csv <file>", "labelled texts for the count task")
  .option("--text-column <name>", "of --csv", "text")
  .option("--label-column <name>", "of --csv", "category")
  .option("--concurrency <n>", "calls in flight at once", wholeNumber("--concurrency"))
  .option("--out <dir>", "the run's folder")
  .option("--json", "print report.json and nothing else")
  .action(compare)
  .run();
