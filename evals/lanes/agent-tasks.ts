import "../../cli/built-ins.ts";
import { wholeNumber } from "../../lib/command-line/flags.ts";
import { present, watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { addBackendFlags, type BackendFlags } from "../../lib/profiles/index.ts";
import { taskSuite } from "../agent-tasks/tasks.ts";
import { laneBackend } from "../lane-backend.ts";
import { LaneCommand } from "../lane-command.ts";

/**
 * Does the local model finish more tasks with the small harness profile than with the default one? The primary metric
 * is the paired difference in pass rate over the 60 tasks of seed 1, as the report's verdict decides it. The profile
 * must never be tuned on these tasks.
 */
const profiles = ["coding_bootstrap_default@v1", "coding_bootstrap_small@v1"];

interface Flags extends BackendFlags {
  seed: number;
  tasks: number;
  out?: string;
  json?: boolean;
}

async function compare(flags: Flags): Promise<void> {
  const suite = {
    ...taskSuite(flags.seed, flags.tasks),
    name: "agent-tasks",
    matrix: {
      backend: [await laneBackend(flags)],
      strategy: [{ use: "agent", maxTurns: 8 }],
      options: { harnessProfile: profiles },
    },
  };
  present(await watched((watch) => evaluate(suite, { ...watch, out: flags.out })), flags.json);
}

const command = new LaneCommand("agent-tasks");
addBackendFlags(command)
  .description("Compare the default harness profile with the small one, on generated tasks")
  .option("--seed <n>", "draws the names and values of the tasks", wholeNumber("--seed", 0), 1)
  .option("--tasks <n>", "how many tasks", wholeNumber("--tasks", 1, 6000), 60)
  .option("--out <dir>", "the run's folder")
  .option("--json", "print report.json, and nothing else")
  .action(compare);
await command.run();
