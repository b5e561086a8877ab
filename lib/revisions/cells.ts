import { copyFileSync, existsSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { canonicalJson } from "../../core/digest.ts";
import { withEnvironment } from "../../core/environment.ts";
import { mapStrings } from "../../core/json.ts";
import { bindBackend } from "../../core/plugin/bind.ts";
import { Registry } from "../../core/plugin/registry.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { refuseCredentials } from "../refuse-credentials.ts";
import { SuiteCheck } from "../suites/check.ts";
import { amend, type LoadedSuite, loadSuite, type SuiteOverrides } from "../suites/load.ts";
import { locate, located } from "../suites/source.ts";
import { type CellFiles, filesOfCell, gapsOf, serversOf } from "./gaps.ts";
import type { Revision } from "./revision.ts";

/** A suite's cells as they are at a revision. */

export interface PastCell extends CellFiles {
  /** The cell as a run stores it: with its `revision`, and with the working tree's paths. */
  cell: Cell;
  servers: string[];
}

export interface PastSuite {
  revision: Revision;
  cells: PastCell[];
  plugins: string[];
}

export interface PastOptions extends Pick<SuiteOverrides, "backends" | "agents"> {
  promoted?: boolean;
}

const missingRemedy =
  " If git ignores the file, build it with revision.setup, or list it under revision.share.";
const remedyFor = (error: unknown): string =>
  /no .*file|cannot (find|be read)|ENOENT/i.test(String(error)) ? missingRemedy : "";

/** The files of today's cells, from the repository's root. */
export function filesToday(
  { suite, registry, cases }: LoadedSuite,
  { roots }: Revision,
): Promise<CellFiles[]> {
  const directory = realpathSync(suite.directory);
  const without = [suite.file, cases].flatMap((path) => (typeof path === "string" ? [path] : []));
  return Promise.all(
    suite.cells.map((cell) => filesOfCell(cell, registry, { directory, root: roots.today, without })),
  );
}

/** Reads the suite's file in the checkout. Its cases, scorers and workspace are not used. */
export async function loadPast(
  revision: Revision,
  today: LoadedSuite,
  options: PastOptions,
): Promise<PastSuite> {
  const { ref, commit, directory, roots } = revision;
  const name = basename(today.suite.file as string);
  const file = join(directory, name);
  const isNew = !existsSync(file);
  if (isNew) copyFileSync(today.suite.file as string, file);

  try {
    const loaded = await withEnvironment(revision.env, () =>
      loadSuite(file, { backends: options.backends, agents: options.agents, cellsOnly: true }),
    );
    if (options.promoted !== false) await amend(loaded);
    const { suite, registry, source, paths } = loaded;
    located(source, () => refuseCredentials(suite, paths));

    const now = await filesToday(today, revision);
    const cells: PastCell[] = [];
    for (const placed of suite.cells) {
      const cell = revision.restore(placed);
      const files = await filesOfCell(placed, registry, { directory, root: roots.past, without: [file] });
      const past = { ...files, cell, servers: await serversOf(cell, registry, today.suite) };
      const isAlike = (at: number): boolean =>
        canonicalJson(today.suite.cells[at]?.backend) === canonicalJson(cell.backend);
      const gaps = gapsOf(revision, today.suite, {
        past,
        today: now.flatMap(({ paths }, at) => (isAlike(at) ? paths : [])),
      });
      if (isNew) gaps.push(`${name} is not in the revision, so its prompts and options are today's.`);
      cells.push({ ...past, cell: { ...cell, revision: { ref, commit, gaps } } });
    }
    return { revision, cells, plugins: revision.restore(suite.plugins) };
  } catch (error) {
    throw revision.blame(
      error,
      error instanceof Error && !error.message.includes("revision.") ? remedyFor(error) : "",
    );
  }
}

/** For each cell, the position of its own self among the past cells: by label, then by order, or else the first. */
export function ownSelves(cells: Cell[], past: Cell[]): { position: number; isNew: boolean }[] {
  const byLabel = cells.map(({ label }) => past.findIndex((cell) => cell.label === label));
  const left = [...past.keys()].filter((position) => !byLabel.includes(position));
  // A label often names the model, and so changes with it.
  const wereRenamed = left.length === byLabel.filter((position) => position === -1).length;

  return byLabel.map((found) => {
    const position = found === -1 && wereRenamed ? (left.shift() as number) : found;
    return { position: Math.max(position, 0), isNew: position === -1 };
  });
}

export function labelledAt(cell: Cell): Cell {
  const ref = cell.revision?.ref ?? "";
  return { ...cell, label: `${cell.label} @ ${ref}`, axes: { ...cell.axes, revision: ref } };
}

/**
 * Adds each revision's cells to the check of a suite, and returns the suite that a sitting runs, in which those
 * cells have their checkouts' paths.
 */
export async function placeCells(suite: Suite, check: SuiteCheck, revisions: Revision[]): Promise<Suite> {
  const cells = [...suite.cells];
  for (const revision of revisions) {
    const { commit, directory, env, relocate } = revision;
    const plugins = (suite.revision?.plugins?.[commit] ?? []).map(relocate);
    try {
      const registry = await withEnvironment(env, () =>
        Registry.open(plugins, { commit, directory, plugins, env }),
      );
      for (const [position, cell] of cells.entries()) {
        if (cell.revision?.commit === commit) cells[position] = await placed(cell, revision, registry);
      }

      const own = {
        ...suite,
        cells,
        directory,
        scoring: { scorers: [] },
        workspace: undefined,
        groupBy: undefined,
      };
      const paths = cells.map(({ label }) => ({ prompt: [label, "prompt"], system: [label, "system"] }));
      check.addRevision(await withEnvironment(env, () => SuiteCheck.open(own, registry, paths)));
    } catch (error) {
      throw revision.blame(locate(error, undefined), remedyFor(error));
    }
  }
  return { ...suite, cells };
}

async function placed(cell: Cell, { relocate, directory }: Revision, registry: Registry): Promise<Cell> {
  const moved = mapStrings(
    { backend: cell.backend, strategy: cell.strategy, persona: cell.persona },
    relocate,
  );
  if (!(await bindBackend(registry, moved.backend)).definition.shared) return { ...cell, ...moved };

  // Equal entries of a shared backend are opened once, so a file of the checkout must make the entry differ.
  const whole = (text: string): string =>
    text && existsSync(resolve(directory, text)) ? resolve(directory, text) : text;
  return { ...cell, ...moved, backend: mapStrings(moved.backend, whole, (key) => key !== "model") };
}
