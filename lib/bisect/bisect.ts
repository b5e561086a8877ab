import { randomInt } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/errors.ts";
import type { CellDifference } from "../../core/record/entries.ts";
import { writeAtomically } from "../../core/record/folder.ts";
import { lostTrials } from "../../core/report/cases.ts";
import type { CaseList, MetricName, Report } from "../../core/report/types.ts";
import { describeContest } from "../../core/report/verdicts.ts";
import type { Cell, Scoring } from "../../core/suite/schema.ts";
import { hideFromGit, placeRun } from "../evaluate/create.ts";
import type { EvaluateOptions } from "../evaluate/evaluate.ts";
import { Preflight } from "../evaluate/preflight.ts";
import { requireBoundedPrimary, requireKnownMetrics } from "../metrics/known.ts";
import { passRateName, signOf } from "../metrics/metric.ts";
import { differencesWithin } from "../reports/differences.ts";
import { type RevisedSuite, refuseServersAlone } from "../revisions/against.ts";
import { labelledAt, loadPast, ownSelves, type PastCell } from "../revisions/cells.ts";
import { changedFiles } from "../revisions/gaps.ts";
import { SuiteRepository } from "../revisions/git.ts";
import { Revision } from "../revisions/revision.ts";
import { type LoadedSuite, loadSuite } from "../suites/load.ts";
import { shortPath } from "../suites/source.ts";
import { counted, listed } from "../wording.ts";
import { type StepAnswer, search } from "./search.ts";
import { runStep } from "./step-run.ts";
import { StepTest } from "./step-test.ts";

export interface BisectOptions
  extends Omit<EvaluateOptions, "against" | "untilDecided" | "steer" | "failed" | "page"> {
  /** A revision from before the regression. */
  good: string;
  /** A revision that has the regression. By default HEAD. */
  bad?: string;
  /** The label of the cell to follow, where the suite has several. */
  cell?: string;
  /** A bounded metric to follow. By default, the primary one. */
  metric?: string;
}

export interface BisectCommit {
  commit: string;
  subject: string;
}

export interface BisectStep extends BisectCommit {
  /** `good` means better than the later end of the step, and `bad` worse than the earlier end. */
  verdict: "good" | "bad" | "skipped" | "undecided";
  cases: number;
  reason?: string;
  /** The step's run, unless the commit could not be built. */
  folder?: string;
}

export interface Bisection {
  format: 1;
  status: "found" | "undecided";
  /** The commit that is worse than the one before it. */
  commit: string | null;
  /** The metric that was followed, unless it is the pass rate. */
  metric?: string;
  /** The change in that metric's own unit, over the cases of `evidence`. */
  change?: { difference: number; unit: MetricName["unit"] };
  /** Why no commit is named. */
  reason?: string;
  /** The last commit that is taken for good, and the first that is taken for bad. */
  good: string;
  bad: string;
  /** The commits that may have caused the regression, oldest first. None where no regression was shown. */
  suspects: BisectCommit[];
  /** `bad` against `good`, over the cases that their step needed. `difference` is a share of the metric's range, and negative for worse. */
  evidence?: {
    cases: number;
    difference: number | null;
    gained: CaseList;
    lost: CaseList;
    folder: string;
    gaps: string[];
  } & Pick<CellDifference, "changes">;
  steps: BisectStep[];
  seed: number;
  spend: { calls: number; cost: number };
  folder: string;
}

interface Built extends PastCell {
  revision: Revision;
  plugins: string[];
}

/** The good commit, and then each commit up to the bad one. A merge stands for its whole branch. */
function historyOf(repository: SuiteRepository, good: string, bad: string): BisectCommit[] {
  const [from, to] = [repository.commitOf(good), repository.commitOf(bad)];
  if (from === to || !repository.git(["merge-base", "--is-ancestor", from, to]).ok)
    throw new InputError(`--good ${good} must be an earlier commit in the history of --bad ${bad}`);

  const log = (...words: string[]): string[] =>
    repository.git(["log", "-z", "--no-show-signature", "--format=%H %s", ...words, "--"]).items;
  return [...log("-1", from), ...log("--first-parent", "--reverse", `${from}..${to}`)].map((line) => ({
    commit: line.slice(0, from.length),
    subject: line.slice(from.length + 1),
  }));
}

function chosenCell({ suite: { cells } }: LoadedSuite, label: string | undefined): number {
  const position =
    label === undefined && cells.length === 1 ? 0 : cells.findIndex((cell) => cell.label === label);
  if (position !== -1) return position;
  const labels = listed(
    cells.map((cell) => JSON.stringify(cell.label)),
    20,
  );
  throw new InputError(`a search follows one cell. Give --cell one of ${labels}.`);
}

/** Turns a step's share of the range, which is negative for worse, back into the metric's own unit. */
function changeOf(report: Report, share: number | null, { metrics }: Scoring): Bisection["change"] {
  const metric = report.metrics?.find(({ name }) => name === report.primary);
  if (!metric || share === null) return undefined;

  const [low, high] = metrics?.[metric.name]?.range ?? [0, 1];
  return { difference: share * (high - low) * signOf(metric), unit: metric.unit };
}

/** More cases are the wrong advice where the regression is in another metric, or in a slice. */
function otherLead({ comparisons: [comparison] }: Report): string | undefined {
  const [lead] = comparison?.regressions ?? [];
  if (!lead) return undefined;

  const where = lead.field === undefined ? "" : ` where ${lead.field} is ${lead.group}`;
  const flags = where ? "--metric and --where" : "--metric";
  return `But it is worse on ${lead.metric}${where}, which ${flags} can follow`;
}

class Bisector {
  readonly steps: BisectStep[] = [];
  readonly spend = { calls: 0, cost: 0 };
  evidence: Bisection["evidence"];
  change: Bisection["change"];
  readonly #today: LoadedSuite;
  readonly #history: BisectCommit[];
  readonly #options: BisectOptions & { out: string; seed: number };
  readonly #cell: number;
  readonly #built = new Map<number, Built>();
  #lastRun: string | undefined;

  constructor(
    today: LoadedSuite,
    history: BisectCommit[],
    options: BisectOptions & { out: string; seed: number },
  ) {
    this.#today = today;
    this.#history = history;
    this.#options = options;
    this.#cell = chosenCell(today, options.cell);
  }

  /** Two commits are the ends of the whole history, and three are the ends that are left with one between. */
  async step(commits: number[], level: number): Promise<StepAnswer> {
    const subject = this.#history[commits[1] as number] as BisectCommit;
    const isFirst = commits.length === 2;
    this.close(commits);
    try {
      for (const commit of commits)
        if (!this.#built.has(commit)) this.#built.set(commit, await this.#build(commit));
    } catch (error) {
      if (this.#options.signal?.aborted) return { kind: "stop", reason: "it was interrupted" };
      if (isFirst || !(error instanceof InputError)) throw error;
      return this.#note(
        { ...subject, verdict: "skipped", cases: 0, reason: error.message },
        { kind: "skip", tested: false },
      );
    }

    const built = commits.map((commit) => this.#built.get(commit) as Built);
    const loaded = this.#suiteOf(built);
    if (isFirst)
      refuseServersAlone(built.slice(0, 1), [built[1]?.cell as Cell], loaded.changedFiles.slice(1));

    const test = new StepTest(commits.length, level);
    const folder = join(this.#options.out, `step-${this.steps.length + 1}`);
    const { maxCalls, maxCost } = this.#options;
    const { charged, stopped, problems, report } = await runStep(loaded, test, this.#lastRun, {
      ...this.#options,
      out: folder,
      maxCalls: maxCalls === undefined ? undefined : maxCalls - this.spend.calls,
      maxCost: maxCost === undefined ? undefined : Math.max(maxCost - this.spend.cost, 0),
    });
    this.#lastRun = folder;
    this.spend.calls += charged.calls;
    this.spend.cost += charged.cost;

    const cases = test.results[0]?.length ?? 0;
    const step = { ...subject, cases, folder: shortPath(folder) };
    const stop = (reason: string): StepAnswer =>
      this.#note({ ...step, verdict: "undecided", reason }, { kind: "stop", reason });
    // The last look is exact only for all the cases.
    if (stopped && !test.decided) return stop(stopped);

    const finding = test.finding();
    if (finding.kind === "drop") {
      const { later } = finding;
      const { baseline, candidate, ...figures } = describeContest(test.contest(later));
      const gaps = new Set(
        built.slice(later - 1, later + 1).flatMap(({ cell }) => cell.revision?.gaps ?? []),
      );
      const { changes = [] } =
        differencesWithin(loaded.suite.cells, undefined, loaded.changedFiles)?.[later - 1] ?? {};
      this.evidence = { ...figures, folder: step.folder, changes, gaps: [...gaps] };
      this.change = changeOf(report, figures.difference, loaded.suite.scoring);
      const between = commits.slice(later - 1, later + 1) as [number, number];
      return this.#note({ ...step, verdict: later === 1 ? "bad" : "good" }, { kind: "drop", between });
    }
    if (finding.kind === "better") return stop("the bad revision is better than the good one");

    const at =
      finding.kind === "broken"
        ? finding.at
        : test.results.findIndex((own) => own.some((result) => lostTrials(result) > 0));
    const errors = `its trials end in errors: ${problems[at] ?? "the metric is outside its range"}`;
    const isOwnFault = at === 1 && !isFirst;
    if (isOwnFault)
      return this.#note(
        { ...step, verdict: "skipped", reason: errors },
        { kind: "skip", tested: finding.kind !== "broken" },
      );
    if (at !== -1) return stop(`at ${built[at]?.revision.ref}, ${errors}`);

    const more = (isFirst && otherLead(report)) || "More cases or --repeats may settle it";
    return stop(
      isFirst
        ? `${counted(cases, "case")} do not show that the bad revision is worse than the good one. ${more}`
        : `${counted(cases, "case")} do not show on which side of ${built[1]?.revision.ref} the drop lies. It may be spread over several commits. ${more}`,
    );
  }

  /** Removes the checkouts of all commits but these. */
  close(kept: number[] = []): void {
    for (const [commit, { revision }] of this.#built) {
      if (kept.includes(commit)) continue;
      revision.close();
      this.#built.delete(commit);
    }
  }

  #note(step: BisectStep, answer: StepAnswer): StepAnswer {
    this.steps.push(step);
    this.#options.onProgress?.({ type: "notice", text: `${step.commit.slice(0, 10)} is ${step.verdict}.` });
    return answer;
  }

  /** Builds a commit, and checks its cell. */
  async #build(position: number): Promise<Built> {
    const { suite } = this.#today;
    const { commit } = this.#history[position] as BisectCommit;
    const revision = await Revision.open(suite, { ref: commit.slice(0, 10), commit }, this.#options);
    try {
      const { cells, plugins } = await loadPast(revision, this.#today, this.#options);
      const own = ownSelves(
        suite.cells,
        cells.map(({ cell }) => cell),
      )[this.#cell];
      if (!own || own.isNew)
        throw new InputError(`at ${revision.ref}: the suite has no cell ${suite.cells[this.#cell]?.label}`);

      const built = { ...(cells[own.position] as PastCell), revision, plugins };
      const alone = await Preflight.open(this.#suiteOf([built]), this.#options);
      for await (const _ of alone.cases());
      return built;
    } catch (error) {
      revision.close();
      throw error;
    }
  }

  /** Today's suite with these commits as its cells, each the baseline of the next. */
  #suiteOf(built: Built[]): RevisedSuite {
    const { suite } = this.#today;
    const plugins = Object.fromEntries(built.map(({ revision, plugins }) => [revision.commit, plugins]));
    return {
      ...this.#today,
      suite: {
        ...suite,
        cells: built.map(({ cell }, at) => ({ ...labelledAt(cell), baseline: at > 0 ? at - 1 : undefined })),
        scoring: { ...suite.scoring, comparers: undefined, sections: undefined, gate: undefined },
        revision: { share: [], ...suite.revision, plugins },
      },
      paths: [],
      revisions: built.map(({ revision }) => revision),
      changedFiles: built.map(({ paths, revision }, at) => {
        const before = built[at - 1];
        return before
          ? changedFiles([...before.paths, ...paths], before.revision.roots.past, revision.roots.past)
          : [];
      }),
    };
  }
}

/** Finds the commit between two revisions that made the suite worse, on today's cases and scorers. */
export async function bisect(file: string, options: BisectOptions): Promise<Bisection> {
  const today = await loadSuite(file, options);
  const { scoring } = today.suite;
  scoring.primary = options.metric ?? scoring.primary;
  requireKnownMetrics(scoring);
  requireBoundedPrimary(scoring, "probe bisect");

  const history = historyOf(new SuiteRepository(today.suite.directory), options.good, options.bad ?? "HEAD");
  const { folder } = placeRun(`${today.suite.name}-bisect`, options.out);
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new InputError(`${folder} is not empty. Choose another --out.`);

  const { seed = randomInt(2 ** 31) } = options;
  const bisector = new Bisector(today, history, { ...options, out: folder, seed });
  try {
    const { range, isWorse, reason } = await search(history.length - 1, (commits, level) =>
      bisector.step(commits, level),
    );
    const [good = "", bad = ""] = range.map((position) => history[position]?.commit);
    const isFound = isWorse && range[1] - range[0] === 1;
    const { evidence, change, steps, spend } = bisector;
    const result: Bisection = {
      format: 1,
      status: isFound ? "found" : "undecided",
      commit: isFound ? bad : null,
      metric: scoring.primary === passRateName ? undefined : scoring.primary,
      change,
      reason,
      good,
      bad,
      suspects: isWorse ? history.slice(range[0] + 1, range[1] + 1) : [],
      evidence,
      steps,
      seed,
      spend,
      folder: shortPath(folder),
    };
    writeAtomically(join(folder, "bisect.json"), `${JSON.stringify(result, null, 2)}\n`);
    return result;
  } finally {
    bisector.close();
    if (existsSync(folder)) hideFromGit(folder, options.out);
  }
}
