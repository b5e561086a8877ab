import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { resolvePlugin } from "../../../../core/index.ts";
import { findPackage, packageAround } from "../packages.ts";
import type { Package } from "../protocol.ts";

const typeImport = /\bimport\s+type\b[^"';]*["'][^"']*["']/g;
const scriptImport = /\b(?:from|import|require)[\s(]*["']([^"'\n]+)["']/g;
const pythonImport = /^[ \t]*(?:from +([\w.]+) +)?import +(\([^()]*\)|.+)/gm;
/** A plugin gets these from the Probe that runs it. */
const provided = ["probe-harness", "zod"];

/**
 * What a program is made of, as far as its source says: its own files, which are sent, and npm packages, which
 * are not. Any other kind of file is only itself.
 */
export async function traceImports(entry: string): Promise<{ files: string[]; packages: Package[] }> {
  const packages: Package[] = [];
  const addPackage = (name: string, from: string): void => {
    const found = provided.includes(name) ? undefined : findPackage(name, from);
    if (found) packages.push({ name, version: found.version, from });
  };

  const installed = packageAround(entry);
  if (installed) addPackage(installed.name, entry);

  // The set grows as it is read.
  const files = new Set(packages.length > 0 ? [] : [entry]);
  for (const file of files) {
    if (file.endsWith(".py")) for (const path of await pythonModules(file, dirname(entry))) files.add(path);
    if (!/\.[cm]?[jt]sx?$/.test(file)) continue;

    const source = (await readFile(file, "utf8")).replace(typeImport, "");
    for (const [, name = ""] of source.matchAll(scriptImport)) {
      if (name.startsWith(".")) {
        const path = await resolvePlugin(name, dirname(file)).catch(() => "");
        if (/\.([cm]?[jt]sx?|json)$/.test(path)) files.add(path);
      } else addPackage(/^(@[^/]*\/)?[^/]*/.exec(name)?.[0] ?? name, file);
    }
  }
  return { files: [...files], packages };
}

/** Those under `root`, the program's folder. Each step of a dotted name may be a module or a package. */
async function pythonModules(file: string, root: string): Promise<string[]> {
  const paths: string[] = [];
  for (const [, from = "", list = ""] of (await readFile(file, "utf8")).matchAll(pythonImport)) {
    const dots = /^\.*/.exec(from)?.[0].length ?? 0;
    for (const [, name] of list.replace(/#.*/g, "").matchAll(/(?:^|[,(])\s*([\w.*]+)/g)) {
      let path = dots > 0 ? join(file, "../".repeat(dots)) : root;
      for (const step of `${from}.${name}`.split(".").filter(Boolean)) {
        path = join(path, step);
        paths.push(`${path}.py`, join(path, "__init__.py"));
      }
    }
  }
  return paths.filter((path) => existsSync(path));
}
