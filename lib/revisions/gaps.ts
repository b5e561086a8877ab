import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { canonicalJson } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { isObject, jsonOrText, mapStrings } from "../../core/json.ts";
import { bindBackend } from "../../core/plugin/bind.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { digestOf } from "../sources/digests.ts";
import { isScript } from "../sources/imports.ts";
import { Needs } from "../sources/needs.ts";
import { filesNamedIn, isCode } from "../sources/program.ts";
import { slashedPath } from "../systems.ts";
import { listed } from "../wording.ts";
import type { Revision } from "./revision.ts";

/** What of a cell cannot be rebuilt at a revision. Left unsaid, each would look like "no change". */

const nodePackages = /^(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$/;
const pythonPackages = /^(requirements[\w.-]*\.txt|(uv|poetry|pdm|Pipfile)\.lock|pyproject\.toml)$/;

export interface CellFiles {
  /** The files that the cell names, and what those import, from the repository's root. */
  paths: string[];
  runsCode: boolean;
  /** The code that runs in Probe's own process, and reaches files from that process's working folder. */
  unanchored: string[];
}

function usesWorkingFolder(code: string): boolean {
  const reads =
    /\b(readFile|readdir|createReadStream|resolve)(Sync)?\(\s*["'`](?!\/|\$\{)[^"'`]*[./]|process\.cwd\(\)/;
  return reads.test(code) || (code.includes("child_process") && !/\bcwd\b/.test(code));
}

/** `at` is the suite's folder and the repository's root, in the working tree or in a checkout. */
export async function filesOfCell(
  { backend, strategy, persona }: Cell,
  registry: Registry,
  at: { directory: string; root: string; without: string[] },
): Promise<CellFiles> {
  const needs = new Needs({ registry, ...at });
  await needs.add("backends", backend);
  // Options that are templates may not parse without a case. The check of the cases refuses those that are wrong.
  await needs.add("strategies", strategy).catch(() => {});
  if (persona) await needs.add("personas", persona).catch(() => {});

  const paths = [...(await needs.files()).keys()].map((file) => slashedPath(at.root, file));
  const own = paths.filter((path) => !/(^|\/)(\.\.|node_modules)\//.test(path));
  const isPlugin = registry.plugins.some(({ path }) => own.includes(slashedPath(at.root, path)));
  const unanchored = isPlugin
    ? own.filter((path) => isScript(path) && usesWorkingFolder(readFileSync(join(at.root, path), "utf8")))
    : [];
  return {
    paths: own,
    unanchored,
    runsCode: needs.runsProgram || own.some((path) => isCode(join(at.root, path))),
  };
}

/** The addresses of a backend that is an application and no model. Whatever answers there is of no revision. */
export async function serversOf(
  { backend }: Cell,
  registry: Registry,
  { revision }: Suite,
): Promise<string[]> {
  const { definition } = await bindBackend(registry, backend);
  if (definition.model || definition.standIn) return [];

  const addresses = new Set<string>();
  mapStrings(backend, (text) => {
    for (const [address] of text.matchAll(/\bhttps?:\/\/[^\s"'?]+/gi)) addresses.add(address);
    return text;
  });
  return [...addresses].filter((address) => !revision?.share.some((shared) => address.startsWith(shared)));
}

/** The part of a list of packages that decides what is installed. */
function requirementsIn(file: string): string {
  if (!existsSync(file)) return "";
  const text = readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  if (basename(file) === "pyproject.toml") return String(text.match(/^.*([<>=~]=|\^\d).*$/gm));
  if (basename(file) !== "package.json") return text;

  const parsed = jsonOrText(text);
  const lists = Object.entries(isObject(parsed) ? parsed : {}).filter(([key]) =>
    /dependencies$|^overrides$/i.test(key),
  );
  return canonicalJson(Object.fromEntries(lists));
}

/** The lists of packages that the cell's code lies under, that differ at the revision, and that were not installed. */
function staleLists(revision: Revision, files: string[]): string[] {
  const { paths, roots, borrowed, hasOwnPython, repository } = revision;
  const places = [...files, join(repository.prefix, "suite")];
  const borrowsPackages = borrowed.some((path) => basename(path) === "node_modules");

  return paths.filter((path) => {
    const name = basename(path);
    const isBorrowed =
      (nodePackages.test(name) && borrowsPackages) || (pythonPackages.test(name) && !hasOwnPython);
    const isAbove = dirname(path) === "." || places.some((place) => place.startsWith(`${dirname(path)}/`));
    return (
      isBorrowed &&
      isAbove &&
      requirementsIn(join(roots.past, path)) !== requirementsIn(join(roots.today, path))
    );
  });
}

interface Sides {
  /** The cell at the revision, with the working tree's paths, and its files in the checkout. */
  past: CellFiles & { cell: Cell; servers: string[] };
  /** The files of today's cells that have the same backend. */
  today: string[];
}

/** A sentence on each gap. Refuses a cell whose program is missing, since all its trials would be errors. */
export function gapsOf(revision: Revision, suite: Suite, { past, today }: Sides): string[] {
  const { roots, repository } = revision;
  const isAbsent = (path: string): boolean => !existsSync(join(roots.past, path));
  const isProgram = (path: string): boolean => isCode(join(roots.today, path));
  const absent = today.filter(isAbsent);
  const ignored =
    absent.length > 0 ? repository.git(["check-ignore", "-z", "--stdin"], absent.join("\0")).items : [];

  const named: string[] = [];
  mapStrings(
    past.cell.backend,
    (text) => {
      named.push(...filesNamedIn(text, [join(roots.today, repository.prefix)]));
      return text;
    },
    (key) => /^(use|label|dependsOn)$/.test(key),
  );
  const needed = [
    ...named.map((file) => slashedPath(roots.today, file)),
    ...(suite.revision?.setup ? [] : ignored),
  ];
  const missing = [...new Set(needed)].filter(
    (path) => isAbsent(path) && isProgram(path) && today.includes(path),
  );
  if (missing.length > 0) {
    throw new InputError(
      `git does not have ${listed(missing)} at this revision. If it is built, give the command that builds it as ` +
        "revision.setup. If it is not under test, list it under revision.share.",
    );
  }

  const data = ignored.filter((path) => !isProgram(path));
  const stale = past.runsCode ? staleLists(revision, past.paths) : [];
  // A submodule that the working tree lacks too is of no use to either side.
  const lacks = revision.lacks.filter(
    ({ path }) =>
      [...past.paths, ...today].some((file) => `${file}/`.startsWith(`${path}/`)) ||
      (past.runsCode && existsSync(join(roots.today, path, ".git"))),
  );
  return [
    ...past.servers.map(
      (address) => `The server at ${address} is whatever runs there now, at every revision.`,
    ),
    ...past.unanchored.map(
      (path) =>
        `${path} reaches files from the working folder, which is today's. Start its paths from its \`directory\`.`,
    ),
    ...lacks.map(({ path, why }) => `${path} ${why}.`),
    ...(data.length > 0 ? [`git ignores ${listed(data)}, which the revision therefore lacks.`] : []),
    ...(stale.length > 0
      ? [`The revision has another ${listed(stale)}, but runs on today's installed packages.`]
      : []),
  ];
}

/** The files that differ between two trees, among some paths from their roots. */
export function changedFiles(paths: string[], before: string, after: string): string[] {
  const differs = (path: string): boolean =>
    digestOf(join(before, path), true) !== digestOf(join(after, path), true);
  return [...new Set(paths)].filter(differs).sort();
}
