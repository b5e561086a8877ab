import { existsSync, readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { InputError, messageOf } from "../../../../core/errors.ts";
import { isObject } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { SuiteDocument } from "../../../../core/suite/document.ts";
import { readYaml } from "../../../../lib/case-files/yaml.ts";
import { slashedPath } from "../../../../lib/systems.ts";
import { Findings } from "./findings.ts";
import { readScriptConfig } from "./script-config.ts";
import { UserCode } from "./user-code.ts";

const mostValues = 5_000_000;
const mostLevels = 100;

const isExternal = (value: Json): boolean => isObject(value) && typeof value.$ref === "string";

export const isFileReference = (value: Json | undefined): value is `file://${string}` =>
  typeof value === "string" && value.startsWith("file://");

export const listOf = (value: Json | undefined): Json[] =>
  value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];

export const mapOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

export const isCode = (path: string): boolean => /\.([cm]?[jt]s|py|rb|go|sh)(:[\w.]+)?$/.test(path);

/** What the command line says about an import. */
export interface ImportChoices {
  /** The providers for assertions to which the configuration gives none. */
  grader?: string;
  embedder?: string;
  runCode?: boolean;
  /** By default, whether the promptfoo package is installed where the suite would find it. */
  viaPromptfoo?: boolean;
  partial?: boolean;
}

/** A promptfoo configuration and the files that it names, with the way back from any part to its line. */
export class ConfigSource extends Findings {
  readonly file: string;
  readonly directory: string;
  readonly choices: ImportChoices;
  readonly code: UserCode;
  /** Set if the suite reads its tests from the configuration. The import settles `renderPrompts`. */
  readonly live?: { renderPrompts?: boolean };
  readonly #destination: string;
  readonly #places = new WeakMap<object, (key?: PropertyKey) => string>();
  readonly #documents = new Map<string, Json>();
  #values = 0;

  /** `destination` is the folder of the suite that is to be written. */
  constructor(file: string, destination: string, choices: ImportChoices = {}, live?: ConfigSource["live"]) {
    super();
    this.file = file;
    this.directory = dirname(resolve(file));
    this.choices = choices;
    this.live = live;
    this.code = new UserCode(this.directory, choices.runCode);
    this.#destination = resolve(destination);
  }

  async configuration(): Promise<JsonObject> {
    const config = await this.document(resolve(this.file));
    if (isObject(config) && ["prompts", "providers", "targets"].some((key) => key in config)) return config;
    throw new InputError(
      `${this.file} is not a promptfoo configuration: it has neither prompts nor providers`,
    );
  }

  /** The file and line of a map or list, or of one of its keys. */
  at(node: Json | undefined, key?: PropertyKey): string {
    return (typeof node === "object" && node && this.#places.get(node)?.(key)) || this.file;
  }

  /** Gives a place to a value, and to all inside it, that came from no document. */
  placed<Value extends Json>(value: Value, place: string): Value {
    this.#mark(value, () => place, []);
    return value;
  }

  /** Refuses each key that is not known, since it may bear on a grade. */
  refuseOthers(node: JsonObject, known: readonly string[], what: string): void {
    for (const key of Object.keys(node).filter((key) => !known.includes(key))) {
      this.refusals.add(this.at(node, key), `${what} "${key}" has no counterpart in Probe`);
    }
  }

  /** The files that a path or a pattern names, with or without `file://`. */
  find(reference: string, from = this.directory): string[] {
    const pattern = reference.replace(/^file:\/\//, "");
    if (/^\w+:\/\//.test(pattern)) {
      throw new InputError(
        `a ${pattern.split(":")[0]}:// source is not fetched. Save it as a file, and name that`,
      );
    }
    if (existsSync(resolve(from, pattern))) return [resolve(from, pattern)];

    const found = isDynamicPattern(pattern) ? globSync(pattern, { cwd: from, absolute: true }) : [];
    if (found.length === 0) throw new InputError(`there is no file at ${pattern}`);
    return found.sort();
  }

  text(path: string): string {
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    } catch (error) {
      throw new InputError(`${relative(".", path)} cannot be read as UTF-8 text: ${messageOf(error)}`);
    }
  }

  /** A path as the written suite must spell it. */
  fromSuite(path: string): string {
    return slashedPath(this.#destination, path) || ".";
  }

  /** Reads `file://PATH:NAME`. */
  module(reference: string): { module: string; name?: string } {
    const [, path = "", name] = /^(?:file:\/\/)?(.*?)(?::([\w.]+))?$/s.exec(reference) ?? [];
    return { module: this.fromSuite(this.find(path)[0] ?? ""), ...(name && { name }) };
  }

  /** Calls the function of `file://PATH:NAME` now. `job` says what it makes, and the suite holds the result. */
  async made(reference: string, job: string, pythonName: string, given: Json[] = []): Promise<Json> {
    this.code.require(`${reference} is code that makes ${job}`);
    const { module, name } = this.module(reference);
    const path = relative(this.directory, resolve(this.#destination, module));
    this.changes.add(path, `this made ${job} once, now. Import again after you change it`);
    return this.code.call(path, name, pythonName, given);
  }

  /** The text of what `module` gave. */
  moduleText({ module }: { module: string }): string {
    return this.text(resolve(this.#destination, module));
  }

  /** YAML or JSON, with each `$ref` followed. */
  async document(path: string): Promise<Json> {
    return this.#follow(await this.#read(path), path, 0);
  }

  /** What a `file://` value stands for: a document as data, and any other file as text. */
  async content(reference: string): Promise<Json> {
    if (isCode(reference)) return this.made(reference, "a value", "get_config");

    const [path = ""] = this.find(reference);
    return /\.(json|ya?ml)$/i.test(path) ? this.#read(path) : this.text(path).trim();
  }

  /** A copy in which every `file://` value is its content. */
  async withContents(value: Json): Promise<Json> {
    if (isFileReference(value)) return this.content(value);
    if (Array.isArray(value)) return Promise.all(value.map((item) => this.withContents(item)));
    if (!isObject(value)) return value;

    const entries = Object.entries(value).map(async ([key, item]) => [key, await this.withContents(item)]);
    return Object.fromEntries(await Promise.all(entries));
  }

  async #read(path: string): Promise<Json> {
    if (!this.#documents.has(path) && isCode(path)) {
      this.code.require(`${relative(".", path)} is code`);
      this.#documents.set(path, await readScriptConfig(path, this.directory));
    } else if (!this.#documents.has(path)) {
      const name = relative(".", path);
      const document: SuiteDocument = await readYaml(name);
      this.#documents.set(path, document.value as Json);
      this.#mark(document.value as Json, (keys) => `${name}:${document.lineOf(keys)}`, []);
    }
    return this.#documents.get(path) ?? null;
  }

  #mark(value: Json, placeOf: (path: PropertyKey[]) => string, path: PropertyKey[]): void {
    if (!value || typeof value !== "object") return;

    this.#places.set(value, (key) => placeOf(key === undefined ? path : [...path, key]));
    for (const [key, item] of Object.entries(value)) this.#mark(item, placeOf, [...path, key]);
  }

  async #follow(value: Json, path: string, level: number): Promise<Json> {
    if (!value || typeof value !== "object") return value;
    if (level > mostLevels || ++this.#values > mostValues) {
      throw new InputError(
        `${this.at(value)}: $ref leads in a circle here, or expands past ${mostValues} values`,
      );
    }

    if (isObject(value) && typeof value.$ref === "string") {
      const { $ref, ...beside } = value;
      const [file, pointer = ""] = String($ref).split("#");
      const [home = path] = file ? this.find(file, dirname(path)) : [];
      let target: Json | undefined = await this.#read(home);
      for (const step of pointer.split("/").slice(1)) {
        target = Object(target)[step.replaceAll("~1", "/").replaceAll("~0", "~")];
      }

      // A JSON Schema's references to its own definitions are the validator's to follow.
      if (target === undefined && /^#\/(\$defs|definitions)\//.test(String($ref)) && level > 4) return value;
      if (target === undefined)
        throw new InputError(`${this.at(value)}: there is nothing at the $ref ${$ref}`);

      const found = await this.#follow(target, home, level + 1);
      if (!isObject(found) || Object.keys(beside).length === 0) return found;
      return this.#follow(this.placed({ ...found, ...beside }, this.at(value)), path, level + 1);
    }

    for (const [key, item] of Object.entries(value)) {
      if (!/^(response_format|parameters|input_schema)$/.test(key) || isExternal(item))
        Reflect.set(value, key, await this.#follow(item, path, level + 1));
    }
    return value;
  }
}
