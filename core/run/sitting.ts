import { channel } from "node:diagnostics_channel";
import { rmSync } from "node:fs";
import { exitCodes, messageOf, ProbeError } from "../errors.ts";
import { RunCaps } from "../gateway/caps.ts";
import { Leases } from "../gateway/leases.ts";
import { SharedBackends } from "../gateway/shared-backends.ts";
import { type BoundBackend, bind } from "../plugin/bind.ts";
import { defaults } from "../plugin/catalogue.ts";
import type { FileUse } from "../plugin/definition.ts";
import type { Json, JsonObject } from "../plugin/model.ts";
import type { Entry } from "../plugin/ref.ts";
import type { Registry } from "../plugin/registry.ts";
import type { Executor } from "../plugin/run-contracts.ts";
import type { Caps, Manifest, SourceDigests } from "../record/entries.ts";
import { runFiles, storeDetail } from "../record/folder.ts";
import type { Run } from "../record/run.ts";
import { RecordWriter } from "../record/writer.ts";
import { reportMethod } from "../report/types.ts";
import { Masker } from "../secrets/masker.ts";
import type { Suite } from "../suite/schema.ts";
import { type ReplyStore, RunCoordinator } from "./coordinator.ts";
import { caseFor, countDue, duePairs, inOrder, jobFor, pairFor, type Schedule } from "./plan.ts";
import type { OnProgress } from "./progress.ts";
import type { Job, RunSetup } from "./protocol.ts";

/** When a backend stops the run, calls that are already under way get this long to finish and be saved. */
const graceMs = 3000;
/** Large cases narrow the window, so that memory stays flat. */
const windowBytes = 16 * 2 ** 20;

/** Announces runs to listeners that the caller knows nothing of, such as a tracer. */
const listeners = channel("probe:run");

export interface SittingOptions extends Omit<Manifest["settings"], "untilDecided" | "bets">, Caps {
  /** The executor that runs the trials. The default uses worker threads. */
  executor?: Entry;
  /** Stops the run at once, resumably. */
  signal?: AbortSignal;
  onProgress?: OnProgress;
  /** Sends every event of every trial to `onProgress`, and not only retries. */
  liveEvents?: boolean;
}

/** What the check of a suite and its cases has learnt. */
export interface CheckedSuite {
  backends: Map<string, BoundBackend>;
  secrets: Set<string>;
  uses: Map<string, RunSetup["uses"][number]>;
  fields: Set<string>;
  registry: Registry;
  revisions: { registry: Registry }[];
  filesOf(values: JsonObject, data?: Json): Promise<FileUse[]>;
}

export interface SittingPlan {
  run: Run;
  /** The suite with its secrets in place. The manifest's copy has them masked, and so cannot run. */
  suite: Suite;
  registry: Registry;
  check: CheckedSuite;
  sources: RunSources;
  /** Called once the record has the start of the sitting. By default, every trial that is due runs in order. */
  schedule?(): Schedule;
  /** Makes the sitting a rescore: every saved output is graded again, and nothing is generated. */
  rescore?: true;
  /** Voids the grades and puts the suite's scoring in force, as a rescore does, but also generates what is due. */
  regrade?: true;
}

/** The user's files behind a sitting. */
export interface RunSources {
  digests: SourceDigests;
  cacheKeys: NonNullable<RunSetup["cacheKeys"]>;
  openCache?(): ReplyStore;
  /** Notes in `digests` the data files that have changed under the run's programs, and says if there were any. */
  findWritten(atEnd?: true): boolean;
  /** Whether a script that the cell's program reads for each call differs from when the sitting began. */
  edited(cell: number): boolean;
}

/** A cap holds for the rest of a run, until it is given another value. */
export function capsOf(given: Caps, earlier: Caps = {}): Caps {
  return { maxCost: given.maxCost ?? earlier.maxCost, maxCalls: given.maxCalls ?? earlier.maxCalls };
}

/** One stretch of work on a run, from a `start` entry to a `seal`. The caller holds the run's lock. */
export class Sitting {
  readonly #plan: SittingPlan;
  readonly #options: SittingOptions;
  readonly #onProgress: OnProgress;
  readonly #masker: Masker;
  readonly #caps: Caps;
  readonly #leases: Leases;
  readonly #shared = new SharedBackends();
  readonly #writer: RecordWriter;
  #stopped: string | undefined;
  #writeFailure: unknown;
  #giveUp: () => void = () => {};
  readonly #givenUp = new Promise<void>((resolve) => {
    this.#giveUp = resolve;
  });

  constructor(plan: SittingPlan, options: SittingOptions) {
    this.#plan = plan;
    this.#options = options;
    for (const name of plan.run.manifest.secrets ?? []) plan.check.secrets.add(name);
    this.#masker = new Masker(plan.check.secrets);
    this.#onProgress = (progress) => {
      options.onProgress?.(progress);
      if (listeners.hasSubscribers) listeners.publish({ run: plan.run, progress });
    };
    this.#writer = new RecordWriter(plan.run, (error) => {
      this.#writeFailure = error;
      this.#stop("the record could not be written", 0);
    });
    const { tally } = plan.run;
    this.#caps = capsOf(options, tally.caps);
    // The calls in flight are paid for, so at a cap they are left to finish.
    const onReached = (reason: string): void => {
      this.#stopped ??= reason;
    };
    const capped = Object.values(this.#caps).some((cap) => cap !== undefined);

    this.#leases = new Leases(plan.check.backends.values(), options.concurrency, {
      // The entry waits for the disk only under a cap, where a power cut could otherwise let the run overspend.
      onCall: (entry) => this.#writer.append(() => entry, capped && entry.charged !== undefined),
      onSpend: (entry) => {
        entry.backend = this.#masker.text(entry.backend);
        this.#writer.append(() => entry);
      },
      onFatal: (reason) => this.#stop(reason, graceMs),
      caps: capped ? { budget: new RunCaps(this.#caps, tally), onReached } : undefined,
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#options;
    const interrupt = (): void => this.#stop("it was interrupted", 0);
    if (signal?.aborted) interrupt();
    signal?.addEventListener("abort", interrupt);

    try {
      await this.#runTrials();
    } finally {
      signal?.removeEventListener("abort", interrupt);
      this.#writer.close();
      await this.#shared.close();
    }

    if (this.#writeFailure) {
      const remedy = `What was saved is safe. Make room, then run: probe eval --resume ${this.#plan.run.folder}`;
      throw new ProbeError(
        `the record could not be written: ${messageOf(this.#writeFailure)}. ${remedy}`,
        exitCodes.cannotVouch,
      );
    }
  }

  async #runTrials(): Promise<void> {
    const { run, suite, registry, check, sources, rescore, regrade } = this.#plan;
    const { folder } = run;
    const { definition, options } = await bind(
      registry,
      "executors",
      this.#options.executor ?? { use: defaults().executor },
    );
    const notice = (text: string): void => this.#onProgress({ type: "notice", text });
    const opening = this.#shared.open(check.backends.values(), {
      directory: suite.directory,
      progress: (label, done, total) => this.#onProgress({ type: "task", label, done, total }),
    });
    await Promise.race([opening, this.#givenUp]);

    // Old reports are removed, so that no report stands beside a record that has moved on from it.
    for (const path of [runFiles(folder).report, runFiles(folder).page]) rmSync(path, { force: true });
    const plugins = Object.fromEntries(registry.plugins.map(({ path, digest }) => [path, digest]));
    await this.#writer.append(() => ({
      type: "start",
      at: new Date().toISOString(),
      plugins,
      caps: this.#caps,
      method: reportMethod,
      scoring: (rescore ?? regrade) && suite.scoring,
    }));

    if (Object.keys(sources.digests).length > 0) this.#record(sources);

    const cache = sources.openCache?.();
    const coordinator = new RunCoordinator({
      folder,
      cache,
      writer: this.#writer,
      leases: this.#leases,
      shared: this.#shared,
      masker: this.#masker,
      onProgress: this.#onProgress,
      edited: sources.edited,
      stop: (reason) => this.#stop(reason, graceMs),
    });
    const setup = {
      suite: { ...suite, plugins: Object.keys(plugins) },
      secrets: [...check.secrets],
      concealed: [folder, ...(run.manifest.suite.reading?.files ?? [run.manifest.cases.file ?? folder])],
      uses: [...check.uses.values()],
      checkouts: check.revisions.flatMap(({ registry }) => registry.checkout ?? []),
      cache: cache !== undefined,
      cacheKeys: sources.cacheKeys,
      liveEvents: this.#options.liveEvents || listeners.hasSubscribers,
    };

    const executor = await definition.open(options, setup, coordinator, {
      folder,
      backends: Object.fromEntries(Array.from(check.backends.values(), ({ id, entry }) => [id, entry])),
      masked: run.manifest.masked ?? [],
      rescore: rescore ?? false,
      plugins,
      filesOf: (job) => check.filesOf(job.case.values, job.output?.data),
      notice,
      stop: (reason) => this.#stop(reason, 0),
    });
    try {
      await Promise.race([this.#dispatch(executor, coordinator, sources), this.#givenUp]);
    } finally {
      this.#leases.close();
      await executor.close();
      this.#leases.abandon();
      cache?.close();
    }

    if (sources.findWritten(true)) this.#record(sources);
    const stopped = this.#stopped && this.#masker.message(this.#stopped);
    await this.#writer.append(() => ({ type: "seal", at: new Date().toISOString(), stopped }));
  }

  /** Keeps twice as many jobs under way as there are calls allowed, so that a free slot is taken at once. */
  async #dispatch(executor: Executor, coordinator: RunCoordinator, sources: RunSources): Promise<void> {
    const { run, rescore = false } = this.#plan;
    const toRun = countDue(run.tally, rescore);
    this.#onProgress({ type: "start", folder: run.folder, trials: run.tally.size, toRun });

    const concurrency = Math.max(this.#leases.concurrency, 4);
    const roomFor = Math.floor(windowBytes / run.cases.meanBytes);
    const window = Math.min(2 * concurrency, Math.max(roomFor, 2));
    const schedule = this.#plan.schedule?.() ?? inOrder(run.tally, rescore);
    const waiting: (() => void)[] = [];
    const read = caseFor(run, this.#plan.check.fields);
    const begun = new Set<number>();
    let lastId = 0;

    const perform = async (job: Job): Promise<void> => {
      coordinator.begin(job);
      await executor.run(job);
      coordinator.finish(job.id);
    };
    const work = async (): Promise<void> => {
      for (let key = schedule.next(); key !== "done" && !this.#stopped; key = schedule.next()) {
        if (key === "wait") {
          await new Promise<void>((wake) => waiting.push(wake));
          continue;
        }

        await perform(jobFor(run, key, ++lastId, read));
        // A file that has changed by the end of a cell's first trial is taken for the cell's own log or state.
        if (begun.size < begun.add(key.cell).size && sources.findWritten()) this.#record(sources);
        schedule.finished(key);
        for (const wake of waiting.splice(0)) wake();
      }
    };
    await Promise.all(Array.from({ length: window }, work));

    // A pair needs both of its outputs, so pairs follow the trials. The loops below share one generator.
    const pairs = duePairs(run.tally);
    const compare = async (): Promise<void> => {
      for (const key of pairs) {
        if (this.#stopped) return;
        await perform({ ...jobFor(run, key, ++lastId, read), pair: pairFor(run, key) });
      }
    };
    await Promise.all(Array.from({ length: window }, compare));
  }

  #record({ digests }: RunSources): void {
    this.#writer.append(() => ({ type: "sources", ...storeDetail(this.#plan.run.folder, digests) }));
  }

  #stop(reason: string, afterMs: number): void {
    this.#stopped ??= reason;
    this.#leases.close();
    if (afterMs === 0) this.#giveUp();
    else setTimeout(this.#giveUp, afterMs).unref();
  }
}
