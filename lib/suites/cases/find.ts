import { existsSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { InputError } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/plugin/model.ts";
import type { Registry } from "../../../core/plugin/registry.ts";
import type { SuiteSource } from "../../../core/suite/document.ts";
import type { Reading, SourceCase } from "../../../core/suite/schema.ts";
import { slashedPath } from "../../systems.ts";
import { shortPath } from "../source.ts";
import { bindReader, formatOf, readCaseFile } from "./read.ts";

/** Finds the files that a suite's `cases` names: one file, those that a glob matches, or a data set's. */

/** The files that a glob matches, in the same order on every machine. A plain path gives undefined. */
export async function globbed(path: string): Promise<string[] | undefined> {
  if (existsSync(path)) return undefined;

  // The part that exists is no pattern, even if a folder's name has brackets.
  let cwd = dirname(resolve(path));
  while (!existsSync(cwd)) cwd = dirname(cwd);
  const pattern = slashedPath(cwd, path);
  if (!/[*?[{]/.test(pattern)) return undefined;

  const { glob } = await import("tinyglobby");
  const files = await glob(pattern, {
    cwd,
    absolute: true,
    expandDirectories: false,
    ignore: ["**/node_modules/**"],
  });
  if (files.length === 0) throw new InputError(`no file matches ${shortPath(path)}`);
  return files.map((file) => resolve(file)).sort();
}

export async function findCases(
  { file, ...given }: JsonObject,
  source: SuiteSource,
  registry: Registry,
): Promise<{ cases: string; reading?: Reading }> {
  let cases = resolve(source.directory, String(file));
  let found: Omit<Reading, "plugins">;
  if (file === undefined) {
    ({ folder: cases, ...found } = await (await import("./dataset.ts")).fetchDataset(
      given,
      registry.names("readers"),
    ));
  } else found = { options: given, files: await globbed(cases) };

  const { options, files } = found;
  if (source.file && files?.includes(source.file))
    throw new InputError(`${file} matches the suite itself. Keep the cases in a folder of their own`);

  const plugins = new Set<string>();
  for (const each of files?.map(shortPath) ?? [String(file)]) {
    await bindReader(registry, each, options);
    const owner = registry.owner("readers", String(options.use ?? formatOf(each)));
    if (owner) plugins.add(owner.path);
  }
  const isPlain = !files && plugins.size === 0 && Object.keys(options).length === 0;
  return { cases, reading: isPlain ? undefined : { ...found, plugins: [...plugins] } };
}

/** Streams the cases of each file in turn. A glob is matched again, so that a resume notices a new file. */
export async function* readCaseFiles(
  path: string,
  fields: readonly string[],
  reading?: Reading,
): AsyncIterable<SourceCase[]> {
  const fetched = reading?.dataset && reading.files?.[0]?.startsWith(path + sep) ? reading.files : undefined;
  for (const file of fetched ?? (await globbed(path)) ?? [path])
    yield* readCaseFile(shortPath(file), fields, reading);
}
