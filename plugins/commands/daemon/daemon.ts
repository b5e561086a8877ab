import { once } from "node:events";
import { chmodSync, mkdirSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { daemonFile, Host, listenAsDaemon, serve, type WatchdogLimits } from "../../../lib/host/index.ts";
import { takeLock, viewerMs } from "../../../lib/lock.ts";

const mostClients = 1000;

export interface DaemonOptions extends WatchdogLimits {
  /** Ends after this long with no client and no turn at work. */
  idleSeconds?: number;
  signal: AbortSignal;
  onListening(path: string): void;
}

/** Hosts sessions on a socket that only this user can open, until it is told to stop. */
export async function runDaemon({
  idleSeconds,
  signal,
  onListening,
  ...limits
}: DaemonOptions): Promise<void> {
  // The folder's mode guards the socket from the moment that it exists.
  mkdirSync(daemonFile(""), { recursive: true, mode: 0o700 });
  chmodSync(daemonFile(""), 0o700);
  const unlock = takeLock(daemonFile("lock"), "the daemon's socket", viewerMs);

  const host = new Host({ ...limits, inProcesses: true });
  const sockets = new Set<Socket>();
  const asked = new AbortController();
  const stopped = once(AbortSignal.any([signal, asked.signal]), "abort");
  let lastBusy = performance.now();

  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    sockets.add(socket);
    await serve(host, socket, socket, () => asked.abort());
    sockets.delete(socket);
    lastBusy = performance.now();
    socket.destroySoon();
  });
  server.maxConnections = mostClients;
  const stopListening = await listenAsDaemon(server);
  // A connection that cannot be accepted, as when descriptors run out, must not end the turns of others.
  server.on("error", (error) => console.error(error.message));
  onListening(daemonFile("socket"));

  const timer = setInterval(() => {
    if (sockets.size > 0 || host.working > 0) lastBusy = performance.now();
    else if (idleSeconds && performance.now() - lastBusy > idleSeconds * 1000) asked.abort();
  }, 1000);

  await stopped;
  clearInterval(timer);
  stopListening();
  await host.close();
  unlock();
  for (const socket of sockets) socket.destroy();
}
