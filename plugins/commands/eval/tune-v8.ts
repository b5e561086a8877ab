import { setFlagsFromString } from "node:v8";
import type { OnProgress } from "../../../core/run/progress.ts";

/** Long work would let a young generation grow to 128 MiB, and the old one to four times what is alive in it. */
const frugal = "--semi-space-growth-factor=1 --heap-growing-percent=20";
/** Collecting more often takes time, so it waits until the process is this large. */
const frugalFromBytes = 224 * 2 ** 20;

/** The report of a huge run is the peak of its memory, and is over too soon for the collector's time to matter. */
const forHugeReport = "--heap-growing-percent=5";
const hugeTrials = 200_000;

/**
 * The threads' young generations need to grow as the trials begin. And by default the very first reply has the
 * WebAssembly of undici's parser optimized, which is a fifth of a short run's work.
 */
const forTrials = "--semi-space-growth-factor=2 --wasm-tiering-budget=200000000";

/** Follows a sitting. No flag is set while Probe loads, since V8 would then refuse Node's ready-compiled modules. */
export function tuneV8(): OnProgress {
  const timer = setTimeout(() => {
    if (process.memoryUsage.rss() < frugalFromBytes) timer.refresh();
    else setFlagsFromString(frugal);
  }, 1000).unref();

  let left = Infinity;

  return (progress) => {
    if (progress.type === "graded" && --left === 0) setFlagsFromString(forHugeReport);
    if (progress.type !== "start") return;

    if (progress.trials >= hugeTrials) left = progress.toRun;
    setFlagsFromString(forTrials);
    timer.refresh();
  };
}
