import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Option } from "commander";
import { InputError } from "../../../core/errors.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { defineCommand } from "../../../core/plugin/run-contracts.ts";
import { printable } from "../../../core/terminal.ts";
import { printJson } from "../../../lib/command-line/flags.ts";
import { suiteJsonSchema } from "../../../lib/suites/json-schema.ts";
import { optionsText } from "../../../lib/suites/options-text.ts";

/** Each is a folder under starters/. The first is the default. */
const starters = {
  capitals: "two sets of recorded answers",
  retrieval: "a retrieval app in Python",
  conversation: "a simulated user, and an agent with tools",
  classifier: "two classifiers in JavaScript",
};

async function writeStarter(folder: string, { starter }: { starter: keyof typeof starters }): Promise<void> {
  const suite = createRequire(import.meta.url).resolve(
    `#dist/plugins/commands/init/starters/${starter}/suite.yaml`,
  );
  const names = ["suite.yaml", ...readdirSync(dirname(suite)).filter((name) => name !== "suite.yaml")];
  const taken = names.find((name) => existsSync(join(folder, name)));
  if (taken)
    throw new InputError(`${join(folder, taken)} already exists. Name another folder: probe init DIR`);

  const schema = JSON.stringify(await suiteJsonSchema());
  mkdirSync(folder, { recursive: true });
  for (const name of names) writeFileSync(join(folder, name), readFileSync(join(dirname(suite), name)));
  writeFileSync(join(folder, "suite.schema.json"), schema);

  const others = Object.entries(starters).filter(([name]) => name !== starter);
  const lines = [
    `Wrote ${names.join(", ")}, suite.schema.json in ${folder}`,
    `Next: probe eval ${join(folder, "suite.yaml")}`,
    "",
    "Other starters, for probe init DIR --starter NAME:",
    ...others.map(([name, about]) => `  ${name.padEnd(14)}${about}`),
  ];
  process.stdout.write(printable(`${lines.join("\n")}\n`));
}

async function printSchema(name?: string): Promise<void> {
  if (name === undefined) printJson(await suiteJsonSchema());
  else process.stdout.write(printable(await optionsText(name)));
}

export default definePlugin({
  commands: {
    init: defineCommand({
      configure: (command) =>
        command
          .argument("[dir]", "where to write it", ".")
          .addOption(
            new Option("--starter <name>", "which to write")
              .choices(Object.keys(starters))
              .default("capitals"),
          )
          .action(writeStarter),
    }),
    schema: defineCommand({
      configure: (command) =>
        command
          .argument("[name]", 'a plugin whose options to list, or "suite" for the keys of a suite')
          .action(printSchema),
    }),
  },
});
