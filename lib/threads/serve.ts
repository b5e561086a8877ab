import { setFlagsFromString } from "node:v8";
import { parentPort } from "node:worker_threads";
import { Registry } from "../../core/plugin/registry.ts";
import type { Coordinator, RunSetup } from "../../core/run/protocol.ts";
import { Masker } from "../../core/secrets/masker.ts";
import { TrialRunner } from "../../core/trial/trial.ts";
import { storingLargeOutputs } from "./large-outputs.ts";
import {
  coordinatorOver,
  pulseEveryMs,
  RpcLink,
  type ThreadCalls,
  type ThreadOrder,
  type ThreadTask,
} from "./link.ts";
import { ownThreadId } from "./stall.ts";

// Standard output is kept for the report, so whatever a plugin logs goes to standard error.
new Masker().guard(process.stderr);
process.stdout.write = process.stderr.write.bind(process.stderr);

/** Only built-in plugins are found here. A failure is left for the run to report. */
async function preload(uses: RunSetup["uses"]): Promise<void> {
  const builtIn = await Registry.open();
  await Promise.allSettled(uses.map(async ([kind, name]) => (await builtIn.find(kind, name)).preload?.()));
}

/** Runs the jobs that arrive on the port, until the thread is ended. */
async function serve({ setup, port, pulse, folder }: ThreadTask): Promise<void> {
  const calls: ThreadCalls = {
    run: (job) => runner.then((ready) => ready.run(job)),
    close: async () => (await runner).close(),
  };
  const link = new RpcLink<Coordinator>((batch) => port.postMessage(batch), calls);
  port.on("message", link.receive);
  const coordinator = coordinatorOver(link);
  const runner = TrialRunner.open(setup, folder ? storingLargeOutputs(coordinator, folder) : coordinator);

  await runner;
  // V8 sees the first trials outlive a collection, and would make every later trial's objects in its old generation,
  // which takes a third of a long run. The flag holds for the process. Set any earlier, it would void cached code.
  setFlagsFromString("--no-allocation-site-pretenuring");

  Atomics.store(pulse, 1, ownThreadId());
  Atomics.add(pulse, 0, 1);
  setInterval(() => Atomics.add(pulse, 0, 1), pulseEveryMs);
}

parentPort?.on("message", (order: ThreadOrder) => ("uses" in order ? preload(order.uses) : serve(order)));
