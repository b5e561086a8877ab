import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
  spawn,
} from "node:child_process";
import type { Socket } from "node:net";
import { isWindows } from "../systems.ts";

/**
 * Each program leads a process group, so that its children die with it. A thread that is terminated, or a
 * harness that is killed, cannot clean up. So a small shell, one for each thread, is told which groups are
 * live, and kills them when its input closes, which happens however the thread ends.
 */

const hasGroups = !isWindows;

const reaperScript = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups';

const live = new Set<number>();
let reaper: ChildProcess | undefined;

export interface Group {
  child: ChildProcessWithoutNullStreams;
  /** Kills the program, and whatever it has started. */
  end(): void;
}

export function spawnGroup(file: string, list: string[], options: SpawnOptionsWithoutStdio): Group {
  // The reaper starts first, so that there is no program which the reaper could not yet be told of.
  if (hasGroups) reaper ??= startReaper();

  const child = spawn(file, list, { ...options, detached: hasGroups });
  if (!hasGroups || child.pid === undefined) return { child, end: () => child.kill("SIGKILL") };

  const group = -child.pid;
  live.add(group);
  report();

  function end(): void {
    if (!live.delete(group)) return;
    try {
      process.kill(group, "SIGKILL");
    } catch {
      // Every process of the group has ended already.
    }
    report();
  }
  return { child, end };
}

function report(): void {
  reaper?.stdin?.write(`${[...live].join(" ")}\n`);
}

function startReaper(): ChildProcess {
  // The reaper is detached, so that Ctrl-C in the terminal does not end it before it has done its job.
  const shell = spawn("/bin/sh", ["-c", reaperScript], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });

  const forget = (): void => {
    if (reaper === shell) reaper = undefined;
  };
  shell.on("error", forget).on("exit", forget).unref();
  (shell.stdin as Socket | undefined)?.on("error", forget).unref();
  return shell;
}
