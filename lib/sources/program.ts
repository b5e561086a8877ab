import { closeSync, openSync, readFileSync, readSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { resolvePlugin } from "../../core/plugin/user-plugins.ts";
import { importsOf, isScript, pythonModules } from "./imports.ts";
import { statOf } from "./stamps.ts";

const sourceEnding =
  /(\.([cm]?[jt]sx?|py|sh|bash|zsh|rb|pl|php|lua|r|jl|go|rs|java|kt|swift|c|cc|cpp|h)|\/(package\.json|Makefile))$/i;
/** A file that is larger than this is a bundle or data, and is not searched for names. */
const searchedBytes = 2 ** 20;
/** What a program keeps for itself, by its name. */
const ownOutput = /[/._-](logs?|cache[ds]?)([._-][^/]*)?$|\.(out|err|pid|lock|tmp)$/i;
/** Each machine has its own copy of these folders. */
const system = /^\/(usr\/(?!src\/)|(s?bin|lib|etc|dev|proc|sys|nix)\/)/;
const writes = /\b(write|append)(File|_text|_bytes)\w*\(|createWriteStream|open\(.*["'][wax]b?\+?["']/;
const comment = /^\s*(#|\/\/|\/?\*+\s)/;
/** The files that these programs read without being told to. */
const implied: Record<string, string> = {
  npm: "package.json",
  pnpm: "package.json",
  yarn: "package.json",
  make: "Makefile",
};

export function isCode(file: string): boolean {
  if (!statOf(file)?.isFile()) return false;
  if (sourceEnding.test(file)) return true;

  try {
    const [descriptor, start] = [openSync(file, "r"), Buffer.alloc(2)];
    readSync(descriptor, start);
    closeSync(descriptor);
    return start.toString() === "#!";
  } catch {
    // A file that Probe may not read is no script of the run's.
    return false;
  }
}

/** The files that a command line or a program's text names, but not those that it plainly writes. */
export function filesNamedIn(text: string, folders: string[]): string[] {
  const read = text
    .split("\n")
    .filter((line) => !writes.test(line) && !comment.test(line))
    .join("\n")
    .replace(/(?<![=-])>+\s*[\w"'./]\S*/g, "");
  const entered = Array.from(read.matchAll(/\bcd\s+["']?([^\s"';&]+)/g), ([, folder = ""]) => folder);
  const bases = folders.flatMap((base) => [base, ...entered.map((folder) => resolve(base, folder))]);

  const names = new Set([text]);
  // A path may follow a variable for the script's own folder, as in "$DIR/app.py".
  for (const [word] of read.matchAll(/[\p{L}\p{N}_.@/-]+/gu)) {
    names.add(Object.hasOwn(implied, word) ? String(implied[word]) : word).add(word.replace(/^(\w*)\//, ""));
  }
  for (const [, quoted = ""] of read.matchAll(/["']([^"'\n]* [^"'\n]*\.\w+)["']/g)) names.add(quoted);
  // A path may be put together from pieces, as in Path(here) / "prompts" / "system.txt" or join("a", "b.txt").
  for (const [pieces] of read.matchAll(/(?:["'][\w.-]{1,255}["']\s?[,/]\s?){1,8}["'][\w.-]+["']/g))
    names.add(pieces.replace(/["'\s]/g, "").replaceAll(",", "/"));
  for (const [, run, served] of read.matchAll(/(?:^|\s)(?:-m\s+([\w.]+)|([\w.]+):\w)/g)) {
    const module = String(run ?? served).replaceAll(".", "/");
    for (const ending of [".py", "/__main__.py", "/__init__.py"]) names.add(module + ending);
  }
  for (const [, script] of read.matchAll(/\b(?:node|tsx|bun)\s+([\w./-]+)/g))
    for (const ending of [".js", ".ts", "/index.js"]) names.add(script + ending);

  return [...names].flatMap((name) => bases.map((base) => resolve(base, name)).filter(isSource));
}

/** The files that a function written in the suite names or imports, in JavaScript or in Python. */
export function filesOfInline(code: string, directory: string): string[] {
  const imported = importsOf(code).filter((name) => name.startsWith("."));
  return [
    ...filesNamedIn(code, [directory]),
    ...imported.flatMap((name) => [".js", ".json", "/index.js"].map((end) => resolve(directory, name + end))),
    ...pythonModules(join(directory, "inline.py"), directory, code),
  ];
}

export function isSource(path: string): boolean {
  if (!statOf(path)?.isFile() || system.test(path)) return false;
  return sourceEnding.test(path) || !ownOutput.test(path);
}

/** The folders that Python code may add to `sys.path`. It often climbs from its own file, in many spellings. */
function pathRoots(code: string, file: string, directory: string): string[] {
  const lines = code.match(/sys\.path\b.{0,300}/g) ?? [];
  const bases = [directory, ...["..", "../..", "../../..", "../../../.."].map((up) => resolve(file, up))];
  return lines.flatMap((line) => {
    const pieces = Array.from(line.matchAll(/["']([^"']+)["']/g), ([, piece = ""]) => piece);
    return bases.flatMap((base) => [resolve(base, ...pieces), resolve(base, pieces[0] ?? "")]);
  });
}

/**
 * The files that make up programs, as far as their text says: what they import, and the files that they name.
 * Of an installed package it takes the entry and package.json, which has the version.
 */
export async function programFiles(entries: string[], directory: string): Promise<string[]> {
  const found = new Set(entries.filter((path) => statOf(path)?.isFile()));
  const packages = new Set<string>();
  const roots = new Set([directory, join(directory, "src")]);

  // The set grows as it is read.
  for (const file of found) {
    if ((statOf(file)?.size ?? 0) > searchedBytes || !isCode(file)) continue;

    const text = readFileSync(file, "utf8");
    for (const path of filesNamedIn(text, [directory, dirname(file)])) found.add(path);
    if (file.endsWith(".py")) {
      roots.add(dirname(file));
      for (const root of pathRoots(text, file, directory)) roots.add(root);
      for (const root of roots) for (const path of pythonModules(file, root, text)) found.add(path);
    }

    for (const name of isScript(file) ? importsOf(text) : []) {
      const path = await resolvePlugin(name, dirname(file)).catch(() => "");
      if (!statOf(path)?.isFile()) continue;

      // A linked package, as in a monorepo, is the user's own code.
      const installed =
        !name.startsWith(".") && /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(realpathSync(path))?.[0];
      if (installed) packages.add(path).add(join(installed, "package.json"));
      else found.add(path);
    }
  }
  return [...found, ...packages];
}
