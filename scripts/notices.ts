import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve, sep } from "node:path";
import { globSync } from "tinyglobby";

/** Gathers the licences and notices of all the code that the build copies into dist/. */

const packageFolder = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/;
const licenceName = /licen[cs]e|copying|copyright/i;
const noticeName = /notice|third.?party|^(authors|patents)|\.legal\./i;
const codeName = /\.([cm]?[jt]sx?|map|json|css)$/;

const comments = /\/\*![\s\S]*?\*\/|^[ \t]*\/\*[\s\S]*?\*\/|(?:^[ \t]*\/\/.*\n)+/gm;
const legalWords =
  /copyright|©|\(c\) \d{4}|@licen[cs]e|SPDX-License|\b(MIT|BSD|ISC|Apache)\b.{0,12}licen[cs]e/i;

/** Code that a package holds in compiled form, and of which its own files say nothing. */
const unstated: Record<string, string> = {
  undici:
    "Holds llhttp, compiled to WebAssembly. Copyright Fedor Indutny, 2018, under the MIT licence as above.",
};

/** The packages that a file was bundled from, by its source map and by the paths that bundlers leave in comments. */
function bundledInto(file: string): string[] {
  const map = `${file}.map`;
  const sources: string[] = existsSync(map) ? (JSON.parse(readFileSync(map, "utf8")).sources ?? []) : [];
  const marked = readFileSync(file, "utf8").match(/^\s*\/\/\s*(#region )?\S*node_modules\/\S+$/gm) ?? [];
  return [...sources, ...marked].flatMap((path) => packageFolder.exec(path)?.[1] ?? []);
}

function installedFolder(name: string, file: string): string {
  const searched = createRequire(resolve(file)).resolve.paths(`${name}/package.json`) ?? [];
  const folder = searched.map((modules) => join(modules, name)).find((path) => existsSync(path));
  if (folder) return folder;
  throw new Error(
    `${file} holds code of ${name}. Add ${name} to devDependencies, so that its licence can ship.`,
  );
}

function noticeOf(folder: string, files: string[]): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const documents = globSync("**", { cwd: folder, ignore: ["**/node_modules/**"] })
    .filter((path) => (licenceName.test(path) || noticeName.test(basename(path))) && !codeName.test(path))
    .sort();
  if (!documents.some((path) => licenceName.test(path))) {
    throw new Error(
      `${name} has no licence file, so it cannot be bundled. List it in dependencies, to be imported as installed.`,
    );
  }

  // esbuild drops most comments, and some are the only credit for code that a package took from another.
  const credits = files
    .map((file) => readFileSync(file, "utf8"))
    .flatMap((text) => (legalWords.test(text) ? (text.match(comments) ?? []) : []))
    .filter((comment) => legalWords.test(comment));

  const parts = [
    `${name} ${version} (${license ?? "see below"})`,
    ...documents.map((path) => `${path}:\n\n${readFileSync(join(folder, path), "utf8")}`),
    ...credits,
    unstated[name] ?? [],
  ];
  return [...new Set(parts.flat().map((part) => part.trim()))].join("\n\n");
}

/** The folder of each package whose code is in `inputs`, with those of the inputs that are its own files. */
export function packagesIn(inputs: string[]): Map<string, string[]> {
  const packages = new Map<string, string[]>();
  for (const file of new Set(inputs)) {
    const folder = packageFolder.exec(file.replaceAll(sep, "/"))?.[0];
    // esbuild also lists the modules that it replaced with nothing.
    if (!folder || !existsSync(file)) continue;

    packages.set(resolve(folder), [...(packages.get(resolve(folder)) ?? []), file]);
    for (const name of new Set(bundledInto(file))) {
      const inner = installedFolder(name, file);
      packages.set(inner, packages.get(inner) ?? []);
    }
  }
  return packages;
}

/** `inputs` are the files that were bundled. Throws if the licence of any of them cannot be found. */
export function noticesFor(inputs: string[]): string {
  const notices = new Set([...packagesIn(inputs)].map(([folder, files]) => noticeOf(folder, files.sort())));
  return `${[...notices].sort().join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
