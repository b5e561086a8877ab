import type { Checkout } from "../environment.ts";
import type { BackendFault, Billed } from "../errors.ts";
import type { Case } from "../plugin/context.ts";
import type { FileUse } from "../plugin/definition.ts";
import type { TrialEvent } from "../plugin/events.ts";
import type { Configured } from "../plugin/kinds.ts";
import type { Delta, ModelReply, ModelRequest, Usage } from "../plugin/model.ts";
import type { Entry } from "../plugin/ref.ts";
import type {
  AttemptKey,
  GradeDetail,
  GradeFigures,
  Mask,
  OutputDetail,
  OutputFigures,
  PairLeaning,
  PairWinner,
} from "../record/entries.ts";
import type { Suite } from "../suite/schema.ts";

/** What passes between the coordinator and wherever trials run. All of it is plain data. */

export interface RunSetup {
  suite: Suite;
  /** The variables whose values must be masked. */
  secrets: string[];
  /** The plugins that the suite names. They load first, so that no trial's latency includes that. */
  uses: [Configured, string][];
  /** Paths that no workspace may show. */
  concealed?: string[];
  /** The suite's folder at the coordinator, where `suite.directory` is another machine's copy of it. */
  origin?: string;
  /** The git revisions that some cells are at. */
  checkouts?: Checkout[];
  cache: boolean;
  /** By backend: a digest of the files that its replies depend on, or false if it must not be cached. */
  cacheKeys?: Record<string, string | false>;
  /** Send the coordinator every event as it happens, and not only retries. */
  liveEvents: boolean;
}

/** What an executor needs of its sitting when the trials run on other machines. */
export interface SittingContext {
  /** The run's folder. */
  folder: string;
  /** The entry of each backend that may be leased, by its id. */
  backends: Record<string, Entry>;
  /** The secrets that the manifest's suite has as masks, which are put back before it runs. */
  masked: string[];
  /** Only grading is left, so nothing that the cells alone use is needed. */
  rescore: boolean;
  /** The digest of each of the user's plugins, by its path. */
  plugins: Record<string, string>;
  filesOf(job: Job): Promise<FileUse[]>;
  notice(text: string): void;
  /** Stops the run, resumably. */
  stop(reason: string): void;
}

/** A comparer's answer. */
export interface Preference extends Pick<PairLeaning, "orders"> {
  winner: PairWinner;
  reason?: string;
}

export type Output = OutputFigures & OutputDetail;
export type StoredOutput = OutputFigures & { blob: string };
/** The grade of a pair has no scores, and has a `preference` unless its comparer broke. */
export type Grade = GradeFigures & GradeDetail & { preference?: Preference & PairLeaning };

export interface Job {
  /** The job's number, unique within the sitting. */
  id: number;
  key: AttemptKey;
  /** The case as the run stored it, with its secrets masked. */
  case: Case & { masks?: Mask[] };
  /** Set when the output is already saved, and only grading is left. */
  output?: Output;
  /** Set when the job is to compare `output` with the baseline's. `isRetry` follows an error of the comparer. */
  pair?: { comparer: string; against: number; baseline: Output; isRetry: boolean };
}

export interface LeaseRequest {
  job: number;
  phase: "output" | "grade" | "user";
  /** Names the backend among those that the suite declares. */
  backend: string;
  /** The most input that the call can be billed for. */
  inputTokens: number;
  maxTokens?: number;
  /** Where the call set no `maxTokens`, the range within which a cap on cost chooses one. */
  room?: { least: number; most: number };
  /** Set for work that makes calls of its own, with the most that it says it can spend. */
  metered?: { maxCost?: number };
}

export interface Lease {
  id: number;
  /** False while the backend is down, so that a dead server does not make every trial wait out its retries. */
  mayRetry: boolean;
  /** The call's worst case in dollars, where that is known. An attempt of unknown cost is charged this much. */
  worstCost?: number;
  /** Under a cap on cost, the reply length that is paid for, where the call set none. */
  maxTokens?: number;
}

export type Settlement =
  | { fault?: undefined; usage?: Usage; cost?: number }
  /** `again` says whether the call will be tried again, after `waitMs`. */
  | { fault: BackendFault; message: string; waitMs: number; again: boolean; billed: Billed };

/** Settles a call that will never be answered. */
export const cutOff: Extract<Settlement, { again: boolean }> = {
  fault: "rejected",
  message: "",
  waitMs: 0,
  again: false,
  billed: "unknown",
};

export const notBilled: Settlement = { ...cutOff, billed: "nothing" as const };

export interface CachedReply {
  reply: ModelReply;
  latencyMs: number;
}

export interface SharedCall {
  lease: number;
  request: ModelRequest;
  case: Case;
  repeat: number;
}

export type SharedResult =
  { reply: ModelReply } | { fault: BackendFault; message: string; retryAfterMs?: number; billed: Billed };

/** The one place that holds the limits and writes the record. */
export interface Coordinator {
  /** Resolves when the call is on record and may start, or to nothing once the run has stopped. */
  lease(request: LeaseRequest): Promise<Lease | undefined>;
  settle(lease: number, settlement: Settlement): void;
  /** Calls a backend that is open in the coordinator. Settling the lease cancels the call. Deltas stay in its thread. */
  callShared(call: SharedCall, onDelta?: (delta: Delta) => void): Promise<SharedResult>;
  /** The cached reply under any of the keys. */
  readCache(keys: string[]): Promise<CachedReply | undefined>;
  writeCache(key: string, cached: CachedReply): void;
  /** An event to show at once, such as a retry. */
  notify(job: number, event: TrialEvent): void;
  /** Resolves once the output is on disk. A thread may have stored the detail of a large one itself. */
  saveOutput(job: number, output: Output | StoredOutput): Promise<void>;
  /** Records a job's grade. `broken` is the transcript of a strategy that gave no output. */
  saveGrade(job: number, grade: Grade, broken?: Output): void;
  /** The job's worker is lost: frees its leases, and returns the job with whatever it had saved. */
  reclaim(job: number): Job | undefined;
}
