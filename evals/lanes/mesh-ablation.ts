import "../../cli/built-ins.ts";
import { fileURLToPath } from "node:url";
import { Argument } from "commander";
import { exitCodes } from "../../core/errors.ts";
import { Run } from "../../core/record/run.ts";
import { wholeNumber } from "../../lib/command-line/flags.ts";
import { watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { retainRun } from "../../lib/retained/index.ts";
import { LaneCommand } from "../lane-command.ts";
import { type StudyName, studies, suiteOf } from "../mesh/studies.ts";
import { effectsTable } from "../mesh/table.ts";

interface Flags {
  seed: number;
  cases?: number;
}

const root = fileURLToPath(new URL("../..", import.meta.url));
const studyNames = Object.keys(studies) as StudyName[];

async function ablate(names: StudyName[], { seed, cases }: Flags): Promise<void> {
  for (const name of names.length > 0 ? names : studyNames) {
    const suite = suiteOf(name, studies[name], seed, cases);
    const { folder, report } = await watched((watch) => evaluate(suite, { seed, ...watch }));

    const run = await Run.open(folder);
    console.log(`${studies[name].title}: injected faults and a scripted planner, ${report.run.cases} cases`);
    console.log(`${effectsTable(report, run)}\nThe run is in ${folder}`);
    run.close();

    if (report.status !== "complete") {
      console.log("It is incomplete, and was not retained.\n");
      process.exitCode = exitCodes.cannotVouch;
      return;
    }
    const retained =
      !cases && (await retainRun(folder, `mesh-${name}`, { root, replace: true, withNames: true }));
    console.log(retained ? `Retained in ${retained.path}\n` : "");
  }
}

await new LaneCommand("mesh-ablation")
  .description("Run the mesh with injected faults and a scripted planner, and retain reports/mesh-STUDY.json")
  .addArgument(new Argument("[study...]", "by default, all").choices(studyNames))
  .option("--seed <n>", "decides every case and fault", wholeNumber("--seed", 0, 2 ** 32 - 1), 1)
  .option("--cases <n>", "of each workload, for a trial run that is not retained", wholeNumber("--cases"))
  .action(ablate)
  .run();
