import type { MessagePort } from "node:worker_threads";
import { messageOf } from "../../core/errors.ts";
import type { Coordinator, Job, RunSetup } from "../../core/run/protocol.ts";

export interface ThreadTask {
  setup: RunSetup;
  port: MessagePort;
  /** The thread adds one to the first number several times a second, unless it is blocked. The second is its id. */
  pulse: Int32Array;
  /** The run's folder, where it is on this machine. */
  folder?: string;
}

/** A thread may be told which plugins to load, before it is given its one task. */
export type ThreadOrder = Pick<RunSetup, "uses"> | ThreadTask;

export interface ThreadCalls {
  run(job: Job): Promise<void>;
  close(): Promise<void>;
}

export const pulseEveryMs = 100;

/** Larger batches would keep each side idle while the other works through one. */
const largestBatch = 24;

/** A call names a method; a reply gives back its call's slot. A call with no slot wants no reply. */
type RpcMessage =
  { slot?: number; method: string; words: unknown[] } | { slot: number; result?: unknown; error?: string };
type Methods = Record<string, (...words: unknown[]) => unknown>;

/**
 * Carries calls both ways between two threads, several times for each trial. Messages travel in batches, as JSON,
 * which is quicker than a structured clone. Calls wait in an array, since a busy Map keeps finished trials alive.
 */
export class RpcLink<Remote> {
  readonly #send: (batch: string) => void;
  readonly #locals: Methods[];
  readonly #waiting: ({ resolve(result: unknown): void; reject(error: Error): void } | undefined)[] = [];
  readonly #freeSlots: number[] = [];
  #outbox: string[] = [];
  #closedBy: Error | undefined;

  /** What `send` is given must reach the other side's `receive`, in order. It may call the methods of `locals`. */
  constructor(send: (batch: string) => void, ...locals: object[]) {
    this.#send = send;
    this.#locals = locals as Methods[];
  }

  readonly receive = (batch: string): void => {
    if (this.#closedBy) return;
    for (const message of JSON.parse(batch) as RpcMessage[]) this.#receive(message);
  };

  /** Resolves to what the other side's method returns. */
  call<Result>(method: keyof Remote & string, ...words: unknown[]): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      const slot = this.#freeSlots.pop() ?? this.#waiting.length;
      this.#waiting[slot] = { resolve, reject };
      this.#post({ slot, method, words });
    });
  }

  tell(method: keyof Remote & string, ...words: unknown[]): void {
    this.#post({ method, words });
  }

  /** Fails the calls that are waiting, and hears no more. */
  close(reason: Error): void {
    this.#closedBy = reason;
    for (const waiting of this.#waiting.splice(0)) waiting?.reject(reason);
  }

  #receive(message: RpcMessage): void {
    if ("method" in message) {
      const { slot, method, words } = message;
      const returned = this.#locals.find((local) => method in local)?.[method]?.(...words);
      if (slot === undefined) return;
      (returned as Promise<unknown>).then(
        (result) => this.#post({ slot, result }),
        (error) => this.#post({ slot, error: messageOf(error) }),
      );
      return;
    }

    const waiting = this.#waiting[message.slot];
    this.#waiting[message.slot] = undefined;
    this.#freeSlots.push(message.slot);
    if (message.error === undefined) waiting?.resolve(message.result);
    else waiting?.reject(new Error(message.error));
  }

  #post(message: RpcMessage): void {
    const count = this.#outbox.push(JSON.stringify(message));
    if (count === 1) setImmediate(this.#flush);
    else if (count === largestBatch) this.#flush();
  }

  readonly #flush = (): void => {
    if (this.#outbox.length > 0 && !this.#closedBy) this.#send(`[${this.#outbox.join()}]`);
    this.#outbox = [];
  };
}

/** The coordinator at the other end of a link. */
export function coordinatorOver(link: RpcLink<Coordinator>): Coordinator {
  return {
    lease: (request) => link.call("lease", request),
    settle: (lease, settlement) => link.tell("settle", lease, settlement),
    callShared: (call) => link.call("callShared", call),
    readCache: (keys) => link.call("readCache", keys),
    writeCache: (key, cached) => link.tell("writeCache", key, cached),
    notify: (job, event) => link.tell("notify", job, event),
    saveOutput: (job, output) => link.call("saveOutput", job, output),
    saveGrade: (job, grade, broken) => link.tell("saveGrade", job, grade, broken),
    reclaim: () => undefined,
  };
}
