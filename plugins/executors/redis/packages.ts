import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** The npm package that a file would get by this name. */
export function findPackage(name: string, from: string): { folder: string; version: string } | undefined {
  const folders = createRequire(from).resolve.paths(name) ?? [];
  const folder = folders
    .map((each) => join(each, name))
    .find((each) => existsSync(join(each, "package.json")));
  if (!folder) return undefined;
  return { folder, version: String(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).version) };
}

/** The package that a path lies in, and the rest of the path. */
export function packageAround(path: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\/(.+)$/.exec(path) ?? [];
  return name ? { name, rest } : undefined;
}
