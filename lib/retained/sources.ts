import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { canonicalJson } from "../../core/digest.ts";
import type { Run } from "../../core/record/run.ts";
import { requireSameCases } from "../sources/same-cases.ts";
import { loadSuite } from "../suites/load.ts";
import { openSuite } from "../suites/open.ts";
import { slashedPath } from "../systems.ts";

/**
 * The digests of the files that a report came from, by path within the repository. Null marks a file that had already
 * changed.
 */
export type Sources = Record<string, string | null>;

/** Carriage returns are left out, so that a CRLF checkout is no change. */
async function fileDigest(path: string): Promise<string | null> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return null;

  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, "latin1"))
    hash.update(chunk.replaceAll("\r", ""), "latin1");
  return hash.digest("hex");
}

/** Files outside the repository, or under `.probe`, are left out, since no other clone has them. */
export async function sourcesOf(root: string, files: string[], changed: string[] = []): Promise<Sources> {
  const sources: Sources = {};
  for (const file of files) {
    const path = slashedPath(root, resolve(root, file));
    if (isAbsolute(path) || /^\.(\.|probe)(\/|$)/.test(path)) continue;
    sources[path] = changed.includes(file) ? null : await fileDigest(resolve(root, file));
  }
  return sources;
}

/** The files that have changed or gone since a report was made. It is stale if there are any. */
export async function changedSources({ sources }: { sources: Sources }, root: string): Promise<string[]> {
  const now = await sourcesOf(root, Object.keys(sources));
  return Object.keys(sources).filter((path) => !sources[path] || sources[path] !== now[path]);
}

/** A run's suite, the files that it names, and its cases. They may have been edited since the run began. */
export async function runSources(root: string, run: Run): Promise<Sources> {
  const { suite, cases, createdAt } = run.manifest;
  const written = suite.file ? await openSuite(suite.file).catch(() => undefined) : undefined;
  const named = filesNamedIn(written?.value).map((path) => resolve(suite.directory, path));
  const texts = [...(suite.file ? [suite.file] : []), ...named.filter((path) => existsSync(path))];
  const plugins = suite.plugins.filter((path) => isAbsolute(path) && !path.includes("node_modules"));

  const touched = (path: string): boolean =>
    existsSync(path) && statSync(path).mtimeMs > Date.parse(createdAt);
  const changed = plugins.filter(touched);
  if (texts.some(touched) && !(await resolvesAlike(run))) changed.push(...texts.filter(touched));
  const caseFiles = suite.reading?.files ?? (cases.file ? [cases.file] : []);
  await requireSameCases(run, run.manifest.suite).catch(() => changed.push(caseFiles[0] ?? suite.file ?? ""));

  return sourcesOf(root, [...texts, ...plugins, ...caseFiles], changed);
}

function filesNamedIn(value: unknown): string[] {
  if (!value || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === "cases" || key === "backend") return [];
    return key === "file" && typeof item === "string" ? [item] : filesNamedIn(item);
  });
}

/** A file's date alone proves nothing: a checkout renews it, and a rescore follows an edit. */
async function resolvesAlike({ manifest, tally }: Run): Promise<boolean> {
  const now = await loadSuite(manifest.suite.file ?? "").catch(() => undefined);
  const { scorers, gate } = tally.scoring;
  const then = { ...manifest.suite, scoring: { scorers, gate } };
  return canonicalJson({ ...now?.suite, repeats: then.repeats }) === canonicalJson(then);
}
