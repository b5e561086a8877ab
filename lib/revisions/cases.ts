import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { canonicalJson } from "../../core/digest.ts";
import { withEnvironment } from "../../core/environment.ts";
import { isObject } from "../../core/json.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import { foldName } from "../../core/suite/field-names.ts";
import type { Cell } from "../../core/suite/schema.ts";
import { type CaseSource, streamCases } from "../suites/case-stream.ts";
import { findCases, globbed } from "../suites/cases/find.ts";
import { valuesDigest } from "../suites/cases/identify.ts";
import { withFolderDefaults } from "../suites/folder.ts";
import { inlineCases, type LoadedSuite } from "../suites/load.ts";
import { openSuite } from "../suites/open.ts";
import { slashedPath } from "../systems.ts";
import { changedFiles } from "./gaps.ts";
import type { Revision } from "./revision.ts";

/** Both sides run today's cases, so a change could hide a regression by deleting or editing the cases that show it. */

type Cases = Omit<CaseSource, "fields">;

/** Gives undefined where the cases are not in git, and so are the same at every revision. */
async function pastCases({ directory, env }: Revision, today: LoadedSuite): Promise<Cases | undefined> {
  const file = join(directory, basename(today.suite.file as string));
  const source = await withEnvironment(env, () => openSuite(file));
  const whole = await withEnvironment(env, () => withFolderDefaults(source));
  const written = isObject(whole) ? whole.cases : undefined;
  if (Array.isArray(written)) return { cases: inlineCases(source) };

  const named = typeof written === "string" ? { file: written } : written;
  if (!isObject(named)) return undefined;
  if (typeof named.file === "string") {
    const path = resolve(directory, named.file);
    if (!existsSync(path) && !(await globbed(path).catch(() => undefined))) return undefined;
  } else if (isObject(today.source.value) && canonicalJson(today.source.value.cases) === canonicalJson(named))
    return undefined;
  return findCases(named, source, today.registry);
}

async function* valuesOf(cases: Cases, revision: Revision): AsyncGenerator<JsonObject> {
  for await (const batch of streamCases({ ...cases, fields: [] }))
    for (const { stored } of batch) yield revision.restore(stored.values);
}

/** Gives undefined where today's suite has just the revision's cases. A new field is no edit, unless it is `graded`. */
export async function caseEdits(
  revision: Revision,
  today: LoadedSuite,
  graded: string[],
): Promise<NonNullable<Cell["revision"]>["cases"]> {
  const fields = new Set(graded.map(foldName));
  const unmatched = new Map<string, number>();
  try {
    const past = await pastCases(revision, today);
    if (!past) return undefined;

    for await (const values of valuesOf(past, revision)) {
      for (const name of Object.keys(values)) fields.add(foldName(name));
      const digest = valuesDigest(values);
      unmatched.set(digest, (unmatched.get(digest) ?? 0) + 1);
    }
  } catch (error) {
    throw revision.blame(error, " To mend the cases, do so in a commit that changes nothing else.");
  }

  const added: number[] = [];
  let position = 0;
  for await (const values of valuesOf({ cases: today.cases, reading: today.suite.reading }, revision)) {
    const known = Object.entries(values).filter(([name]) => fields.has(foldName(name)));
    const digest = valuesDigest(Object.fromEntries(known));
    const left = unmatched.get(digest) ?? 0;
    if (left > 0) unmatched.set(digest, left - 1);
    else added.push(position);
    position++;
  }

  const removed = [...unmatched.values()].reduce((sum, count) => sum + count, 0);
  return removed + added.length > 0 ? { removed, added } : undefined;
}

/** The tracked files that have changed since the revision, other than the suite's file, its cases and `scorerFiles`. */
export function changesBesideTests(
  { repository, roots, commit }: Revision,
  today: LoadedSuite,
  scorerFiles: string[],
): string[] {
  const { file, reading } = today.suite;
  const own = [file, ...(reading?.files ?? [today.cases])].flatMap((path) =>
    typeof path === "string" && existsSync(path) ? [slashedPath(roots.today, realpathSync(path))] : [],
  );
  const { ok, items } = repository.git(["diff-index", "--name-only", "-z", commit, "--"]);
  if (!ok) return ["files that git could not list"];

  const others = items.filter(
    (path) => !scorerFiles.includes(path) && !own.some((each) => `${path}/`.startsWith(`${each}/`)),
  );
  // The index also lists a file that was only touched. A folder in the list is a submodule.
  const isFolder = (path: string): boolean =>
    statSync(join(roots.today, path), { throwIfNoEntry: false })?.isDirectory() === true;
  return others.filter((path) => isFolder(path) || changedFiles([path], roots.past, roots.today).length > 0);
}
