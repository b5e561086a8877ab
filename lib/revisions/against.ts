import { InputError } from "../../core/errors.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { excerpt } from "../../core/terminal.ts";
import { cellChanges } from "../reports/differences.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { counted, listed } from "../wording.ts";
import { caseEdits, changesBesideTests } from "./cases.ts";
import { filesToday, labelledAt, loadPast, ownSelves, type PastCell, type PastOptions } from "./cells.ts";
import { changedFiles } from "./gaps.ts";
import { Revision, type RevisionWatch } from "./revision.ts";
import { scorerEdits, scorerFiles } from "./scorers.ts";

/** A suite some of whose cells are at revisions, which must stay open while it runs. */
export interface RevisedSuite extends LoadedSuite {
  revisions: Revision[];
  /** For each cell, the files that it names and that differ from those of its baseline. */
  changedFiles: string[][];
}

export function requireSuiteFile({ file }: Suite): void {
  if (!file)
    throw new InputError("a suite that is given as an object is in no revision. Give the path of its file.");
}

/** Puts before the suite's cells their own selves at a revision, each as the baseline of today's. */
export async function withBaselinesAt(
  ref: string,
  today: LoadedSuite,
  options: PastOptions & RevisionWatch,
): Promise<RevisedSuite> {
  const { suite } = today;
  requireSuiteFile(suite);
  const revision = await Revision.open(suite, { ref }, options);

  try {
    const past = await loadPast(revision, today, options);
    const selves = ownSelves(
      suite.cells,
      past.cells.map(({ cell }) => cell),
    );
    const baselines = selves.map(({ position }) => past.cells[position] as PastCell);
    const used = [...new Set(baselines)];
    const now = await filesToday(today, revision);
    const { roots } = revision;
    const changed = baselines.map(({ paths }, at) =>
      changedFiles([...paths, ...(now[at]?.paths ?? [])], roots.past, roots.today),
    );
    refuseServersAlone(baselines, suite.cells, changed);

    const rule = suite.scoring.gate?.noWorseThan;
    const areSameCells = baselines.every(
      ({ cell }, at) => changed[at]?.length === 0 && cellChanges(cell, suite.cells[at] as Cell).length === 0,
    );
    const cellFiles = [...baselines, ...now].flatMap(({ paths }) => paths);
    const edits: TestEdits =
      rule && !rule.report ? await testEdits(revision, today, areSameCells, cellFiles) : {};
    for (const { cell } of used)
      Object.assign(cell.revision ?? {}, { cases: edits.cases, scorers: edits.scorers });

    const cells = suite.cells.map(
      (cell, at): Cell => ({
        ...cell,
        axes: { ...cell.axes, revision: "working tree" },
        baseline: used.indexOf(baselines[at] as PastCell),
      }),
    );
    const added = cells.filter((_, at) => selves[at]?.isNew).map(({ label }) => label);
    const notes = [
      ...(suite.amendments ?? []),
      ...(added.length > 0
        ? [`${ref} has no cell ${listed(added)}, so its first cell is the baseline for that.`]
        : []),
      ...editNotes(ref, edits),
      ...(suite.revision?.setup
        ? [`revision.setup built ${ref} only. The working tree runs as you last built it.`]
        : []),
    ];
    return {
      ...today,
      suite: {
        ...suite,
        cells: [...used.map(({ cell }) => labelledAt(cell)), ...cells],
        revision: { share: [], ...suite.revision, plugins: { [revision.commit]: past.plugins } },
        amendments: notes.length > 0 ? notes : undefined,
      },
      paths: [...used.map(() => ({})), ...today.paths],
      revisions: [revision],
      changedFiles: [...used.map(() => []), ...changed],
    };
  } catch (error) {
    revision.close();
    throw error;
  }
}

interface TestEdits extends Pick<NonNullable<Cell["revision"]>, "cases" | "scorers"> {
  /** The other files that the change touches. */
  beside?: string[];
}

/** How the test itself differs from the revision's, where that could hide a regression from the gate. */
async function testEdits(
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

function editNotes(ref: string, { cases, scorers, beside = [] }: TestEdits): string[] {
  if (!cases?.removed && !scorers) return [];

  const counting = cases?.removed
    ? `The gate counts as failed ${counted(cases.removed, "case")} of ${ref} that today's suite lacks or has edited. `
    : "";
  const touched = beside.length > 0 ? `touches ${excerpt(listed(beside), 300)}` : "alters what is under test";
  return [
    `${counting}To retire or correct cases and scorers, do so in a change that touches nothing else. This one also ${touched}.`,
  ];
}

/** Where both sides would send the same requests to the same server, a run could only say "no change". */
export function refuseServersAlone(baselines: PastCell[], cells: Cell[], changed: string[][]): void {
  const isVain = ({ cell, servers, runsCode }: PastCell, at: number): boolean =>
    servers.length > 0 &&
    !runsCode &&
    changed[at]?.length === 0 &&
    cellChanges(cell, cells[at] as Cell).length === 0;
  if (!baselines.every(isVain)) return;

  throw new InputError(
    `Probe cannot rebuild the server at ${baselines[0]?.servers[0]}, and nothing else differs at ` +
      `${baselines[0]?.cell.revision?.ref}, so both sides would be the same. Serve that revision at another ` +
      "address, and name both as backends of the matrix.",
  );
}

/** Builds again the revisions of a run's cells. */
export async function reopenRevisions(suite: Suite, watch: RevisionWatch): Promise<Revision[]> {
  const revisions: Revision[] = [];
  try {
    for (const { revision } of suite.cells) {
      if (revision && !revisions.some(({ commit }) => commit === revision.commit))
        revisions.push(await Revision.open(suite, revision, watch));
    }
    return revisions;
  } catch (error) {
    for (const revision of revisions) revision.close();
    throw error;
  }
}
