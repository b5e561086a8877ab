import { canonicalJson } from "../../core/digest.ts";
import { type Bound, type BoundBackend, bind, bindBackend, entryFields } from "../../core/plugin/bind.ts";
import type { FileUse } from "../../core/plugin/definition.ts";
import type { Configured } from "../../core/plugin/kinds.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import { findReferences, MissingField, OptionError, type Path } from "../../core/plugin/options.ts";
import { type Entry, type Ref, Secret } from "../../core/plugin/ref.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import type { PlacedCell } from "../../core/suite/document.ts";
import type { Suite } from "../../core/suite/schema.ts";
import { fieldAt, templateFields } from "../../core/suite/template.ts";

interface Use {
  kind: Configured;
  entry: Entry;
  path: Path;
}

type FileLister = (data: Json | undefined) => FileUse[] | Promise<FileUse[]>;

/**
 * Does to every case what a trial would do before its first call, so that a fault shows before any spending.
 * On the way it learns which backends and secrets the suite uses. Throws `OptionError`.
 */
export class SuiteCheck {
  /** The backends that the suite uses, by the canonical JSON of their entries, or at a revision by their ids. */
  readonly backends = new Map<string, BoundBackend>();
  readonly secrets = new Set<string>();
  /** Every plugin that the suite names. */
  readonly uses = new Map<string, [Configured, string]>();
  /** The case fields that the suite mentions, in its own spelling. */
  readonly fields = new Set<string>();
  /** The checks of the cells that are at git revisions. Each has the plugins and the folder of its revision. */
  readonly revisions: SuiteCheck[] = [];
  readonly registry: Registry;
  readonly #directory: string;
  readonly #remote: boolean;
  /** The scorers of a new run. One that has begun has none here. */
  #scorers: Entry[] | undefined;
  readonly #templates: { text: string; path: Path; required: boolean }[] = [];
  /** Entries whose options differ from case to case. */
  readonly #templated: Use[] = [];
  /** The `check` of each entry that is the same for every case. */
  readonly #checks: ((values: JsonObject) => Promise<void>)[] = [];
  /** The `files` of each entry that is the same for every case. */
  readonly #listers: FileLister[] = [];
  /** The fields that every case must have, each with the path of an entry that needs it. */
  readonly #reads = new Map<string, Path>();

  /** The parts of a trial that scorers' templates name, and whether the cases have a field of that name. */
  readonly #parts = new Map<string, { path: Path; isField?: boolean }>();

  private constructor(registry: Registry, directory: string, remote: boolean) {
    this.registry = registry;
    this.#directory = directory;
    this.#remote = remote;
  }

  /** `remote` says that the trials run on other machines, so their keys need not be set on this one. */
  static async open(
    suite: Suite,
    registry: Registry,
    paths: PlacedCell["paths"][] = [],
    remote = false,
    /** A run that has begun is not refused for settings that the release which began it accepted. */
    isNewRun = false,
  ): Promise<SuiteCheck> {
    const check = new SuiteCheck(registry, suite.directory, remote);
    if (isNewRun) check.#scorers = suite.scoring.scorers;
    const seen = new Set<string>();
    const isNew = (...parts: unknown[]): boolean => seen.size < seen.add(canonicalJson(parts)).size;

    for (const [index, cell] of suite.cells.entries()) {
      if (cell.revision?.commit !== registry.checkout?.commit) continue;
      for (const axis of ["prompt", "system"] as const) {
        const text = cell[axis];
        if (text === undefined || !isNew(axis, text)) continue;
        check.#addTemplate(text, paths[index]?.[axis] ?? [axis], axis === "prompt" && !cell.needsNoPrompt);
      }
      for (const [axis, kind] of axisKinds) {
        const entry = cell[axis];
        if (entry && isNew(kind, entry))
          await check.#add({ kind, entry, path: paths[index]?.[axis] ?? [axis] });
      }
    }
    for (const [index, entry] of suite.scoring.scorers.entries()) {
      await check.#add({ kind: "scorers", entry, path: ["score", index] });
    }
    for (const [index, entry] of suite.scoring.comparers?.entries() ?? [])
      await check.#add({ kind: "comparers", entry, path: ["compare", index] });
    for (const [index, entry] of suite.scoring.sections?.entries() ?? [])
      await check.#visit({ kind: "sections", entry, path: ["sections", index] }, undefined, false);
    if (suite.workspace)
      await check.#add({ kind: "workspaces", entry: suite.workspace, path: ["workspace"] });
    if (suite.groupBy) check.#need([suite.groupBy], ["groupBy"]);
    return check;
  }

  async checkCase(values: JsonObject): Promise<void> {
    for (const { text, path, required } of this.#templates) {
      const rendered = at(path, () => this.registry.grading.promptOf(text, values));
      if (required && !rendered.trim()) throw new OptionError(path, "the prompt is empty");
    }
    for (const [name, part] of this.#parts) {
      part.isField ??= Object.hasOwn(values, name);
      if (part.isField === Object.hasOwn(values, name)) continue;
      const message = `only some cases have a field "${name}", so for the others {{ ${name} }} would be the trial's`;
      throw new OptionError(part.path, `${message}. Give every case the field, or rename it`);
    }
    for (const use of this.#templated) await this.#visit(use, values, true);

    for (const [field, path] of this.#reads) requireField(values, field, path);
    for (const check of this.#checks) await check(values);
    for (const revision of this.revisions) await revision.checkCase(values).then(() => this.#adopt(revision));
  }

  /** The files that the trials of a case read. `data` is that of an output that is to be graded. */
  async filesOf(values: JsonObject, data?: Json): Promise<FileUse[]> {
    const listers = [...this.#listers];
    for (const use of this.#templated) await this.#visit(use, values, true, listers);
    return (await Promise.all(listers.map((list) => list(data)))).flat();
  }

  addRevision(revision: SuiteCheck): void {
    this.revisions.push(revision);
    this.#adopt(revision);
  }

  #adopt({ backends, secrets, fields }: SuiteCheck): void {
    for (const backend of backends.values()) this.backends.set(backend.id, backend);
    for (const name of secrets) this.secrets.add(name);
    for (const field of fields) this.fields.add(field);
  }

  #addTemplate(text: string, path: Path, required: boolean): void {
    this.#templates.push({ text, path, required });
    for (const field of at(path, () => templateFields(text))) this.fields.add(field);
  }

  async #add(use: Use): Promise<void> {
    const fields = use.kind === "backends" ? [] : at(use.path, () => entryFields(use.entry));
    for (const field of fields) this.fields.add(field);
    for (const name of this.registry.grading.trialParts)
      if (use.kind === "scorers" && fields.includes(name)) this.#parts.set(name, { path: use.path });

    if (fields.length > 0) this.#templated.push(use);
    else await this.#visit(use, undefined, use.kind !== "backends");
  }

  /** Binds an entry, and those inside it. With `values`, for that case alone. */
  async #visit(
    { kind, entry, path }: Use,
    values: JsonObject | undefined,
    render: boolean,
    listers?: FileLister[],
  ): Promise<void> {
    const key = kind === "backends" ? canonicalJson(entry) : "";
    if (this.backends.has(key)) return;

    let bound: Bound<Configured>;
    try {
      if (kind === "backends") {
        const backend = await bindBackend(this.registry, entry);
        this.backends.set(key, backend);
        bound = backend;
      } else bound = await bind(this.registry, kind, entry, render ? (values ?? {}) : undefined);
    } catch (error) {
      throw OptionError.under(path, error);
    }

    this.uses.set(`${kind}/${entry.use}`, [kind, entry.use]);
    const reads = at(path, () => bound.definition.reads?.(bound.options) ?? []);
    const { varying, settings } = this.backends.get(key) ?? {};
    for (const field of [...reads, ...(varying?.fields ?? [])]) this.fields.add(field);
    if (values && kind !== "backends") for (const field of reads) requireField(values, field, path);
    else this.#need(reads, path);

    const scorers = path[0] === "score" ? undefined : this.#scorers;
    const ownSettings = this.#scorers && settings;
    const check = async (given?: JsonObject): Promise<void> => {
      try {
        await bound.definition.check?.(bound.options, {
          settings: ownSettings,
          scorers,
          directory: this.#directory,
          values: given,
          remote: this.#remote,
        });
      } catch (error) {
        throw OptionError.under(path, error);
      }
    };
    if (bound.definition.check) {
      await check(values);
      if (!values || varying) this.#checks.push(check);
    }

    const { definition, options } = bound;
    if (definition.files) {
      const list: FileLister = (data) =>
        definition.files?.(options, { directory: this.#directory, data }) ?? [];
      (values && kind !== "backends" ? listers : this.#listers)?.push(list);
    }

    const runsHere = !this.#remote || ("shared" in definition && definition.shared === true);
    for (const { found, path: inner } of findReferences(bound.options, path)) {
      if (found instanceof Secret) this.#addSecret(found, inner, runsHere);
      else await this.#visit({ ...(found as Ref<Configured>), path: inner }, values, false, listers);
    }
  }

  #addSecret(secret: Secret, path: Path, needed: boolean): void {
    // The variable's name is printed only if it looks like a name, since it may be a key that was pasted by mistake.
    const name = /^[A-Z][A-Z\d_]*$/.test(secret.variable) ? secret.variable : "that it names";
    if (needed && !secret.reveal())
      throw new OptionError(path, `the environment variable ${name} is not set`);
    this.secrets.add(secret.variable);
  }

  #need(fields: string[], path: Path): void {
    for (const field of fields) {
      this.fields.add(field);
      this.#reads.set(field, path);
    }
  }
}

const axisKinds = [
  ["backend", "backends"],
  ["strategy", "strategies"],
  ["persona", "personas"],
  ["user", "strategies"],
] as const;

function requireField(values: JsonObject, field: string, path: Path): void {
  if (fieldAt(values, field) === undefined) throw new MissingField(path, `the case has no field "${field}"`);
}

function at<Result>(path: Path, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw OptionError.under(path, error);
  }
}
