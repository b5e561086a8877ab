import "../../cli/built-ins.ts";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import yaml from "yaml";
import { pythonPeer } from "../../benchmarks/harness/install.ts";
import { repository } from "../../benchmarks/whole-process.ts";
import { InputError } from "../../core/errors.ts";
import { runFiles, writeAtomically } from "../../core/record/folder.ts";
import { present, watched } from "../../lib/command-line/present.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { resume } from "../../lib/evaluate/resume.ts";
import { retainMeasurement, retainRun, type Series } from "../../lib/retained/index.ts";
import { optimize } from "../../lib/search/on-demand.ts";
import type { SearchResult } from "../../lib/search/report.ts";
import { LaneCommand } from "../lane-command.ts";

const perIntent = 72;
const gepaVersion = "0.1.4";
const own = (name: string): string => join(repository, "evals/banking77", name);

interface StudySuite {
  system: string;
  matrix: object;
  score: { use: string }[];
}

interface StudyFlags {
  suite: string;
  out: string;
  gepa: boolean;
  retain?: boolean;
}

function writeCases(csv: string, intents: string[], path: string): void {
  if (!existsSync(csv))
    throw new InputError(
      `there is no ${csv}. Give the path of train.csv from PolyAI-LDN/task-specific-datasets`,
    );

  const rows = parse<{ text: string; category: string }>(readFileSync(csv), { columns: true, bom: true });
  const cases = intents.flatMap((intent) =>
    rows.filter(({ category }) => category === intent).slice(0, perIntent),
  );
  writeAtomically(path, cases.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

/** gepa rewrites the system prompt, with no limit on its length. It has no counterpart of choosing examples. */
function gepaSection({ reflector, budget }: Record<string, unknown>): object {
  const python = join(pythonPeer(`gepa-${gepaVersion}`, [`gepa==${gepaVersion}`]), "bin/python");
  const modules = [{ path: "system", maxLength: 100_000 }];
  return { use: "gepa", command: [python, own("run-gepa.py")], modules, reflector, budget };
}

/**
 * The study's result: the baseline and each search's winner on the data set's own test file, which neither the searches
 * nor their authors have used.
 */
async function confirm(
  suite: StudySuite,
  results: Map<string, SearchResult>,
  cases: string,
  out: string,
): Promise<void> {
  const winners = [...results].flatMap(([label, { report }]) =>
    report.winner ? { label, text: String(report.winner.changes.system?.to ?? suite.system) } : [],
  );
  const system = [{ label: "baseline", text: suite.system }, ...winners];
  const written = {
    ...suite,
    system: undefined,
    optimize: undefined,
    cases,
    matrix: { ...suite.matrix, system },
  };

  const result = await watched((watch) =>
    existsSync(runFiles(out).manifest) ? resume(out, watch) : evaluate(written, { ...watch, out }),
  );
  process.stdout.write("== Confirmation ==\n");
  present(result);
}

/** A search's report and ledger quote the data set, so only its counts and its test are retained. */
async function retain(results: Map<string, SearchResult>, confirmation: string): Promise<void> {
  await retainRun(confirmation, "banking77", { root: repository, replace: true });

  const series: Record<string, Series> = {};
  for (const [arm, { folder, report }] of results) {
    const { candidates, spent, silences = 0, winner } = report;
    series[`${arm}: search calls`] = { count: spent.search.calls };
    series[`${arm}: proposals`] = { count: candidates.length - 1 };
    series[`${arm}: replies cut off`] = { count: silences };
    series[`${arm}: admitted`] = { count: Number(winner?.admission.admitted ?? false) };
    if (winner)
      await retainRun(join(folder, "test"), `banking77-${arm}`, { root: repository, replace: true });
  }

  const measured = { command: "./probe-dev banking77 --retain", series, sources: [own("suite.yaml")] };
  const versions = results.has("gepa") ? { gepa: gepaVersion } : undefined;
  await retainMeasurement("banking77-search", { ...measured, versions }, { root: repository, replace: true });
}

async function study(csv: string, flags: StudyFlags): Promise<void> {
  const suite = yaml.parse(readFileSync(flags.suite, "utf8"));
  suite.cases = resolve(flags.out, "cases.jsonl");
  writeCases(csv, suite.score[0].choices, suite.cases);

  const arms = new Map([["probe", suite]]);
  if (flags.gepa)
    arms.set("gepa", { ...suite, plugins: [own("gepa.ts")], optimize: gepaSection(suite.optimize) });

  // Each arm has a ledger of its own, so both meet the threshold of a first use. A second run resumes the first.
  const results = new Map<string, SearchResult>();
  for (const [arm, written] of arms) {
    const root = resolve(flags.out, arm);
    const out = join(root, "search");
    const isBegun = existsSync(join(out, "search.json"));
    const result = await watched((watch) => optimize(written, { ...watch, root, out, resume: isBegun }));
    results.set(arm, result);
    process.stdout.write(
      `\n== ${arm} ==\n${result.summary.replace(/\n+Next: probe adopt-candidate .*/, "")}\n\n`,
    );
  }

  const [cases, confirmation] = [
    resolve(flags.out, "confirmation.jsonl"),
    resolve(flags.out, "confirmation"),
  ];
  writeCases(join(dirname(csv), "test.csv"), suite.score[0].choices, cases);
  await confirm(suite, results, cases, confirmation);
  if (flags.retain) await retain(results, confirmation);
}

await new LaneCommand("banking77")
  .description(
    "Search for a better prompt and examples on local models, with gepa beside it on the same budget",
  )
  .argument(
    "[csv]",
    "BANKING77's train.csv, with its test.csv beside it",
    join(repository, "../shared/data/banking77/train.csv"),
  )
  .option("--suite <file>", "a copy of the suite, with other models or another budget", own("suite.yaml"))
  .option(
    "--out <dir>",
    "where the searches go; those that are there are resumed",
    join(repository, ".probe/banking77"),
  )
  .option("--no-gepa", "leave out gepa, which needs Python")
  .option("--retain", "write the confirmation, each winner's test and the searches' counts to reports/")
  .action((csv: string, flags: StudyFlags) => {
    if (flags.retain && flags.suite !== own("suite.yaml"))
      throw new InputError("--retain is for the study's own suite");
    return study(csv, flags);
  })
  .run();
