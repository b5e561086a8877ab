import { delimiter, resolve } from "node:path";
import { Command } from "commander";
import { builtIns, type CommandListing, defaults } from "../core/plugin/catalogue.ts";
import type { CommandContext } from "../core/plugin/run-contracts.ts";
import "./built-ins.ts";
import { InputError } from "../core/errors.ts";
import { Masker } from "../core/secrets/masker.ts";
import { version } from "../core/version.ts";
import { reportFailure } from "../lib/command-line/failure.ts";

type Listing = Record<string, CommandListing>;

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
  const finishers: Parameters<CommandContext["onEnd"]>[0][] = [];
  try {
    const rest = takePluginFlags(takeHomeFlag(words));
    if (rest.length === 0)
      rest.push(process.stdin.isTTY && process.stdout.isTTY ? defaults().command : "--help");
    await builtIns().catalogue.commands[rest[0] ?? ""]?.prepare?.(rest);
    const program = await buildProgram(rest[0] === "help" ? rest[1] : rest[0], {
      onEnd: (work) => void finishers.push(work),
    });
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

  const { ambientPlugins, loadUserPlugin } = await import("../core/plugin/user-plugins.ts");
  const listing: Listing = {};
  for (const path of await ambientPlugins()) {
    const { plugin } = await loadUserPlugin(path);
    const load = async (): Promise<{ default: typeof plugin }> => ({ default: plugin });
    for (const [name, { description = "", extends: extended }] of Object.entries(plugin.commands ?? {})) {
      listing[name] = extended
        ? { extends: extended, load }
        : { group: "From your plugins", description, load };
    }
  }
  return listing;
}

/** Lists every command, and gives its flags to the one that is `wanted`. */
export async function buildProgram(wanted: string | undefined, context: CommandContext): Promise<Command> {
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

  const listing = Object.entries({ ...builtIns().catalogue.commands, ...(await userCommands()) });
  const configure = async (name: string, { load }: CommandListing, command: Command): Promise<void> =>
    (await load()).default.commands?.[name]?.configure(command, context);

  for (const [name, listed] of listing) {
    if ("extends" in listed) continue;
    const command = program.command(name).description(listed.description).helpGroup(`${listed.group}:`);
    if (name !== wanted) continue;

    await configure(name, listed, command);
    if (listed.examples) command.addHelpText("after", examplesText(listed.examples));
    for (const [other, addition] of listing) {
      if ("extends" in addition && addition.extends.includes(name)) await configure(other, addition, command);
    }
  }
  return program;
}
