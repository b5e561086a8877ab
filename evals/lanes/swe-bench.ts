import "../../cli/built-ins.ts";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { repository } from "../../benchmarks/whole-process.ts";
import type { WorkspaceContext } from "../../core/plugin/context.ts";
import type { SuiteInput } from "../../core/suite/schema.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import { checkTasks } from "../../plugins/commands/check-tasks/check.ts";
import { checkText } from "../../plugins/commands/check-tasks/text.ts";
import { gradeLog } from "../../plugins/workspaces/swe-bench/grading.ts";
import { parseLog } from "../../plugins/workspaces/swe-bench/logs.ts";
import { parseRow } from "../../plugins/workspaces/swe-bench/row.ts";
import { scriptOf } from "../../plugins/workspaces/swe-bench/script.ts";
import { workspace } from "../../plugins/workspaces/swe-bench/workspace.ts";
import { LaneCommand } from "../lane-command.ts";
import { type LogSample, madeUpLogs } from "../swe-bench/made-up-logs.ts";

/** The second of the two commits of the pull request that fixed the inheritance of `partial` in nested schemas. */
const fix = "10afde119b3b08621bdbea33d70e66b327c7da9e";
const parser = "parse_log_marshmallow";

interface HarnessAnswer {
  version: string;
  predictions: { model_patch: string }[];
  answers: { resolved: boolean; statuses: Record<string, string> }[];
}

const run = (program: string, words: string[], input?: string): string =>
  execFileSync(program, words, { encoding: "utf8", maxBuffer: 2 ** 30, input });

/** Makes the image's context, and a row that lacks only its lists of tests. */
function draftRow(clone: string, context: string): Record<string, string> {
  const git = (...words: string[]): string => run("git", ["-C", context, ...words]);
  run("git", ["clone", "-q", clone, context]);
  git("checkout", "-q", `${fix}~2`);
  copyFileSync(join(repository, "evals/swe-bench/Dockerfile"), join(context, "Dockerfile"));
  return {
    instance_id: "marshmallow-code__marshmallow-2150",
    repo: "marshmallow-code/marshmallow",
    base_commit: git("rev-parse", "HEAD").trim(),
    problem_statement: "A nested schema made with partial=True loses that setting when its parent is loaded.",
    patch: git("diff", "HEAD", fix, "--", "src"),
    test_patch: git("diff", "HEAD", fix, "--", "tests"),
    FAIL_TO_PASS: "[]",
    PASS_TO_PASS: "[]",
  };
}

async function logAfter(diff: string, values: Record<string, string>, options: object): Promise<string> {
  const context = {
    ...{ phase: "grade", directory: process.cwd(), concealed: [], signal: new AbortController().signal },
    ...{ case: { id: values.instance_id, values }, changes: { diff, files: [] } },
  };
  const opened = await workspace.open(
    workspace.options?.parse(options) as never,
    context as unknown as WorkspaceContext,
  );
  const argv = ["bash", "-c", `exec 2>&1\n${scriptOf(parseRow(values), "absent")}`];
  const ran = await opened.exec({ argv, timeoutSeconds: 900, maxOutputBytes: 2 ** 26 }).finally(opened.close);
  return ran.stdout;
}

/** The harness leaves out of its verdict a test whose status is no word that it knows, such as "ERROR:". Probe fails it. */
function compare(
  sample: LogSample,
  theirs?: HarnessAnswer["answers"][number],
): "agrees" | "stricter" | "differs" {
  const { resolved, failToPass, passToPass } = gradeLog(sample.log, sample.log_parser, sample);
  const statuses = Object.fromEntries(parseLog(sample.log_parser, sample.log));
  if (!isDeepStrictEqual(statuses, theirs?.statuses)) return "differs";
  if (resolved === theirs?.resolved) return "agrees";

  const isOdd = (id: string): boolean =>
    Object.entries(statuses).some(
      ([other, word]) => other.startsWith(id) && !/^(PASSED|FAILED|ERROR|SKIPPED|XFAIL)$/.test(word),
    );
  const failed = [...failToPass, ...passToPass].filter(({ status }) => status === "failed");
  return !resolved && failed.length > 0 && failed.every(({ id }) => isOdd(id)) ? "stricter" : "differs";
}

async function check(clone: string, python: string, retain: boolean, folder: string): Promise<void> {
  const draft = draftRow(clone, join(folder, "context"));
  const options = { dockerfile: join(folder, "context"), network: false };

  // The lists come from the tests' results before and after the fix, as SWE-bench's did. A test whose id holds the
  // time of day is in only one of the logs, and is left out.
  const logs = [await logAfter("", draft, options), await logAfter(draft.patch ?? "", draft, options)];
  const [before, after] = logs.map((log) => parseLog(parser, log));
  const passing = [...(after ?? [])]
    .filter(([id, word]) => word === "PASSED" && before?.has(id))
    .map(([id]) => id);
  const lists = {
    FAIL_TO_PASS: passing.filter((id) => before?.get(id) !== "PASSED"),
    PASS_TO_PASS: passing.filter((id) => before?.get(id) === "PASSED"),
  };
  const [rows, predictions] = [join(folder, "rows.jsonl"), join(folder, "predictions.jsonl")];
  const asText = Object.entries(lists).map(([name, ids]) => [name, JSON.stringify(ids)]);
  writeFileSync(rows, `${JSON.stringify({ ...draft, ...Object.fromEntries(asText) })}\n`);

  const checked = await checkTasks({
    name: "swe-bench",
    cases: rows,
    workspace: options,
  } as unknown as SuiteInput);
  console.log(checkText(checked));
  const exporting = [
    "report",
    checked.runs[0] ?? "",
    "--format",
    "predictions",
    "--cell",
    "oracle",
    "--repeat",
    "1",
  ];
  writeFileSync(predictions, run("node", [join(repository, "dist/cli/bin.js"), ...exporting]));

  const samples: LogSample[] = [
    ...logs.map((log) => ({ log, log_parser: parser, ...lists })),
    ...madeUpLogs(5000),
  ];
  const script = join(repository, "evals/swe-bench/harness.py");
  const theirs: HarnessAnswer = JSON.parse(run(python, [script], JSON.stringify({ predictions, samples })));
  const compared = samples.map((sample, index) => compare(sample, theirs.answers[index]));
  const differing = samples.filter((_, index) => compared[index] === "differs");
  for (const sample of differing.slice(0, 3)) console.log("The harness differs on", sample);

  const changed = (patch = ""): string => String(patch.match(/^[-+].*/gm));
  const series = {
    sound: { count: Number(checked.status === "sound"), of: 1 },
    toFix: { count: lists.FAIL_TO_PASS.length, of: passing.length },
    agree: { count: compared.filter((each) => each === "agrees").length, of: samples.length },
    stricter: { count: compared.filter((each) => each === "stricter").length, of: samples.length },
    resolved: { count: theirs.answers.filter(({ resolved }) => resolved).length, of: samples.length },
    predictions: {
      count: Number(changed(theirs.predictions[0]?.model_patch) === changed(draft.patch)),
      of: 1,
    },
  };
  console.log(JSON.stringify(series));
  if (differing.length > 0 || series.sound.count + series.predictions.count < 2) process.exitCode = 1;
  if (!retain) return;

  const sources = ["logs", "grading"].map((name) =>
    join(repository, `plugins/workspaces/swe-bench/${name}.ts`),
  );
  const [command, versions] = [
    "./probe-dev swe-bench CLONE PYTHON --retain",
    { swebench: theirs.version, fix },
  ];
  await retainMeasurement("swe-bench", { command, series, versions, sources }, { replace: true });
}

await new LaneCommand("swe-bench")
  .description(
    "Check a task made from a real fix, and compare grading with the swebench package. Needs debian:12",
  )
  .argument("<clone>", "a clone of marshmallow-code/marshmallow")
  .argument("<python>", "a Python that has swebench")
  .option("--retain", "write reports/swe-bench.json", false)
  .action(async (clone: string, python: string, { retain }: { retain: boolean }) => {
    const folder = mkdtempSync(join(tmpdir(), "probe-swe-bench-"));
    await check(clone, python, retain, folder).finally(() => rmSync(folder, { recursive: true }));
  })
  .run();
