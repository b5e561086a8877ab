import { delimiter, resolve } from "node:path";
import { Command } from "commander";
import { addOns, bareCommand, catalogue, firstCommand } from "../../plugins/catalogue.ts";
import { InputError } from "../errors.ts";
import type { Catalogue } from "../plugin/contracts.ts";
import { Masker } from "../run/secrets.ts";
import { version } from "../version.ts";
import { reportFailure } from "./failure.ts";

type Listing = Catalogue["commands"];

/** Adds flags to a command that is not its own. It may put in `finishers` work for when the command has ended. */
export type AddOn = (command: Command, finishers: (() => Promise<void>)[]) => void;

const running = () => import("./commands/running.ts");
const reading = () => import("./commands/reading.ts");

const coreCommands: Listing = {
  eval: {
    group: "Evals",
    description: "Run a suite, or finish a run, and print the verdict",
    examples: [
      "probe eval suite.yaml --dry-run",
      "probe eval suite.yaml --limit 20 --repeats 3 --out run",
      "probe eval --resume run",
    ],
    load: running,
  },
  rescore: {
    group: "Evals",
    description: "Grade a run's saved outputs again",
    examples: ["probe rescore run", "probe rescore run --suite stricter.yaml"],
    load: running,
  },
  report: {
    group: "Results",
    description: "Print a run's report in any format",
    examples: ["probe report run --format md > comment.md", "probe report run --format csv > trials.csv"],
    load: reading,
  },
  show: {
    group: "Results",
    description: "Print every trial of one case, whole",
    examples: ["probe show run CASE", "probe show run CASE --json"],
    load: reading,
  },
  compare: {
    group: "Results",
    description: "Give paired verdicts between two runs",
    examples: ["probe compare before after", "probe compare before after --json"],
    load: reading,
  },
  verify: {
    group: "Results",
    description: "Check that a run's record and report are unaltered",
    load: reading,
  },
};

const firstSteps = [
  "probe init demo",
  "probe eval demo/suite.yaml --out run",
  "probe view run",
  "probe help eval",
];

const examplesText = (lines: string[]): string => ["\nExamples:", ...lines].join("\n  ");

/** Runs a command line, and sets the process's exit code. Only the command that is named gets loaded. */
export async function main(words: string[]): Promise<void> {
  new Masker().guard(process.stderr);
  const finishers: Parameters<AddOn>[1] = [];
  try {
    const rest = takePluginFlags(takeHomeFlag(words));
    if (rest.length === 0) rest.push(process.stdin.isTTY && process.stdout.isTTY ? bareCommand : "--help");
    const program = await buildProgram(rest[0] === "help" ? rest[1] : rest[0], finishers);
    await program.parseAsync(rest, { from: "user" });
  } catch (error) {
    reportFailure(error, words.includes("--json"));
  }
  for (const finish of finishers) await finish();
}

/** Moves `--probe-home DIR`, wherever it stands before a `--`, into the environment. */
function takeHomeFlag(words: string[]): string[] {
  const place = words.findIndex((word) => /^--$|^--probe-home(=|$)/.test(word));
  const flag = words[place];
  if (!flag || flag === "--") return words;

  const isJoined = flag.includes("=");
  const folder = isJoined ? flag.slice("--probe-home=".length) : words[place + 1];
  if (!folder || folder.startsWith("--")) throw new InputError("--probe-home needs a folder");
  process.env.PROBE_HOME = resolve(folder);
  return words.toSpliced(place, isJoined ? 1 : 2);
}

/** Moves each leading `--plugin PATH` into the environment, where every part of Probe finds it. */
function takePluginFlags(words: string[]): string[] {
  const [flag = "", ...rest] = words;
  if (flag !== "--plugin" && !flag.startsWith("--plugin=")) return words;

  const path = flag === "--plugin" ? rest.shift() : flag.slice("--plugin=".length);
  if (!path) throw new InputError("--plugin needs a path or an npm name");
  process.env.PROBE_PLUGINS = [process.env.PROBE_PLUGINS, path].filter(Boolean).join(delimiter);
  return takePluginFlags(rest);
}

async function userCommands(): Promise<Listing> {
  if (!process.env.PROBE_PLUGINS) return {};

  const { ambientPlugins, loadUserPlugin } = await import("../plugin/user-plugins.ts");
  const listing: Listing = {};
  for (const path of await ambientPlugins()) {
    const { plugin } = await loadUserPlugin(path);
    for (const [name, { description = "" }] of Object.entries(plugin.commands ?? {})) {
      listing[name] = { group: "From your plugins", description, load: async () => ({ default: plugin }) };
    }
  }
  return listing;
}

/** Lists every command, and gives its flags to the one that is `wanted`. */
export async function buildProgram(
  wanted: string | undefined,
  finishers: Parameters<AddOn>[1],
): Promise<Command> {
  const program = new Command("probe")
    .description("Did my change make the agent better, and can I prove it?")
    .version(version)
    .option("--plugin <path>", "add a plugin to the command that follows; may be repeated")
    .option("--probe-home <dir>", "with any command: the folder of user-wide state (default: ~/.probe)")
    .enablePositionalOptions()
    .commandsGroup("Help:")
    .helpCommand(true)
    .addHelpText("after", examplesText(firstSteps))
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  const listing = Object.entries({ ...coreCommands, ...catalogue.commands, ...(await userCommands()) });
  listing.sort(([one], [other]) => Number(other === firstCommand) - Number(one === firstCommand));

  for (const [name, { group, description, examples, load }] of listing) {
    const command = program.command(name).description(description).helpGroup(`${group}:`);
    if (name !== wanted) continue;
    (await load()).default.commands?.[name]?.configure(command);
    if (examples) command.addHelpText("after", examplesText(examples));
    for (const addOn of addOns)
      if (addOn.commands.includes(name)) (await addOn.load()).default(command, finishers);
  }
  return program;
}
