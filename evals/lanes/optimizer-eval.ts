import "../../cli/built-ins.ts";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { InputError } from "../../core/errors.ts";
import { writeAtomically } from "../../core/record/folder.ts";
import { printable } from "../../core/terminal.ts";
import { printJson, repeated, wholeNumber } from "../../lib/command-line/flags.ts";
import { watched } from "../../lib/command-line/present.ts";
import { type ModuleName, moduleNames, policyOf, readManifest } from "../../lib/decision-modules/index.ts";
import { addBackendFlags, type BackendFlags, resolveBackend } from "../../lib/profiles/index.ts";
import type { ModuleInput } from "../../lib/search/section.ts";
import { presentSearch } from "../../plugins/commands/optimize/commands.ts";
import { LaneCommand } from "../lane-command.ts";
import { agreementLines, agreementOf } from "../optimizer/agreement.ts";
import { exportDecisions, exportLines } from "../optimizer/export.ts";
import { type LaneSearchFlags, lanesFolder, replaySuite, runSearch } from "../optimizer/search.ts";
import { episodesOf, type LaneSetting, namesSources, type SourceFlags } from "../optimizer/sources.ts";
import { manifestSpace, profileSpace, profileText } from "../optimizer/space.ts";
import { scriptedBackend, taskSuite } from "../optimizer/tasks.ts";

interface Flags extends BackendFlags, SourceFlags, LaneSearchFlags {
  manifest?: string[];
  module?: ModuleName[];
  harnessProfile?: string[];
  reflect?: boolean;
  agreement?: boolean;
  tasks?: number;
  concurrency?: number;
  out?: string;
  json?: boolean;
}

const program = new LaneCommand("optimizer-eval");

function lane(name: string, description: string): Command {
  return addBackendFlags(program.command(name))
    .description(description)
    .option("--tasks <n>", "how many tasks to generate", wholeNumber("--tasks", 1, 10_000))
    .option("--concurrency <n>", "calls in flight", wholeNumber("--concurrency", 1, 1024))
    .option("--out <dir>", `the folder to write (default: a new one under ${lanesFolder})`)
    .option("--json", "print the report, and nothing else");
}

const withSources = (command: Command): Command =>
  command
    .option("--run <dir>", "a run, or an issue thread's analysis; repeatable", repeated)
    .option("--session <id>", "a session; repeatable", repeated)
    .option("--all-sessions", "every session in PROBE_HOME");

const withBudget = (command: Command): Command =>
  command
    .option("--max-calls <n>", "the budget, which a real backend needs", wholeNumber("--max-calls"))
    .option("--proposals <n>", "the most to make (default: 8)", wholeNumber("--proposals", 1, 10_000))
    .option("--seed <n>", "fixes the search's own choices", wholeNumber("--seed", 0, 2 ** 32 - 1));

const manifestFlag = new Option("--manifest <file>", "a module's manifest; repeatable").argParser(repeated);
const moduleFlag = new Option("--module <names...>", "only these modules").choices(moduleNames);
const profileFlag = new Option(
  "--harness-profile <profile>",
  "a name or a file to try; repeatable",
).argParser(repeated);

/** Does a lane's work in a folder of its own, with a progress line. */
async function inFolder<Value>(
  flags: Flags,
  command: Command,
  work: (setting: LaneSetting) => Promise<Value>,
): Promise<[Value, string]> {
  const { profile, backend: entry, baseUrl, model, apiKeyEnv, tasks, concurrency } = flags;
  const isScripted = [profile, entry, baseUrl, model, apiKeyEnv].every((flag) => flag === undefined);
  const backend = isScripted ? scriptedBackend : await resolveBackend(flags);

  const folder = flags.out ?? join(lanesFolder, `${command.name()}-${Date.now()}`);
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new InputError(`${folder} is not empty. Choose another --out.`);
  writeAtomically(join(lanesFolder, ".gitignore"), "*\n");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return [await watched((watch) => work({ ...watch, folder, backend, tasks, concurrency })), folder];
}

function print(report: { standIns: string[] }, lines: string[], { json }: Flags): void {
  const label = report.standIns.map((standIn) => `These decisions come from a stand-in: ${standIn}.`);
  if (json) printJson(report);
  else process.stdout.write(`\n${printable([...lines, ...label].join("\n"))}\n`);
}

function spaceOf(
  holder: "strategy" | "backend",
  flags: Flags,
): { names: ModuleName[]; space: ModuleInput[] } {
  const manifests = (flags.manifest ?? []).map(readManifest);
  const named = [...new Set([...(flags.module ?? []), ...manifests.map(({ module }) => module)])];
  const known = moduleNames.filter((name) => holder === "backend" || name !== "rlm_trigger");
  if (named.some((name) => !known.includes(name)))
    throw new InputError(
      "the agent's tasks never consult rlm_trigger. Tune it with optimize-modules --agreement.",
    );

  const names = named.length > 0 ? named : known;
  return { names, space: manifestSpace(holder, names, manifests) };
}

async function searchOnTasks(space: ModuleInput[], flags: Flags, command: Command): Promise<void> {
  const [result] = await inFolder(flags, command, (setting) =>
    runSearch(taskSuite(command.name(), setting.backend, flags.tasks ?? 80), space, flags, setting),
  );
  presentSearch(result, flags.json);
}

withSources(lane("decision-export", "Write recorded decisions as data sets")).action(
  async (flags: Flags, command: Command) => {
    const [report, folder] = await inFolder(flags, command, (setting) =>
      exportDecisions(episodesOf(flags, setting), setting.folder),
    );
    print(
      report,
      [...exportLines(report), "", `replay.jsonl, sessions.jsonl and decisions.jsonl are in ${folder}`],
      flags,
    );
  },
);

withSources(lane("module-eval", "Score manifests by their agreement with recorded choices"))
  .addOption(manifestFlag)
  .action(async (flags: Flags, command: Command) => {
    const manifests = (flags.manifest ?? []).map(readManifest);
    const policies = moduleNames.flatMap((module) => [
      policyOf(module),
      ...manifests
        .filter((manifest) => manifest.module === module)
        .map((manifest) => policyOf(module, manifest)),
    ]);
    const [report, folder] = await inFolder(flags, command, (setting) =>
      agreementOf(episodesOf(flags, setting), policies),
    );
    writeAtomically(join(folder, "agreement.json"), `${JSON.stringify(report, null, 2)}\n`);
    print(report, agreementLines(report), flags);
  });

withSources(withBudget(lane("optimize-modules", "Search for better thresholds of the decision modules")))
  .addOption(manifestFlag)
  .addOption(moduleFlag)
  .option(
    "--agreement",
    "go by agreement with recorded choices, as --run and --session do, and not by task success",
  )
  .action(async (flags: Flags, command: Command) => {
    if (!flags.agreement && !namesSources(flags))
      return searchOnTasks(spaceOf("strategy", flags).space, flags, command);

    const { names, space } = spaceOf("backend", flags);
    const [result] = await inFolder(flags, command, async (setting) =>
      runSearch(await replaySuite(episodesOf(flags, setting), names), space, flags, setting),
    );
    presentSearch(result, flags.json);
  });

withBudget(lane("optimize-harness", "Search for a better harness profile"))
  .addOption(profileFlag)
  .addOption(new Option("--reflect", "have the backend rewrite the profile").conflicts("harnessProfile"))
  .action((flags: Flags, command: Command) =>
    searchOnTasks([flags.reflect ? profileText() : profileSpace(flags.harnessProfile)], flags, command),
  );

withBudget(lane("optimize-skill-packs", "Search for a profile and manifests together, judged as a whole"))
  .addOption(profileFlag)
  .addOption(manifestFlag)
  .addOption(moduleFlag)
  .action((flags: Flags, command: Command) =>
    searchOnTasks([profileSpace(flags.harnessProfile), ...spaceOf("strategy", flags).space], flags, command),
  );

await program.run();
