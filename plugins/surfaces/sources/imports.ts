import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { statOf } from "./stamps.ts";

const relativeImport = /\b(?:from|import|require)[\s(]{0,100}["'](\.\.?(?:\/[^"'\n]{0,1000})?)["']/g;
const endings = ["", ".ts", ".js", ".mts", ".mjs", ".cjs", ".json", "/index.ts", "/index.js"];

/**
 * The paths, and all that the JavaScript and TypeScript among them import by a relative path. It reads the text,
 * so it also answers for code that does not load.
 */
export function withImports(paths: string[]): string[] {
  const found = new Set(paths);
  for (const file of found) {
    if (!/\.[cm]?[jt]sx?$/.test(file) || !statOf(file)?.isFile()) continue;

    for (const [, name = ""] of readFileSync(file, "utf8").matchAll(relativeImport)) {
      const path = resolve(dirname(file), name);
      const spellings = [...endings.map((ending) => path + ending), path.replace(/js$/, "ts")];
      const present = spellings.find((spelling) => statOf(spelling)?.isFile());
      // An import of a file that is yet to be written may come to mean any of them.
      for (const spelling of present ? [present] : spellings) found.add(spelling);
    }
  }
  return [...found];
}
