import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../core/errors.ts";
import { parseOptions } from "../../core/plugin/options.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { readManifest, runFiles } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { caseFor, countDue, duePairs } from "../../core/run/plan.ts";
import { capsOf, type SittingOptions } from "../../core/run/sitting.ts";
import { Masker, unmask } from "../../core/secrets/masker.ts";
import type { SuiteSource } from "../../core/suite/document.ts";
import { type Limits, type Suite, type SuiteInput, suiteSchema } from "../../core/suite/schema.ts";
import { takeLock, viewerMs } from "../lock.ts";
import { BaselineMatch } from "../retained/baseline.ts";
import { requireSameCases } from "../sources/same-cases.ts";
import { checkCase } from "../suites/case-stream.ts";
import { SuiteCheck } from "../suites/check.ts";
import { loadSuite } from "../suites/load.ts";
import { openSuite } from "../suites/open.ts";
import { locate, located, shortPath } from "../suites/source.ts";
import { requireComparable } from "./comparable.ts";
import { checkExecutor } from "./executor.ts";
import { fieldsOnRescore } from "./fields-read.ts";
import { placeRevisions } from "./preflight.ts";
import { requirePrices, withPricesOf } from "./prices.ts";
import { requireRoomToRegrade } from "./regrading.ts";
import { type ReportOptions, type Result, writeReports } from "./result.ts";
import { sit } from "./sit.ts";

/** Further sittings on a run that has begun. */

/** Finishes a run as its manifest describes it, asking again only for trials that are missing or in error. */
export function resume(folder: string, options: SittingOptions & ReportOptions = {}): Promise<Result> {
  return withRun(folder, async (run, began, gradedEarlier) => {
    const { manifest, tally } = run;
    await requireSameCases(run, began);
    if (tally.sealed && countDue(tally, false) === 0 && duePairs(tally).next().done && !run.end.torn) {
      return writeReports(run, await Registry.open(), options);
    }

    if (manifest.imported) {
      throw new InputError(
        `${folder} was imported from ${manifest.imported.from}, so Probe cannot run its trials. ` +
          "Finish them there and import again, or grade its outputs with probe rescore.",
      );
    }

    const registry = await Registry.open(began.plugins);
    const limits = (await limitsNow(began.file)) ?? began.limits;
    const suite = await withPricesOf(manifest, { ...began, limits }, registry);
    // Any case may name a judge, and so a backend and its secret, in scorers of its own.
    const check = await checkStored(run, suite, registry, options);
    const revisions = suite.revision?.plugins
      ? await (await import("../revisions/against.ts")).reopenRevisions(suite, options)
      : [];
    try {
      const remote = await checkExecutor(registry, options.executor, suite.directory);
      const placed = await placeRevisions(suite, check, revisions, remote);
      // The first case shows the backends and secrets inside the templated options of a revision's cells.
      if (revisions.length > 0) await check.checkCase(caseFor(run, check.fields)(0).values);
      requirePrices(check.backends.values(), capsOf(options, tally.caps));

      const { concurrency = manifest.settings.concurrency, cache = manifest.settings.cache } = options;
      const plan = { run, suite: placed, registry, check, regrade: gradedEarlier || undefined };
      if (gradedEarlier) {
        await requireRoomToRegrade(plan, suite.scoring, options);
        const text =
          "An earlier Probe graded this run by other rules, so its saved outputs are graded again.";
        options.onProgress?.({ type: "notice", text });
      }
      await sit(plan, { ...options, concurrency, cache });
    } finally {
      for (const revision of revisions) revision.close();
    }
    return writeReports(run, registry, options);
  });
}

export interface RescoreOptions extends SittingOptions {
  /** Whose `score`, `compare`, `sections`, `gate`, `limits` and `plugins` to use. By default, those now in the run's suite file. */
  suite?: string | Partial<SuiteInput>;
}

/** Grades a run's saved outputs again, with no new generation. */
export function rescore(folder: string, options: RescoreOptions = {}): Promise<Result> {
  return withRun(folder, async (run, began) => {
    await requireRescorable(run, began);
    const input = options.suite ?? (began.file && existsSync(began.file) ? began.file : undefined);
    const loaded =
      input === undefined ? undefined : await loadSuite(input as SuiteInput, { scoringOnly: true });
    if (run.manifest.imported) requireRegradable(run, loaded !== undefined);
    if (!loaded)
      options.onProgress?.({
        type: "notice",
        text: "There is no suite file, so the run's own scorers are used.",
      });
    if (!run.manifest.imported) await requireSameCases(run, began, loaded?.cases);

    // With no cells to check, the keys of the backends that gave the outputs are not needed.
    const { scoring, limits, plugins } = loaded?.suite ?? began;
    requireComparable({ ...began, scoring }, run.manifest.settings);
    const registry = loaded?.registry ?? (await Registry.open(plugins));
    const check = await checkStored(run, { ...began, scoring, cells: [] }, registry, options, loaded?.source);
    requirePrices(check.backends.values(), capsOf(options, run.tally.caps));
    await requireRoomToRegrade({ run, registry, check }, scoring, options);

    const fields = await fieldsOnRescore(run, { ...began, scoring }, check, registry);
    const baseline = loaded
      ? located(loaded.source, () =>
          new BaselineMatch({ ...loaded.suite, cells: began.cells }, fields).of(run),
        )
      : scoring.baseline;
    const suite = {
      ...began,
      limits,
      scoring: { ...new Masker(check.secrets).data(scoring), baseline, fields },
    };

    const { concurrency = run.manifest.settings.concurrency } = options;
    await sit({ run, suite, registry, check, rescore: true }, { ...options, concurrency });
    return writeReports(run, registry);
  });
}

/** A rescore voids every grade first, so it is refused where no new grade could be given. */
async function requireRescorable({ folder }: Run, { workspace, plugins }: Suite): Promise<void> {
  if (!workspace || !(await (await Registry.open(plugins)).find("workspaces", workspace.use)).live) return;
  throw new InputError(
    `${shortPath(folder)} cannot be rescored: each trial was graded in its own live container, which is gone. ` +
      "Its grades are kept. Run the suite again.",
  );
}

/** The scorers of an imported run stayed with the program that made it, as its outputs may have. */
function requireRegradable({ folder, tally }: Run, hasSuite: boolean): void {
  const imported = `${shortPath(folder)} was imported`;
  if (!tally.attempts.some((_, index) => tally.gradable(index)))
    throw new InputError(`${imported} without its outputs, so there is nothing to grade`);
  if (!hasSuite) throw new InputError(`${imported}, so it has no suite. Name one with --suite FILE.`);
}

/** Holds the run's lock, and gives the work its suite as the record has it, and whether grades of 0.1.0 stand. */
async function withRun(
  path: string,
  work: (run: Run, suite: Suite, gradedEarlier: boolean) => Promise<Result>,
): Promise<Result> {
  const folder = resolve(path);
  if (!existsSync(folder)) throw new InputError(`there is no run at ${path}`);
  readManifest(folder);

  const unlock = takeLock(runFiles(folder).lock, shortPath(folder), viewerMs);
  let run: Run | undefined;
  try {
    let [isEarlier, gradedEarlier] = [false, false];
    run = await Run.open(folder, (entry) => {
      if (entry.type === "start") isEarlier = entry.method === undefined;
      if (entry.type === "start" && entry.scoring) gradedEarlier = false;
      if (entry.type === "grade") gradedEarlier ||= isEarlier;
    });
    const { manifest, tally } = run;
    const suite = unmask(manifest.suite, manifest.masked ?? []);
    const plugins = [...new Set([...suite.plugins, ...Object.keys(tally.plugins)])];
    return await work(run, { ...suite, scoring: tally.scoring, plugins }, gradedEarlier);
  } finally {
    run?.close();
    unlock();
  }
}

/** A limit only turns a trial into an error, so one that was raised after such an error is taken up. */
async function limitsNow(file: string | undefined): Promise<Limits | undefined> {
  if (!file || !existsSync(file)) return undefined;

  const source = await openSuite(file);
  return located(source, () => parseOptions(suiteSchema.pick({ limits: true }).loose(), source.value).limits);
}

/** Checks a suite against a run's own cases, or against those at `positions`. */
export async function checkStored(
  run: Run,
  suite: Suite,
  registry: Registry,
  { executor }: SittingOptions,
  source?: SuiteSource,
  positions: Iterable<number> = run.cases.ids.keys(),
): Promise<SuiteCheck> {
  const remote = await checkExecutor(registry, executor, suite.directory);
  const check = await SuiteCheck.open(suite, registry, [], remote).catch((error) =>
    Promise.reject(locate(error, source)),
  );
  const read = caseFor(run, check.fields);
  for (const position of positions) {
    const place = `${shortPath(runFiles(run.folder).cases)}:${position + 1}`;
    await checkCase(check, { stored: read(position), place }, source);
  }
  return check;
}
