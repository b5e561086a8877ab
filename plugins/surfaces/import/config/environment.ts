import { InputError, type Json, type JsonObject, Masker, textOf } from "../../../../core/index.ts";
import { isCredential } from "../../../backends/transport/index.ts";
import type { Source } from "./source.ts";

const mention = /\{\{\s*env(?:\.(\w+)|\[["'](\w+)["']\])\s*(?:\|\s*default\(["']([^"']*)["']\)\s*)?\}\}/g;

const nameFrom = (words: string): string =>
  words
    .toUpperCase()
    .replace(/\W+/g, "_")
    .replace(/^(?=\d)/, "_");

/** A bare `key` may be a cache's or a map's, so its value must also look random. */
export function isWrittenKey(name: string, value: string): boolean {
  const looksRandom = /^[\w+/=.-]{16,}$/.test(value) && /\d/.test(value);
  return isCredential(name, value) || (/key$/i.test(name) && looksRandom);
}

/** A configuration's variables and keys. A key's value goes no further than this. */
export class Environment {
  /** The variables that the suite names for its keys. */
  readonly needed = new Set<string>();
  readonly #source: Source;
  readonly #written: JsonObject;
  /** By the key's value. */
  readonly #names = new Map<string, string>();

  constructor(source: Source, written: JsonObject) {
    this.#source = source;
    this.#written = written;
    for (const [name, value] of Object.entries(written)) {
      const place = source.at(written, name);
      if (isWrittenKey(name, textOf(value))) this.variableFor(textOf(value), name, place);
      else source.changes.add(place, `a suite sets no variables. Export ${name} if your own code reads it`);
    }
  }

  /** The value of a variable that is no secret. The suite will hold it, and no longer follow the variable. */
  setting(name: string, place: string): string | undefined {
    const written = textOf(this.#written[name]);
    const value = (written.includes("{{") ? "" : written) || process.env[name] || undefined;
    const holdsKey = value && (new Masker().text(value) !== value || /:\/\/[^/]*@/.test(value));
    if (holdsKey || isWrittenKey(name, value ?? "unset")) {
      throw new InputError(`${name} is a secret, and Probe sends one only as a key or a whole header`);
    }
    if (value && !written) this.#source.changes.add(place, `the suite holds the present value of ${name}`);
    return value;
  }

  /** Replaces each `{{ env.NAME }}`. */
  fill(text: string, place: string): string {
    return text.replace(mention, (_, dotted?: string, indexed?: string, fallback?: string) => {
      const name = dotted ?? indexed ?? "";
      const value = this.setting(name, place) ?? fallback;
      if (value === undefined) throw new InputError(`{{ env.${name} }} is not set. Set it, and import again`);
      return value;
    });
  }

  /** The variable, if the text is one `{{ env.NAME }}` and nothing else. */
  named(text: string): string | undefined {
    const [match] = text.matchAll(mention);
    return match?.[0] === text.trim() ? (match[1] ?? match[2]) : undefined;
  }

  /** The variable that stands for a key, which is given as `{{ env.NAME }}` or written out. */
  variableFor(key: Json, suggestion: string, place: string): string {
    const text = textOf(key);
    const known = this.named(text) ?? this.#names.get(text);
    if (known) return this.need(known);
    if (text.includes("{{")) throw new InputError("a key must be written out, or be one {{ env.NAME }}");

    const stem = nameFrom(suggestion);
    const taken = new Set(this.#names.values());
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;

    this.#names.set(text, name);
    Masker.add(name, text);
    this.#source.changes.add(
      place,
      `the key that is written here was not copied. Put it in the variable ${name}`,
    );
    return this.need(name);
  }

  /** The variable for a header that only partly is one, as in `Token {{ env.NAME }}`. */
  variableForWhole(header: string, suggestion: string, place: string): string {
    const name = nameFrom(suggestion);
    this.#source.changes.add(place, `put the whole value of the header ${header} in the variable ${name}`);
    return this.need(name);
  }

  need(name: string): string {
    this.needed.add(name);
    return name;
  }
}
