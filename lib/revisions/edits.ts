import type { Cell } from "../../core/suite/schema.ts";
import { excerpt } from "../../core/terminal.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { counted, listed } from "../wording.ts";
import { caseEdits, changesBesideTests } from "./cases.ts";
import type { Revision } from "./revision.ts";
import { scorerEdits, scorerFiles } from "./scorers.ts";

export interface TestEdits extends Pick<NonNullable<Cell["revision"]>, "cases" | "scorers"> {
  /** The other files that the change touches. */
  beside?: string[];
}

/** How the test itself differs from the revision's, where that could hide a regression from the gate. */
export async function testEdits(
  revision: Revision,
  today: LoadedSuite,
  areSameCells: boolean,
  cellFiles: string[],
): Promise<TestEdits> {
  // A file that a cell uses too is under test, and could never be changed apart from it.
  const files = (await scorerFiles(revision, today)).filter((path) => !cellFiles.includes(path));
  const beside = changesBesideTests(revision, today, files);
  // A change to the test alone can hide no regression, and is the way to retire or correct cases and scorers.
  if (areSameCells && beside.length === 0) return {};

  const graded = await scorerEdits(revision, today, files);
  const cases = await caseEdits(revision, today, graded?.fields ?? []);
  if (!graded) return cases?.removed ? { cases, beside } : {};
  return { cases, scorers: graded.names.length > 0 ? graded.names : undefined, beside };
}

export function editNotes(ref: string, { cases, scorers, beside = [] }: TestEdits): string[] {
  if (!cases?.removed && !scorers) return [];

  const counting = cases?.removed
    ? `The gate counts as failed ${counted(cases.removed, "case")} of ${ref} that today's suite lacks or has edited. `
    : "";
  const touched = beside.length > 0 ? `touches ${excerpt(listed(beside), 300)}` : "alters what is under test";
  return [
    `${counting}To retire or correct cases and scorers, do so in a change that touches nothing else. This one also ${touched}.`,
  ];
}
