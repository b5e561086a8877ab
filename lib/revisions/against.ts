import { InputError } from "../../core/errors.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { cellChanges } from "../reports/differences.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { listed } from "../wording.ts";
import { filesToday, labelledAt, loadPast, ownSelves, type PastCell, type PastOptions } from "./cells.ts";
import { editNotes, type TestEdits, testEdits } from "./edits.ts";
import { changedFiles } from "./gaps.ts";
import { Revision, type RevisionWatch } from "./revision.ts";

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
    const areSameCells = areUnchanged(baselines, suite.cells, changed);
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

/** Whether each cell has the entries and the files that its baseline has. */
function areUnchanged(baselines: PastCell[], cells: Cell[], changed: string[][]): boolean {
  return baselines.every(
    ({ cell }, at) => changed[at]?.length === 0 && cellChanges(cell, cells[at] as Cell).length === 0,
  );
}

/** Where both sides would send the same requests to the same server, a run could only say "no change". */
export function refuseServersAlone(baselines: PastCell[], cells: Cell[], changed: string[][]): void {
  const areServers = baselines.every(({ servers, runsCode }) => servers.length > 0 && !runsCode);
  if (!areServers || !areUnchanged(baselines, cells, changed)) return;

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
