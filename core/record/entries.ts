import type { TrialEvent } from "../plugin/events.ts";
import type { Json, Usage } from "../plugin/model.ts";
import type { Measured, MetricKind } from "../plugin/score.ts";
import type { WorkspaceChanges } from "../plugin/workspace.ts";
import type { Scoring, Suite, TokenPrice } from "../suite/schema.ts";

/** The version of `manifest.json`, `cases.jsonl`, `trials.jsonl` and the blobs. Format 1 has no `call` or `sources`. */
export const recordFormat = 3;
/** Format 3 adds short lines. Whole lines are easier to read, so a run with fewer trials than this keeps to them. */
export const shortLinesFrom = 10_000;

/** The flags that chose a run's cases, among how many. `failedIn` is the id of the run in which they had failed. */
export type CaseSelection = { flags: string; of: number; failedIn?: string };

/** What differs between two compared cells. Each change names its part, and has an excerpt of either side. */
export type CellDifference = Record<"baseline" | "candidate", string> & {
  changes: { what: string; before?: string; after?: string }[];
};

export interface Manifest {
  format: number;
  id: string;
  createdAt: string;
  seed: number;
  /** Set when the results were made elsewhere: by what, and the digest of each file that held them. */
  imported?: { from: string; files: { name: string; digest: string }[] };
  suite: Suite;
  /** The variables whose values were in the suite, and stand there as `[secret:NAME]`. */
  masked?: string[];
  /** The variables that the suite named as secrets. A rescore masks them too, though it opens no cell's backend. */
  secrets?: string[];
  cases: {
    count: number;
    /** The digest of `cases.jsonl`, the run's own copy of its cases. */
    digest: string;
    /** The case file, unless the cases are inline. */
    file?: string;
    /** The fields that the suite mentioned and the digest of the unmasked cases, so that a resume can compare them. */
    fields?: string[];
    sourceDigest?: string;
    /** Set when the run took only some of the suite's cases: the first ones, or those that `selection` chose. */
    limit?: number;
    selection?: CaseSelection;
  };
  differences?: CellDifference[];
  /** The prices that backends got by default, by the id of the entry, and the date of their table. */
  prices?: { asOf: string; backends?: Record<string, TokenPrice> };
  /** The flags that a resume keeps unless it is given others. */
  settings: { concurrency?: number; cache?: boolean; untilDecided?: boolean; bets?: Bets };
  versions: { probe: string; node: string };
  git?: { revision: string; dirty: boolean };
}

/** How `untilDecided` bets. `digits` has how well the baseline did on each case in an earlier run, from 0 to 9. */
type Bets = { stakes: "spread"; steering?: { run: string; digits: string } };

/** A trial, by position: in `suite.cells`, in `cases.jsonl`, and among the repeats. All count from 0. */
export interface TrialKey {
  cell: number;
  case: number;
  repeat: number;
}

export interface AttemptKey extends TrialKey {
  /** Counts from 1, and goes up each time that the output is generated again. */
  attempt: number;
}

export type Outcome = "passed" | "failed" | "error" | "unsupported";

/** What broke, in a trial whose outcome is `error` or `unsupported`. */
export interface Problem {
  source: "backend" | "strategy" | "workspace" | "grader" | "thread";
  message: string;
}

/** The figures of an output. Usage and cost are the strategy's alone, and count replies from the cache. */
export interface OutputFigures {
  marks: string[];
  latencyMs: number;
  usage?: Usage;
  cost?: number;
}

/** Where a secret stood before it was masked, so that a trial can be run and graded on the real text. */
export interface Mask {
  name: string;
  /** Which spelling of the secret it was, and 12 bits of its digest: enough to notice a change, and no more. */
  form: string;
  /** The path of the string that held the secret, within the case or the output. */
  path: (string | number)[];
  at: number;
  /** The secret stood in the last key of the path, and not in its value. */
  isKey?: true;
}

export interface OutputDetail {
  masks?: Mask[];
  output: string;
  data?: Json;
  changes?: WorkspaceChanges;
  events: TrialEvent[];
}

export interface NamedScore extends Measured {
  /** The scorer's label, unique within the suite. */
  name: string;
}

export interface GradeFigures {
  outcome: Outcome;
  /** The value of each metric by its name, and of each scorer that gave a plain value by its label. */
  values?: Record<string, number>;
  /** The direction and kind of each named metric in `values`. */
  metrics?: Record<string, MetricKind>;
  /** The verdict of each scorer and of each scorer within one, and the classes that any of them named. */
  passes?: Record<string, boolean>;
  classes?: Record<string, NonNullable<Measured["classified"]>>;
  /** The marks that scorers gave. They last as long as this grade. */
  marks?: string[];
  problem?: Problem;
}

export interface GradeDetail {
  scores: NamedScore[];
  events: TrialEvent[];
}

/** Detail stands in its line when small, and otherwise in `blobs/`, under its SHA-256. */
export type Stored<Detail> = { detail: Detail } | { blob: string };

/** A strategy's work, saved before grading. The work of a strategy that broke is saved too, for its transcript. */
export type OutputEntry = { type: "output"; broke?: true } & AttemptKey &
  OutputFigures &
  Stored<OutputDetail>;

export type GradeEntry = { type: "grade" } & AttemptKey & GradeFigures & Stored<GradeDetail>;

/** How a candidate's trial stands against the baseline's trial of the same case and repeat. */
export type PairResult = "win" | "loss" | "tie" | "error" | "unsupported";

/** The candidate's trial, and the cell that it meets, which by default is its baseline. */
export type PairKey = TrialKey & { against?: number };
export type PairWinner = "baseline" | "candidate" | "tie";

export interface PairLeaning {
  longer?: PairWinner;
  /** What each judge chose with the baseline's output shown first, and with the candidate's. */
  orders?: [PairWinner, PairWinner][];
}

export interface PairDetail {
  reason?: string;
  events: TrialEvent[];
}

/** One comparer's answer, under the key of the candidate's trial. A new output of either trial voids it. */
export type PairEntry = (AttemptKey & PairKey & PairLeaning) &
  Stored<PairDetail> & { type: "pair"; comparer: string; result: PairResult; problem?: Problem };

/** What a section adds to a report. Every format shows all of it as plain text. */
export interface SectionContent {
  title: string;
  sentences?: string[];
  tables?: { columns: string[]; rows: (string | number | null)[][] }[];
}

/** `name` is the section's label. A section that failed has an `error`, and no sentences or tables. */
export type ReportSection = SectionContent & { name: string; error?: string };

/** Follows a seal, so that a report needs no plugin to show its sections. The next sitting voids it. */
export type SectionsEntry = { type: "sections"; sections: ReportSection[] };

/** Written before an attempt at a model call is sent. Until its spend follows, the call counts as cut off. */
export interface CallEntry extends Pick<SpendEntry, "cell" | "phase" | "charged"> {
  type: "call";
  /** The call's number, unique within the sitting. */
  call: number;
}

/** The spend of one attempt at a model call. Every attempt counts, whatever became of the trial. */
export interface SpendEntry extends AttemptKey {
  type: "spend";
  /** The `call` entry that this one settles. */
  call?: number;
  backend: string;
  phase: "output" | "grade" | "user";
  usage?: Usage;
  cost?: number;
  /** What `--max-cost` counts for a call of unknown cost: its worst case. */
  charged?: number;
  /** The call gave no reply. */
  failed?: true;
  /** The call was not refused, so the server may have billed for it. */
  unanswered?: true;
}

/** Limits on a whole run, over all its sittings. */
export interface Caps {
  maxCost?: number;
  maxCalls?: number;
}

/** Begins each sitting: the first run, a resume, or a rescore. */
export interface StartEntry {
  type: "start";
  at: string;
  /** The digest of each of the user's plugin files. */
  plugins: Record<string, string>;
  caps?: Caps;
  /** The version of the statistics in the report that this sitting writes. Release 0.1.0 named none. */
  method?: number;
  /** On a rescore: replaces the scoring, and voids every answer that a scorer or a comparer gave. */
  scoring?: Scoring;
}

/** For each part of the suite, the digest of each file that it depends on, by its path from the suite's folder. */
export type SourceDigests = Record<string, Record<string, string>>;

/** The user's files behind the results that follow. */
export type SourcesEntry = { type: "sources" } & Stored<SourceDigests>;

/** Ends a sitting that was not killed. */
export interface SealEntry {
  type: "seal";
  at: string;
  /** Why the sitting stopped with trials left to run. */
  stopped?: string;
}

export type RecordEntry =
  | StartEntry
  | SourcesEntry
  | CallEntry
  | OutputEntry
  | GradeEntry
  | PairEntry
  | SpendEntry
  | SealEntry
  | SectionsEntry;

/** The end of a chain. A report repeats it, so that a cut tail shows. */
export interface Head {
  count: number;
  head: string;
}
