import { rmSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Worker } from "bullmq";
import { messageOf } from "../../../../core/errors.ts";
import type { Job } from "../../../../core/run/protocol.ts";
import { Masker } from "../../../../core/secrets/masker.ts";
import { ThreadExecutor } from "../../../../lib/threads/executor.ts";
import { RpcLink } from "../../../../lib/threads/link.ts";
import { defaultThreads, prepareThread } from "../../../../lib/threads/pool.ts";
import { passwordVariable } from "../address.ts";
import { connect, withinGrace } from "../connection.ts";
import { prefix, RunKeys } from "../keys.ts";
import { listen, MailLine, post } from "../mail.ts";
import { beatMs, type CoordinatorCalls, type JobAssignment, type RunOffer } from "../protocol.ts";
import { admit } from "./admission.ts";
import { Mirror } from "./mirror.ts";
import type { Instruction, ProcessReport, RunOrder } from "./order.ts";
import { relay } from "./relay.ts";

/** A worker's process for one run. Whatever goes wrong, it ends, and the worker starts another. */

let threads: ThreadExecutor | undefined;
/** Ending breaks off the trials under way. The coordinator must not hear of that, or it would take it for their result. */
let ending = false;
let drain = (): unknown => end();
let onOrphaned = async (): Promise<void> => {};

function report(message: ProcessReport): Promise<unknown> {
  return new Promise((sent) => process.send?.(message, sent));
}

async function end(): Promise<never> {
  ending = true;
  await threads?.close();
  process.exit();
}

async function refuse(error: unknown): Promise<never> {
  await report({ refusal: new Masker().text(messageOf(error)) });
  return end();
}

async function serve(order: RunOrder): Promise<void> {
  const { address, announcement, sender, folder } = order;
  if (address.password) Masker.add(passwordVariable, address.password);
  const [redis, listener] = await Promise.all([connect(address), connect(address)]);
  const keys = new RunKeys(redis, announcement);
  for (const connection of [redis, listener]) connection.on("close", end);

  let posted: Promise<unknown> = Promise.resolve();
  const line = new MailLine(sender, (heading, batch) => {
    if (!ending) posted = post(keys, heading, batch).catch(refuse);
  });
  const link = new RpcLink<CoordinatorCalls>(line.send);
  listen(listener, keys.inbox(sender.from), (heading, body) => {
    if (ending) return;
    if (line.isNext(heading)) link.receive(body);
    else end();
  }).catch(refuse);
  setInterval(() => line.beat(), beatMs);
  onOrphaned = async () => {
    ending = true;
    await withinGrace(() => post(keys, { kind: "gone", ...sender }, "it was killed"));
    rmSync(folder, { recursive: true, force: true });
  };

  const mirror = new Mirror(folder, {
    list: (id) => link.call("list", id),
    read: (digest, offset) => link.call("read", digest, offset),
  });
  const jobs = new Map<number, Job>();
  const { setup, backendIds, checkKeys } = await link
    .call<RunOffer>("offer")
    .then((offer) => admit(offer, mirror))
    .catch(refuse);
  const executor = new ThreadExecutor(setup, relay(link, jobs, backendIds), order.threads ?? defaultThreads);
  threads = executor;

  async function runTrial(ticket: string): Promise<void> {
    const taken = await link.call<JobAssignment | undefined>("take", ticket);
    if (!taken) return;

    const { job, files } = taken;
    await mirror.fetch(files).catch(refuse);
    await checkKeys(job.case.values).catch(refuse);
    jobs.set(job.id, job);
    await executor.run(job);
    jobs.delete(job.id);
    link.tell("done", job.id);
  }

  // BullMQ returns a stalled ticket to the queue. That is harmless if its job was taken, so it may happen early and often.
  const queue = new Worker(announcement.run, ({ id = "" }) => runTrial(id), {
    connection: redis,
    prefix,
    concurrency: order.concurrency,
    lockDuration: 5000,
    stalledInterval: 2000,
    maxStalledCount: 1_000_000,
  });
  queue.on("error", () => {});
  drain = async () => {
    await queue.close();
    // The link sends what it has on the next turn.
    await setImmediate();
    await posted;
    await end();
  };
  await report("admitted");
}

// The worker may have been killed while this file was loading, before anything could hear of it.
if (!process.connected) process.exit();

new Masker().guard(process.stderr);
setInterval(() => report("alive"), beatMs);
// A terminal or a service manager signals every process of the worker, which passes the word on itself.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.on("disconnect", () => onOrphaned().finally(end));
process.on("message", (instruction: Instruction) => {
  if (instruction === "drain") drain();
  else if (instruction === "end") end();
  else serve(instruction).catch((error) => report({ fault: messageOf(error) }).then(end));
});

prepareThread();
report("alive");
