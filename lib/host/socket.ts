import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createConnection, type Server, type Socket } from "node:net";
import { probeHome } from "../../core/home.ts";
import { writeAtomically } from "../../core/record/folder.ts";
import { isLocked } from "../lock.ts";
import { isWindows } from "../systems.ts";

/**
 * The daemon listens on a socket in a folder that only its user can open. Windows has named pipes instead, whose names
 * all users share. So there each daemon draws a name that nobody could take first, and keeps it in that folder.
 */

export function daemonFile(name: "" | "socket" | "lock" | "log"): string {
  return probeHome("daemon", name);
}

/** The system cuts a socket's path at about a hundred bytes. */
const longestPath = 100;

/** Binds or connects, which Node does before it returns. A long path is reached from inside its folder. */
function withSocketPath<Result>(open: (path: string) => Result): Result {
  const path = daemonFile("socket");
  if (Buffer.byteLength(path) <= longestPath) return open(path);

  const here = process.cwd();
  process.chdir(daemonFile(""));
  try {
    return open("./socket");
  } finally {
    process.chdir(here);
  }
}

/** Call this while holding the daemon's lock. Returns how to stop listening. */
export async function listenAsDaemon(server: Server): Promise<() => void> {
  const file = daemonFile("socket");
  rmSync(file, { force: true });
  if (!isWindows) {
    await once(
      withSocketPath((path) => server.listen(path)),
      "listening",
    );
    chmodSync(file, 0o600);
    return () => withSocketPath(() => server.close());
  }

  const pipe = `\\\\.\\pipe\\probe-${randomUUID()}`;
  await once(server.listen(pipe), "listening");
  writeAtomically(file, pipe);
  return () => {
    rmSync(file, { force: true });
    server.close();
  };
}

export function dialDaemon(): Socket | undefined {
  if (!isWindows) return withSocketPath((path) => createConnection(path));

  // Another user could take the name that a killed daemon left, and a client sends its keys.
  const file = daemonFile("socket");
  return existsSync(file) && isLocked(daemonFile("lock"))
    ? createConnection(readFileSync(file, "utf8"))
    : undefined;
}
