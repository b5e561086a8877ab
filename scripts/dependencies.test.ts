import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { repository } from "../fixtures/project.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");
const built = (pattern) => globSync(`dist/${pattern}`, { cwd: repository, ignore: ["**/assets/**"] });
const found = (files, pattern) =>
  files.flatMap((file) => [...read(file).matchAll(pattern)].map(([, name]) => name));

const manifest = JSON.parse(read("package.json"));
const dependencies = Object.keys(manifest.dependencies);
const peers = Object.keys(manifest.peerDependencies);
const bill = JSON.parse(read("dist/bom.cdx.json"));
const scripts = built("**/*.js");

function packagesOf(specifiers) {
  const outside = specifiers.filter((path) => !/^([.#]|node:)/.test(path) && !isBuiltin(path));
  return new Set(outside.map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]));
}

const { metafile } = buildSync({
  absWorkingDir: repository,
  entryPoints: scripts,
  outdir: "unwritten",
  write: false,
  format: "esm",
  metafile: true,
});
const loaded = packagesOf([
  ...Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path)),
  ...found(scripts, /\b(?:createRequire\d*\(import\.meta\.url\)|__require)\("([^"]+)"\)/g),
]);
const typed = packagesOf(found(built("**/*.d.ts"), /(?:from |import\(|^import )"([^"]+)"/gm));
// esbuild heads each module of a chunk with its path.
const inlined = new Set(found(scripts, /^\/\/ \S*node_modules\/((?:@[^/]+\/)?[^/]+)/gm));

test("every package that the built code or its types import is declared", () => {
  expect([...loaded]).toEqual(expect.arrayContaining(["libsql", "jiti"]));
  expect([...loaded, ...typed].filter((name) => ![...dependencies, ...peers].includes(name))).toEqual([]);
});

test("every dependency is imported, and only zod and commander for their types alone", () => {
  expect(dependencies.filter((name) => !loaded.has(name))).toEqual(["commander", "zod"]);
  expect([...typed]).toEqual(expect.arrayContaining(["commander", "zod"]));
});

test("every peer is optional, and named by the built code", () => {
  const named = new Set([...typed, ...found(scripts, /"([@\w/-]+)"/g)]);
  expect(peers.filter((name) => !named.has(name) || !manifest.peerDependenciesMeta[name]?.optional)).toEqual(
    [],
  );
});

test("a package is both inlined and declared only where both copies are used", () => {
  expect([...dependencies, ...peers].filter((name) => inlined.has(name))).toEqual([
    "commander",
    "undici",
    "zod",
  ]);
});

test("the bill of materials has all that is inlined, the pages' libraries and the kernel's too", () => {
  const listed = bill.components.map(({ name }) => name);
  expect(listed).toEqual(expect.arrayContaining([...inlined, "zod", "preact", "mermaid", "assemblyscript"]));
  expect(listed).not.toContain("libsql");

  const { version } = JSON.parse(read("node_modules/yaml/package.json"));
  expect(bill.components.find(({ name }) => name === "yaml")).toMatchObject({
    version,
    purl: `pkg:npm/yaml@${version}`,
    licenses: [{ expression: "ISC" }],
  });
});

test("the lock file names no registry", () => {
  expect(read("package-lock.json")).not.toContain('"resolved"');
});
