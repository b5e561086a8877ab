import { exitCodes, InputError, ProbeError } from "../../core/errors.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import type { StoredCase } from "../../core/record/case-index.ts";
import type { Caps, CaseSelection, Manifest } from "../../core/record/entries.ts";
import type { OnProgress } from "../../core/run/progress.ts";
import { Masker, unmaskScorers } from "../../core/secrets/masker.ts";
import type { Scoring, Suite, SuiteInput } from "../../core/suite/schema.ts";
import { refuseCredentials } from "../refuse-credentials.ts";
import { BaselineMatch } from "../retained/baseline.ts";
import type { RevisedSuite } from "../revisions/against.ts";
import { requireDeclaredFiles } from "../sources/cache-keys.ts";
import { checkCase, streamCases } from "../suites/case-stream.ts";
import { SuiteCheck } from "../suites/check.ts";
import { amend, type LoadedSuite, loadSuite, type SuiteOverrides } from "../suites/load.ts";
import { locate, located } from "../suites/source.ts";
import { requireComparable } from "./comparable.ts";
import { checkExecutor } from "./executor.ts";
import { fieldsRead } from "./fields-read.ts";
import { requirePrices } from "./prices.ts";
import { CaseFilter, type SelectionOptions } from "./selection.ts";
import { betsFor, type EarlierRates, readEarlierRates } from "./steering.ts";

const maxTrials = 20_000_000;

export interface PreflightOptions
  extends Omit<SuiteOverrides, "scoringOnly" | "cellsOnly" | "rewrite">,
    SelectionOptions,
    Caps {
  /** A git revision. Each cell is compared with its own self as it is there. */
  against?: string;
  /** Take only the first cases. */
  limit?: number;
  /** Take the cases in a shuffled order, and stop each comparison once it is decided. */
  untilDecided?: boolean;
  /** Under `untilDecided`: the folder of an earlier run, whose results steer the bets. True is the suite's latest. */
  steer?: string | true;
  /** False runs the cells as they are written, with no amendment such as a promoted candidate. */
  promoted?: boolean;
  executor?: Entry;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

/** Adds to the check the cells that are at revisions, and gives the suite that a sitting runs. */
export async function placeRevisions(
  suite: Suite,
  check: SuiteCheck,
  revisions: RevisedSuite["revisions"] = [],
  remote = false,
): Promise<Suite> {
  if (revisions.length === 0) return suite;
  if (remote)
    throw new InputError(
      "a revision is built on this machine, so remote workers cannot run it. Leave out --executor.",
    );
  return (await import("../revisions/cells.ts")).placeCells(suite, check, revisions);
}

/** Everything that can refuse a suite before its first call. A run and a dry run both go through it. */
export class Preflight {
  readonly loaded: LoadedSuite & Partial<RevisedSuite>;
  /** The suite as a sitting runs it, in which a cell at a revision has the paths of its checkout. */
  readonly placed: Suite;
  readonly check: SuiteCheck;
  /** The fields that settle the spelling of the cases' columns. */
  readonly fields: string[];
  /** Known once the cases have been read. */
  pairing: Pick<Scoring, "baseline" | "fields"> = {};
  /** Whether the limit or the selection left any case out. */
  isLimited = false;
  selection: CaseSelection | undefined;
  readonly #options: PreflightOptions;
  #earlier: EarlierRates | undefined;

  private constructor(loaded: LoadedSuite, placed: Suite, check: SuiteCheck, options: PreflightOptions) {
    this.placed = placed;
    this.loaded = loaded;
    this.check = check;
    this.fields = [...check.fields];
    this.#options = options;
  }

  /** A suite that is already loaded is taken as it is. Under `against`, close the preflight when done. */
  static async open(input: string | SuiteInput | LoadedSuite, options: PreflightOptions): Promise<Preflight> {
    if (options.steer && !options.untilDecided) throw new InputError("--steer goes with --until-decided");

    const isLoaded = typeof input === "object" && "registry" in input;
    const loaded = isLoaded ? input : await loadSuite(input, options);
    if (!isLoaded && options.promoted !== false) await amend(loaded);
    if (options.against === undefined) return Preflight.#check(loaded, options);

    // A set-up may take minutes, so today's suite is checked first.
    await Preflight.#check(loaded, { ...options, untilDecided: false });
    const revised = await (await import("../revisions/against.ts")).withBaselinesAt(
      options.against,
      loaded,
      options,
    );
    return Preflight.#check(revised, options).catch((error) => {
      for (const revision of revised.revisions) revision.close();
      throw error;
    });
  }

  static async #check(loaded: Preflight["loaded"], options: PreflightOptions): Promise<Preflight> {
    const { suite, registry, paths, source, revisions } = loaded;
    if (options.untilDecided && suite.cells.length < 2) {
      throw new InputError("--until-decided needs two or more cells to compare");
    }

    if (revisions || options.against === undefined) requireComparable(suite, options);
    const remote = await checkExecutor(registry, options.executor, suite.directory);
    located(source, () => refuseCredentials(suite, paths));
    if (!remote) unmaskScorers([...suite.scoring.scorers, ...(suite.scoring.comparers ?? [])]);
    const check = await SuiteCheck.open(suite, registry, paths, remote, true).catch((error) =>
      Promise.reject(locate(error, source)),
    );
    requireDeclaredFiles(check, suite.directory);
    const earlier = options.steer ? await readEarlierRates(options.steer, suite) : undefined;

    const preflight = new Preflight(
      loaded,
      await placeRevisions(suite, check, revisions, remote),
      check,
      options,
    );
    preflight.#earlier = earlier;
    return preflight;
  }

  /** How a run of these cases bets, if it is to stop at its verdicts. */
  betsFor(ids: readonly string[]): Manifest["settings"]["bets"] {
    return this.#options.untilDecided ? betsFor(ids, this.#earlier) : undefined;
  }

  /** Removes the checkouts of revisions. */
  close(): void {
    for (const revision of this.loaded.revisions ?? []) revision.close();
  }

  /** Checks the cases and yields them a batch at a time, each as it was read and as it may be stored. */
  async *cases(): AsyncGenerator<{ plain: string; stored: StoredCase; line: string }[]> {
    const { suite, cases, source, registry } = this.loaded;
    const { limit = Infinity, signal } = this.#options;
    const named = await fieldsRead(suite, this.check, registry);
    const match = located(source, () => new BaselineMatch(suite, named));
    const filter = await CaseFilter.open(this.#options, suite);
    let room = limit;
    let masker: Masker | undefined;
    let trials = 0;

    for await (const next of streamCases({
      ...suite,
      cases,
      fields: this.fields,
      limit: filter ? Infinity : limit + 1,
    })) {
      const taken = filter ? next.filter(({ stored }) => filter.takes(stored)) : next;
      const batch = taken.slice(0, room);
      room -= batch.length;
      this.isLimited ||= batch.length < next.length;
      if (signal?.aborted) throw new ProbeError("interrupted before the first call", exitCodes.cannotVouch);
      trials += batch.length * suite.cells.length * suite.repeats;
      if (trials > maxTrials) {
        throw new InputError(
          `the run would have over ${maxTrials} trials. Use --limit, or fewer cells or repeats.`,
        );
      }

      const checked = [];
      for (const read of batch) {
        await checkCase(this.check, read, source);
        // The first case has by now shown the secrets inside templated options too.
        masker ??= new Masker(this.check.secrets);

        const plain = JSON.stringify(read.stored);
        const stored = masker.text(plain) === plain ? read.stored : masker.stored(read.stored);
        match.add(stored);
        checked.push({ plain, stored, line: stored === read.stored ? plain : JSON.stringify(stored) });
      }
      yield checked;
    }

    this.selection = filter?.finish();
    requirePrices(this.check.backends.values(), this.#options);
    const fields = await fieldsRead(suite, this.check, registry);
    this.pairing = { fields, baseline: located(source, () => match.baseline(fields)) };
  }
}
