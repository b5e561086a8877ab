import type { SittingOptions } from "../../core/run/sitting.ts";
import type { SuiteInput } from "../../core/suite/schema.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { type CreateOptions, createRun } from "./create.ts";
import { prepareExecutor } from "./executor.ts";
import { Preflight } from "./preflight.ts";
import { type ReportOptions, type Result, writeReports } from "./result.ts";
import { sit } from "./sit.ts";

export interface EvaluateOptions extends CreateOptions, SittingOptions, ReportOptions {}

/** Runs a suite, given as a path or an object. A run that stops early still returns its report. */
export async function evaluate(
  input: string | SuiteInput | LoadedSuite,
  options: EvaluateOptions = {},
): Promise<Result> {
  await prepareExecutor(options.executor);
  const preflight = await Preflight.open(input, options);
  try {
    return await runChecked(preflight, options);
  } finally {
    preflight.close();
  }
}

async function runChecked(preflight: Preflight, options: EvaluateOptions): Promise<Result> {
  const { loaded, placed, check } = preflight;
  if (options.untilDecided && loaded.suite.scoring.gate) {
    const text = "The gate is about all the cases, so a run that stops early may leave it unknown.";
    options.onProgress?.({ type: "notice", text });
  }
  const gaps = loaded.suite.cells.flatMap(
    ({ revision }) => revision?.gaps.map((gap) => `Not rebuilt: ${gap}`) ?? [],
  );
  for (const text of new Set([...(loaded.suite.amendments ?? []), ...gaps]))
    options.onProgress?.({ type: "notice", text });

  // The check has yet to meet the scorers whose options differ from case to case.
  const scorers = loaded.suite.scoring.scorers.map(({ use }): ["scorers", string] => ["scorers", use]);
  await prepareExecutor(options.executor, [...check.uses.values(), ...scorers]);

  const { run, unlock } = await createRun(preflight, options);
  try {
    // The stored scoring holds the baseline. A trial puts back any secret that was masked in it.
    const suite = { ...placed, scoring: run.tally.scoring };
    await sit({ run, suite, registry: loaded.registry, check }, options);
    return await writeReports(run, loaded.registry, options);
  } finally {
    run.close();
    unlock();
  }
}
