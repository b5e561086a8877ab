import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { exitCodes, InputError, ProbeError } from "../../core/errors.ts";
import { readVersioned, writeAtomically } from "../../core/record/folder.ts";
import { Masker } from "../../core/secrets/masker.ts";
import type { SuiteInput } from "../../core/suite/schema.ts";
import { hideFromGit } from "../evaluate/create.ts";
import { takeLock, viewerMs } from "../lock.ts";
import { findRoot } from "../retained/folder.ts";
import { loadSuite } from "../suites/load.ts";
import { shortPath } from "../suites/source.ts";
import type { AdmissionDecision } from "./admission.ts";
import { targetOf, withPromoted } from "./adoption.ts";
import type { SearchAim } from "./aim.ts";
import { BudgetedEvaluator, type SearchSpend } from "./budgeted.ts";
import { OptimizerFault } from "./candidates.ts";
import { forecastLines, forecastOf, type SearchForecast } from "./forecast.ts";
import { testWinner } from "./held-out.ts";
import { tunedText } from "./labelled-trial.ts";
import { nextUse, readLedger } from "./ledger.ts";
import { pageOf } from "./page.ts";
import { fingerprintOf, problemOf, type SearchProblem } from "./problem.ts";
import { type SearchReport, type SearchResult, searchFormat } from "./report.ts";
import { type RubricChoice, rubricSuite } from "./rubric.ts";
import { type SearchFindings, search } from "./search.ts";
import { sectionOf } from "./section.ts";
import { summaryOf } from "./text.ts";
import { type TrialOptions, TrialsRunner } from "./trials.ts";
import { startSentence } from "./workspace-files.ts";

export interface OptimizeOptions extends TrialOptions, RubricChoice {
  /** The search's folder. By default, a new one under `.probe/searches/`. */
  out?: string;
  /** Go on with the search in `out`. */
  resume?: boolean;
  /** The folder that holds `reports/`, and so the ledger. By default, the repository around the suite. */
  root?: string;
  /** `maxCalls`, `maxCost`, `seed`, `reviewed` and `backends` replace the suite's own. */
  maxCalls?: number;
  maxCost?: number;
  seed?: number;
  reviewed?: boolean;
  backends?: string[];
}

/** `search.json`: what a resume needs. */
interface State
  extends Pick<OptimizeOptions, "root" | "maxCalls" | "maxCost" | "seed" | "reviewed" | "backends">,
    RubricChoice {
  format: number;
  /** The version of the search's steps. Release 0.1.0 names none. */
  method?: number;
  id: string;
  file?: string;
  fingerprint: string;
  /** Set once the search has ended, so that no resume can bring another winner to the test. */
  found?: Found;
  /** The head of the test's record, once it has made all its calls. */
  tested?: string;
}

type Found = SearchFindings & { spent: SearchSpend; aim?: SearchAim };

const searchMethod = 2;

interface Prepared {
  problem: SearchProblem;
  root: string;
  budget: SearchSpend;
  forecast: SearchForecast;
}

const statePath = (folder: string): string => join(folder, "search.json");
const writeJson = (path: string, value: object): void =>
  writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`);

function readState(folder: string): State {
  if (!existsSync(statePath(folder)))
    throw new InputError(`${folder} is not a search's folder: it has no search.json`);
  return readVersioned<State>(statePath(folder), searchFormat).content;
}

async function prepare(suite: string | SuiteInput, options: OptimizeOptions, id?: string): Promise<Prepared> {
  const tunes = (options.labels ?? options.scorer) !== undefined;
  let loaded = await loadSuite(suite, { backends: options.backends, scoringOnly: tunes });
  const root = resolve(options.root ?? findRoot(loaded.suite.directory));
  if (tunes) loaded = await rubricSuite(loaded, options);
  else loaded.suite = await withPromoted(loaded, root);

  const written = sectionOf(loaded);
  const {
    maxCalls: calls = written.budget.calls,
    maxCost: cost = written.budget.cost,
    seed = written.seed,
    reviewed = written.reviewed,
  } = options;
  const section = { ...written, seed, reviewed, budget: { ...written.budget, calls, cost } };
  const problem = await problemOf(loaded, section, options.executor);
  if (calls === undefined && cost === undefined)
    throw new InputError(
      "a search needs a budget. Give --max-calls or --max-cost, or set optimize.budget.calls.",
    );

  const { train, validation, test } = problem.splits;
  const budget = { calls: calls ?? Infinity, cost: cost ?? Infinity };
  const ledger = await readLedger(root);
  const tests = ledger.filter((entry) => entry.type === "test");
  const forecast = forecastOf({
    cases: { train: train.length, validation: validation.length, test: test.length },
    calls: budget.calls,
    proposals: section.budget.proposals,
    callsPerRollout: loaded.suite.repeats,
    needs: problem.needs,
    use: tests.find(({ search }) => search === id)?.use ?? nextUse(ledger, problem.testKeys),
  });
  return { problem, root, budget, forecast };
}

/** Checks a suite and says what its budget affords, with no call. */
export async function forecastSearch(
  suite: string | SuiteInput,
  options: OptimizeOptions = {},
): Promise<SearchForecast> {
  return (await prepare(suite, options)).forecast;
}

/** Searches for a better cell, tests the winner once, and records the decision. A stop throws, and can be resumed. */
export async function optimize(
  suite: string | SuiteInput,
  given: OptimizeOptions = {},
): Promise<SearchResult> {
  const before = given.resume ? readState(resolve(given.out ?? "")) : undefined;
  const options = before ? resumedOptions(before, given) : given;
  const prepared = await prepare(suite, options, before?.id);
  const { problem, root, budget, forecast } = prepared;
  const { name, file, amendments = [] } = problem.loaded.suite;

  const fingerprint = fingerprintOf(problem);
  if (before && before.fingerprint !== fingerprint)
    throw new InputError(
      "the suite or its cases have changed since this search began. Restore them, or start a new search.",
    );
  if (forecast.proposals[1] === 0) throw new InputError(forecastLines(forecast).slice(0, 3).join(" "));

  const stamp = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, "")
    .replace("T", "-");
  const id =
    before?.id ?? `${stamp}-${name.replace(/[^\w-]+/g, "-").slice(0, 40)}-${randomBytes(2).toString("hex")}`;
  const folder = resolve(options.out ?? join(".probe", "searches", id));
  if (!before && existsSync(folder) && readdirSync(folder).length > 0)
    throw new InputError(
      `${shortPath(folder)} is not empty. Finish its search with --resume, or choose another --out.`,
    );
  mkdirSync(folder, { recursive: true });
  hideFromGit(folder, options.out);

  const unlock = takeLock(join(folder, "lock"), shortPath(folder), viewerMs);
  try {
    const { seed, reviewed, backends } = options;
    const { calls: maxCalls, cost: maxCost } = problem.section.budget;
    const { found, tested, method }: Partial<State> = before ? readState(folder) : { method: searchMethod };
    const state: State = {
      format: searchFormat,
      method,
      id,
      file,
      fingerprint,
      root,
      maxCalls,
      maxCost,
      seed,
      reviewed,
      backends,
      labels: options.labels && resolve(options.labels),
      scorer: options.scorer,
      found,
      tested,
    };
    writeJson(statePath(folder), state);
    const starts = [...problem.ownFiles].flatMap(([path, own]) => startSentence(path, own) ?? []);
    const opening = [
      ...amendments,
      ...starts,
      ...forecastLines(forecast),
      `Searching in ${shortPath(folder)}`,
    ];
    for (const text of found ? [] : opening) options.onProgress?.({ type: "notice", text });

    const runner = new TrialsRunner(problem, folder, options, method === undefined);
    state.found ??= await runSearch(prepared, runner, folder, options, method === undefined);
    writeJson(statePath(folder), state);

    const { spent, candidates, ended, broke, silences, objections, aim } = state.found;
    const left = { calls: budget.calls - spent.calls, cost: budget.cost - spent.cost };
    const onTested = (head: string): void => writeJson(statePath(folder), { ...state, tested: head });
    const test = await testWinner(
      prepared,
      runner,
      { id, found: state.found, left, tested, onTested },
      options,
    );
    const { cell, section, loaded } = problem;
    const report: SearchReport = new Masker(problem.secrets).data({
      format: searchFormat,
      status: statusOf(test?.winner.admission, broke),
      search: {
        id,
        suite: name,
        target: targetOf(loaded.suite, section, root),
        cell: cell.label,
        optimizer: problem.optimizer.name,
        seed: section.seed,
        standIn: cell.standIn,
        aim,
      },
      forecast,
      ended,
      silences,
      objections,
      spent: { search: spent, test: test?.spent ?? { calls: 0, cost: 0 } },
      candidates,
      winner: test?.winner,
    });
    writeJson(join(folder, "report.json"), report);
    writeAtomically(join(folder, "report.html"), pageOf(report));
    const rubric = report.status === "admitted" ? tunedText(report.winner?.changes) : undefined;
    if (rubric) writeAtomically(join(folder, "rubric.txt"), rubric.text);
    return { folder, report, summary: summaryOf(report, shortPath(folder)) };
  } finally {
    unlock();
  }
}

function statusOf(admission: AdmissionDecision | undefined, broke: boolean): SearchReport["status"] {
  if (!admission) return broke ? "incomplete" : "no-winner";
  if (admission.review?.result === "waiting") return "awaiting-review";
  return admission.admitted ? "admitted" : "not-admitted";
}

/** Goes on with a search of a suite file. */
export function resumeSearch(folder: string, options: OptimizeOptions = {}): Promise<SearchResult> {
  const { file } = readState(folder);
  if (!file)
    throw new InputError(`the suite of ${folder} was not a file. Resume it with the program that began it.`);
  return optimize(file, { ...options, out: folder, resume: true });
}

/** A budget cannot be lowered: with less to spend, a replay would stop short of batches that have been paid for. */
function resumedOptions(state: State, given: OptimizeOptions): OptimizeOptions {
  const { maxCalls = state.maxCalls, maxCost = state.maxCost } = given;
  if (
    (maxCalls ?? Infinity) < (state.maxCalls ?? Infinity) ||
    (maxCost ?? Infinity) < (state.maxCost ?? Infinity)
  )
    throw new InputError("the budget of a search that has begun can be raised, and not lowered");
  const { root, seed, reviewed, backends, labels, scorer } = state;
  return { ...given, root, seed, reviewed, backends, labels, scorer, maxCalls, maxCost };
}

async function runSearch(
  { problem, budget }: Prepared,
  runner: TrialsRunner,
  folder: string,
  { onProgress }: OptimizeOptions,
  countsSilences: boolean,
): Promise<Found> {
  const { splits, section, start, modules, optimizer, loaded, secrets, examples } = problem;
  const evaluator = new BudgetedEvaluator(
    runner,
    { train: splits.train.map(({ item }) => item), validation: splits.validation.map(({ item }) => item) },
    { budget, testRollouts: 2 * splits.test.length, callsPerRollout: loaded.suite.repeats },
  );

  runner.progress.standing = () => ({ spent: evaluator.spent, room: evaluator.room() });

  const masker = new Masker(secrets);
  const { seed, margin, budget: limits } = section;
  const plan = { optimizer, modules, start, seed, margin, maxProposals: limits.proposals, countsSilences };
  const found = await search(evaluator, plan, ({ number, origin, led, fate, why, calls }) => {
    const text = `#${number} (${origin}, ${calls} calls so far): ${led ? "takes the lead" : fate}${why ? `, ${why}` : ""}`;
    onProgress?.({ type: "notice", text: masker.message(text) });
    runner.progress.settled(number, led);
  }).catch((error: unknown) => {
    if (!(error instanceof OptimizerFault)) throw error;
    const remedy = `The test cases were not used. Mend the optimizer, then: probe optimize --resume ${shortPath(folder)}`;
    throw new ProbeError(
      masker.message(`the optimizer "${optimizer.name}" failed: ${error.message}. ${remedy}`),
      exitCodes.cannotVouch,
    );
  });
  runner.requireReplayed();

  const ended = found.broke && runner.lastProblem ? `${found.ended} (${runner.lastProblem})` : found.ended;
  // Outputs that serve as examples are known only in this sitting, so the winner is kept as its cell will have it.
  const winner = found.winner && {
    ...found.winner,
    values: examples?.resolve(found.winner.values) ?? found.winner.values,
  };
  return masker.data({ ...found, winner, ended, spent: evaluator.spent, aim: runner.aim });
}
