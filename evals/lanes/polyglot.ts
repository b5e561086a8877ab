import "../../cli/built-ins.ts";
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { repository } from "../../benchmarks/whole-process.ts";
import { retainMeasurement, type Series } from "../../lib/retained/index.ts";
import { checkTasks } from "../../plugins/commands/check-tasks/check.ts";
import type { CheckedTask } from "../../plugins/commands/check-tasks/findings.ts";
import { checkText } from "../../plugins/commands/check-tasks/text.ts";
import { LaneCommand } from "../lane-command.ts";

/** Small exercises, chosen before they were run. */
const chosen = {
  cpp: ["all-your-base", "allergies", "clock", "diamond"],
  go: ["hexadecimal", "octal", "say", "trinary"],
  java: ["all-your-base", "change", "series", "twelve-days"],
  javascript: ["binary", "house", "say", "triangle"],
  python: ["beer-song", "grade-school", "proverb", "wordy"],
  rust: ["accumulate", "acronym", "gigasecond", "word-count"],
};
const passingUntouched = ["go/ledger", "go/counter"];

async function check(checkout: string, { retain }: { retain?: boolean }): Promise<void> {
  const idsOf = (most: number): string[] =>
    Object.entries(chosen).flatMap(([language, names]) =>
      names.slice(0, most).map((name) => `${language}/${name}`),
    );
  const all = await checkTasks(resolve(checkout), {
    caseIds: [...idsOf(4), ...passingUntouched],
    repeats: 1,
    cheats: [],
  });
  const whole = await checkTasks(resolve(checkout), { caseIds: idsOf(1), repeats: 2 });
  console.log(checkText(all), checkText(whole));

  const share = (
    tasks: CheckedTask[],
    holds: (task: CheckedTask) => boolean,
  ): { count: number; of: number } => ({
    count: tasks.filter(holds).length,
    of: tasks.length,
  });
  const isKnown = ({ id }: CheckedTask): boolean => passingUntouched.includes(id);
  const series = {
    sound: share(
      all.tasks.filter((task) => !isKnown(task)),
      ({ status }) => status === "sound",
    ),
    found: share(all.tasks.filter(isKnown), ({ untouched }) => untouched === "passed"),
    withCheats: share(whole.tasks, ({ status }) => status === "sound"),
  } satisfies Record<string, Series>;
  console.log(JSON.stringify(series));
  if (Object.values(series).some(({ count, of }) => count < of)) process.exitCode = 1;
  if (!retain) return;

  const said = (script: string): string =>
    execFileSync("sh", ["-c", script, checkout], { encoding: "utf8" }).trim();
  const versions = {
    polyglot: said('git -C "$0" rev-parse HEAD'),
    "Java's build": said("gradle --version 2>/dev/null | grep ^Gradle || echo javac, with jars from Maven"),
  };
  const sources = ["languages", "java"].map((name) =>
    join(repository, `plugins/workspaces/polyglot/${name}.ts`),
  );
  const command = "./probe-dev polyglot CHECKOUT --retain";
  await retainMeasurement("polyglot", { command, series, versions, sources }, { replace: true });
}

await new LaneCommand("polyglot")
  .description("Check four of Aider's exercises in each language, and two that pass untouched")
  .argument("<checkout>", "a clone of Aider-AI/polyglot-benchmark")
  .option("--retain", "write reports/polyglot.json")
  .action(check)
  .run();
