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
import { type ArmName, armNames, comparisonSuite, type TaskName, taskNames } from "../rlm/suite.ts";
import { sizeTable } from "../rlm/table.ts";

interface Choices {
  arms: ArmName[];
  sizes: number[];
  tasks: TaskName[];
  cases: number;
}

interface Flags extends BackendFlags, Partial<Choices> {
  seed: number;
  contextTokens?: number;
  options: object;
  csv?: string;
  textColumn: string;
  labelColumn: string;
  concurrency?: number;
  out?: string;
  json?: boolean;
}

/**
 * The retained study, which runs when no backend is named. It asks whether RLM answers more questions rightly than
 * direct, and than keyword retrieval, on corpora of over three times the window. Its primary metric is the pass rate.
 * RLM is the baseline so that both verdicts are on RLM. The tasks that need a model to read every line are left out,
 * since one such case takes minutes on a processor.
 */
const study: Choices = {
  arms: ["rlm", "direct", "retrieval"],
  sizes: [100_000],
  tasks: ["needle", "tally", "chain", "thread"],
  cases: 20,
};

/** The local model's window, with few and short turns. No clock decides a trial, however busy the machine is. */
const localLimits = {
  contextTokens: 8192,
  replyTokens: 128,
  examples: "turns",
  budget: { iterations: 5, seconds: 86_400 },
} as const;

/** What a named backend is given: every arm and task, on both sides of a small window. */
const survey: Choices = { arms: [...armNames], sizes: [4e3, 16e3, 64e3], tasks: [...taskNames], cases: 3 };

const listOf =
  <Item>(item: (text: string) => Item) =>
  (text: string): Item[] => [...new Set(text.split(",").map((each) => item(each.trim())))];

const oneOf =
  <Name extends string>(flag: string, names: readonly Name[]) =>
  (text: string): Name => {
    const name = names.find((each) => each === text);
    if (!name) throw new InputError(`${flag} takes any of ${names.join(", ")}, not "${text}"`);
    return name;
  };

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
  const [choices, suited] = namesBackend(flags) ? [survey, {}] : [study, localLimits];
  const suite = comparisonSuite({ ...choices, ...flags, labelled }, entry, {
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
  .description("Compare RLM with direct, keyword retrieval and the REPL alone (depth 0), on the same corpora")
  .option("--context-tokens <n>", "the model's context window", wholeNumber("--context-tokens"))
  .option("--options <map>", "more options of the rlm strategy, in braces", strategyOptions, {})
  .option(
    "--arms <list>",
    `any of ${armNames.join(", ")}; the baseline first`,
    listOf(oneOf("--arms", armNames)),
  )
  .option("--sizes <list>", "in characters", listOf(wholeNumber("--sizes", 500, 50_000_000)))
  .option("--tasks <list>", `any of ${taskNames.join(", ")}`, listOf(oneOf("--tasks", taskNames)))
  .option("--cases <n>", "for each task at each size", wholeNumber("--cases", 1, 1000))
  .option("--seed <n>", "of the generators", wholeNumber("--seed", 0, 2 ** 32 - 1), 2)
  .option("--csv <file>", "labelled texts for the count task")
  .option("--text-column <name>", "of --csv", "text")
  .option("--label-column <name>", "of --csv", "category")
  .option("--concurrency <n>", "calls in flight at once", wholeNumber("--concurrency"))
  .option("--out <dir>", "the run's folder")
  .option("--json", "print report.json and nothing else")
  .action(compare)
  .run();
