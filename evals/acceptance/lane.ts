import { join } from "node:path";
import { exitCodes, InputError, ProbeError } from "../../core/errors.ts";
import type { Json } from "../../core/plugin/model.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { writeAtomically } from "../../core/record/folder.ts";
import type { Report } from "../../core/report/types.ts";
import { printable } from "../../core/terminal.ts";
import { isProfileName } from "../../lib/agent/profiles.ts";
import { ambientDefinition } from "../../lib/ambient-registry.ts";
import { repeated, wholeNumber } from "../../lib/command-line/flags.ts";
import { present, watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import {
  addBackendFlags,
  type BackendFlags,
  backendProfiles,
  resolveBackend,
} from "../../lib/profiles/index.ts";
import { TurnRunner } from "../../lib/turn-runner.ts";
import { laneBackend } from "../lane-backend.ts";
import { LaneCommand } from "../lane-command.ts";
import { type Failure, failuresOf } from "./failures.ts";
import { acceptanceSuite } from "./suite.ts";

/** What the acceptance lanes share: their flags, the check that the backends answer, and the categories. */

export interface Lane {
  name: string;
  suite: "live.yaml" | "self-test.yaml";
  /** How the repeatable flags make backends: every combination, or two backends with the first and second of each. */
  backends: "crossed" | "paired";
}

interface Flags extends Partial<Record<keyof BackendFlags | "harnessProfile" | "scenario", string[]>> {
  extended?: boolean;
  repetitions?: number;
  maxTurns?: number;
  concurrency?: number;
  out?: string;
  json?: boolean;
}

function laneCommand(name: string): LaneCommand {
  return addBackendFlags(new LaneCommand(name), { repeatable: true })
    .option("--harness-profile <profile>", "a built-in profile's name, or a file; repeatable", repeated)
    .option("--scenario <id>", "run only this scenario; repeatable", repeated)
    .option("--extended", "in place of the usual scenarios: instructions, a skill, a server and undo")
    .option("--repetitions <n>", "trials of each scenario", wholeNumber("--repetitions", 1, 1000))
    .option("--max-turns <n>", "replies of the model in a trial", wholeNumber("--max-turns"))
    .option("--concurrency <n>", "calls in flight to each backend", wholeNumber("--concurrency", 1, 1024))
    .option("--out <dir>", "the run's folder")
    .option("--json", "print report.json, and nothing else");
}

async function backendsOf(flags: Flags, how: Lane["backends"]): Promise<Entry[]> {
  const each = (key: keyof BackendFlags): BackendFlags[] =>
    (flags[key] ?? []).map((value) => ({ [key]: value }));
  const axes = [
    [...each("profile"), ...each("backend")],
    each("baseUrl"),
    each("serverHost"),
    each("serverPort"),
    each("model"),
    each("apiKeyEnv"),
  ].filter(({ length }) => length > 0);

  if (how === "paired" && axes.length === 0) {
    const baseline = await laneBackend({ model: "HuggingFaceTB/SmolLM2-360M-Instruct" });
    return [baseline, await laneBackend({})];
  }
  if (how === "paired" && Math.max(...axes.map(({ length }) => length)) !== 2) {
    throw new InputError("name two backends, by giving --profile, --backend, --base-url or --model twice");
  }
  if (how === "crossed" && (flags.apiKeyEnv?.length ?? 0) > 1)
    throw new InputError("give --api-key-env once");
  const combinations: BackendFlags[] =
    how === "paired"
      ? [0, -1].map((index) => Object.assign({}, ...axes.map((axis) => axis.at(index))))
      : axes.reduce((made, axis) => made.flatMap((one) => axis.map((value) => ({ ...one, ...value }))), [{}]);

  const varying = (["profile", "model", "baseUrl", "serverHost", "serverPort"] as const).filter(
    (key) => new Set(combinations.map((combination) => combination[key])).size > 1,
  );
  // A default that the user chose in profiles.yaml comes before the local model.
  const resolve = backendProfiles().isChosen ? resolveBackend : laneBackend;
  return Promise.all(
    combinations.map(async (combination) => {
      const label = combination.backend ? "" : varying.map((key) => combination[key]).join(" ");
      return { ...(await resolve(combination)), ...(label && { label }) };
    }),
  );
}

/** The harness profile that `probe exec` would use, if it is the same on every backend. A comparison needs one for all. */
async function suitedProfile(backends: Entry[]): Promise<Json[] | undefined> {
  const profiles = new Set<Json | undefined>();
  for (const { use } of backends) {
    const definition = await ambientDefinition("backends", use);
    profiles.add(definition?.session?.defaults?.strategies?.agent?.harnessProfile);
  }
  const [profile] = profiles;
  return profiles.size === 1 && profile ? [profile] : undefined;
}

/** One short call with no retry, so that a dead server costs a moment and not a run of errors. */
async function requireAnswer(backend: Entry, signal: AbortSignal): Promise<void> {
  const runner = await TurnRunner.open({
    backend: { timeoutSeconds: 60, ...backend, retries: 0, maxTokens: 16 },
    strategy: { use: "direct" },
    directory: process.cwd(),
  });
  const result = await runner.run({ prompt: "Say OK.", signal }).finally(() => runner.close());
  if (result.status === "failed" && result.fault !== "throttled" && result.fault !== "unsupported") {
    const name = backend.label ?? backend.model ?? backend.use;
    throw new ProbeError(
      `backend: ${name} does not answer, so nothing was run: ${result.message}`,
      exitCodes.cannotVouch,
    );
  }
}

/** A scenario is green in a cell only if every repeat passed. */
function grid({ groups = [] }: Report, failures: Failure[]): string {
  const lines = groups.flatMap(({ group, cells }) =>
    cells.flatMap(({ label, trials, passed, unsupported }) => {
      const own = failures.filter(({ cell, scenario }) => cell === label && scenario === group);
      const otherwise = passed === trials ? "green" : unsupported > 0 ? "unsupported" : "pending";
      const state = own.length > 0 ? "red" : otherwise;
      return [
        `${state.padEnd(11)} ${passed}/${trials}  ${group}${cells.length > 1 ? `  ${label}` : ""}`,
        ...own.map(({ repeat, category, reason }) => `    repeat ${repeat}, ${category}: ${reason}`),
      ];
    }),
  );
  return printable(`\n${lines.join("\n")}\n`);
}

async function run(lane: Lane, flags: Flags): Promise<void> {
  const file = flags.extended ? "extended.yaml" : lane.suite;
  if (flags.harnessProfile && file !== "live.yaml") throw new InputError("it takes no --harness-profile");
  const backends = await backendsOf(flags, lane.backends);
  const suite = acceptanceSuite(file, {
    backends,
    harnessProfiles:
      flags.harnessProfile?.map((profile) => (isProfileName(profile) ? profile : { file: profile })) ??
      (file === "live.yaml" ? await suitedProfile(backends) : undefined),
    scenarios: flags.scenario,
    repeats: flags.repetitions,
    maxTurns: flags.maxTurns,
  });

  const result = await watched(async (watch) => {
    for (const backend of backends) await requireAnswer(backend, watch.signal);
    return evaluate(suite, { ...watch, out: flags.out, concurrency: flags.concurrency });
  });

  const failures = await failuresOf(result.folder);
  writeAtomically(
    join(result.folder, "failures.json"),
    `${JSON.stringify({ format: 1, failures }, null, 2)}\n`,
  );
  present(result, flags.json);
  (flags.json ? process.stderr : process.stdout).write(grid(result.report, failures));
}

export function runLane(lane: Lane): Promise<void> {
  return laneCommand(lane.name)
    .action((flags: Flags) => run(lane, flags))
    .run();
}
