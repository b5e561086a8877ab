import "../../cli/built-ins.ts";
import { execFile } from "node:child_process";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Command } from "commander";
import { npmPeer, pythonPeer } from "../../benchmarks/harness/install.ts";
import { onLoopbackOnly } from "../../benchmarks/harness/loopback.ts";
import { inScratch, probeBin, repository } from "../../benchmarks/whole-process.ts";
import { exitCodes } from "../../core/errors.ts";
import type { Report } from "../../core/report/types.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import { type Scenario, scenarios } from "../external-agents/scenarios.ts";
import { startModelServer } from "../external-agents/server.ts";
import { LaneCommand } from "../lane-command.ts";

const versions = { claude: "2.1.358", codex: "0.177.4", mini: "2.4.6" };

const miniFolder = (): string =>
  pythonPeer(`mini-swe-agent-${versions.mini}`, [`mini-swe-agent==${versions.mini}`]);

function miniStrategy(): object {
  const folder = miniFolder();
  const flags = ["--yolo", "--exit-immediately", "--model", "openai/any", "--task"];
  const env = {
    MSWEA_CONFIGURED: "true",
    MSWEA_COST_TRACKING: "ignore_errors",
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
  };
  return {
    command: [join(folder, "bin/mini"), ...flags],
    promptAs: "argument",
    mounts: [{ from: folder }],
    env,
  };
}

/** The strategy's entry, less the scenario's own options. */
function strategyFor(
  { program, backend }: Scenario,
  modules: string,
  baseUrl: string,
  folder: string,
): object {
  if (program === "mini") return miniStrategy();
  if (program === "claude") {
    const from = join(modules, `@anthropic-ai/claude-code-linux-${process.arch}/claude`);
    const env = { ANTHROPIC_BASE_URL: new URL(baseUrl).origin };
    return {
      preset: "claude-code",
      mounts: [{ from, to: "/opt/bin/claude" }],
      ...(!backend && { env, secrets: ["ANTHROPIC_API_KEY"] }),
    };
  }

  const vendor = join(modules, `@openai/codex-linux-${process.arch}/vendor`);
  const native = join(vendor, String(readdirSync(vendor)[0]), "bin/codex");
  const paths = {
    codex: native,
    "codex-npm": join(modules, ".bin/codex"),
    "codex-copy": join(folder, "codex"),
  };
  if (program === "codex-copy") copyFileSync(native, paths[program]);

  const provider = `model_providers.stand-in={name="stand-in",base_url="${baseUrl}",wire_api="responses"}`;
  const args = backend ? [] : ["-c", "model_provider=stand-in", "-c", provider];
  return { preset: "codex", mounts: [{ from: paths[program], to: "/opt/bin/codex" }], args };
}

/** Gives what differs from the scenario's right result, and what differs from the server's count of tokens. */
async function play(
  scenario: Scenario,
  modules: string,
  folder: string,
): Promise<{ result?: string; tokens?: string; isBilled: boolean }> {
  const server = await startModelServer(scenario);
  const own = strategyFor(scenario, modules, server.baseUrl, folder);
  const backend = scenario.backend ? { ...scenario.backend, baseUrl: server.baseUrl } : "none";
  const reach = scenario.backend ? { bridge: true } : { network: true };
  const strategy = { use: "external", ...reach, timeoutSeconds: 120, ...own, ...scenario.options };
  const suite = {
    cases: [{ task: "Do the task." }],
    prompt: "{{ task }}",
    workspace: {},
    matrix: { backend, strategy },
    score: scenario.score,
  };
  writeFileSync(join(folder, "suite.yaml"), JSON.stringify(suite));

  const env = { PATH: process.env.PATH, PROBE_HOME: join(folder, "home"), ANTHROPIC_API_KEY: "stand-in-key" };
  const words = [probeBin, "eval", "suite.yaml", "--json"];
  // A run with an error exits with 3, and still prints its report.
  const { stdout } = await promisify(execFile)(process.execPath, words, { cwd: folder, env })
    .catch((error) => (error.code === exitCodes.cannotVouch ? error : Promise.reject(error)))
    .finally(server.close);

  const [cell] = (JSON.parse(stdout) as Report).cells;
  const isRight =
    cell?.[scenario.outcome] === 1 &&
    Object.keys(cell.marks).join() === (scenario.marks ?? []).join() &&
    stdout.includes(scenario.says ?? "");
  const counted = JSON.stringify({ input: cell?.spend.inputTokens, output: cell?.spend.outputTokens });
  const billed = JSON.stringify(server.billed);
  return {
    isBilled: server.billed.input > 0,
    result: isRight ? undefined : stdout,
    tokens: counted === billed ? undefined : `Probe counted ${counted}, and the server ${billed}`,
  };
}

async function measure(modules: string, only: string[], retain = false): Promise<void> {
  const series = { "right result": { count: 0, of: 0 }, "same tokens": { count: 0, of: 0 } };
  const tally = (name: keyof typeof series, fault: string | undefined): void => {
    series[name].of++;
    if (fault === undefined) series[name].count++;
    else {
      console.log(`  Not the ${name}: ${fault}`);
      process.exitCode = exitCodes.failed;
    }
  };

  for (const scenario of scenarios) {
    const title = `${scenario.program}: ${scenario.name}`;
    if (only.length > 0 && !only.some((text) => title.includes(text))) continue;

    console.log(title);
    const { result, tokens, isBilled } = await inScratch((folder) => play(scenario, modules, folder));
    tally("right result", result);
    // Where the server sent no count, there is none to compare.
    if (isBilled) tally("same tokens", tokens);
  }

  if (series["right result"].of === 0) throw new Error(`no scenario's title holds ${only.join(" or ")}`);
  for (const [name, { count, of }] of Object.entries(series)) console.log(`${name}: ${count} of ${of}`);
  if (!retain) return;

  const sources = [
    "plugins/strategies/external",
    "lib/bridge",
    "lib/bridge/formats",
    "evals/external-agents",
  ].flatMap((folder) =>
    readdirSync(join(repository, folder))
      .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts"))
      .map((file) => join(folder, file)),
  );
  const input = { command: "./probe-dev external-agents --retain", series, sources, versions };
  const { path } = await retainMeasurement("external-agents", input, { root: repository, replace: true });
  console.log(`Retained in ${path}`);
}

await new LaneCommand("external-agents")
  .description(
    "Run the real Claude Code, Codex CLI and mini-swe-agent, with the bridge and without, against a scripted model server",
  )
  .argument("[titles...]", "only the scenarios whose titles hold one of these")
  .option("--retain", "write reports/external-agents.json, whatever the result")
  .action((only: string[], { retain }: { retain?: boolean }, command: Command) => {
    if (retain && only.length > 0) command.error("--retain needs all the scenarios");

    const packages = [`@anthropic-ai/claude-code@${versions.claude}`, `@openai/codex@${versions.codex}`];
    const folder = npmPeer(`agents-${versions.claude}-${versions.codex}`, packages);
    miniFolder();
    return onLoopbackOnly(() => measure(join(folder, "node_modules"), only, retain));
  })
  .run();
