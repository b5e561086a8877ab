import { canonicalJson, sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import type { ModuleValues, Rollout } from "../../core/plugin/optimizer.ts";
import { Run } from "../../core/record/run.ts";
import { Masker } from "../../core/secrets/masker.ts";
import { metricsOf, primaryOf } from "../metrics/list.ts";
import { summarize } from "../reports/summarize.ts";
import { retainRun } from "../retained/run.ts";
import { shortPath } from "../suites/source.ts";
import { slashedPath } from "../systems.ts";
import { type AdmissionDecision, admit } from "./admission.ts";
import { targetOf } from "./adoption.ts";
import { searchAimOf } from "./aim.ts";
import type { SearchSpend } from "./budgeted.ts";
import {
  appendToLedger,
  beginTest,
  type DecisionEntry,
  type LedgerEntry,
  type ModuleChanges,
  readLedger,
} from "./ledger.ts";
import { type SearchProblem, writtenAt } from "./problem.ts";
import type { SearchReport } from "./report.ts";
import { withPeople } from "./reviewed.ts";
import { rolloutsOf } from "./rollouts.ts";
import type { SearchFindings } from "./search.ts";
import { objectionsIn, tradeOffsIn } from "./trade-offs.ts";
import type { TrialOptions, TrialsRunner } from "./trials.ts";

/** What the test needs of a search. `tested` is where the test's record ended, once it has made all its calls. */
export interface EndedSearch {
  id: string;
  found: SearchFindings;
  left: SearchSpend;
  tested?: string;
  onTested(head: string): void;
}

function changesOf(problem: SearchProblem, values: ModuleValues, root: string): ModuleChanges {
  const changes: ModuleChanges = {};
  for (const [path, to] of Object.entries(values)) {
    if (canonicalJson(to) === canonicalJson(problem.start[path])) continue;
    const own = problem.ownFiles.get(path)?.path;
    changes[path] = { from: writtenAt(problem, path), to, file: own && slashedPath(root, own) };
  }
  return changes;
}

/** Judges the test from its record and its labels alone. */
function admissionOf(run: Run, { splits, section, rules }: SearchProblem, use: number): AdmissionDecision {
  const metrics = metricsOf(run);
  const report = summarize(run);
  const [before = [], after = []] = rolloutsOf(run, metrics);
  const pairs = splits.test.map(({ unit }, position) => ({
    unit,
    baseline: before[position] as Rollout,
    candidate: after[position] as Rollout,
  }));
  const decision = admit(pairs, use, section.margin, {
    aim: searchAimOf(run, metrics),
    objections: objectionsIn({ run, metrics }, rules),
    tradeOffs: tradeOffsIn(report),
  });
  if (!section.reviewed) return { ...decision, unreviewedJudge: report.unreviewedJudge && true };

  const isSaving = decision.p >= decision.threshold || primaryOf(metrics, rules.primary).source === "usage";
  return withPeople(decision, report, isSaving);
}

/** Tests a search's winner on the held-out cases, once, and records the decision unless it waits for labels. */
export async function testWinner(
  { problem, root }: { problem: SearchProblem; root: string },
  runner: TrialsRunner,
  { id, found: { winner }, left, tested, onTested }: EndedSearch,
  { onProgress }: TrialOptions,
): Promise<{ winner: NonNullable<SearchReport["winner"]>; spent: SearchSpend } | undefined> {
  if (!winner) return undefined;

  const { section, splits, loaded, secrets } = problem;
  const changes = changesOf(problem, winner.values, root);
  const candidate = `c-${sha256(canonicalJson([id, changes])).slice(0, 8)}`;
  const decisionIn = (entries: LedgerEntry[]): DecisionEntry | undefined =>
    entries.filter((entry) => entry.type === "decision").find((entry) => entry.candidate === candidate);
  const { use } = await beginTest(root, id, candidate, problem.testKeys);
  const name = `candidate-${candidate.slice(2)}`;

  async function decide(values: ModuleValues, number: number): Promise<AdmissionDecision> {
    const folder = runner.testFolder;
    if (tested === undefined) {
      const text = `Testing #${number} against the baseline on ${splits.test.length} held-out cases`;
      onProgress?.({ type: "notice", text });
      await runner.test(values, left);
    }

    const run = await Run.open(folder);
    let admission: AdmissionDecision;
    try {
      if (tested !== undefined && tested !== run.end.head)
        throw new InputError(
          `${shortPath(folder)} has been rescored or resumed since it ended, so it is no longer the one test of ${candidate}. Start a new search.`,
        );
      onTested(run.end.head);
      admission = admissionOf(run, problem, use);
    } finally {
      run.close();
    }
    if (admission.review?.result === "waiting") return admission;

    const { report } = await retainRun(folder, name, { root, replace: true });
    const made: DecisionEntry = {
      type: "decision",
      search: id,
      candidate,
      target: targetOf(loaded.suite, section, root),
      changes: new Masker(secrets).data(changes),
      admission,
      reports: [{ name, digest: report.digest }],
    };
    return (await appendToLedger(root, (entries) => decisionIn(entries) ?? made)).admission;
  }

  // Once there is a decision, the test is never touched again.
  const admission =
    decisionIn(await readLedger(root))?.admission ?? (await decide(winner.values, winner.number));
  const report = admission.review?.result === "waiting" ? undefined : name;
  return {
    winner: { id: candidate, number: winner.number, changes, admission, report },
    spent: await runner.testSpend(),
  };
}
