import { basename, resolve, sep } from "node:path";
import { probeHome } from "../../core/home.ts";
import { mapStrings } from "../../core/json.ts";
import { bind, bindBackend } from "../../core/plugin/bind.ts";
import type { FileUse } from "../../core/plugin/definition.ts";
import type { Configured } from "../../core/plugin/kinds.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import { findReferences } from "../../core/plugin/options.ts";
import { type Entry, Ref } from "../../core/plugin/ref.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import { slashedPath } from "../systems.ts";
import { filesMatching, filesUnder } from "./glob.ts";
import { filesNamedIn, filesOfInline, isCode, programFiles } from "./program.ts";
import { statOf } from "./stamps.ts";

/** The options that hold no path, or that of a key, which may be replaced without changing a result. */
const namesNoSource = (key: string): boolean =>
  /^(use|label|field|dependsOn)$|key|auth|credential/i.test(key);

const buildFolder = /(^|\/)(dist|build|out|target|tmp)\//;

/** A plugin lists a `declared` file. A `loose` one is data or built code, which a program may be writing itself. */
export type Role = "declared" | "code" | "loose";

export interface NeedsContext {
  registry: Registry;
  directory: string;
  /** The run's folder, and files that are checked in other ways, such as the suite. */
  without: string[];
}

/** Gathers what some entries need from the disk. */
export class Needs {
  /** Whether a backend or strategy runs the user's own code, which may read any file. */
  runsProgram = false;
  /** What only grading reads, where that is wanted apart. */
  readonly #grading: Needs;
  readonly #place: NeedsContext;
  readonly #uses = new Map<string, FileUse>();
  readonly #named = new Set<string>();
  readonly #inline = new Set<string>();
  readonly #dependsOn: string[] = [];
  readonly #backends = new Set<string>();

  constructor(place: NeedsContext, grading?: Needs) {
    this.#place = place;
    this.#grading = grading ?? this;
  }

  /** Adds an entry and those inside it. `values` renders it for a case. */
  async add(kind: Configured, entry: Entry, values?: JsonObject): Promise<void> {
    const { registry, directory } = this.#place;
    const isBackend = kind === "backends";
    if (isBackend && this.#backends.size === this.#backends.add(JSON.stringify(entry)).size) return;

    const { definition, options } = await (isBackend
      ? bindBackend(registry, entry)
      : bind(registry, kind, entry, values));
    const plugin = registry.owner(kind, entry.use);
    if (plugin) this.#named.add(plugin.path);
    if (isBackend) this.#addNamed(entry);
    if (isBackend) this.#dependsOn.push(...((entry.dependsOn ?? []) as string[]));
    if (typeof entry.function === "string" && this.#inline.size < this.#inline.add(entry.function).size)
      for (const file of filesOfInline(entry.function, directory)) this.#named.add(file);
    const acts = isBackend || kind === "strategies";
    this.runsProgram ||= acts && plugin !== undefined;

    // A plugin that refuses to list its files, as a workspace that is changed in place does, has none that stay.
    const uses = await (async () => definition.files?.(options, { directory }))().catch(() => []);
    for (const use of uses ?? []) {
      this.runsProgram ||= acts && typeof use === "object" && use.folder === "none";
      // The words of a command have been read already, with its redirections in view.
      const isWord = isBackend && !plugin && typeof use === "object" && use.folder === "none";
      if (isWord && !isCode(resolve(directory, use.path))) continue;
      (typeof use === "object" && use.grading ? this.#grading : this).#uses.set(JSON.stringify(use), use);
    }
    for (const { found } of findReferences(options))
      if (found instanceof Ref) await this.add(found.kind as Configured, found.entry);
  }

  async files(): Promise<Map<string, Role>> {
    const { directory } = this.#place;
    const [programs, declared] = [[...this.#named], [] as string[]];

    for (const use of this.#uses.values()) {
      const {
        path,
        folder = "visible",
        without: hidden = [],
      } = typeof use === "string" ? { path: use } : use;
      const whole = resolve(directory, path);
      if (statOf(whole)?.isFile()) programs.push(whole);
      if (folder === "none") continue;

      const ignore = ["**/node_modules", "**/__pycache__", "**/.git", "**/.probe"];
      const options = {
        cwd: whole,
        absolute: true,
        dot: folder === "whole",
        followSymbolicLinks: false,
        ignore,
      };
      const files = statOf(whole)?.isDirectory() ? filesUnder(options) : [whole];
      const unread = hidden.map((each) => resolve(directory, each));
      for (const file of files) if (statOf(file)?.isFile() && !isUnder(unread, file)) declared.push(file);
    }

    for (const file of filesMatching(this.#dependsOn, directory)) {
      declared.push(file);
      programs.push(file);
    }

    const found = new Map<string, Role>();
    for (const file of await programFiles(programs, directory)) found.set(file, roleOf(file, directory));
    for (const file of declared) found.set(file, "declared");

    for (const file of found.keys()) if (isBarred(this.#place, file)) found.delete(file);
    return found;
  }

  /** A backend's options may name a script, a file of settings, or a model's file or folder. */
  #addNamed(entry: Entry): void {
    const { directory } = this.#place;
    const add = (text: string, path: readonly PropertyKey[]): string => {
      for (const file of filesNamedIn(text, [directory])) this.#named.add(file);
      const isModel = path[0] === "model" && statOf(resolve(directory, text))?.isDirectory();
      if (isModel && text) this.#uses.set(text, text);
      return text;
    };

    mapStrings(entry, add, namesNoSource);
    for (const value of Object.values(entry)) if (Array.isArray(value)) add(value.join(" "), []);
  }
}

/** The role of a file that no plugin declares. */
export function roleOf(file: string, directory: string): Role {
  return isCode(file) && !buildFolder.test(slashedPath(directory, file)) ? "code" : "loose";
}

/** No digest is kept of a file that may hold a secret, or of Probe's own. */
export function isBarred({ without }: NeedsContext, file: string): boolean {
  const isPrivate = /^\.env(\.|$)/.test(basename(file)) || file.split(sep).includes(".secrets");
  return isPrivate || isUnder([...without, probeHome()], file);
}

function isUnder(paths: string[], file: string): boolean {
  return paths.some((path) => file === path || file.startsWith(path + sep));
}
