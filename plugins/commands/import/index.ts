import { existsSync, statSync } from "node:fs";
import { InputError } from "../../../core/errors.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { defineCommand, defineReader } from "../../../core/plugin/run-contracts.ts";
import { printable } from "../../../core/terminal.ts";
import { printJson, repeated } from "../../../lib/command-line/flags.ts";
import { present } from "../../../lib/command-line/present.ts";
import { counted } from "../../../lib/wording.ts";
import { liveOptions } from "./config/live-options.ts";
import type { ImportChoices } from "./config/source.ts";
import type { LogFlags } from "./traces/import.ts";

type Flags = LogFlags & ImportChoices;

function threshold(text: string): number {
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new InputError(`--threshold takes a number, such as 0.5, not "${text}"`);
}

async function isConfiguration(file: string): Promise<boolean> {
  if (!/\.json$/i.test(file)) return /\.(ya?ml|[cm]?[jt]s)$/i.test(file);

  // Results may be far larger than a configuration, and should be parsed only once.
  if (statSync(file).size > 10e6) return false;
  const content = (await import("./results/documents.ts")).readDocument(file);
  return Object.hasOwn(Object(content), "providers") || Object.hasOwn(Object(content), "targets");
}

async function writeSuite(file: string, { out, json, ...choices }: Flags): Promise<void> {
  const written = await (await import("./config/write.ts")).importConfiguration(file, out, choices);
  if (json) return printJson(written);

  const { suite, caseFile, cases, variables, decisions, changes, unsettled } = written;
  const unset = variables.filter((name) => !process.env[name]);
  const section = (heading: string, items: string[]): string[] =>
    items.length > 0 ? ["", heading, ...items.map((line) => `  ${line}`)] : [];
  const lines = [
    cases === null
      ? `Wrote ${suite}, which reads its cases from ${caseFile}`
      : `Wrote ${suite}, and ${counted(cases, "case")} in ${caseFile}`,
    ...section("Decided for you:", decisions),
    ...section("What differs from promptfoo:", changes),
    ...section(
      "Left out, so that the suite passes no gate until you settle each under `unsettled`:",
      unsettled,
    ),
    "",
    `Next: ${unset.length > 0 ? `set ${unset.join(", ")}, then ` : ""}probe eval ${suite}`,
  ];
  process.stdout.write(printable(`${lines.join("\n")}\n`));
}

async function run(files: string[], flags: Flags): Promise<void> {
  const { out, json, grader, embedder, runCode, viaPromptfoo, partial, messages, cases, ...columns } = flags;
  const isForConfiguration = grader || embedder || runCode || viaPromptfoo || partial;
  for (const file of files) {
    if (!existsSync(file)) throw new InputError(`there is no file at ${file}`);
    if (files.indexOf(file) !== files.lastIndexOf(file)) throw new InputError(`${file} is named twice`);
  }

  // A few-shot sample holds an assistant's messages, so these come before chats. --case makes any file a table.
  const { importHarness, kindOfHarness } = await import("./harnesses/import.ts");
  const harness = !isForConfiguration && !messages && !columns.case && (await kindOfHarness(files[0] ?? ""));
  if (harness) return printNotes(await importHarness(harness, files, flags));

  const { importLogs, readLogs } = await import("./traces/import.ts");
  const logs = isForConfiguration ? undefined : await readLogs(files, flags);
  if (logs) return printNotes(await importLogs(logs, files, flags));

  const [first = ""] = files;
  if (Object.keys(columns).length === 0 && (await isConfiguration(first))) {
    if (files.length > 1) throw new InputError("import one configuration at a time");
    return writeSuite(first, flags);
  }

  if (isForConfiguration)
    throw new InputError(
      "--grader, --embedder, --run-code, --via-promptfoo and --partial apply only to a promptfoo configuration",
    );

  const result = await (await import("./results/import.ts")).importResults(files, columns, out);
  present(result, json);
  printNotes(result.notes);
}

function printNotes(notes: string[]): void {
  for (const note of notes) process.stderr.write(`${printable(note)}\n`);
}

export default definePlugin({
  readers: {
    "promptfoo-tests": defineReader({
      options: liveOptions,
      async *read({ file }, options) {
        yield* (await import("./config/live.ts")).readLiveTests(file, options);
      },
    }),
  },
  commands: {
    import: defineCommand({
      configure: (command) =>
        command
          .argument(
            "<files...>",
            "a promptfoo configuration; results of promptfoo, Inspect, Harbor, lm-eval or OpenAI's evals; tables, traces or chats",
          )
          .option(
            "--out <path>",
            "the suite's file or folder (default: beside the configuration), or the run's folder",
          )
          .option(
            "--grader <provider>",
            "the judge where the configuration names none (default: promptfoo's)",
          )
          .option("--embedder <provider>", "the same for the embeddings of similar")
          .option("--run-code", "run the configuration's code now, and write what it makes into the suite")
          .option(
            "--via-promptfoo",
            "have the promptfoo package run what Probe lacks (default: if it is installed)",
          )
          .option("--no-via-promptfoo", "refuse what Probe lacks, even so")
          .option(
            "--partial",
            "write what can be carried over; the suite then passes no gate until it is settled",
          )
          .option(
            "--cases <file>",
            "write traces, chats or logged samples as cases in a new .jsonl file, in place of a run",
          )
          .option("--messages <column>", "holds a chat's messages")
          .option("--case <column>", "names the case")
          .option(
            "--score <column>",
            "holds a score, or names one of a log's; if repeated, all must pass",
            repeated,
          )
          .option("--repeat <column>", "tells a case's trials apart")
          .option("--cell <column>", "names the variant (default: each file is one)")
          .option(
            "--threshold <score>",
            "the least score that passes, or the most for an error rate, where scores are not 0 or 1",
            threshold,
          )
          .option("--answer <column>", "holds the output")
          .option("--error <column>", "is filled where the trial broke")
          .option("--no-error", "keeps the scores of rows whose column named error is filled")
          .option("--group <column>", "gives rates and verdicts for each of its values too")
          .option("--json", "print JSON and nothing else")
          .action(run),
    }),
  },
});
