import "../../cli/built-ins.ts";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { npmPeer, pythonPeer } from "../../benchmarks/harness/install.ts";
import { onLoopbackOnly } from "../../benchmarks/harness/loopback.ts";
import { inScratch, repository } from "../../benchmarks/whole-process.ts";
import { InputError } from "../../core/errors.ts";
import { document } from "../../fixtures/wires/answers.ts";
import { startStandIn } from "../../lib/conformance/index.ts";
import { estimate } from "../../lib/evaluate/estimate.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import type { ImportChoices } from "../../plugins/commands/import/config/source.ts";
import { importConfiguration } from "../../plugins/commands/import/config/write.ts";
import { LaneCommand } from "../lane-command.ts";

const version = "0.126.0";
const madeUpKey = "made-up-key-9876543210-abcd";

/** A configuration is tried with each of these in turn, if one of its refusals is of a kind that the step may answer. */
const steps: [string, ImportChoices, RegExp?][] = [
  ["with no flag", { viaPromptfoo: false }],
  ["with promptfoo installed", {}, /--via-promptfoo|setting "|the embedder/],
  ["with code run", { runCode: true }, /--run-code/],
];

/** A key that promptfoo acts on, and that an import only reports as left out. Its configuration is not whole. */
const isDropped = /"tracing" was left out/;

/** What the examples' Python imports, as their users have it installed. */
const pythonPackages = ["openai", "pandas", "langchain==0.3.5", "langchain-openai==0.2.4", "numexpr"];

/** The first pattern that fits one of a configuration's refusals names the cause. */
const causes: [string, RegExp][] = [
  ["hooks", /"extensions"/],
  ["the network", /is not fetched|data set|dataset|not inline/],
  [
    "a missing package or file",
    /No module named|Cannot find (module|package)|there is no file|[Pp]ackage not found/,
  ],
  ["a provider or its settings", /provider|setting "|embedder|Adaline|matrix\.backend/],
  ["an assertion", /assertion|assertScoringFunction|score\[/],
];

interface Flags {
  pattern: string;
  retain?: boolean;
}

/** Gives what stands in the way of a whole import and a dry run. */
async function refusalsOf(file: string, out: string, choices: ImportChoices): Promise<string[]> {
  const before = new Set(Object.keys(process.env));
  process.chdir(dirname(file));
  try {
    const { suite, variables, changes } = await importConfiguration(file, out, choices);
    const dropped = changes.filter((line) => isDropped.test(line));
    for (const name of variables) process.env[name] ??= madeUpKey;
    if (dropped.length === 0) await estimate(suite);
    return dropped;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [heading = "", ...lines] = error.message.split("\n");
    return heading.includes("cannot be carried over") ? lines.slice(0, -1) : [heading];
  } finally {
    for (const name of Object.keys(process.env)) if (!before.has(name)) delete process.env[name];
    process.chdir(repository);
  }
}

async function measure(examples: string, { pattern, retain }: Flags): Promise<void> {
  const files = globSync(pattern, { cwd: examples, ignore: ["**/node_modules/**"] }).sort();
  const tried = files.filter((file) => !/^redteam:/m.test(readFileSync(join(examples, file), "utf8")));
  const series: Record<string, { count: number; of: number }> = {
    "without redteam": { count: tried.length, of: files.length },
  };

  let left = new Map(tried.map((file): [string, string[]] => [file, []]));
  for (const [index, [name, choices, answers]] of steps.entries()) {
    const refused = new Map<string, string[]>();
    for (const [number, [file, earlier]] of [...left].entries()) {
      const mayHelp = !answers || earlier.some((line) => answers.test(line));
      const refusals = mayHelp
        ? await refusalsOf(join(examples, file), `imported-${index}-${number}.yaml`, choices)
        : earlier;
      if (refusals.length > 0) refused.set(file, refusals);
    }
    left = refused;
    series[`whole ${name}`] = { count: tried.length - left.size, of: tried.length };
  }

  for (const [file, refusals] of left) {
    const [cause = "something else"] =
      causes.find(([, fits]) => refusals.some((line) => fits.test(line))) ?? [];
    series[`refused for ${cause}`] = {
      count: (series[`refused for ${cause}`]?.count ?? 0) + 1,
      of: left.size,
    };
    console.log(
      [`${file}: ${cause}`, ...refusals.map((line) => `  ${line.trim().slice(0, 260)}`)].join("\n"),
    );
  }
  for (const [name, { count, of }] of Object.entries(series)) console.log(`${name}: ${count} of ${of}`);
  if (!retain) return;

  const sources = globSync("plugins/commands/import/config/*.ts", {
    cwd: repository,
    ignore: ["**/*.test.ts"],
  });
  const input = {
    command: "./probe-dev promptfoo-examples CHECKOUT --retain",
    series,
    sources,
    versions: { promptfoo: version },
  };
  const { path } = await retainMeasurement("promptfoo-examples", input, { root: repository, replace: true });
  console.log(`Retained in ${path}`);
}

await new LaneCommand("promptfoo-examples")
  .description("Import each example of a checkout of promptfoo, and give its suite a dry run")
  .argument("<checkout>", "holds examples/. Their code is run on a copy, in a network that has only loopback")
  .option("--pattern <glob>", "the configurations, within examples/", "**/promptfooconfig.yaml")
  .option("--retain", "write reports/promptfoo-examples.json")
  .action((checkout: string, flags: Flags) => {
    const installed = npmPeer(`promptfoo-${version}`, [`promptfoo@${version}`]);
    const python = join(pythonPeer("promptfoo-examples", pythonPackages), "bin/python");
    return onLoopbackOnly(() =>
      inScratch(async (folder) => {
        // A stand-in for Hugging Face that has no data set, so that no example asks for the real one.
        const hub = await startStandIn(() =>
          document({ error: "the lane's stand-in has no data sets" }, 404),
        );
        // The examples' own code imports promptfoo, as its users have it installed.
        cpSync(resolve(checkout, "examples"), folder, { recursive: true });
        symlinkSync(join(installed, "node_modules"), join(folder, "node_modules"));
        Object.assign(process.env, {
          PROMPTFOO_CONFIG_DIR: join(folder, ".promptfoo"),
          PROBE_PYTHON: python,
          HF_ENDPOINT: hub.origin,
          OPENAI_API_KEY: madeUpKey,
          PROMPTFOO_DISABLE_TELEMETRY: "1",
          AWS_EC2_METADATA_DISABLED: "true",
          METADATA_SERVER_DETECTION: "none",
        });
        await measure(folder, flags).finally(hub.close);
      }),
    );
  })
  .run();
