import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { SHARE_ENV, Worker } from "node:worker_threads";
import type { RunSetup } from "../../core/run/protocol.ts";
import type { ThreadOrder } from "./link.ts";

let spare: Worker | undefined;

function newThread(): Worker {
  const thread = new Worker(createRequire(import.meta.url).resolve("#dist/cli/workers/trials.worker.js"), {
    env: SHARE_ENV,
    // V8 would let the young generation grow to several times this, for almost no gain in speed.
    resourceLimits: { maxYoungGenerationSizeMb: 48 },
  });
  // A spare thread that dies is forgotten. The thread that takes its place will fail where someone is listening.
  thread.on("error", () => {});
  thread.on("exit", () => {
    if (spare === thread) spare = undefined;
  });
  // A thread holds no process open. While it has a run, its watchdog does.
  thread.unref();
  return thread;
}

/** Starts the first thread now, so that it loads itself and these plugins while the suite and its cases are read. */
export function prepareThread(uses: RunSetup["uses"] = []): void {
  spare ??= newThread();
  spare.postMessage({ uses } satisfies ThreadOrder);
}

export function takeThread(): Worker {
  const thread = spare ?? newThread();
  spare = undefined;
  return thread;
}

// One core is left to the coordinator. Trials mostly wait on models, so a few threads carry thousands.
export const defaultThreads = Math.min(Math.max(availableParallelism() - 1, 1), 4);
