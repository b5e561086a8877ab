import "../../cli/built-ins.ts";
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { repository } from "../../benchmarks/whole-process.ts";
import { Run } from "../../core/record/run.ts";
import type { SuiteInput } from "../../core/suite/schema.ts";
import { type ScriptedCall, startChatServer } from "../../fixtures/chat-server.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { baseImages } from "../../lib/images/store.ts";
import { caseTrials } from "../../lib/reports/transcript.ts";
import { retainMeasurement, type Series } from "../../lib/retained/index.ts";
import { LaneCommand } from "../lane-command.ts";

interface Flags {
  network: boolean;
  python?: string;
  retain?: boolean;
}

async function run(suite: object): Promise<Run> {
  return Run.open((await evaluate(suite as SuiteInput)).folder);
}

/** A scripted model makes the calls that a trajectory must hold: a good one, a failed one and a malformed one. */
async function scriptedRun(suite: object): Promise<Run> {
  const toolCalls: ScriptedCall[] = [
    { name: "shell", arguments: { command: "pwd" } },
    { name: "read_file", arguments: { path: "absent" } },
    { name: "shell", arguments: "{ not JSON" },
  ];
  const server = await startChatServer(({ messages }) =>
    messages.at(-1)?.role === "tool" ? "Done." : { reasoning: "Look first.", toolCalls },
  );
  const backend = { use: "openai-compatible", baseUrl: server.baseUrl, model: "scripted" };
  return run({ ...suite, matrix: { backend: [backend] } }).finally(() => server.close());
}

function checkTrajectories(python: string, runs: Run[]): { version: string; count: number; of: number } {
  const probe = join(repository, "dist/cli/bin.js");
  const exported = runs.map(({ folder }) =>
    execFileSync("node", [probe, "report", folder, "--format", "atif"], { maxBuffer: 2 ** 30 }),
  );
  const script = join(repository, "evals/harbor/check-atif.py");
  return JSON.parse(String(execFileSync(python, [script], { input: Buffer.concat(exported) })));
}

async function check(checkout: string, { network, python, retain }: Flags): Promise<void> {
  const suite = { name: "harbor-cookbook", cases: resolve(checkout), workspace: { network } };
  const checked = await run({ ...suite, matrix: { strategy: ["oracle", "untouched"] } });

  const tasks = checked.cases.ids.map((id) => {
    const [oracle, untouched] = caseTrials(checked, id).trials;
    const problem = (oracle?.problem ?? untouched?.problem)?.message ?? "";
    console.log(`${id.padEnd(24)} ${oracle?.outcome.padEnd(12)} ${untouched?.outcome.padEnd(12)} ${problem}`);
    return { oracle: oracle?.outcome, untouched: untouched?.outcome };
  });
  const supported = tasks.filter(({ oracle }) => oracle !== "unsupported");
  const sound = supported.filter(({ oracle, untouched }) => oracle === "passed" && untouched === "failed");

  const series: Record<string, Series> = {
    supported: { count: supported.length, of: tasks.length },
    sound: { count: sound.length, of: supported.length },
  };
  const revision = execFileSync("git", ["-C", checkout, "rev-parse", "HEAD"], { encoding: "utf8" }).trim();
  const bases = baseImages().map(({ name }) => name);
  const versions: Record<string, string> = {
    cookbook: revision,
    "registered bases": bases.join(", ") || "none",
  };

  let isWhole = sound.length === supported.length;
  if (python) {
    const { version, ...accepted } = checkTrajectories(python, [checked, await scriptedRun(suite)]);
    [versions.harbor, series.trajectories] = [version, accepted];
    isWhole &&= accepted.count === accepted.of;
  }

  console.log(JSON.stringify(series));
  if (!isWhole) process.exitCode = 1;
  if (!retain) return;
  const command = `./probe-dev harbor-cookbook CHECKOUT --retain${network ? "" : " --no-network"}${python ? " --python PYTHON" : ""}`;
  const sources = ["workspaces/harbor/verifier", "formats/atif/trajectory"].map((name) =>
    join(repository, `plugins/${name}.ts`),
  );
  await retainMeasurement("harbor-cookbook", { command, series, versions, sources }, { replace: true });
}

await new LaneCommand("harbor-cookbook")
  .description("Check that each of the cookbook's tasks passes with its solution and fails untouched")
  .argument("<checkout>", "a clone of harbor-framework/harbor-cookbook")
  .option("--no-network", "give trials no network; the base must then hold what the tests would download")
  .option("--python <program>", "a Python that has harbor, whose models then check the exported trajectories")
  .option("--retain", "write reports/harbor-cookbook.json")
  .action(check)
  .run();
