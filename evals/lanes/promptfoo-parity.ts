import "../../cli/built-ins.ts";
import { execFile, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual, promisify } from "node:util";
import { npmPeer, peersNode } from "../../benchmarks/harness/install.ts";
import { onLoopbackOnly } from "../../benchmarks/harness/loopback.ts";
import { inScratch, repository } from "../../benchmarks/whole-process.ts";
import { exitCodes } from "../../core/errors.ts";
import type { Json } from "../../core/plugin/model.ts";
import { textOf } from "../../core/suite/template.ts";
import { configurations, differences, type Files } from "../../fixtures/imports/configurations.ts";
import { byWayOfPromptfoo, features } from "../../fixtures/imports/features.ts";
import {
  digestOf,
  keys,
  probeVerdicts,
  type Recording,
  recordingPath,
  type Verdicts,
  writeFiles,
} from "../../fixtures/imports/parity.ts";
import { startStandIn } from "../../fixtures/imports/server.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import { LaneCommand } from "../lane-command.ts";

const version = "0.126.0";

interface Result {
  testIdx: number;
  promptIdx: number;
  success: boolean;
  failureReason: number;
  response?: { output?: Json };
  testCase: { description?: string; options?: { transform?: string } };
}

async function runPromptfoo(program: string[], folder: string): Promise<Result[]> {
  const [node = "", ...words] = program;
  const flags = "eval --no-cache --no-table --no-progress-bar --no-share --no-write --output results.json";
  const quiet = { PROMPTFOO_DISABLE_TELEMETRY: "1", PROMPTFOO_DISABLE_UPDATE: "1" };
  const env = { PATH: process.env.PATH, HOME: folder, ...quiet, ...keys };
  const path = join(folder, "results.json");

  // promptfoo exits with 100 when a test fails.
  await promisify(execFile)(node, [...words, ...flags.split(" ")], { cwd: folder, env }).catch((error) => {
    if (!existsSync(path)) throw new Error(`promptfoo failed: ${error.stdout}${error.stderr}`);
  });
  const results: Result[] = JSON.parse(readFileSync(path, "utf8")).results.results;
  return results.sort((a, b) => a.testIdx - b.testIdx || a.promptIdx - b.promptIdx);
}

const outcomeOf = ({ success, failureReason }: Result): string =>
  success ? "passed" : failureReason === 2 ? "error" : "failed";

/** The types that were seen both to pass and to fail, out of all that were tried. */
function typesCovered(results: Result[]): { count: number; of: number } {
  const types = [...new Set(results.map(({ testCase }) => testCase.description))];
  const outcomes = (type?: string): string[] =>
    results.filter(({ testCase }) => testCase.description === type).map(outcomeOf);
  const both = types.filter((type) =>
    ["passed", "failed"].every((outcome) => outcomes(type).includes(outcome)),
  );
  return { count: both.length, of: types.length };
}

async function measure(program: string[], packages: string, only: string[], retain = false): Promise<void> {
  const server = await startStandIn();
  const label = `A recording of promptfoo ${version} against a scripted server. ./probe-dev promptfoo-parity --retain writes it.`;
  const recording: Recording = { label, configurations: {} };
  const series = {
    "same grade": { count: 0, of: 0 },
    "same output": { count: 0, of: 0 },
    "same with --run-code": { count: 0, of: 0 },
    "intended differences": { count: 0, of: 0 },
    "types that pass and fail": { count: 0, of: 0 },
  };
  const tally = (name: keyof typeof series, holds: boolean): boolean => {
    series[name].of++;
    series[name].count += Number(holds);
    return holds;
  };

  async function compare(name: string, files: Files, folder: string): Promise<void> {
    writeFiles(folder, files, server.origin);
    if (files === byWayOfPromptfoo) symlinkSync(packages, join(folder, "node_modules"));
    const ours = await probeVerdicts(folder);
    // What --run-code writes into a case file must run as what the suite makes when it loads.
    const isLive = readFileSync(join(folder, "probe/suite.yaml"), "utf8").includes("promptfoo-tests");
    if (isLive) tally("same with --run-code", isDeepStrictEqual(ours, await probeVerdicts(folder, true)));
    const results = await runPromptfoo(program, folder);
    const theirs: Verdicts = results.map((result) =>
      result.testCase.options?.transform
        ? [outcomeOf(result)]
        : [outcomeOf(result), textOf(result.response?.output)],
    );
    recording.configurations[name] = { digest: digestOf(files), verdicts: theirs };
    if (name === "assertions") series["types that pass and fail"] = typesCovered(results);

    console.log(`${name}: ${theirs.length} trials`);
    for (let index = 0; index < Math.max(ours.length, theirs.length); index++) {
      const [mine, other] = [ours[index], theirs[index]];
      const holds =
        files === differences
          ? [tally("intended differences", mine?.[0] !== other?.[0])]
          : [
              tally("same grade", mine?.[0] === other?.[0]),
              other?.length === 1 || tally("same output", mine?.[1] === other?.[1]),
            ];
      if (!holds.includes(false)) continue;

      const which = `trial ${index} ${results[index]?.testCase.description ?? ""}`;
      console.log(`  ${which}: Probe ${JSON.stringify(mine)}, promptfoo ${JSON.stringify(other)}`);
    }
  }

  try {
    for (const [name, files] of Object.entries({
      ...configurations,
      ...features,
      byWayOfPromptfoo,
      differences,
    })) {
      if (only.length === 0 || only.includes(name)) await inScratch((folder) => compare(name, files, folder));
    }
  } finally {
    server.close();
  }

  for (const [name, { count, of }] of Object.entries(series)) {
    console.log(`${name}: ${count} of ${of}`);
    if (count < of) process.exitCode = exitCodes.failed;
  }
  if (!retain) return;

  const earlier: Recording | undefined =
    only.length > 0 ? JSON.parse(readFileSync(recordingPath, "utf8")) : undefined;
  recording.configurations = { ...earlier?.configurations, ...recording.configurations };
  writeFileSync(recordingPath, `${JSON.stringify(recording)}\n`);
  spawnSync("biome", ["format", "--write", "fixtures/imports"], { cwd: repository });
  if (earlier) return;

  const sources = ["plugins/commands/import/config", "fixtures/imports"].flatMap((folder) =>
    readdirSync(join(repository, folder))
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => join(folder, file)),
  );
  const command = "./probe-dev promptfoo-parity --retain";
  const input = { command, series, sources, versions: { promptfoo: version } };
  const { path } = await retainMeasurement("promptfoo-parity", input, { root: repository, replace: true });
  console.log(`Retained in ${path}`);
}

await new LaneCommand("promptfoo-parity")
  .description("Run promptfoo and the imported suites against one scripted server, and compare every trial")
  .argument("[configurations...]", "only these")
  .option("--retain", "write the tests' recording whatever the result, and after a whole run the report")
  .action((only: string[], { retain }: { retain?: boolean }) => {
    const folder = npmPeer(`promptfoo-${version}`, [`promptfoo@${version}`]);
    const program = [
      join(peersNode(), "bin/node"),
      join(folder, "node_modules/promptfoo/dist/src/entrypoint.js"),
    ];
    return onLoopbackOnly(() => measure(program, join(folder, "node_modules"), only, retain));
  })
  .run();
