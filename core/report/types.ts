import type { MetricKind } from "../plugin/score.ts";
import type { CaseSelection, CellDifference, Head, Problem, ReportSection } from "../record/entries.ts";
import type { Spend } from "../record/tally.ts";
import type { Interval } from "../stats/intervals.ts";
import type { Percentiles } from "../stats/sample.ts";

export type { Interval, Percentiles, Spend };

/** The version of `report.json`. */
export const reportFormat = 1;

/** The version of the statistics behind a report. Reports of release 0.1.0 name none. */
export const reportMethod = 2;

export type Verdict = "better" | "worse" | "undecided";

/** A pass rate over cases, with repeats averaged first. It is null until a trial has been graded. */
export interface Rate {
  label: string;
  cases: number;
  /** All the trials that were planned: the sum of the five counts below. */
  trials: number;
  passed: number;
  failed: number;
  errors: number;
  unsupported: number;
  /** Trials that are not yet run, or not yet graded. */
  pending: number;
  /** The share of supported trials that were graded. */
  coverage: number;
  passRate: number | null;
  interval: Interval | null;
}

/** A count, and the ids of the first few. */
export interface CaseList {
  count: number;
  ids: string[];
}

/** A total that no call reported is null. If any call is `unmetered` or `unpriced`, the totals are lower bounds. */
export type ReportedSpend = Omit<Spend, Totals> & Record<Totals, number | null>;
type Totals = "inputTokens" | "outputTokens" | "cost";

/** `worstOfN` averages each case's highest value where lower is better, and otherwise its lowest. */
export interface ScoreSummary extends Partial<MetricKind> {
  cases: number;
  mean: number;
  interval: Interval | null;
  worstOfN: number;
}

export interface CellReport extends Rate {
  axes: Record<string, string>;
  standIn?: string;
  /** The position of the cell that this one is compared with, where that is not simply the first. */
  baseline?: number;
  revision?: { ref: string; commit: string; gaps: string[] };
  /** Trials with each mark, such as `truncated` or `overflow`. */
  marks: Record<string, number>;
  /** Present when cases are repeated. Entry k - 1 of each list is for k repeats. */
  repeats?: {
    passAtK: (number | null)[];
    passHatK: (number | null)[];
    /** The share of cases whose every graded repeat passed. */
    worstOfN: number | null;
    flaky: CaseList;
  };
  /** A summary for each metric by its name, and for each scorer that gives a plain value by its label. */
  scores: Record<string, ScoreSummary>;
  latencyMs: Percentiles | null;
  /** The cost of one graded trial's output, in dollars. Null when unknown. */
  cost: Percentiles | null;
  /** Every call made, in superseded attempts too, by the strategy and by scorers together. */
  spend: ReportedSpend;
  /** The part of `spend` that scorers made, and that comparers made with this cell as the candidate. */
  gradingSpend: ReportedSpend;
  /** The part of `spend` that a simulated user made, if there is one. */
  userSpend?: ReportedSpend;
  /** The commonest causes of errors and unsupported trials. */
  problems: (Problem & { count: number })[];
}

/** The candidate minus the baseline, over the cases that both had graded. */
export interface Comparison {
  baseline: string;
  candidate: string;
  cases: number;
  difference: number | null;
  /** An interval for the difference, which holds however the trials with no grade would have gone. */
  interval: Interval | null;
  test: "mcnemar" | "gaffke" | "betting" | "sign-flip" | "sign" | "jackknife";
  p: number;
  pAdjusted: number;
  verdict: Verdict;
  /** Why the verdict is `undecided` although the test is significant. */
  caveat?: string;
  /** Cases on which the candidate did better, and worse. */
  gained: CaseList;
  lost: CaseList;
  /** What was compared, unless it is the pass rate. */
  metric?: MetricName;
  /** On the primary metric's comparison: the other metrics and the slices on which the candidate is worse. */
  regressions?: { metric: string; field?: string; group?: string }[];
}

export interface MetricName {
  name: string;
  better: "higher" | "lower";
  /** A `rate` is a share of trials. */
  unit?: "rate" | "dollars" | "tokens" | "ms";
}

/** A metric's figure in each cell, over the `cases` that have one, and its verdicts. */
export interface MetricReport extends MetricName {
  source: "outcome" | "scorer" | "usage";
  /** Set where every trial has the same figure under this other name. */
  sameAs?: string;
  cells: { label: string; cases: number; value: number | null; interval: Interval | null }[];
  comparisons: Comparison[];
}

/** What every metric and the search of the cases' fields show. Reports of release 0.1.0 have none of it. */
export interface MetricFindings {
  /** The metric of `comparisons`, unless it is the pass rate. */
  primary?: string;
  metrics?: MetricReport[];
  /** `counts[expected][given]` is in trials. Its last column is for the outputs that gave no class. */
  confusion?: { scorer: string; cell: string; classes: string[]; counts: number[][] }[];
  slices?: {
    fields: string[];
    searched: number;
    regressed: (MetricReport & { field: string; group: string })[];
  };
  groupBy?: string;
  groups?: GroupReport[];
  /** Set in the view whose pass rates count errors and unsupported trials as failures. */
  errorsAsFailures?: true;
}

/** One comparer's answers on one candidate. The counts are of pairs, of which a case has one for each repeat. */
export interface PairwiseComparison
  extends Omit<Comparison, "difference" | "interval">,
    Record<"wins" | "losses" | "ties" | "errors" | "unsupported" | "pending", number> {
  comparer: string;
  /** The candidate's share of wins, with a tie as half of one, averaged over cases. One half is parity. */
  winRate: number | null;
  /** An interval for the win rate, which holds however the pairs with no answer would have gone. */
  interval: Interval | null;
  problems: CellReport["problems"];
}

/** One half is no lean. `toward` and `away` count the pairs that went wholly one way, and `pairs` all. */
export type Lean = Record<"share" | "cases" | "pairs" | "toward" | "away", number> & { interval: Interval };

/** What one comparer's answers say of all the cells, and of the comparer. */
export interface ComparerReport extends Pick<PairwiseComparison, "comparer" | "errors" | "pending"> {
  lean: { first?: Lean; longer?: Lean };
  /** Bradley–Terry strengths in log odds, best first. `ranks` are the best and worst places that tests leave open. */
  ranking?: { label: string; strength: number | null; interval: Interval | null; ranks: Interval }[];
  meetings?: Pick<PairwiseComparison, "baseline" | "candidate" | "wins" | "losses" | "ties" | "problems">[];
}

export interface GroupReport {
  group: string;
  cells: Rate[];
  /** The figures of the metric that `comparisons` is of, unless it is the pass rate. */
  metric?: Omit<MetricReport, "comparisons">;
  comparisons: Comparison[];
}

export interface GateCheck {
  rule: string;
  cell: string;
  metric?: string;
  /** `unknown` when trials with no grade, or cases that were left out, could change the result. */
  result: "passed" | "failed" | "unknown";
  message: string;
}

export interface Gated {
  result: GateCheck["result"];
  checks: GateCheck[];
  /** Under `noWorseThan`, against the retained run. An edited case is both added and removed. */
  cases?: { paired: number; added: number; removed: number | null };
}

/** `interval` is for a fixed number of labels. The p-values, the verdict and `anytimeInterval` hold at every look. */
export interface ReviewedVerdict extends Omit<Comparison, "difference" | "gained" | "lost"> {
  anytimeInterval: Interval | null;
  /** About how many more labelled cases would settle an undecided verdict. Null if all the run's cases would not. */
  moreCases?: number | null;
  /** The same, if the truth is at the far end of `interval`. */
  fewestCases?: number | null;
}

/** What people would say of cases like the run's, estimated from the grader and their labels on a sample. */
export interface Reviewed extends Record<"labels" | "cases" | "unfinished" | "unused" | "late", number> {
  /** The lines of `labels.jsonl` that were read. */
  record: Head;
  cells: Pick<Rate, "label" | "passRate" | "interval">[];
  comparisons: (ReviewedVerdict & { difference: number | null })[];
  preferences?: (ReviewedVerdict & { winRate: number | null })[];
  agreement: { reviewers: string[]; question: string; both: number; agreed: number; kappa: number | null }[];
}

/** The figures and verdicts of a run. A report is a pure function of the record. */
export interface Report extends MetricFindings {
  format: number;
  method?: number;
  status: "complete" | "incomplete";
  /** Why the run stopped with trials left. */
  stopped?: string;
  /** `limit` is set when `--limit`, or the `selection`, left some of the suite's cases out. */
  run: { id: string; suite: string; createdAt: string; cases: number; repeats: number; limit?: number };
  selection?: CaseSelection;
  /** The date of the table of list prices, where a backend was priced by it. */
  pricesAsOf?: string;
  /** Under `--until-decided`. Each cell's figures are of the cases that it was needed for, and hold at any stop. */
  sequential?: { seed: number; stoppedEarly: boolean; casesUsed: number; steeredBy?: string };
  record: Head;
  cells: CellReport[];
  comparisons: Comparison[];
  differences?: CellDifference[];
  pairwise?: PairwiseComparison[];
  comparers?: ComparerReport[];
  gate?: Gated;
  /** Under `noWorseThan`, each cell against the retained run, on the cases that both have. */
  againstRetained?: MetricFindings & Pick<Report, "comparisons">;
  sections?: ReportSection[];
  reviewed?: Reviewed;
  /** A model graded the run, and no review has corrected it. `pairs` if only the comparers are uncorrected. */
  unreviewedJudge?: true | "pairs";
}

/** Two runs, paired by case. */
export interface RunComparison extends MetricFindings {
  format: number;
  /** Incomplete when a cell that was compared has errors or pending trials among the paired cases. */
  status: Report["status"];
  baseline: ComparedRun;
  candidate: ComparedRun;
  /** Only the `paired` cases were compared. `changed` cases have the same id in both runs, and differ in a field that is read. */
  cases: { paired: number; changed: CaseList; onlyBaseline: number; onlyCandidate: number };
  comparisons: Comparison[];
  differences?: CellDifference[];
  /** What a reader must know before trusting the verdicts, such as that the scorers differ. */
  notes: string[];
}

export interface ComparedRun {
  id: string;
  suite: string;
  record: Head;
  /** The cells that were compared, over the paired cases. */
  cells: (Rate & { standIn?: string })[];
}
