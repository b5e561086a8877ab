import { spawnSync } from "node:child_process";
import { type BigIntStats, existsSync, fstatSync, lstatSync, readdirSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import type { SourceDigests } from "../../core/record/entries.ts";
import { runFiles } from "../../core/record/folder.ts";
import type { Run } from "../../core/record/run.ts";
import { gitEnvironment } from "../git.ts";
import { digestOf, written } from "./digests.ts";
import { isBarred, type NeedsContext, roleOf } from "./needs.ts";
import { isSource } from "./program.ts";
import { statOf } from "./stamps.ts";

/** No reading of a program's text finds all that it depends on, so it is taken to depend on the suite's whole folder. */

type Digests = SourceDigests[string];

export const folderLimits = { files: 5000, megabytes: 100, seconds: 2 };
/** A program that is killed with its run may write for this long after the record's last line. */
const lingerMs = 1000;
const generated = /(^|\/)(node_modules|__pycache__|\.probe)(\/|$)/;

/** What git tracks or would track, or else the folder itself, where git has no say. */
function startingPoints(directory: string): string[] {
  const { status, stdout } = spawnSync(
    "git",
    ["ls-files", "-z", "--cached", "--others", "--exclude-standard"],
    {
      cwd: directory,
      env: gitEnvironment(directory),
      encoding: "utf8",
      timeout: folderLimits.seconds * 1000,
    },
  );
  return status === 0 && stdout ? stdout.split("\0").filter(Boolean) : ["."];
}

/** Probe's own output may be redirected to a file, which grows after the record has ended. */
function isOwnOutput(file: string): boolean {
  const { ino, dev, size } = statOf(file) ?? {};
  return (
    size === 0 ||
    [1, 2].map(statOfStream).some((own) => own && Number(own.ino) === ino && Number(own.dev) === dev)
  );
}

function statOfStream(descriptor: number): BigIntStats | undefined {
  try {
    // While Node's last ordinary stat is that of a pipe, it stops resolving links. The next CommonJS package that is
    // imported through a link, as all are under pnpm, then has no exports. A bigint stat is kept elsewhere.
    return fstatSync(descriptor, { bigint: true });
  } catch {
    // On Windows, not every stream can be asked what it is.
    return undefined;
  }
}

/** The user's files, by their paths from the suite's folder. Gives nothing past the limits. */
function listFolder(place: NeedsContext): string[] | undefined {
  const { directory } = place;
  const queue = startingPoints(directory);
  const files: string[] = [];
  let bytes = 0;

  // The queue grows as it is read.
  for (const name of queue) {
    const path = resolve(directory, name);
    if (generated.test(name) || isBarred(place, path) || !statOf(path)) continue;

    if (!lstatSync(path).isDirectory()) files.push(name);
    else if (!existsSync(join(path, "pyvenv.cfg")))
      for (const child of childrenOf(path)) queue.push(posix.join(name, child));
    bytes += statOf(path)?.size ?? 0;
    if (queue.length > folderLimits.files || bytes > folderLimits.megabytes * 1e6) return undefined;
  }

  const runs = files.filter((name) => basename(name) === basename(runFiles("").trials));
  const stored = runs.map((name) => resolve(directory, name, "..")).filter((run) => run !== directory);
  return files.filter((name) => {
    const path = resolve(directory, name);
    return isSource(path) && !isOwnOutput(path) && !isBarred({ ...place, without: stored }, path);
  });
}

function childrenOf(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch {
    // What Probe may not list, the programs that it starts may not either.
    return [];
  }
}

/** The digests of the suite's folder during one sitting. */
export class FolderDigests {
  readonly digests: Digests = {};
  readonly #directory: string;

  private constructor(directory: string) {
    this.#directory = directory;
  }

  /** Gives nothing for a folder past the limits. `known` files are compared as a part of the suite's. */
  static read(place: NeedsContext, known: Set<string>, before: Digests): FolderDigests | undefined {
    const names = listFolder(place);
    if (!names) return undefined;

    const folder = new FolderDigests(place.directory);
    for (const name of names.filter((each) => !known.has(each)))
      folder.digests[name] = before[name] === written ? written : folder.#digestOf(name);
    return folder;
  }

  /** The files that were edited or deleted since the earlier sitting. One that git has come to ignore is neither. */
  changedSince(before: Digests, run: Run): string[] {
    const killedAt = run.tally.sealed ? 0 : (statOf(runFiles(run.folder).trials)?.mtimeMs ?? 0) + lingerMs;

    return Object.keys(before).filter((name) => {
      const stats = statOf(resolve(this.#directory, name));
      if (before[name] === written || (stats && [undefined, before[name]].includes(this.digests[name])))
        return false;

      // A sitting that was killed had no time to note what its programs wrote.
      if (!stats || stats.ctimeMs > killedAt || !this.#isData(name)) return true;
      this.digests[name] = written;
      return false;
    });
  }

  /** Notes the data files that have changed under the run's programs, and says if there were any. */
  findWritten(): boolean {
    const moved = Object.entries(this.digests).filter(
      ([name, digest]) => digest !== written && digest !== this.#digestOf(name) && this.#isData(name),
    );
    for (const [name] of moved) this.digests[name] = written;
    return moved.length > 0;
  }

  #isData(name: string): boolean {
    return roleOf(resolve(this.#directory, name), this.#directory) === "loose";
  }

  #digestOf(name: string): string {
    return digestOf(resolve(this.#directory, name)).slice(0, 16);
  }
}
