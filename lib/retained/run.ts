import { canonicalJson, sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import type { Head, Manifest, OutputDetail } from "../../core/record/entries.ts";
import { Run } from "../../core/record/run.ts";
import type { RunFigures } from "../../core/report/summarize.ts";
import type { Report } from "../../core/report/types.ts";
import type { GradingDigests } from "../../core/suite/gate.ts";
import type { Cell, Gate, Scoring } from "../../core/suite/schema.ts";
import { caseKey, readKeyer } from "../reports/pairing.ts";
import { summarize } from "../reports/summarize.ts";
import { verify } from "../reports/verify.ts";
import { gradingOfRun } from "../sources/grading.ts";
import { type Destination, findRoot, maxBytes, reportPath, type Sealed, seal, store } from "./folder.ts";
import { numberedGroups, retainedCells } from "./private.ts";
import { requireReview, retainedReview } from "./reviewed.ts";
import { runSources, type Sources } from "./sources.ts";
import { type CellTrials, tallyOf, trialsOf } from "./trials.ts";

export interface RetainOptions extends Destination {
  /** Keep the cases' ids, the groups' names, and every label as the run has it. */
  withNames?: boolean;
  /** Keep the names, and also the cases' values, the outputs and the error messages. */
  withText?: boolean;
  /** Refuse a run whose rates people's labels have not corrected. */
  reviewed?: boolean;
}

export interface RetainedRun extends Sealed {
  kind: "probe-run";
  manifest: Pick<Manifest, "id" | "createdAt" | "seed" | "settings" | "versions" | "git" | "prices"> & {
    suite: {
      name: string;
      groupBy?: string;
      repeats: number;
      /** The cells, with only the name of each plugin. */
      cells: (Pick<Cell, "label" | "axes" | "standIn" | "baseline" | "revision"> & { uses: string[] })[];
      /** `digest` is `sha256(canonicalJson(scorers))`. */
      scoring: { uses: string[]; digest: string; gate?: Omit<Gate, "noWorseThan"> } & Pick<
        Scoring,
        "metrics" | "primary"
      >;
    };
    cases: Pick<Manifest["cases"], "count" | "digest" | "limit" | "selection">;
  };
  record: Head;
  sources: Sources;
  /**
   * A gate compares these digests to tell whether it grades alike. Release 0.1.0 kept only the `digest` of the
   * scorers.
   */
  grading?: GradingDigests;
  summary: Report;
  /**
   * The cases, by position. Pair cases by `keys`, which `caseKey` gives. There are `ids` only if names were asked
   * for.
   */
  cases: {
    keys: string[];
    ids?: string[];
    groups: string[];
    /** The fields that were read, and each case's key by those alone. Null where a scorer may read any field. */
    read?: { fields: string[]; keys: string[] } | null;
  };
  /** The trials of each cell. */
  trials: CellTrials[];
  /** `trials` is in the order of cell, case and repeat. */
  text?: { cases: JsonObject[]; trials: { output?: string; problem?: string }[] };
}

const keptSettings = ["concurrency", "cache", "untilDecided", "bets"];

/** The rules of a gate that need nothing but the run. */
export const isOwnRule = ({ rule }: { rule: string }): boolean =>
  ["minPassRate", "allRepeats", "metrics"].includes(rule);

/** Verifies a run, and writes `reports/NAME.json`. */
export async function retainRun(
  folder: string,
  name: string,
  options: RetainOptions = {},
): Promise<{ path: string; report: RetainedRun }> {
  const root = options.root ?? findRoot();
  reportPath(root, name);
  await verify(folder);

  const run = await Run.open(folder);
  try {
    const report = retainedOf(run, await runSources(root, run), options);
    if (options.reviewed) requireReview(report.summary, folder);
    return { path: store(name, report, { ...options, root }), report };
  } finally {
    run.close();
  }
}

/** What `summarize` and the comparisons take, from a retained run alone. */
export function retainedFigures(
  retained: Pick<RetainedRun, "manifest" | "record" | "cases" | "trials">,
): RunFigures {
  const { manifest, record, cases, trials } = retained;
  // A tally reads only the counts and the gate of a manifest.
  const tally = tallyOf(manifest as unknown as Manifest, trials);
  return { manifest, cases: { ids: cases.ids ?? cases.keys, groups: cases.groups }, tally, end: record };
}

function retainedOf(
  run: Run,
  sources: Sources,
  { withText, withNames = withText }: RetainOptions,
): RetainedRun {
  const { ids, groups } = run.cases;
  const manifest = allowedManifest(run, withNames);
  const record = { count: run.end.count, head: run.end.head };
  const keys = ids.map((_, position) => caseKey(run.caseAt(position)));
  const { fields } = run.tally.scoring;
  const readKey = readKeyer(fields ?? []);
  const read = fields && { fields, keys: ids.map((_, position) => readKey(run.caseAt(position))) };
  const cases = withNames ? { keys, read, ids, groups } : { keys, read, groups: numberedGroups(groups) };
  const trials = trialsOf(run.tally, withNames);

  const labels = new Map(
    run.manifest.suite.cells.map(({ label }, at) => [label, manifest.suite.cells[at]?.label]),
  );
  const { gate, reviewed, unreviewedJudge } = summarize(run);
  for (const check of gate?.checks ?? []) {
    check.cell = labels.get(check.cell) ?? "";
    // The message of a check against a baseline may name its path or its cells.
    if (!withNames && !isOwnRule(check)) check.message = "";
  }

  const summary = {
    ...summarize(retainedFigures({ manifest, record, cases, trials })),
    gate,
    unreviewedJudge,
    reviewed: reviewed && retainedReview(reviewed, labels, withNames),
  };
  const text = withText ? textOf(run) : undefined;
  const { names, ...grading } = gradingOfRun(run);
  return seal({
    kind: "probe-run" as const,
    manifest,
    record,
    sources,
    grading,
    summary,
    cases,
    trials,
    text,
  });
}

function allowedManifest({ manifest, tally }: Run, withNames = false): RetainedRun["manifest"] {
  const { id, createdAt, seed, versions, git, suite, cases } = manifest;
  const { scorers, gate, metrics, primary } = tally.scoring;
  // The flags hold ids and values of cases.
  const selection =
    cases.selection && (withNames ? cases.selection : { ...cases.selection, flags: "chosen by flags" });
  const shown = withNames ? suite.cells : retainedCells(suite.cells);

  return {
    id,
    createdAt,
    seed,
    settings: Object.fromEntries(
      Object.entries(manifest.settings).filter(([key]) => keptSettings.includes(key)),
    ),
    versions,
    git,
    prices: manifest.prices && { asOf: manifest.prices.asOf },
    suite: {
      name: suite.name,
      groupBy: suite.groupBy,
      repeats: suite.repeats,
      cells: suite.cells.map(({ backend, strategy, persona, standIn, baseline, revision }, position) => {
        const { label, axes } = shown[position] as Cell;
        return {
          label,
          axes,
          standIn,
          baseline,
          // A branch's name and the files that a gap names may be private.
          revision:
            revision &&
            (withNames
              ? revision
              : {
                  ...revision,
                  ref: revision.commit,
                  gaps: revision.gaps.map(() => ""),
                  scorers: revision.scorers?.map(() => ""),
                }),
          uses: [backend, strategy, persona].flatMap((entry) => entry?.use ?? []),
        };
      }),
      scoring: {
        uses: scorers.map(({ use }) => use),
        digest: sha256(canonicalJson(scorers)),
        gate: gate && { minPassRate: gate.minPassRate, allRepeats: gate.allRepeats, metrics: gate.metrics },
        metrics,
        primary,
      },
    },
    cases: { count: cases.count, digest: cases.digest, limit: cases.limit, selection },
  };
}

function textOf(run: Run): RetainedRun["text"] {
  let size = 0;
  const counted = <Value>(value: Value): Value => {
    size += JSON.stringify(value).length;
    if (size <= maxBytes) return value;
    throw new InputError(`the run has over ${maxBytes / 2 ** 20} MiB of text. Retain it without its text.`);
  };

  return {
    cases: run.cases.ids.map((_, position) => counted(run.caseAt(position).values)),
    trials: Array.from({ length: run.tally.size }, (_, index) => {
      const entry = run.outputAt(index);
      const output = entry && run.detail<OutputDetail>(entry).output;
      return counted({ output, problem: run.gradeAt(index)?.problem?.message });
    }),
  };
}
