import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { resolvePlugin } from "../../../../core/index.ts";
import { findPackage, packageAround } from "../packages.ts";
import type { Package } from "../protocol.ts";

const typeImport = /\bimport\s+type\b[^"']*["'][^"']*["']/g;
const specifier = /\b(?:from|import|require)[\s(]*["']([^"'\n]+)["']/g;
/** A plugin gets these from the Probe that runs it. */
const provided = ["probe-harness", "zod"];

/** What the user's plugins are made of: their own files, which are sent, and npm packages, which are not. */
export async function pluginCode(plugins: string[]): Promise<{ files: string[]; packages: Package[] }> {
  const files = new Set<string>();
  const packages: Package[] = [];
  const addPackage = (name: string, from: string): void => {
    const found = provided.includes(name) ? undefined : findPackage(name, from);
    if (found) packages.push({ name, version: found.version, from });
  };

  for (const path of plugins) {
    const installed = packageAround(path);
    if (installed) addPackage(installed.name, path);
    else files.add(path);
  }

  // The set grows as it is read.
  for (const file of files) {
    if (file.endsWith(".json")) continue;

    const source = (await readFile(file, "utf8")).replace(typeImport, "");
    for (const [, name = ""] of source.matchAll(specifier)) {
      if (name.startsWith(".")) {
        const path = await resolvePlugin(name, dirname(file)).catch(() => "");
        if (/\.([cm]?[jt]sx?|json)$/.test(path)) files.add(path);
      } else addPackage(/^(@[^/]*\/)?[^/]*/.exec(name)?.[0] ?? name, file);
    }
  }
  return { files: [...files], packages };
}
