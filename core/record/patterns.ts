import type { RecordEntry } from "./entries.ts";

/**
 * Most of a trial's entries is the same as in the trial before: keys, labels, a system prompt, the tools. So a large
 * record stores a pattern, which is an entry with the blanks "$0", "$1"... in place of the values that vary, and then
 * only what fills the blanks. Any text in a pattern that begins with "$" is a blank.
 */
export type PatternLine = { type: "pattern"; entry: RecordEntry };
/** `like` counts the record's patterns from 0. */
export type ShortLine = { type: RecordEntry["type"]; like: number; with: unknown[] };
export type RecordLine = RecordEntry | PatternLine | ShortLine;

type Nested = Record<string, unknown>;

const isNested = (value: unknown): value is Nested => typeof value === "object" && value !== null;
/** The number of a blank, or -1 for any other value. */
export const blankOf = (leaf: unknown): number =>
  typeof leaf === "string" && leaf[0] === "$" ? Math.max(Number(leaf.slice(1)) || 0, 0) : -1;

function filled(part: unknown, values: unknown[]): unknown {
  if (!isNested(part)) return blankOf(part) < 0 ? part : values[blankOf(part)];
  if (Array.isArray(part)) return part.map((item) => filled(item, values));

  const copy = { ...part };
  for (const key in part) copy[key] = filled(part[key], values);
  return copy;
}

/** The entry that a line stands for. A pattern stands for none, and is added to `patterns`. */
export function entryOf(line: RecordLine, patterns: RecordEntry[]): RecordEntry | undefined {
  if ("like" in line) return filled(patterns[line.like], line.with) as RecordEntry;
  if (line.type !== "pattern") return line;
  return void patterns.push(line.entry);
}

/** Adds the value's leaves in order, and says whether it has the keys and the lengths that `shape` has. */
function collect(shape: unknown, value: unknown, leaves: unknown[]): boolean {
  if (!isNested(shape) || !isNested(value))
    return !isNested(shape) && !isNested(value) && leaves.push(value) > 0;
  if (Array.isArray(shape) || Array.isArray(value)) {
    if (!Array.isArray(shape) || !Array.isArray(value) || shape.length !== value.length) return false;
    return shape.every((item, at) => collect(item, value[at], leaves));
  }

  const keys = Object.keys(shape);
  let count = 0;
  for (const key in value) {
    if (value[key] === undefined) continue;
    if (key !== keys[count++] || !collect(shape[key], value[key], leaves)) return false;
  }
  return count === keys.length;
}

type Pattern = { like: number; entry: RecordEntry; leaves: unknown[]; blanks: number[] };

/** What fills the pattern's blanks, or undefined if the leaves differ from it anywhere else. */
function valuesFor(pattern: Pattern, leaves: unknown[]): unknown[] | undefined {
  const values: unknown[] = [];
  for (let at = 0; at < leaves.length; at++) {
    const blank = pattern.blanks[at] as number;
    if (blank === values.length) values.push(leaves[at]);
    else if (leaves[at] !== (blank < 0 ? pattern.leaves[at] : values[blank])) return undefined;
  }
  return values;
}

/** Blanks the leaves that differ. Those that differ in the same way, as an output and its reply do, share a blank. */
function widened(earlier: unknown[], leaves: unknown[]): unknown[] {
  const blanks = new Map<string, string>();
  return leaves.map((leaf, at) => {
    if (leaf === earlier[at] && blankOf(leaf) < 0) return leaf;
    const change = JSON.stringify([earlier[at], leaf]);
    return blanks.get(change) ?? blanks.set(change, `$${blanks.size}`).get(change);
  });
}

/** These limits bound the search for a pattern, and what every reader keeps. Past them, entries are stored whole. */
const mostShapes = 16;
const mostCharacters = 8 * 2 ** 20;

/** Finds the patterns in what one sitting writes. */
export class PatternFinder {
  readonly #define: (pattern: RecordEntry) => number;
  /** For each cell and type of entry, a pattern of each shape. */
  readonly #patterns: Partial<Record<RecordEntry["type"], Pattern[]>>[] = [];
  #characters = 0;

  /** `define` stores a pattern, and returns its number. */
  constructor(define: (pattern: RecordEntry) => number) {
    this.#define = define;
  }

  shorten(entry: RecordEntry): ShortLine | undefined {
    if (!("cell" in entry)) return undefined;
    this.#patterns[entry.cell] ??= { call: [], spend: [], output: [], grade: [], pair: [] };
    const known = this.#patterns[entry.cell]?.[entry.type] ?? [];

    for (let at = 0; at < Math.min(known.length + 1, mostShapes); at++) {
      const [pattern, leaves] = [known[at], [] as unknown[]];
      if (pattern && !collect(pattern.entry, entry, leaves)) continue;
      const values = pattern && valuesFor(pattern, leaves);
      if (values) return { type: entry.type, like: pattern.like, with: values };

      // The entry that makes or widens a pattern is itself stored whole.
      if (this.#characters < mostCharacters) known[at] = this.#learn(entry, pattern);
      break;
    }
    return undefined;
  }

  #learn(given: RecordEntry, earlier?: Pattern): Pattern {
    const [text, own] = [JSON.stringify(given), [] as unknown[]];
    collect(JSON.parse(text), JSON.parse(text), own);
    const leaves = widened(earlier?.leaves ?? own, own);
    // A value that JSON cannot hold, such as NaN, misses a pattern that is already wide enough.
    if (earlier?.leaves.every((leaf, at) => leaf === leaves[at])) return earlier;
    this.#characters += text.length;

    let next = 0;
    const entry = JSON.parse(text, (_, value) => (isNested(value) ? value : leaves[next++]));
    return { like: this.#define(entry), entry, leaves, blanks: leaves.map(blankOf) };
  }
}
