import { createWriteStream, renameSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { defaults } from "../../core/plugin/catalogue.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import { runFiles, writeAtomically } from "../../core/record/folder.ts";
import type { Run } from "../../core/record/run.ts";
import type { Report } from "../../core/report/types.ts";
import { printable } from "../../core/terminal.ts";
import { summarize } from "../reports/summarize.ts";
import { recordSections, sectionsAreDue } from "./sections.ts";

export interface Result {
  folder: string;
  report: Report;
  /** The report as a table for the terminal. */
  summary: string;
}

export interface ReportOptions {
  /** False leaves out `report.html`, which `probe report` can still write. */
  page?: boolean;
  /** False leaves the result's `summary` empty. */
  summary?: boolean;
}

function storeReport(run: Run): Report {
  const report = summarize(run);
  writeAtomically(runFiles(run.folder).report, `${JSON.stringify(report, null, 2)}\n`);
  return report;
}

export async function writeReports(
  run: Run,
  registry: Registry,
  options: ReportOptions = {},
): Promise<Result> {
  const files = runFiles(run.folder);
  // The report is stored before any section is built, so a section that ends the process costs only the sections.
  let report = storeReport(run);
  if (sectionsAreDue(run)) {
    await recordSections(run, report);
    report = storeReport(run);
  }

  if (options.page !== false) {
    const page = await registry.find("formats", defaults().page);
    const draft = createWriteStream(`${files.page}.draft`, { highWaterMark: 2 ** 20 });
    await pipeline(page.render(report, run), draft);
    renameSync(`${files.page}.draft`, files.page);
  }

  if (options.summary === false) return { folder: run.folder, report, summary: "" };
  let summary = "";
  for await (const piece of (await registry.find("formats", defaults().summary)).render(report, run))
    summary += piece;
  for (const sentence of run.manifest.suite.amendments ?? []) summary += `\n${printable(sentence)}\n`;
  return { folder: run.folder, report, summary };
}
