import { MessageChannel, type MessagePort } from "node:worker_threads";
import { messageOf } from "../../core/errors.ts";
import type { Coordinator, Job } from "../../core/run/protocol.ts";
import { pulseEveryMs, RpcLink, type ThreadCalls, type ThreadTask } from "./link.ts";
import { takeThread } from "./pool.ts";
import { Stall } from "./stall.ts";

/** A thread ended with jobs on it. */
export class ThreadLost extends Error {
  readonly stuck: boolean;

  constructor(message: string, stuck: boolean) {
    super(message);
    this.stuck = stuck;
  }
}

/** One worker thread, and its watchdog. */
export class WorkerThread {
  /** Jobs under way, and jobs ever given. */
  load = 0;
  served = 0;
  lost: ThreadLost | undefined;
  readonly #link: RpcLink<ThreadCalls>;
  readonly #port: MessagePort;
  readonly #thread = takeThread();
  readonly #watchdog: NodeJS.Timeout;

  constructor(run: Pick<ThreadTask, "setup" | "folder">, coordinator: Coordinator, stallSeconds: number) {
    const { port1, port2 } = new MessageChannel();
    const pulse = new Int32Array(new SharedArrayBuffer(8));
    this.#link = new RpcLink((batch) => port1.postMessage(batch), coordinator);
    this.#port = port1.on("message", this.#link.receive);

    const onEnd = (cause: string): void => {
      // What the thread sent before it died may still be in the port, and gets a turn to arrive.
      if (!this.lost)
        setTimeout(() => this.#lose(new ThreadLost(`it ended its thread: ${cause}`, false)), 10);
    };
    this.#thread.on("error", (error) => onEnd(messageOf(error)));
    this.#thread.on("exit", (code) => onEnd(`it exited with code ${code}`));
    this.#thread.postMessage({ ...run, port: port2, pulse } satisfies ThreadTask, [port2]);

    // Silence is counted in ticks, not by the clock, so that a suspended process does not look stuck.
    let last = 0;
    let stall: Stall | undefined;
    this.#watchdog = setInterval(() => {
      const now = Atomics.load(pulse, 0);
      stall = now === last && now > 0 ? (stall ?? new Stall(Atomics.load(pulse, 1))) : undefined;
      last = now;
      if (stall && stall.after(2 * pulseEveryMs) >= stallSeconds * 1000) {
        this.#lose(new ThreadLost(`it blocked its thread for ${stallSeconds} s (limits.stallSeconds)`, true));
      }
    }, 2 * pulseEveryMs);
  }

  /** Throws `ThreadLost` if the thread ends first. */
  async run(job: Job): Promise<void> {
    this.load += 1;
    this.served += 1;
    try {
      await this.#link.call("run", job);
    } catch (error) {
      // A job that cannot even report its failure is treated like one that took its thread down.
      this.#lose(new ThreadLost(`it broke the harness: ${messageOf(error)}`, false));
      throw this.lost;
    } finally {
      this.load -= 1;
    }
  }

  /** Gives the thread's backends a moment to close, and ends it. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.dismiss(), 1000);
    await this.#link.call("close").catch(() => {});
    clearTimeout(timer);
    this.dismiss();
  }

  dismiss(): void {
    this.#lose(new ThreadLost("it was dismissed", false));
  }

  #lose(reason: ThreadLost): void {
    if (this.lost) return;
    this.lost = reason;
    clearInterval(this.#watchdog);
    // The end is not awaited: a thread stuck in native code cannot be ended, and must not hold up the report.
    this.#thread.terminate();
    this.#link.close(reason);
    this.#port.close();
  }
}
