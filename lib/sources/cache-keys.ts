import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { canonicalJson, sha256 } from "../../core/digest.ts";
import { environment } from "../../core/environment.ts";
import { InputError } from "../../core/errors.ts";
import type { BoundBackend } from "../../core/plugin/bind.ts";
import type { RunSources } from "../../core/run/sitting.ts";
import type { Cell } from "../../core/suite/schema.ts";
import type { SuiteCheck } from "../suites/check.ts";
import { slashedPath } from "../systems.ts";
import { digestOf, isSampled } from "./digests.ts";
import { filesMatching } from "./glob.ts";
import { isScript } from "./imports.ts";
import { Needs, type NeedsContext, type Role } from "./needs.ts";
import { isCode } from "./program.ts";
import { ReplyCache } from "./reply-cache.ts";
import type { SourcesRequest } from "./request.ts";
import { stampsOf, statOf } from "./stamps.ts";

/** Code that reads files, runs programs or imports by a computed name depends on more than its text shows. */
const readsMore =
  /\b(readFile|readdir|createReadStream|opendir|openSync)|child_process|\b(import|require)\(\s*[^"'\s]/;
const variable = /\bprocess\.env(?:\.(\w+)\b(?!\()|\[["'](\w+)["']\])/g;
/** A key may be replaced without changing a reply, and a shell changes the others by itself. */
const incidental = /(KEY|TOKEN|SECRET|PASSWORD)$|^(_|OLDPWD|SHLVL)$/;
/** A program's libraries read these variables, so its own code need not name them. */
const readByLibraries =
  /MODEL|BASE_URL|API_BASE|ENDPOINT|DEPLOYMENT|OLLAMA_HOST|^(NODE_ENV|PYTHONPATH|VIRTUAL_ENV)$/;
const lockFiles = [
  "package-lock.json",
  "yarn.lock",
  "pnpm-lock.yaml",
  "requirements.txt",
  "uv.lock",
  "poetry.lock",
];

/** What a backend's cached replies depend on beside its entry. The key is "" if there is nothing. */
interface Dependence {
  key: string;
  files: string[];
}

/** Code that reaches the environment in any way but `process.env.NAME` may read any variable. */
function variablesIn(code: string): string[] {
  const names = /\benv\b/.test(code.replace(variable, ""))
    ? Object.keys(environment()).sort()
    : Array.from(code.matchAll(variable), ([, dotted, quoted]) => String(dotted ?? quoted));
  return names.filter((name) => !incidental.test(name));
}

const foldersAround = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...foldersAround(dirname(folder))];

/** A program may be in any language, so it is taken to read each variable whose name is a word of its text. */
function surroundingsOf({ entry }: BoundBackend, files: string[], directory: string): string[] {
  const set = Object.keys(environment()).filter((name) => !incidental.test(name));
  const read = new Set(set.filter((name) => readByLibraries.test(name)));
  for (const text of [
    JSON.stringify(entry),
    ...files.filter(isCode).map((file) => readFileSync(file, "utf8")),
  ]) {
    const words = new Set(text.match(/\w+/g));
    for (const name of set) if (words.has(name)) read.add(name);
  }

  const around = (names: string[]): string[] =>
    foldersAround(directory)
      .flatMap((folder) => names.map((name) => join(folder, name)))
      .filter((file) => statOf(file)?.isFile());
  const dotenv = around([".env", ".env.local"])
    .flatMap((file) => readFileSync(file, "utf8").split(/\r?\n/))
    .filter((line) => !incidental.test(line.split("=")[0]?.trim() ?? ""));
  return [
    ...[...read].sort().map((name) => `${name}=${environment()[name]}`),
    ...dotenv,
    ...around(lockFiles).map((file) => digestOf(file)),
    // The digest of a large file is of samples, which an edit may miss.
    ...files.flatMap((file) => (isSampled(file) ? [String(statOf(file)?.mtimeMs)] : [])),
  ];
}

/** Gives nothing where what the replies depend on cannot be known. `cells` are those that have the backend. */
async function dependenceOf(
  backend: BoundBackend,
  place: NeedsContext,
  cells: Cell[],
): Promise<Dependence | undefined> {
  const needs = new Needs(place);
  await needs.add("backends", backend.entry);
  const { definition, settings } = backend;
  const plugin = place.registry.owner("backends", backend.entry.use);
  const isDeclared = Boolean(definition.files || definition.cacheable || settings.dependsOn);

  const negated = settings.dependsOn?.flatMap((pattern) =>
    pattern.startsWith("!") ? [pattern.slice(1)] : [],
  );
  const leftOut = new Set(filesMatching(negated ?? [], place.directory));
  // What a plugin reads is in its `files`. Other data that its code names is its own log or state.
  const isState = (file: string, role: Role): boolean =>
    role === "loose" && plugin !== undefined && !isDeclared && !isScript(file) && !file.endsWith(".json");
  const files = [...(await needs.files())].flatMap(([file, role]) =>
    isState(file, role) || leftOut.has(file) ? [] : [file],
  );

  const parts: string[] = [];
  for (const file of files) {
    parts.push(slashedPath(place.directory, file), digestOf(file));
    if (!plugin || !isScript(file) || (file !== plugin.path && file.includes("/node_modules/"))) continue;

    const text = readFileSync(file, "utf8");
    if (!isDeclared && readsMore.test(text)) return undefined;
    for (const name of variablesIn(text)) parts.push(name, JSON.stringify(environment()[name] ?? null));
  }
  if (settings.dependsOn) {
    // A program may remember a conversation, so another strategy must not go on from turns that it never heard.
    const strategies = new Set(cells.map(({ strategy }) => canonicalJson({ ...strategy, label: undefined })));
    parts.push(...surroundingsOf(backend, files, place.directory), ...strategies);
  }
  return { key: parts.length > 0 ? sha256(JSON.stringify(parts)) : "", files };
}

/** A pattern that matches nothing would leave the key the same whatever was edited. */
export function requireDeclaredFiles(check: SuiteCheck, directory: string): void {
  for (const { label, settings, checkout } of check.backends.values()) {
    const unmatched = settings.dependsOn?.find(
      (pattern) => !checkout && !pattern.startsWith("!") && filesMatching([pattern], directory).length === 0,
    );
    if (unmatched === undefined) continue;
    throw new InputError(
      `${label}: dependsOn has "${unmatched}", which matches no file. Paths start from the suite's folder.`,
    );
  }
}

export async function cacheOf(
  { cache, check, suite, notice }: Pick<SourcesRequest, "cache" | "check" | "suite" | "notice">,
  today: NeedsContext,
): Promise<Pick<RunSources, "cacheKeys" | "openCache">> {
  const cacheKeys: RunSources["cacheKeys"] = {};
  if (!cache) return { cacheKeys };

  // A plugin is loaded once, but a program may read its files again for each call.
  const stamps = new Map<string, string>();
  for (const backend of check.backends.values()) {
    const { id, label, entry, definition, settings, checkout } = backend;
    // An application that relays always runs, and its model's replies are what is reused.
    if (definition.relays?.(backend.options)) continue;
    if (definition.cacheable === false && !settings.dependsOn) {
      if (!checkout)
        notice(`${label} is not reused. If files decide its replies, list them in its \`dependsOn\`.`);
      continue;
    }

    const { registry } = check.revisions.find((each) => each.registry.checkout === checkout) ?? check;
    const directory = checkout?.directory ?? today.directory;
    const without = today.without.flatMap((path) => [path, join(directory, relative(today.directory, path))]);
    const cells = suite.cells.filter(
      (cell) =>
        cell.revision?.commit === checkout?.commit && canonicalJson(cell.backend) === canonicalJson(entry),
    );
    const found = await dependenceOf(backend, { registry, directory, without }, cells);
    if (!found)
      notice(`${label} is not cached: its plugin reads files or runs programs. List them in its \`files\`.`);

    // A revision's program runs on what its set-up installed, and one with a gap is partly today's.
    const isPastProgram = checkout && (settings.dependsOn || registry.owner("backends", entry.use));
    if (!found || (isPastProgram && cells.some(({ revision }) => revision?.gaps.length))) continue;
    cacheKeys[id] = found.key + ((isPastProgram && suite.revision?.setup) || "");
    if (settings.dependsOn) for (const stamp of stampsOf(found.files)) stamps.set(...stamp);
  }
  return { cacheKeys, openCache: () => new ReplyCache(stamps, notice) };
}
