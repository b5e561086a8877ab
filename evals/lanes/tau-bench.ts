import "../../cli/built-ins.ts";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { repository } from "../../benchmarks/whole-process.ts";
import { Run } from "../../core/record/run.ts";
import { rescore } from "../../lib/evaluate/resume.ts";
import { retainMeasurement, type Series } from "../../lib/retained/index.ts";
import { recordResults } from "../../plugins/commands/import/results/import.ts";
import { readChats } from "../../plugins/commands/import/traces/read.ts";
import { resultsOf } from "../../plugins/commands/import/traces/rows.ts";
import { LaneCommand } from "../lane-command.ts";

const suite = join(repository, "evals/tau-bench/suite.yaml");
const columns = { case: "task_id", repeat: "trial", score: ["reward"] };

/** For each trial, whether the scorer of that label passed it, or without a label whether they all did. */
async function passesIn(folder: string, label?: string): Promise<Map<string, boolean>> {
  const run = await Run.open(folder);
  const passes = new Map<string, boolean>();
  for (let index = 0; index < run.tally.size; index++) {
    const grade = run.gradeAt(index);
    if (grade?.outcome !== "passed" && grade?.outcome !== "failed")
      throw new Error(`trial ${index} has no verdict`);
    const scores = run.detail(grade).scores.filter(({ name }) => name === (label ?? name));
    passes.set(
      `task ${run.cases.ids[grade.case]}, trial ${grade.repeat}`,
      scores.every(({ pass }) => pass),
    );
  }
  run.close();
  return passes;
}

async function compare(file: string, { retain }: { retain?: boolean }): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "probe-tau-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  await recordResults([file], [resultsOf(await readChats([file]), "tau-bench", columns)], columns, folder);
  const rewards = await passesIn(folder);

  const series: Record<string, Series> = {};
  function count(name: string, passes: Map<string, boolean>): void {
    const differing = [...passes].filter(([trial, pass]) => pass !== rewards.get(trial));
    const [of, onlyProbe] = [passes.size, differing.filter(([, pass]) => pass).length];
    series[`${name} agree`] = { count: of - differing.length, of };
    series[`${name} only Probe`] = { count: onlyProbe, of };
    series[`${name} only Sierra`] = { count: differing.length - onlyProbe, of };
    console.log(`${name}: ${of - differing.length} of ${of} agree`);
    for (const [trial, pass] of differing)
      console.log(`  ${trial}: only ${pass ? "Probe" : "Sierra"} passes`);
  }

  await rescore(folder, {
    suite: { score: { use: "trajectory", value: "{{ info.task.actions }}", match: "any-order" } },
  });
  count("any-order", await passesIn(folder));
  await rescore(folder, { suite });
  count("writes", await passesIn(folder, "writes"));
  count("writes and figures", await passesIn(folder));

  if (!retain) return;
  const sources = [
    suite,
    ...["index", "pairing"].map((name) => join(repository, `plugins/scorers/trajectory/${name}.ts`)),
  ];
  await retainMeasurement(
    "tau-bench",
    { command: "./probe-dev tau-bench --retain", series, sources },
    { replace: true },
  );
}

await new LaneCommand("tau-bench")
  .description(
    "Grade τ-bench's chats against their expected actions, and count the agreement with Sierra's reward",
  )
  .argument(
    "[file]",
    "the airline trajectories",
    join(repository, "../shared/data/tau-bench/gpt-4o-airline.json.gz"),
  )
  .option("--retain", "write reports/tau-bench.json")
  .action(compare)
  .run();
