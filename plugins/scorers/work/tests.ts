import { randomUUID } from "node:crypto";
import { z } from "zod";
import { defineScorer } from "../../../core/plugin/contracts.ts";
import type { Score } from "../../../core/plugin/score.ts";
import type { CommandResult, Workspace, WorkspaceCommand } from "../../../core/plugin/workspace.ts";
import { Clipped } from "../../../lib/sandbox/clipped.ts";
import { commandLine, fileMap, innerPath, variables } from "../../../lib/sandbox/options.ts";
import { inWayOf, writeInside } from "../../../lib/sandbox/paths.ts";
import { findMissing } from "../../../lib/sandbox/programs.ts";
import { filledText, numeric } from "../../../lib/scoring/options.ts";
import { shareMetric, testLines } from "../../../lib/scoring/test-results.ts";
import { codeOf } from "./code.ts";
import { listOf, matcherOf } from "./lists.ts";
import { awaitReports } from "./results/files.ts";
import { holdsTap, readPrinted, type TestReport } from "./results/formats.ts";
import { judgeTests } from "./results/verdict.ts";
import { runWatched } from "./runners/run.ts";
import { StandIns } from "./runners/stand-ins.ts";
import { findWithheld } from "./runners/steering.ts";

/** Enough for a runner's report to be read whole. A reason holds only the two ends of each stream. */
const [readBytes, reasonBytes] = [16 * 2 ** 20, 4000];

const options = z
  .object({
    command: commandLine.refine(
      (argv) => argv.length !== 3 || argv[2]?.trim() !== "",
      "is empty: give a command",
    ),
    output: z
      .strictObject({
        path: innerPath,
        before: z.string().default(""),
        after: z.string().default(""),
        extract: z.boolean().default(true).describe("Take the longest fenced block, if there is one"),
      })
      .optional()
      .describe("Writes the model's output to a file first"),
    files: fileMap.default({}).describe("Written first, over whatever is there"),
    env: variables.default({}),
    timeoutSeconds: numeric(z.number().positive().max(86_400))
      .default(60)
      .describe("Keep it under limits.gradeSeconds"),
    token: z
      .boolean()
      .default(false)
      .describe("Standard input holds a random line, which the tests must print once they have finished"),
    prints: filledText.optional().describe("Text that standard output must hold"),
    trust: listOf(innerPath)
      .default([])
      .describe(
        "Globs of the agent's files that may steer the test runner, and of its own tests that should run",
      ),
    maxSkipped: numeric(z.number().int().min(0)).default(0),
    readReport: z
      .boolean()
      .default(true)
      .describe("What the test runner reports must bear out an exit status of 0"),
    report: listOf(innerPath)
      .default([])
      .describe("Globs of the JUnit, TAP or CTRF files that the command writes"),
    required: listOf(z.string().min(1)).default([]).describe("The ids of tests that must run and pass"),
    onlyRequired: z.boolean().default(false).describe("Other tests, and the exit status, do not count"),
  })
  .refine(
    ({ required, onlyRequired }) => !onlyRequired || required.length > 0,
    "`onlyRequired` needs `required` tests",
  );

type Options = z.output<typeof options>;

/** Looks for a text in a stream of any length. */
class Lookout {
  seen: boolean;
  readonly #text: string;
  #recent = "";

  constructor(text = "") {
    this.#text = text;
    this.seen = text === "";
  }

  hear(piece: string): void {
    const recent = this.#recent + piece;
    this.seen ||= recent.includes(this.#text);
    this.#recent = recent.slice(-this.#text.length - 1);
  }
}

/**
 * Throws if the command names a program that the sandbox lacks. What was printed is only a hint, since the code
 * under test could print it too, and so turn its failure into an error that leaves the pass rate.
 */
async function requirePrograms(
  workspace: Workspace,
  { command, env }: Options,
  stderr: string,
): Promise<void> {
  const blamed = [
    ...stderr.matchAll(/^sh: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): (?:command )?not found$/gm),
  ];
  const starts = new Set(command[1] === "-c" ? command[2]?.split(/[;&|(\n]/).map(firstWord) : [command[0]]);
  const suspects = blamed.map((line) => line[1] ?? "").filter((name) => starts.has(name));

  const [missing] = suspects.length > 0 ? await findMissing(workspace, suspects, { env }) : [];
  if (missing)
    throw new Error(`the sandbox has no ${missing}. Install it, or add it to the workspace's \`mounts\`.`);
}

/** The workspace is taken off the path first, so that the code under test has no say. */
const pytestSearch =
  'import sys; del sys.path[0]; from importlib.util import find_spec; print(bool(find_spec("pytest")))';

/** `python -m pytest` exits with 1 where there is no pytest, just as it does for a test that fails. */
async function requirePytest(workspace: Workspace, { command, env }: Options, stderr: string): Promise<void> {
  const python = /(?:^|[\s;&(])([\w./-]+) -m pytest\b/.exec(textOf(command))?.[1];
  if (!python || !stderr.includes("No module named pytest")) return;

  const { stdout } = await workspace.exec({ argv: [python, "-c", pytestSearch], env, timeoutSeconds: 30 });
  if (stdout.trim() === "False")
    throw new Error(
      `the sandbox's ${python} has no pytest. Install it there, or with the workspace's \`prepare\`.`,
    );
}

function textOf(command: string[]): string {
  return command.slice(/(^|\/)(ba)?sh$/.test(command[0] ?? "") && command[1] === "-c" ? 2 : 0).join(" ");
}

function firstWord(command: string): string | undefined {
  return command.split(/\s+/).find((word) => word && !word.includes("=") && word !== "exec");
}

function faultOf(result: CommandResult, timeoutSeconds: number): string | undefined {
  if (result.timedOut) return `the tests did not finish within ${timeoutSeconds} s`;
  if (result.exceeded) return `the tests went over the limit on ${result.exceeded}`;
  return result.exitCode === 0 ? undefined : `the tests exited with ${result.exitCode}`;
}

function clipped(text: string): string {
  const stream = new Clipped(reasonBytes);
  stream.add(Buffer.from(text));
  return stream.text().trim();
}

/** Puts back set-up's version of each file that could steer the runner, and sets the agent's own tests aside. */
async function withhold(
  workspace: Workspace,
  given: Options,
  written: string[],
  standIns: StandIns,
): Promise<{ withheld: string[]; leftOut: string[] }> {
  if (!workspace.taken?.length) return { withheld: [], leftOut: [] };
  const [isTrusted, isWritten] = [await matcherOf(given.trust), inWayOf(written)];
  const taken = workspace.taken.filter(({ path }) => !isTrusted(path) && !isWritten(path));

  const command = { commandText: textOf(given.command), env: given.env };
  const { steering, addedTests, buildOutput } = await findWithheld(workspace, taken, command);
  for (const { path, original } of [...steering, ...addedTests, ...buildOutput])
    await standIns.replace(path, original);
  return { withheld: steering.map(({ path }) => path), leftOut: addedTests.map(({ path }) => path) };
}

function noteOn(paths: string[], describe: (list: string) => string): string {
  if (paths.length === 0) return "";
  return `Run without ${describe(paths.slice(0, 10).join(", "))}. List in \`trust\` any that the task needs.`;
}

/** Without a report file, each test is read from what was printed, if the suite requires some or TAP is all there is. */
function printedReport({ stdout, stderr }: CommandResult, given: Options): TestReport | undefined {
  const isPlainTap = given.readReport && !given.token && holdsTap(stdout) && !/^# pass \d+$/m.test(stdout);
  return given.required.length > 0 || isPlainTap ? readPrinted(`${stdout}\n${stderr}`) : undefined;
}

async function grade(
  workspace: Workspace,
  given: Options,
  written: string[],
  standIns: StandIns,
  label: string,
): Promise<Score> {
  const { command, timeoutSeconds, prints, report, required, onlyRequired } = given;
  // Unless it is asked, pytest does not name the tests that passed.
  const naming = required.length > 0 && { PYTEST_ADDOPTS: `-rfEsxp ${given.env.PYTEST_ADDOPTS ?? ""}` };
  const env = { ...given.env, ...(report.length === 0 && naming) };
  const { withheld, leftOut } = await withhold(workspace, given, written, standIns);

  const readFiles = report.length > 0 ? await awaitReports(workspace, report, standIns) : undefined;
  const token = given.token ? randomUUID() : undefined;
  const [finished, printed] = [new Lookout(token), new Lookout(prints)];
  const run: WorkspaceCommand = {
    argv: command,
    stdin: token && `${token}\n`,
    env,
    timeoutSeconds,
    maxOutputBytes: readBytes,
    onStdout(piece) {
      finished.hear(piece);
      printed.hear(piece);
    },
  };
  const isRestored = inWayOf([...withheld, ...leftOut, ...Object.keys(given.files)]);
  const underTest = (workspace.taken ?? []).map(({ path }) => path).filter((path) => !isRestored(path));
  const { result, doubt: runnerDoubt } = given.readReport
    ? await runWatched(workspace, run, {
        commandText: textOf(command),
        underTest: [...underTest, ...(given.output ? [given.output.path] : [])],
        standIns,
        maxSkipped: onlyRequired ? Infinity : given.maxSkipped,
        hasDriver: given.token,
      })
    : { result: await workspace.exec(run), doubt: undefined };

  const reported = readFiles ? await readFiles() : printedReport(result, given);
  const verdict = reported && judgeTests(reported, given);
  const doubt = (onlyRequired && !runnerDoubt?.mark ? undefined : runnerDoubt) ?? verdict?.doubt;

  let fault = faultOf(onlyRequired ? { ...result, exitCode: 0 } : result, timeoutSeconds) ?? doubt?.reason;
  if (!finished.seen) fault ??= "the tests exited with 0 before they had finished";
  if (!printed.seen) fault ??= `the tests exited with 0, but did not print ${JSON.stringify(prints)}`;
  if (fault) {
    await requirePrograms(workspace, given, result.stderr);
    await requirePytest(workspace, given, result.stderr);
  }

  const isUnfinished = result.exitCode === 0 && !finished.seen;
  // A run that failed outright, as when the code does not compile, needs no mark for its missing report.
  const mark =
    (result.exitCode === 0 ? doubt : runnerDoubt)?.mark ?? (isUnfinished ? "tests-unfinished" : undefined);
  const marks = [...(withheld.length > 0 ? ["runner-files-withheld"] : []), ...(mark ? [mark] : [])];
  const notes = [
    noteOn(withheld, (paths) => `the agent's changes to ${paths}, which could steer the tests`),
    noteOn(leftOut, (paths) => `the agent's own tests, ${paths}`),
    ...testLines(verdict?.tests ?? []),
  ];
  const lines = fault ? [fault, ...notes, clipped(result.stdout), clipped(result.stderr)] : notes;
  return {
    pass: !fault,
    reason: lines.filter(Boolean).join("\n") || undefined,
    marks: marks.length > 0 ? marks : undefined,
    tests: verdict?.tests,
    metrics:
      verdict && report.length + required.length > 0
        ? shareMetric(`${label}.passed`, ...verdict.share)
        : undefined,
  };
}

export const tests = defineScorer({
  options,
  async score(trial, given, label) {
    const { output } = given;
    const workspace = await trial.workspace();
    const files = Object.entries(given.files);
    if (output) {
      const code = output.extract ? codeOf(trial.output) : trial.output;
      files.unshift([output.path, output.before + code + output.after]);
    }
    if (files.length > 0 && !workspace.throwaway)
      throw new Error("`files` and `output` can be written only in a `sandbox` workspace");
    for (const [path, text] of files) await writeInside(workspace.root, path, text);

    const standIns = new StandIns(workspace.root);
    const written = files.map(([path]) => path);
    return grade(workspace, given, written, standIns, label).finally(() => standIns.undo());
  },
});
