import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, posix, resolve, sep } from "node:path";
import type * as Tinyglobby from "tinyglobby";

/** Most runs name no folder, so the library loads on first use. */
const library = (): typeof Tinyglobby => createRequire(import.meta.url)("tinyglobby");

/** The files under a folder. */
export function filesUnder(options: Omit<Tinyglobby.GlobOptions, "patterns">): string[] {
  return library().globSync("**", options);
}

/** The files that paths, folders and patterns give, in order, without those of runs. A leading `!` leaves files out. */
export function filesMatching(patterns: string[], directory: string): string[] {
  if (patterns.length === 0) return [];

  // A name such as app/[id].ts is a file's before it is a pattern.
  const written = patterns.map((pattern) => {
    const stats = statSync(resolve(directory, pattern), { throwIfNoEntry: false });
    return stats
      ? posix.join(library().convertPathToPattern(pattern), stats.isDirectory() ? "**" : "")
      : pattern;
  });
  const generated = ["__pycache__", ".git", ".probe", "node_modules"];
  const ignore = generated
    .filter((name) => !patterns.some((pattern) => pattern.includes(name)))
    .map((name) => `**/${name}`);
  const files = library()
    .globSync(written, { cwd: directory, dot: true, ignore })
    .map((file) => resolve(directory, file));

  const runs = files
    .filter((file) => basename(file) === "trials.jsonl" && existsSync(join(dirname(file), "manifest.json")))
    .map((file) => dirname(file) + sep);
  return files.filter((file) => !runs.some((run) => file.startsWith(run))).sort();
}
