import { join } from "node:path";
import { type Command, Option } from "commander";
import { exitCodes, InputError } from "../../../core/errors.ts";
import { printable } from "../../../core/terminal.ts";
import {
  addExecutorFlags,
  concurrencyFlag,
  dollars,
  type ExecutorFlags,
  executorOf,
  printJson,
  repeated,
  wholeNumber,
} from "../../../lib/command-line/flags.ts";
import { watched } from "../../../lib/command-line/present.ts";
import { findRoot } from "../../../lib/retained/folder.ts";
import { adoptCandidate, standingOf } from "../../../lib/search/adoption.ts";
import { forecastLines } from "../../../lib/search/forecast.ts";
import {
  type AdoptionStage,
  readLedger,
  stages,
  standingsOf,
  type TestedCandidate,
  undecidedIn,
} from "../../../lib/search/ledger.ts";
import type { OptimizeOptions } from "../../../lib/search/optimize.ts";
import type { SearchResult } from "../../../lib/search/report.ts";
import { admissionLines, changeLines, writeHint } from "../../../lib/search/text.ts";
import { writeCandidateFiles } from "../../../lib/search/write-files.ts";
import { shortPath } from "../../../lib/suites/source.ts";
import { changeText } from "../../../lib/wording.ts";

type Flags = Omit<OptimizeOptions, "resume" | "executor"> &
  ExecutorFlags & {
    resume?: string;
    backend?: string[];
    dryRun?: boolean;
    json?: boolean;
  };

const print = (lines: string[]): void => void process.stdout.write(`${printable(lines.join("\n"))}\n`);

/** A winner that is not admitted is an answer too. */
export function presentSearch({ folder, report, summary }: SearchResult, json = false): void {
  if (json) printJson(report);
  else print(["", summary, "", `Report: ${shortPath(join(folder, "report.html"))}`]);
  process.exitCode = ["incomplete", "awaiting-review"].includes(report.status)
    ? exitCodes.cannotVouch
    : exitCodes.answer;
}

export function configureOptimize(command: Command): void {
  command
    .argument("[suite]", "a suite with an optimize section")
    .option(
      "--max-calls <n>",
      "the budget for rollouts, reflection and the test together",
      wholeNumber("--max-calls"),
    )
    .option("--max-cost <dollars>", "the same, in dollars", dollars)
    .option("--out <dir>", "the search's folder (default: a new one under .probe/searches)")
    .option(
      "--seed <n>",
      "fixes the search's own choices, and never the split",
      wholeNumber("--seed", 0, 2 ** 32 - 1),
    )
    .option("--backend <backend>", "a label from the suite, NAME:MODEL or an entry in braces", repeated)
    .option(...concurrencyFlag)
    .option("--reviewed", "admit a winner only once people's labels on its test confirm it")
    .addOption(
      new Option(
        "--labels <run>",
        "tune the judge's rubric against this run's review, and no cell",
      ).conflicts(["backend", "reviewed"]),
    )
    .option("--scorer <label>", "with --labels, the judge to tune, if there are several")
    .option("--dry-run", "check the suite, and show what the budget affords, without calling anything")
    .option("--json", "print report.json, and nothing else")
    .addOption(
      new Option("--resume <dir>", "go on with the search in this folder").conflicts([
        "out",
        "seed",
        "reviewed",
        "backend",
        "labels",
        "scorer",
        "dryRun",
      ]),
    );

  addExecutorFlags(command).action(
    async (suite: string | undefined, { resume, backend, dryRun, json, ...flags }: Flags) => {
      if ((suite === undefined) === (resume === undefined))
        throw new InputError("give either a suite to optimize, or --resume DIR");
      const { forecastSearch, optimize, resumeSearch } = await import("../../../lib/search/optimize.ts");
      const options = { ...flags, backends: backend, executor: await executorOf(flags) };
      if (suite !== undefined && dryRun) {
        const forecast = await forecastSearch(suite, options);
        return json ? printJson(forecast) : print(forecastLines(forecast));
      }

      const result = await watched((watch) =>
        suite === undefined
          ? resumeSearch(resume ?? "", { ...options, ...watch })
          : optimize(suite, { ...options, ...watch }),
      );
      presentSearch(result, json);
    },
  );
}

function standingLine({ candidate, stage, admission, target, changes }: TestedCandidate): string {
  const { difference, aim } = admission;
  const gain = difference === null ? "" : `${changeText(difference, aim)} ${aim?.name ?? "points"}`;
  const state = admission.admitted ? stage : "not admitted";
  return `${candidate}  ${state.padEnd(12)}  ${gain.padStart(13)}  use ${admission.use}  ${target}: ${Object.keys(changes).join(", ")}`;
}

interface AdoptFlags {
  to?: AdoptionStage;
  write?: boolean;
  root?: string;
  json?: boolean;
}

async function listCandidates(root: string, json?: boolean): Promise<void> {
  const entries = await readLedger(root);
  const [candidates, undecided] = [
    standingsOf(entries),
    undecidedIn(entries).map(({ candidate, search }) => ({ candidate, search })),
  ];
  const lines = [
    ...candidates.map(standingLine),
    ...undecided.map(({ candidate, search }) => `${candidate}  no decision yet, in the search ${search}`),
  ];
  if (json) printJson({ candidates, undecided });
  else print(lines.length > 0 ? lines : ["The ledger has no candidates. `probe optimize` adds them."]);
}

async function adopt(candidate: string, root: string, { to, write, json }: AdoptFlags): Promise<void> {
  const standing = standingOf(await readLedger(root), candidate, root);
  const { admission, changes } = standing;
  const hint = admission.admitted ? writeHint(candidate, changes) : [];

  if (write) {
    const written = writeCandidateFiles(standing, root);
    if (json) printJson({ candidate, written });
    else print(written.map((path) => `${candidate}: wrote ${shortPath(path)}`));
  } else if (to) {
    const move = await adoptCandidate(candidate, to, root);
    const shown = to === "promoted" && hint.length > 0 ? [...changeLines(changes), "", ...hint] : [];
    if (json) printJson(move);
    else print([`${candidate}: ${move.from} -> ${to}`, ...shown]);
  } else if (json) printJson(standing);
  else {
    const decision = `${admission.admitted ? "Admitted" : "Not admitted"}: ${admission.reason}.`;
    print([
      standingLine(standing),
      decision,
      ...admissionLines(admission),
      ...changeLines(changes),
      ...(hint.length > 0 ? ["", ...hint] : []),
    ]);
  }
}

export function configureAdopt(command: Command): void {
  command
    .argument(
      "[candidate]",
      "its id, which alone shows what it changes; with none, list the ledger's candidates",
    )
    .addOption(new Option("--to <stage>", "one step up or down").choices(stages))
    .addOption(
      new Option("--write", "write the workspace files that it changes over your own copies").conflicts("to"),
    )
    .option("--root <dir>", "the folder that holds reports/ledger.jsonl (default: the repository)")
    .option("--json", "print JSON, and nothing else")
    .action((candidate: string | undefined, { root = findRoot(), ...flags }: AdoptFlags) => {
      if (candidate !== undefined) return adopt(candidate, root, flags);
      if (flags.to || flags.write)
        throw new InputError("give the candidate's id. With no flag, this command lists them");
      return listCandidates(root, flags.json);
    });
}
