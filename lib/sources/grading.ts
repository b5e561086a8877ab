import { basename, dirname, sep } from "node:path";
import { canonicalJson, sha256 } from "../../core/digest.ts";
import { isObject } from "../../core/json.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import type { SourceDigests } from "../../core/record/entries.ts";
import { loadDetail } from "../../core/record/folder.ts";
import type { Run } from "../../core/record/run.ts";
import type { GradingDigests } from "../../core/suite/gate.ts";
import { excerpt } from "../../core/terminal.ts";
import { written } from "./digests.ts";

/** Whether two runs were graded alike. Gates and comparisons both decide it here. */

/** These keys say how a judge is reached, paced and paid, and nothing of what it answers. */
const incidental = /^(concurrency|(requests|tokens)PerMinute|timeoutSeconds|retries|price|apiKeyEnv)$/;
const origin = /^https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\]|([^/:]+))(?::\d+)?(?=\/|$)/;
const short = (text: string): string => sha256(text).slice(0, 16);

/** A grading with the names of its scorers and files, by their digests and keys. Names may be private. */
export interface NamedGrading extends GradingDigests {
  names?: Record<string, string>;
}

/** The part of a scorer's entry that can change a grade. `key` is the option that holds the value. */
function essence(value: unknown, directory: string, key = ""): unknown {
  if (typeof value === "string") {
    const text = value.replaceAll("\r\n", "\n");
    return text.includes(directory + sep)
      ? text.replaceAll(directory + sep, "./").replaceAll(sep, "/")
      : text;
  }
  if (Array.isArray(value)) return value.map((item) => essence(item, directory, key));
  if (!isObject(value)) return value;

  const isBackend = "use" in value && /backends?$/i.test(key);
  const kept = Object.entries(value).flatMap(([name, item]) => {
    if (("use" in value && name === "label") || (isBackend && incidental.test(name))) return [];
    const isAddress = isBackend && /url$/i.test(name) && typeof item === "string";
    return [
      [name, isAddress ? item.replace(origin, "$1").replace(/\/$/, "") : essence(item, directory, name)],
    ];
  });
  return Object.fromEntries(kept);
}

/** `files` has the digest of each file that grading depends on, by its path from `directory`. */
export function gradingOf(scorers: Entry[], directory: string, files?: SourceDigests[string]): NamedGrading {
  const names: Record<string, string> = {};
  const naming = (key: string, name: string): string => {
    names[key] = name;
    return key;
  };

  const keyed = Object.entries(files ?? {}).map(([path, digest]) => [
    naming(`${short(dirname(path))}/${short(basename(path))}`, path),
    digest.slice(0, 16),
  ]);
  return {
    scorers: scorers.map((entry) =>
      naming(short(canonicalJson(essence(entry, directory))), `the scorer ${entry.label ?? entry.use}`),
    ),
    files: files && Object.fromEntries(keyed),
    names,
  };
}

/** The files are unknown for a run that release 0.1.0 graded. */
export function gradingOfRun({ folder, manifest, tally }: Run): NamedGrading {
  const files = tally.sources && loadDetail(folder, tally.sources).grade;
  return gradingOf(
    tally.scoring.scorers,
    manifest.suite.directory,
    files ?? (manifest.format > 1 ? {} : undefined),
  );
}

/** The keys of the files of `own` that `other` has with another content, or lacks. */
function otherFiles(
  { files: own }: GradingDigests,
  { files: other }: GradingDigests,
  hasMoreCases: boolean,
): string[] {
  if (!own || !other) return [];

  const contents = new Set(Object.values(other));
  const folders = new Set(Object.keys(other).map((key) => dirname(key)));
  return Object.entries(own).flatMap(([key, digest]) => {
    if (digest === written || other[key] === written) return [];
    if (key in other) return other[key] === digest ? [] : [key];
    // A path that leads out of the checkout varies with it, and a case may have a folder of its own.
    const isElsewhere = !folders.has(dirname(key)) && (contents.has(digest) || hasMoreCases);
    return isElsewhere ? [] : [key];
  });
}

/** Names what differs, if anything does. `hasMoreCases` says of each run whether it has cases that the other lacks. */
export function gradingDifference(
  baseline: NamedGrading,
  candidate: NamedGrading,
  hasMoreCases: [baseline: boolean, candidate: boolean],
): string | undefined {
  const names = { ...baseline.names, ...candidate.names };
  const added = candidate.scorers.filter((digest) => !baseline.scorers.includes(digest));
  const removed = baseline.scorers.filter((digest) => !candidate.scorers.includes(digest));
  const files = [
    ...otherFiles(candidate, baseline, hasMoreCases[1]),
    ...otherFiles(baseline, candidate, hasMoreCases[0]),
  ];

  // An edited scorer is both added and removed, and is named once.
  const differing = new Set([
    ...[...added, ...removed.slice(added.length)].map((key) => names[key] ?? "a scorer that was removed"),
    ...files.map((key) => names[key] ?? "a file that was removed"),
  ]);
  return differing.size > 0 ? excerpt([...differing].join(", "), 300) : undefined;
}
