import pLimit from "p-limit";
import type { Executor } from "../../core/plugin/run-contracts.ts";
import type { Coordinator, Job, RunSetup, SittingContext } from "../../core/run/protocol.ts";
import { ThreadLost, WorkerThread } from "./thread.ts";

/** Another thread is started only when each has this many trials. */
const trialsBeforeAnotherThread = 4;
/** How many suspects may be run at once, each alone on a thread. */
const soloThreads = 4;

/** Runs many trials on each thread. When a thread is lost they run again singly, to find the one at fault. */
export class ThreadExecutor implements Executor {
  readonly #setup: RunSetup;
  readonly #coordinator: Coordinator;
  readonly #maxThreads: number;
  readonly #folder: string | undefined;
  readonly #soloLimit = pLimit(soloThreads);
  #shared: WorkerThread[] = [];
  #solo: WorkerThread[] = [];
  readonly #notice: ((text: string) => void) | undefined;
  #lastLoss: ThreadLost | undefined;
  #closed = false;

  constructor(
    setup: RunSetup,
    coordinator: Coordinator,
    maxThreads: number,
    { notice, folder }: Partial<SittingContext> = {},
  ) {
    this.#notice = notice;
    this.#setup = setup;
    this.#coordinator = coordinator;
    this.#maxThreads = maxThreads;
    this.#folder = folder;
  }

  async run(job: Job): Promise<void> {
    const lost = await lostBy(this.#sharedThread().run(job));
    const suspect = lost && !this.#closed && this.#coordinator.reclaim(job.id);
    if (!suspect) return;

    if (lost !== this.#lastLoss)
      this.#notice?.(
        `A trial broke a thread: ${lost.message}. The thread's trials run again, marked "repeated".`,
      );
    this.#lastLoss = lost;
    await this.#soloLimit(() => this.#runAlone(suspect, false));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#shared, ...this.#solo].map((thread) => thread.close()));
  }

  #sharedThread(): WorkerThread {
    if (this.#shared.some(({ lost }) => lost)) this.#shared = this.#shared.filter(({ lost }) => !lost);
    let idlest = this.#shared[0];
    for (const thread of this.#shared) if (idlest && thread.load < idlest.load) idlest = thread;
    if (idlest && (idlest.load < trialsBeforeAnotherThread || this.#shared.length === this.#maxThreads))
      return idlest;

    // A shared thread gets less time, since a stuck trial holds up its neighbours. Alone, a trial gets the whole
    // limit.
    const { stallSeconds } = this.#setup.suite.limits;
    return this.#start(this.#shared, Math.min(stallSeconds, Math.max(stallSeconds / 4, 2)));
  }

  async #runAlone(job: Job, fresh: boolean): Promise<void> {
    if (this.#closed) return;

    this.#solo = this.#solo.filter(({ lost }) => !lost);
    const idle = this.#solo.find(({ load }) => load === 0);
    if (fresh) idle?.dismiss();
    const thread = (!fresh && idle) || this.#start(this.#solo, this.#setup.suite.limits.stallSeconds);

    const lost = await lostBy(thread.run(job));
    const again = lost && !this.#closed && this.#coordinator.reclaim(job.id);
    if (!again) return;
    // An earlier trial may have left the timer that killed this thread, so a death needs a fresh one as proof.
    if (!lost.stuck && thread.served > 1) return this.#runAlone(again, true);

    saveLoss(this.#coordinator, again, lost.message);
  }

  #start(group: WorkerThread[], stallSeconds: number): WorkerThread {
    const thread = new WorkerThread(
      { setup: this.#setup, folder: this.#folder },
      this.#coordinator,
      stallSeconds,
    );
    group.push(thread);
    return thread;
  }
}

/** Records as an error a job that has been shown to take down whatever runs it. */
export function saveLoss(coordinator: Coordinator, job: Job, how: string): void {
  const problem = {
    source: "thread",
    message: `${job.pair ? "a comparer" : job.output ? "a scorer" : "a plugin"} broke: ${how}`,
  } as const;
  const broken = job.output ? undefined : { output: "", marks: [], latencyMs: 0, events: [] };
  coordinator.saveGrade(job.id, { outcome: "error", problem, scores: [], events: [] }, broken);
}

async function lostBy(work: Promise<void>): Promise<ThreadLost | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof ThreadLost) return error;
    throw error;
  }
}
