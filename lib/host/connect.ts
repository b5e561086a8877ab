import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, exitCodes, ProbeError } from "../../core/errors.ts";
import { probeHome } from "../../core/home.ts";
import { version } from "../../core/version.ts";
import { Client } from "./client.ts";
import { Host } from "./host.ts";
import { serve } from "./serve.ts";
import { daemonFile, dialDaemon } from "./socket.ts";
import type { WatchdogLimits } from "./watchdog.ts";

const startMs = 60_000;

/** A client of a host in this process. Closing it stops the host's turns. */
export function connectInProcess(limits?: WatchdogLimits): Client {
  const host = new Host(limits);
  const [requests, replies] = [new PassThrough(), new PassThrough()];
  const served = serve(host, requests, replies, () => requests.end());
  return new Client(replies, requests, async () => {
    await served;
    await host.close();
    replies.end();
  });
}

/** A client of the daemon, if one is running. */
export async function findDaemon(): Promise<Client | undefined> {
  try {
    const socket = dialDaemon();
    if (!socket) return undefined;

    await once(socket, "connect");
    const client = new Client(socket, socket);
    return await client.hello.then(
      () => client,
      () => undefined,
    );
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** A client of the daemon, which is started if need be. An idle daemon of another version gives way. */
export async function connectDaemon(): Promise<Client> {
  const running = await findDaemon();
  if (running) {
    const { version: theirs } = await running.hello;
    if (theirs === version) return running;
    try {
      await running.shutdown();
    } catch {
      const message = `the daemon of Probe ${theirs} has turns running. Wait, or run: probe daemon stop --force`;
      throw new ProbeError(message, exitCodes.locked);
    } finally {
      await running.close();
    }
  }

  let daemon = startDaemon();
  for (const deadline = performance.now() + startMs; performance.now() < deadline; await sleep(30)) {
    const client = await findDaemon();
    if (client) return client;
    // Another daemon had the lock. That daemon may be starting, or may be shutting down.
    if (daemon.exitCode === exitCodes.locked) daemon = startDaemon();
    else if (daemon.exitCode !== null) break;
  }
  throw new ProbeError(`the daemon did not start. See ${daemonFile("log")}`, exitCodes.cannotVouch);
}

function startDaemon(): { exitCode: number | null } {
  mkdirSync(daemonFile(""), { recursive: true, mode: 0o700 });
  const log = openSync(daemonFile("log"), "a", 0o600);
  const command = createRequire(import.meta.url).resolve("#dist/cli/bin.js");
  const child = spawn(process.execPath, [command, "daemon", "run", "--idle-seconds", "600"], {
    cwd: "/",
    env: { ...process.env, PROBE_HOME: probeHome(), PROBE_PLUGINS: undefined },
    stdio: ["ignore", log, log],
    detached: true,
    windowsHide: true,
  });
  child.unref();
  closeSync(log);
  return child;
}
