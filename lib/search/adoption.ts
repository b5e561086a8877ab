import { canonicalJson } from "../../core/digest.ts";
import { exitCodes, InputError, ProbeError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { Registry } from "../../core/plugin/registry.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { findRoot, readRetained, reportPath } from "../retained/index.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { shortPath } from "../suites/source.ts";
import { slashedPath } from "../systems.ts";
import { tunedText } from "./labelled-trial.ts";
import {
  type AdoptionStage,
  adopted,
  appendToLedger,
  type LedgerEntry,
  type MoveEntry,
  stages,
  standingsOf,
  type TestedCandidate,
  undecidedIn,
} from "./ledger.ts";
import { ledgerPath } from "./ledger-path.ts";
import { fileNameOf, valueAt, withValues } from "./paths.ts";
import { checkOptimizerKeys, type OptimizeSection, sectionOf } from "./section.ts";
import { ownFileOf, requireTakesFiles } from "./workspace-files.ts";

/** What a promoted candidate applies to. The default is the suite's path, since many suites are named `suite`. */
export function targetOf({ file, name }: Suite, section: OptimizeSection, root: string): string {
  return section.target ?? (file ? slashedPath(root, file) : name);
}

/** The cell with the candidate in place. Gives nothing if the cell lacks the values that the candidate was tested against. */
export function applyCandidate<Target extends Partial<Cell>>(
  cell: Target,
  { changes, values }: TestedCandidate,
  directory: string,
): Target | undefined {
  const fits = Object.entries(changes).every(
    ([path, { from }]) => canonicalJson(valueAt(cell, path, directory)) === canonicalJson(from),
  );
  try {
    return fits ? withValues(cell, values, directory) : undefined;
  } catch (error) {
    // A cell of another shape, such as one with no persona, has no place for the value.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/**
 * The candidate as it applies to a cell whose workspace has the user's own files. It fits a file that is as it was
 * tested against, or into which it has been written.
 */
function overOwnFiles(
  standing: TestedCandidate,
  cell: Cell,
  loaded: Pick<LoadedSuite, "suite" | "source">,
  section: OptimizeSection,
): TestedCandidate {
  const changes = Object.entries(standing.changes).map(([path, change]) => {
    if (!fileNameOf(path) || valueAt(cell, path, loaded.suite.directory) !== undefined) return [path, change];
    const { text } = ownFileOf(loaded, section, path);
    // The cell lays no such file yet, so it fits a `from` of nothing, and never one of null.
    return [path, { ...change, from: text === change.from || text === change.to ? undefined : null }];
  });
  return { ...standing, changes: Object.fromEntries(changes) };
}

/** The options by which the agent decides. */
export function steeringOf({ harnessProfile, modules }: Entry): JsonObject {
  return { ...(harnessProfile && { harnessProfile }), ...(modules && { modules }) };
}

/** Only the agent makes decisions that can be logged without being acted on. */
function withShadow(cell: Cell, standing: TestedCandidate, directory: string): Cell {
  const { strategy } = cell;
  const applied = strategy.use === "agent" ? applyCandidate(cell, standing, directory)?.strategy : undefined;
  if (!applied || canonicalJson(steeringOf(applied)) === canonicalJson(steeringOf(strategy))) return cell;

  const shadow = { ...(strategy.shadow as JsonObject), [standing.candidate]: steeringOf(applied) };
  return { ...cell, strategy: { ...strategy, shadow } };
}

/** The suite with its target's promoted candidates in place, and a sentence on each. */
export async function withPromoted(
  loaded: Pick<LoadedSuite, "suite" | "source">,
  root: string,
): Promise<Suite> {
  const { suite } = loaded;
  const section = sectionOf(loaded);
  await checkOptimizerKeys(loaded.source, suite.plugins);
  if (!section.promoted || process.env.PROBE_PROMOTED === "off") return suite;

  const { promoted, shadow } = await adopted(targetOf(suite, section, root), root);
  const amendments: string[] = [];
  let { cells } = suite;
  for (const standing of promoted) {
    if (Object.keys(standing.changes).some(fileNameOf))
      await requireTakesFiles(
        suite,
        await Registry.open(suite.plugins),
        `what the promoted candidate ${standing.candidate} sets`,
      );
    const applied = cells.map((cell) =>
      applyCandidate(cell, overOwnFiles(standing, cell, loaded, section), suite.directory),
    );
    const labels = applied.flatMap((cell) => (cell ? [`"${cell.label}"`] : [])).join(", ");
    const paths = Object.keys(standing.changes).join(", ");
    cells = cells.map((cell, position) => applied[position] ?? cell);
    amendments.push(
      labels
        ? `The promoted candidate ${standing.candidate} sets ${paths} in ${labels}. --no-promoted runs the suite as written.`
        : `The promoted candidate ${standing.candidate} is not used: no cell has the ${paths} that it was tested against.`,
    );
  }
  for (const standing of shadow) {
    const shadowed = cells.map((cell) => withShadow(cell, standing, suite.directory));
    const logged = shadowed.some((cell, position) => cell !== cells[position])
      ? " has its decisions logged,"
      : "";
    cells = shadowed;
    amendments.push(`The candidate ${standing.candidate} is in shadow,${logged} and is not acted on.`);
  }
  return amendments.length > 0 ? { ...suite, cells, amendments } : suite;
}

const refused = (message: string): ProbeError => new ProbeError(message, exitCodes.failed);

export function requireEvidence(
  { candidate, admission, reports, changes }: TestedCandidate,
  root: string,
): void {
  if (!admission.admitted) throw refused(`${candidate} was not admitted: ${admission.reason}`);
  if (tunedText(changes))
    throw refused(
      `${candidate} is a rubric, and grading changes only in the suite. Copy it from its search's rubric.txt.`,
    );
  for (const { name, digest } of reports) {
    if (readRetained(reportPath(root, name)).digest !== digest)
      throw refused(`reports/${name}.json is not the report on which ${candidate} was admitted. Restore it.`);
  }
}

/** Promoted candidates that share a module form a stack, each tested against the one below. */
function requireStack(standing: TestedCandidate, all: TestedCandidate[], to: AdoptionStage): void {
  const promoted = all.filter(({ stage, target }) => stage === "promoted" && target === standing.target);
  for (const [path, { from }] of Object.entries(standing.changes)) {
    const top = promoted.findLast(({ changes }) => Object.hasOwn(changes, path));
    if (!top || top.candidate === standing.candidate) continue;
    if (to === "promoted" && canonicalJson(top.values[path]) === canonicalJson(from)) continue;

    const why = to === "promoted" ? `${standing.candidate} was not tested against it` : "it came later";
    throw refused(`${top.candidate} is promoted and sets ${path} too, and ${why}. Move it to shadow first.`);
  }
}

export function standingOf(entries: LedgerEntry[], candidate: string, root: string): TestedCandidate {
  const standing = standingsOf(entries).find((each) => each.candidate === candidate);
  if (standing) return standing;

  if (undecidedIn(entries).some((test) => test.candidate === candidate))
    throw new ProbeError(
      `${candidate} has no decision yet: its test was stopped, or awaits review. Go on with probe optimize --resume.`,
      exitCodes.cannotVouch,
    );
  throw new InputError(
    `${shortPath(ledgerPath(root))} has no candidate "${candidate}". Check the id, or name another folder with --root.`,
  );
}

/** Moves a candidate one stage, up or down. */
export function adoptCandidate(candidate: string, to: AdoptionStage, root = findRoot()): Promise<MoveEntry> {
  return appendToLedger<MoveEntry>(root, (entries) => {
    const all = standingsOf(entries);
    const standing = standingOf(entries, candidate, root);
    const from = standing.stage;
    const step = stages.indexOf(to) - stages.indexOf(from);
    if (step === 0) throw new InputError(`${candidate} is already ${from}`);
    if (step > 0) requireEvidence(standing, root);
    if (Math.abs(step) > 1)
      throw refused(`${candidate} is ${from}, and no step can be skipped. Move it to shadow first.`);
    if (to === "promoted" || from === "promoted") requireStack(standing, all, to);
    return { type: "move", candidate, from, to };
  });
}
