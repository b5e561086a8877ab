import { defaults } from "../../core/plugin/catalogue.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import { loadDetail } from "../../core/record/folder.ts";
import { caseFor } from "../../core/run/plan.ts";
import { Sitting, type SittingOptions, type SittingPlan } from "../../core/run/sitting.ts";
import { cephes } from "../../core/stats/distributions.ts";
import { pairingOf } from "../gate/no-worse.ts";
import { aimOf } from "../metrics/aim.ts";
import { bettorOf } from "../sequential/spread-bet.ts";
import { untilDecided } from "../sequential/until-decided.ts";
import { gradingDifference, gradingOf } from "../sources/grading.ts";
import { openSources } from "../sources/run-sources.ts";

/** Holds one sitting of a run, unless the user's files have changed in a way that would mix two versions. */
export async function sit(plan: Omit<SittingPlan, "sources">, options: SittingOptions): Promise<void> {
  const { run, registry, check, rescore } = plan;
  const sources = await openSources({
    ...plan,
    earlier: run.tally.sources && loadDetail(run.folder, run.tally.sources),
    cache: options.cache,
    readCase: caseFor(run, check.fields),
    notice: (text) => options.onProgress?.({ type: "notice", text }),
  });
  const { settings, seed } = run.manifest;
  const {
    schedule = settings.untilDecided && !rescore
      ? () => untilDecided(run.tally, seed, bettorOf(run.manifest), aimOf(run)?.resultAt)
      : undefined,
  } = plan;

  setTimeout(() => preloadReport(registry), 500).unref();
  await new Sitting({ ...againstBaseline({ ...plan, sources }), schedule }, options).run();
}

/** The coordinator has time on its hands once the trials are under way, and the report should not wait for these. */
async function preloadReport(registry: Registry): Promise<void> {
  const formats = [defaults().page, defaults().summary].map((name) => registry.find("formats", name));
  await Promise.allSettled([...formats, Promise.resolve().then(cephes)]);
}

/** Notes in the scoring how it differs from that of the gate's baseline, which takes the digests of its files. */
function againstBaseline(plan: SittingPlan): SittingPlan {
  const { run, suite, sources } = plan;
  const { scorers, baseline } = suite.scoring;
  const isGraded = (_: number, index: number): boolean =>
    run.tally.gradable(index) && ["passed", "failed"].includes(run.tally.outcome(index) ?? "");
  // While a grade stands, no file of a scorer may change, and so neither can the difference.
  if (!baseline?.grading || (!plan.rescore && run.tally.attempts.some(isGraded))) return plan;

  const { added, removed } = pairingOf(baseline);
  const own = gradingOf(scorers, suite.directory, sources.digests.grade ?? {});
  const difference = gradingDifference(baseline.grading, own, [Boolean(removed), added > 0]);
  if (difference === baseline.gradingDifference) return plan;

  const scoring = { ...suite.scoring, baseline: { ...baseline, gradingDifference: difference } };
  return { ...plan, suite: { ...suite, scoring }, regrade: true };
}
