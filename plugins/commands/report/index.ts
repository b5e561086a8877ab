import { Console } from "node:console";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { codeOf, exitCodes, InputError } from "../../../core/errors.ts";
import { defaults } from "../../../core/plugin/catalogue.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import type { Registry } from "../../../core/plugin/registry.ts";
import { Run } from "../../../core/record/run.ts";
import type { Report } from "../../../core/report/types.ts";
import { printable } from "../../../core/terminal.ts";
import { ambientRegistry } from "../../../lib/ambient-registry.ts";
import {
  concurrencyFlag,
  dollars,
  printJson,
  repeated,
  wholeNumber,
} from "../../../lib/command-line/flags.ts";
import type { ReportView } from "../../../lib/metrics/findings.ts";
import { compareRuns } from "../../../lib/reports/compare.ts";
import { comparisonText } from "../../../lib/reports/comparison-text.ts";
import { buildSection } from "../../../lib/reports/sections.ts";
import { summarize } from "../../../lib/reports/summarize.ts";
import { caseTrials, trialsText } from "../../../lib/reports/transcript.ts";
import { verify } from "../../../lib/reports/verify.ts";
import { flagEntry } from "../../../lib/suites/matrix.ts";
import type { JudgingFlags } from "./judged.ts";

interface Flags {
  json?: boolean;
}

/** The section is only printed, in place of any of its name. The run's folder is not changed. */
async function addSection(run: Run, report: Report, registry: Registry, flag: string): Promise<void> {
  const entry = await flagEntry("--section", flag);
  const known = registry.names("sections");
  if (!known.includes(entry.use)) {
    throw new InputError(
      `unknown section "${entry.use}". Known: ${known.join(", ") || "none"}. Name its plugin with --plugin FILE.`,
    );
  }

  const section = await buildSection(run, report, registry, entry);
  if (section.error !== undefined)
    throw new InputError(`the section ${section.name} failed: ${section.error}`);
  report.sections = [...(report.sections ?? []).filter(({ name }) => name !== section.name), section];
}

function withViewFlags(command: Command): Command {
  return command
    .option("--by <field>", "give rates and verdicts for each value of a case field; repeatable", repeated)
    .option("--metric <name>", "the metric of the groups' verdicts (default: the primary one)")
    .option("--errors-as-failures", "count errors and unsupported trials as failures, as leaderboards do");
}

function configureReport(command: Command): void {
  withViewFlags(command)
    .argument("<dir>", "the run's folder")
    .option("--format <format>", "text, json, html, md, csv, junit, atif or predictions", defaults().summary)
    .option("--json", "short for --format json")
    .option("--cell <label>", "the cell, for a format that holds one")
    .option("--repeat <n>", "the repeat, for a format that holds one", wholeNumber("--repeat"))
    .option(
      "--section <section>",
      "add a plugin's section: its name, or an entry in braces; repeatable",
      repeated,
    )
    .action(
      async (
        folder: string,
        flags: Flags & ReportView & { format: string; section?: string[]; cell?: string; repeat?: number },
      ) => {
        // Standard output is kept for the report, so whatever a section logs goes to standard error.
        if (flags.section) globalThis.console = new Console(process.stderr);
        const registry = await ambientRegistry();
        const format = await registry.find("formats", flags.json ? "json" : flags.format);
        if ((flags.cell ?? flags.repeat) !== undefined && !format.choosesTrials)
          throw new InputError("this format holds every trial. Leave out --cell and --repeat.");
        const run = await Run.open(folder);
        const report = summarize(run, flags);
        for (const flag of flags.section ?? []) await addSection(run, report, registry, flag);

        async function* pieces(): AsyncGenerator<string> {
          // A file keeps a model's control characters, as CSV must. A terminal would obey them.
          const escaped = process.stdout.isTTY && flags.format !== defaults().summary;
          for await (const piece of format.render(report, run, flags))
            yield escaped ? printable(piece.replaceAll("\r\n", "\n")) : piece;
        }
        await pipeline(pieces, process.stdout, { end: false }).catch((error) => {
          if (codeOf(error) !== "EPIPE") throw error;
        });
        if (report.status === "incomplete") process.exitCode = exitCodes.cannotVouch;
      },
    );
}

function configureShow(command: Command): void {
  command
    .argument("<dir>", "the run's folder")
    .argument("<case>", "the case's id")
    .option("--json", "print the trials as JSON")
    .action(async (folder: string, id: string, flags: Flags) => {
      const trials = caseTrials(await Run.open(folder), id);
      if (flags.json) printJson(trials);
      else process.stdout.write(trialsText(trials));
    });
}

function configureCompare(command: Command): void {
  withViewFlags(command)
    .argument("<baseline>", "the earlier run's folder")
    .argument("<candidate>", "the later run's folder")
    .option("--suite <file>", "also compare the outputs in pairs, by this file's `compare`")
    .option("--comparer <comparer>", "the same, by one comparer: its name, or an entry in braces")
    .option("--out <dir>", "where the comparers' answers are kept (default: in the later run's folder)")
    .option("--max-cost <dollars>", "stop before the comparers cost more in all", dollars)
    .option("--max-calls <n>", "stop before they make more calls in all", wholeNumber("--max-calls", 0))
    .option(...concurrencyFlag)
    .option("--json", "print the comparisons as JSON")
    .action(async (baseline: string, candidate: string, flags: Flags & JudgingFlags) => {
      const judging = (flags.suite ?? flags.comparer) === undefined ? undefined : await import("./judged.ts");
      if (!judging && (flags.out ?? flags.maxCost ?? flags.maxCalls ?? flags.concurrency) !== undefined)
        throw new InputError(
          "--out, --max-cost, --max-calls and --concurrency go with --suite or --comparer",
        );

      const runs = [await Run.open(baseline), await Run.open(candidate)] as const;
      const judged = await judging?.judged(...runs, flags);
      const result = judged ?? compareRuns(...runs, flags);
      if (flags.json) printJson(result);
      else process.stdout.write(comparisonText(result) + (judged ? `\n${judging?.judgedText(judged)}` : ""));
      if (result.status === "incomplete") process.exitCode = exitCodes.cannotVouch;
    });
}

function configureVerify(command: Command): void {
  command
    .argument("<dir>", "the run's folder")
    .option("--json", "print the result as JSON")
    .action(async (folder: string, flags: Flags) => {
      const { count, head, status } = await verify(folder);
      if (flags.json) printJson({ verified: true, status, count, head });
      else
        process.stdout.write(
          `Verified: ${count} entries, and the report of this ${status} run.\nHead: ${head}\n`,
        );
    });
}

export default definePlugin({
  commands: {
    report: { configure: configureReport },
    show: { configure: configureShow },
    compare: { configure: configureCompare },
    verify: { configure: configureVerify },
  },
});
