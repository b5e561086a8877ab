import { existsSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { withEnvironment } from "../../core/environment.ts";
import { InputError } from "../../core/errors.ts";
import { entryFields } from "../../core/plugin/bind.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { gradingOf } from "../sources/grading.ts";
import { Needs } from "../sources/needs.ts";
import { streamCases } from "../suites/case-stream.ts";
import { type LoadedSuite, loadSuite } from "../suites/load.ts";
import { slashedPath } from "../systems.ts";
import { changedFiles } from "./gaps.ts";
import type { Revision } from "./revision.ts";

/** Both sides are graded by today's scorers, so a change could hide a regression by loosening the one that shows it. */

/** The files that today's scorers name or import, from the repository's root. */
export async function scorerFiles(
  { roots }: Revision,
  { suite, registry, cases }: LoadedSuite,
): Promise<string[]> {
  const needs = new Needs({ registry, directory: realpathSync(suite.directory), without: [] });
  // Options that do not parse are left for the check of the cases to refuse.
  const add = (entry: Entry, values?: JsonObject): Promise<void> =>
    needs.add("scorers", entry, values).catch(() => {});
  for (const entry of suite.scoring.scorers) await add(entry);

  // A case may name a file, or a whole scorer.
  const templated = suite.scoring.scorers.filter((entry) => entryFields(entry).length > 0);
  const fields = templated.flatMap(entryFields);
  for await (const batch of templated.length > 0 ? streamCases({ ...suite, cases, fields }) : []) {
    for (const { stored } of batch) for (const entry of templated) await add(entry, stored.values);
  }
  return [...(await needs.files()).keys()].map((file) => slashedPath(roots.today, file));
}

interface ScorerEdits {
  /** The revision's scorers that have been removed, edited or replaced by a plugin, and the files that have changed. */
  names: string[];
  /** The case fields that the revision's scorers mention. */
  fields: string[];
}

/** `files` are those of today's scorers that nothing else uses. A revision with no gate has nothing to weaken. */
export async function scorerEdits(
  revision: Revision,
  { suite, registry }: LoadedSuite,
  files: string[],
): Promise<ScorerEdits | undefined> {
  const { directory, env, roots } = revision;
  const file = join(directory, basename(suite.file as string));
  try {
    const past = await withEnvironment(env, () => loadSuite(file, { scoringOnly: true, readsNoCases: true }));
    const { scorers, gate } = revision.restore(past.suite.scoring);
    if (!gate?.noWorseThan) return undefined;

    const before = gradingOf(scorers, suite.directory);
    const now = gradingOf(suite.scoring.scorers, suite.directory);
    const replaced = past.registry
      .names("scorers")
      .filter((name) => registry.owner("scorers", name) && !past.registry.owner("scorers", name));
    const inBoth = files.filter((path) => existsSync(join(roots.past, path)));
    const names = [
      ...before.scorers.filter((key) => !now.scorers.includes(key)).map((key) => before.names?.[key] ?? key),
      ...replaced.map((name) => `the built-in scorer ${name}`),
      ...changedFiles(inBoth, roots.past, roots.today),
    ];
    return { names, fields: scorers.flatMap(entryFields) };
  } catch (error) {
    // Scorers that cannot be read at the revision never judged it, and today's may well be their repair.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
