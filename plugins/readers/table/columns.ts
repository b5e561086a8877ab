import { faultAt, foldName, type SourceCase } from "../../../core/index.ts";
import { limits, notUtf8 } from "../file/index.ts";

export const isBlank = (cell = ""): boolean => cell.trim() === "";

type Column = [index: number, name: string];

/** A table's header, which makes a case of each row below it. */
export class Columns {
  readonly named: Column[];
  /** Those that the suite mentions. */
  readonly used: Column[];
  readonly #header: string[];
  readonly #file: string;
  /** Copying this is quick, and makes `__proto__` a field like any other. */
  readonly #empty: Record<string, string>;

  constructor(header: string[], wanted: readonly string[], file: string, line: number) {
    const names = header.map((name) => name.trim());
    checkNames(names, file, line);

    this.named = [...names.entries()].filter(([, name]) => name !== "");
    this.used = this.named.filter(([, name]) => wanted.some((field) => foldName(field) === foldName(name)));
    this.#header = header;
    this.#file = file;
    this.#empty = Object.fromEntries(this.named.map(([, name]) => [name, ""]));
  }

  caseOf(record: string[], line: number): SourceCase {
    const { named, used } = this;
    const file = this.#file;
    if (used.length > 1 && used.every(([index]) => isBlank(record[index]))) {
      const fields = used.map(([, name]) => name).join(", ");
      const remedy = "Fill them in, or delete it if it is a total or a note.";
      throw faultAt(file, line, `this row has none of ${fields}. ${remedy}`);
    }
    if (named.length > 1 && named.every(([index]) => record[index] === this.#header[index])) {
      throw faultAt(file, line, "this row repeats the header. Delete it.");
    }

    const values = { ...this.#empty };
    for (const [index, name] of named) values[name] = record[index] ?? "";
    return { values, file, line };
  }
}

function checkNames(names: string[], file: string, line: number): void {
  if (names.length > limits.columns) {
    throw faultAt(
      file,
      line,
      `more than ${limits.columns.toLocaleString("en")} columns. Remove those that the suite does not use.`,
    );
  }

  const seen = new Set<string>();
  for (const name of names) {
    if (name.includes("\0")) throw faultAt(file, line, notUtf8);
    if (seen.has(name))
      throw faultAt(file, line, `two columns are named ${JSON.stringify(name)}. Rename one.`);
    if (name !== "") seen.add(name);
  }
}
