import { existsSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { withEnvironment } from "../../core/environment.ts";
import { InputError } from "../../core/errors.ts";
import { gradingOf } from "../sources/grading.ts";
import { Needs } from "../sources/needs.ts";
import { type LoadedSuite, loadSuite } from "../suites/load.ts";
import { slashedPath } from "../systems.ts";
import { changedFiles } from "./gaps.ts";
import type { Revision } from "./revision.ts";

/** Both sides are graded by today's scorers, so a change could hide a regression by loosening the one that shows it. */

/** The files that today's scorers name or import, from the repository's root. */
export async function scorerFiles({ roots }: Revision, { suite, registry }: LoadedSuite): Promise<string[]> {
  const needs = new Needs({ registry, directory: realpathSync(suite.directory), without: [] });
  // Options that are templates may not parse without a case.
  for (const entry of suite.scoring.scorers) await needs.add("scorers", entry).catch(() => {});
  return [...(await needs.files()).keys()].map((file) => slashedPath(roots.today, file));
}

/** Names the revision's scorers that have been removed or edited, and those of `files` that have changed. */
export async function scorerEdits(
  revision: Revision,
  { suite }: LoadedSuite,
  files: string[],
): Promise<string[]> {
  const { directory, env, roots } = revision;
  const file = join(directory, basename(suite.file as string));
  try {
    const past = await withEnvironment(env, () => loadSuite(file, { scoringOnly: true, readsNoCases: true }));
    const before = gradingOf(revision.restore(past.suite.scoring.scorers), suite.directory);
    const now = gradingOf(suite.scoring.scorers, suite.directory);
    const inBoth = files.filter((path) => existsSync(join(roots.past, path)));
    return [
      ...before.scorers.filter((key) => !now.scorers.includes(key)).map((key) => before.names?.[key] ?? key),
      ...changedFiles(inBoth, roots.past, roots.today),
    ];
  } catch (error) {
    // Scorers that cannot be read at the revision never judged it, and today's may well be their repair.
    if (error instanceof InputError) return [];
    throw error;
  }
}
