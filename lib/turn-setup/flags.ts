import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Command, Option } from "commander";
import yaml from "yaml";
import { InputError, messageOf } from "../../core/errors.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { isProfileName } from "../agent/profiles.ts";
import { ambientDefinition } from "../ambient-registry.ts";
import { repeated, wholeNumber } from "../command-line/flags.ts";
import { readManifest } from "../decision-modules/index.ts";
import { addBackendFlags, type BackendFlags, resolveBackend } from "../profiles/index.ts";
import { flagEntry } from "../suites/matrix.ts";
import type { TurnSetup } from "../turn-runner.ts";
import { asWritten } from "./adopted.ts";
import { defaultStrategy } from "./strategy.ts";

/** The flags that say what runs a turn. */
export interface SetupFlags extends BackendFlags {
  cwd?: string;
  strategy?: string;
  system?: string;
  persona?: string;
  toolSet?: string;
  harnessProfile?: string;
  manifest?: string[];
  toolChoice?: string;
  instructions?: boolean;
  skills?: boolean;
  mcpConfig?: string;
  oracleProfile?: string;
  longContextProfile?: string;
  allow?: string[];
  approvals?: string;
  maxTurns?: number;
  maxTotalTokens?: number;
  maxSeconds?: number;
  contextTokens?: number;
}

export function addSetupFlags(command: Command): Command {
  const counted = (flag: string, description: string): Option =>
    new Option(`${flag} <n>`, description).argParser(wholeNumber(flag));

  return addBackendFlags(command.optionsGroup("Backend:"))
    .optionsGroup("Agent:")
    .option("--cwd <dir>", "the folder to work in (default: this one)")
    .option("--strategy <strategy>", "agent (the default), mesh, a plugin's, or an entry in braces")
    .option("--tool-set <name>", "coding_bootstrap (the default), read_only or none")
    .option("--harness-profile <profile>", "a built-in profile's name, or the path of a file")
    .option("--manifest <file>", "the rules of a decision module; repeatable", repeated)
    .option("--tool-choice <choice>", "auto, none, or for the first reply: required, or a tool's name")
    .option("--no-instructions", "do not give the model the project's AGENTS.md files")
    .option("--no-skills", "do not list the skills under .agents/skills")
    .option("--system <text>", "added to the system prompt")
    .option("--persona <persona>", "none, some text in quotes, pbit:FILE, or an entry in braces")
    .option("--mcp-config <file>", "attach the MCP servers under this file's mcpServers")
    .option("--oracle-profile <name>", "the backend profile for consult_oracle")
    .option("--long-context-profile <name>", "the backend profile for analyze_long_context")
    .optionsGroup("Approvals and limits:")
    .option("--allow <classes>", "need no approval for: write, network, destructive; repeatable", repeated)
    .addOption(
      new Option("--approvals <policy>", "for other calls (default: pause)").choices(["pause", "refuse"]),
    )
    .addOption(counted("--max-turns", "replies of the model (default: 50)"))
    .addOption(counted("--max-total-tokens", "in and out, over all calls"))
    .addOption(counted("--max-seconds", "not counting waits for approval"))
    .addOption(counted("--context-tokens", "the model's context window (default: 128000)"));
}

/** Flags amend the set-up of the session's last turn, but what `--allow` granted then is never carried over. */
export async function setupOf(flags: SetupFlags, last?: TurnSetup): Promise<TurnSetup> {
  const written = await writtenSetupOf(flags, last);
  if (!last) return withBackendDefaults(written);

  const changed = await withBackend({ ...written, backend: last.backend }, written.backend);
  const chosen = (["contextTokens", "harnessProfile"] as const).filter((key) => flags[key] !== undefined);
  const kept = Object.entries(written.strategy).filter(([key]) => chosen.some((name) => name === key));
  return { ...changed, strategy: { ...changed.strategy, ...Object.fromEntries(kept) } };
}

/**
 * Moves a session to another backend. What suited the old one, such as its context window or its harness profile,
 * goes with it, unless the person chose their own.
 */
export async function withBackend(setup: TurnSetup, backend: Entry): Promise<TurnSetup> {
  const { use } = setup.strategy;
  const { strategy: suited } = await withBackendDefaults({ ...setup, strategy: { use } });
  const own = Object.entries(setup.strategy).filter(([key, value]) => !isDeepStrictEqual(value, suited[key]));
  return withBackendDefaults({ ...setup, backend, strategy: { use, ...Object.fromEntries(own) } });
}

/** Fills in what suits the backend, such as a small model's context window. */
export async function withBackendDefaults({ backend, strategy, ...rest }: TurnSetup): Promise<TurnSetup> {
  const defaults = (await ambientDefinition("backends", backend.use))?.session?.defaults;
  return {
    backend: { ...defaults?.options, ...backend },
    strategy: { ...defaults?.strategies?.[strategy.use], ...strategy },
    ...rest,
  };
}

/** The set-up without its backend's defaults, for a caller that may give it another backend. */
export async function writtenSetupOf(flags: SetupFlags, last?: TurnSetup): Promise<TurnSetup> {
  const { toolSet, toolChoice, approvals, maxTurns, maxTotalTokens, maxSeconds, contextTokens } = flags;
  const { harnessProfile: profile, mcpConfig } = flags;
  const named = flags.strategy === undefined ? undefined : await flagEntry("--strategy", flags.strategy);
  if (last && named && named.use !== last.strategy.use)
    throw new InputError(
      `this session runs the ${last.strategy.use} strategy. Start another for ${named.use}`,
    );

  const earlier = last && asWritten(last.strategy);
  const use = (named ?? earlier)?.use ?? defaultStrategy;
  const tools = await toolsOf(flags, (last?.strategy.tools ?? []) as Entry[]);
  const manifests = flags.manifest?.map(readManifest).map((manifest) => [manifest.module, manifest]);
  const options: Record<string, Json | undefined> = {
    ...{ toolSet, toolChoice, approvals, maxTurns, maxTotalTokens, maxSeconds, contextTokens },
    harnessProfile: profile && (isProfileName(profile) ? profile : readYaml("--harness-profile", profile)),
    modules: manifests && { ...(earlier?.modules as JsonObject), ...Object.fromEntries(manifests) },
    instructions: flags.instructions === false ? false : undefined,
    skills: flags.skills === false ? false : undefined,
    mcpServers: mcpConfig && serversIn(mcpConfig),
    tools: tools.length > 0 ? tools : undefined,
    allow: flags.allow?.flatMap((classes) => classes.split(",")),
  };
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

  const { allow: _, ...kept }: JsonObject = earlier ?? {};

  return {
    backend: await resolveBackend(flags, last?.backend),
    strategy: { use, ...kept, ...named, ...given },
    persona: flags.persona ? await personaEntry(flags.persona) : last?.persona,
    system: flags.system ?? last?.system,
    workspace: last?.workspace ?? { use: "folder" },
    directory: folderAt(last?.directory ?? flags.cwd ?? "."),
  };
}

async function toolsOf(flags: SetupFlags, earlier: Entry[]): Promise<Entry[]> {
  const tools = new Map(earlier.map((entry) => [entry.use, entry]));
  const profiles = { consult_oracle: flags.oracleProfile, analyze_long_context: flags.longContextProfile };
  for (const [use, profile] of Object.entries(profiles)) {
    if (profile) tools.set(use, { use, backend: await resolveBackend({ profile }) });
  }
  return [...tools.values()];
}

export function folderAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new InputError(`there is no folder at ${path}`);
}

function readYaml(flag: string, path: string): JsonObject {
  try {
    return yaml.parse(readFileSync(path, "utf8")) ?? {};
  } catch (error) {
    throw new InputError(`${flag}: ${path} cannot be read: ${messageOf(error)}`);
  }
}

function serversIn(path: string): Json {
  const { mcpServers } = readYaml("--mcp-config", path);
  if (!mcpServers) throw new InputError(`--mcp-config: ${path} has no mcpServers`);
  return mcpServers;
}

/** One word names a plugin, and several are the persona's own text. */
async function personaEntry(flag: string): Promise<Entry> {
  if (flag.startsWith("pbit:")) {
    // As in any flag, a path starts from this shell's folder, which need not be the session's.
    const file = flag.slice("pbit:".length);
    return { use: "pbit", file: statSync(file, { throwIfNoEntry: false })?.isFile() ? resolve(file) : file };
  }
  if (/^\s*\{|^[\w-]+$/.test(flag)) return flagEntry("--persona", flag);
  return { use: "text", text: flag.replace(/^text:/, "") };
}
