import "../../cli/built-ins.ts";
import { fileURLToPath } from "node:url";
import { Argument } from "commander";
import { present, watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { addBackendFlags, type BackendFlags } from "../../lib/profiles/index.ts";
import { retainRun } from "../../lib/retained/index.ts";
import { laneBackend } from "../lane-backend.ts";
import { LaneCommand } from "../lane-command.ts";
import { type LiveStudyName, liveStudies, liveSuite } from "../mesh/live/studies.ts";

interface Flags extends BackendFlags {
  tuning?: boolean;
  retain?: boolean;
}

const root = fileURLToPath(new URL("../..", import.meta.url));
const studyNames = Object.keys(liveStudies) as LiveStudyName[];

async function compare(names: LiveStudyName[], flags: Flags): Promise<void> {
  const backend = await laneBackend(flags);

  for (const name of names.length > 0 ? names : studyNames) {
    const suite = liveSuite(name, backend, flags.tuning);
    const result = await watched((watch) => evaluate(suite, { seed: 1, ...watch }));
    present({ ...result, summary: `${liveStudies[name].question}\n\n${result.summary}` });
    if (result.report.status !== "complete") return;
    if (!flags.retain) continue;

    const options = { root, replace: true, withNames: true };
    const { path } = await retainRun(result.folder, `mesh-live-${name}`, options);
    process.stdout.write(`Retained in ${path}\n`);
  }
}

await addBackendFlags(new LaneCommand("mesh-compare"))
  .description("On a real model: the mesh against the agent, then recall, working memory and self-design")
  .addArgument(new Argument("[study...]", "by default, all").choices(studyNames))
  .option("--tuning", "run the few cases that prompts may be tuned on, in place of the study's")
  .option("--retain", "replace reports/mesh-live-STUDY.json")
  .action(compare)
  .run();
