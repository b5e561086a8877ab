import type { Leases } from "../gateway/leases.ts";
import type { SharedBackends } from "../gateway/shared-backends.ts";
import type { TrialEvent } from "../plugin/events.ts";
import type { OutputDetail } from "../record/entries.ts";
import { loadDetail, storeDetail } from "../record/folder.ts";
import type { RecordWriter } from "../record/writer.ts";
import type { Masker } from "../secrets/masker.ts";
import type { OnProgress } from "./progress.ts";
import type {
  CachedReply,
  Coordinator,
  Grade,
  Job,
  Lease,
  LeaseRequest,
  Output,
  Settlement,
  SharedCall,
  SharedResult,
  StoredOutput,
} from "./protocol.ts";

/** After a judge has broken on this many new outputs in a row, no more are paid for. */
const judgeBrokenAfter = 16;

const resultOf = { candidate: "win", baseline: "loss", tie: "tie" } as const;

export interface ReplyStore {
  read(keys: string[]): CachedReply | undefined;
  write(key: string, cached: CachedReply): void;
  close(): void;
}

interface Parts {
  folder: string;
  writer: RecordWriter;
  leases: Leases;
  shared: SharedBackends;
  masker: Masker;
  cache?: ReplyStore;
  onProgress: OnProgress;
  edited(cell: number): boolean;
  /** Stops the run, resumably. */
  stop(reason: string): void;
}

/** The coordinator of one sitting. Messages about a job that is no longer under way are ignored. */
export class RunCoordinator implements Coordinator {
  readonly #parts: Parts;
  readonly #jobs = new Map<number, Job>();
  /** The outputs that threads stored themselves. They are read only if the job has to be graded again. */
  readonly #stored = new WeakMap<Job, StoredOutput>();
  /** The jobs whose output was made in this sitting, and the pairs that are compared for the first time. */
  readonly #generated = new WeakSet<Job>();
  /** The half of each job that runs again because its worker was lost. */
  readonly #repeated = new Map<number, "output" | "grade">();
  #judgeFailures = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  begin(job: Job): void {
    this.#jobs.set(job.id, job);
    if (job.pair && !job.pair.isRetry) this.#generated.add(job);
  }

  finish(job: number): void {
    this.#jobs.delete(job);
    this.#repeated.delete(job);
  }

  async lease(request: LeaseRequest): Promise<Lease | undefined> {
    const job = this.#jobs.get(request.job);
    return job && this.#parts.leases.grant(request, job.key, () => this.#jobs.get(request.job) === job);
  }

  settle(lease: number, settlement: Settlement): void {
    this.#parts.leases.settle(lease, settlement);
  }

  callShared(call: SharedCall): Promise<SharedResult> {
    return this.#parts.shared.call(this.#parts.leases, call);
  }

  async readCache(keys: string[]): Promise<CachedReply | undefined> {
    return this.#parts.cache?.read(keys);
  }

  writeCache(key: string, cached: CachedReply): void {
    this.#parts.cache?.write(key, cached);
  }

  notify(id: number, event: TrialEvent): void {
    const job = this.#jobs.get(id);
    const { comparer, against } = job?.pair ?? {};
    if (job) this.#parts.onProgress({ type: "event", key: job.key, event, comparer, against });
  }

  async saveOutput(id: number, output: Output | StoredOutput): Promise<void> {
    const job = this.#jobs.get(id);
    if (!job) return;

    if ("blob" in output) this.#stored.set(job, output);
    else job.output = output;
    this.#generated.add(job);
    await this.#appendOutput(job, output);
  }

  saveGrade(id: number, grade: Grade, broken?: Output): void {
    const { outcome, values, metrics, passes, classes, marks, scores, events } = grade;
    const job = this.#jobs.get(id);
    if (!job) return;

    const { writer, folder, onProgress } = this.#parts;
    // An executor's own message, about a lost thread, has not been through a trial's masker.
    const problem = grade.problem && this.#parts.masker.data(grade.problem);
    if (broken) this.#appendOutput(job, broken, true);
    const repeated = this.#repeated.get(id) === "grade";
    this.finish(id);
    if (job.pair) {
      const [{ comparer, against }, { winner, reason, ...leaning }] = [job.pair, grade.preference ?? {}];
      const failure = outcome === "unsupported" ? outcome : "error";
      const answer = { comparer, against, ...leaning, result: winner ? resultOf[winner] : failure } as const;
      const detail = { reason, events };
      writer.append(() => ({ type: "pair", ...job.key, ...answer, problem, ...storeDetail(folder, detail) }));
      onProgress({ type: "compared", key: job.key, ...answer });
    } else {
      const { cell, case: position, repeat, attempt } = job.key;
      const figures = {
        type: "grade" as const,
        cell,
        case: position,
        repeat,
        attempt,
        outcome,
        values,
        metrics,
        passes,
        classes,
        marks: repeated ? [...(marks ?? []), "repeated"] : marks,
        problem,
      };
      writer.append(() => Object.assign(figures, storeDetail(folder, { scores, events })));
      onProgress({ type: "graded", key: job.key, outcome });
    }

    // Only new outputs count, so that a resume gets past the cases on which a judge always breaks.
    if (!this.#generated.has(job) || !events.some(({ type }) => type === "model-call")) return;
    this.#judgeFailures = outcome === "error" ? this.#judgeFailures + 1 : 0;
    if (this.#judgeFailures === judgeBrokenAfter)
      this.#parts.stop(`grading broke on ${judgeBrokenAfter} outputs in a row: ${problem?.message}`);
  }

  reclaim(id: number): Job | undefined {
    const job = this.#jobs.get(id);
    const stored = job && this.#stored.get(job);
    if (job && stored) job.output = { ...stored, ...loadDetail<OutputDetail>(this.#parts.folder, stored) };
    if (job && !this.#repeated.has(id)) this.#repeated.set(id, job.output ? "grade" : "output");
    // The job is copied, so that leases still queued for the lost worker are seen to be unwanted.
    if (job) this.#jobs.set(id, { ...job });
    this.#parts.leases.abandon(id);
    return this.#jobs.get(id);
  }

  /** Entries are put together field by field, since spreading objects would take a tenth of the coordinator's time. */
  #appendOutput(job: Job, made: Output | StoredOutput, broke?: true): Promise<void> {
    const { writer, folder, edited } = this.#parts;
    const { cell, case: position, repeat, attempt } = job.key;
    let { marks, latencyMs, usage, cost } = made;
    if (this.#repeated.has(job.id)) marks = [...marks, "repeated"];
    if (edited(cell)) marks = [...marks, "edited-mid-run"];

    const type = "output" as const;
    const figures = { type, cell, case: position, repeat, attempt, marks, latencyMs, usage, cost, broke };
    if ("blob" in made) return writer.append(() => Object.assign(figures, { blob: made.blob }));
    const { output, data, changes, masks, events } = made;
    const detail = { output, data, changes, masks, events } satisfies Record<keyof OutputDetail, unknown>;
    return writer.append(() => Object.assign(figures, storeDetail<OutputDetail>(folder, detail)));
  }
}
