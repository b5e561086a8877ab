import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { globSync } from "tinyglobby";
import { billOfMaterials } from "./bill-of-materials.ts";
import { noticesFor } from "./notices.ts";
import { wholeFolders } from "./whole-folders.ts";

/**
 * A package is imported as installed, where `npm audit` sees it, unless every run loads it and inlining saves about
 * 5 ms or more. The figures are the CPU time of the import in a new process, in ms, as installed and inlined: the
 * medians of 7 alternating runs on Node 20. Each thread pays again for zod, liquidjs and undici.
 *
 * `import()` of an inlined CommonJS package, such as yaml, gives only its `default`.
 */
const inlined = [
  /^undici\/lib\//, // 33 and 18. What needs all of undici imports the installed copy.
  /^liquidjs$/, // 54 and 12
  /^zod(\/|$)/, // 53 and 15
  /^yaml$/, // 40 and 9
  /^(string-width|wrap-ansi)$/, // 25 and 11
  /^commander$/, // 12 and 6
  /^chalk$/, // 11 and 6
  // The exceptions are small parts of large packages. Tracing uses 0.7 MiB of OpenTelemetry's 27.
  /^@opentelemetry\//,
  // The table of prices is a third of its package, and loads only for a vendor's own address.
  /^@pydantic\/genai-prices$/,
  // The web page ships this part already, and the whole package would add 10 MiB to an install.
  /^highlight\.js\/lib\/common$/,
];

const named = (pattern: string): string[] => globSync(`{cli,lib,plugins}/**/${pattern}`).sort();

const { name, version, exports } = JSON.parse(readFileSync("package.json", "utf8")) as {
  name: string;
  version: string;
  exports: Record<string, { default?: string }>;
};

const libraryEntries = Object.values(exports).flatMap(
  (entry) => entry.default?.replace(/^\.\/dist\/(.*)\.js$/, "$1.ts") ?? [],
);

const { metafile } = await build({
  // A file that runs as its own thread or process is named worker.ts, or NAME.worker.ts.
  entryPoints: ["cli/bin.ts", ...libraryEntries, ...named("{worker,*.worker}.ts")],
  outbase: ".",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  metafile: true,
  logLevel: "warning",
  // Inlined CommonJS calls `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module";\nconst require = makeRequire(import.meta.url);',
  },
  plugins: [
    wholeFolders,
    {
      // zod's messages in other languages are a third of what each thread must parse.
      name: "english-only",
      setup: (bundler) =>
        bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
          contents: 'export { default as en } from "./en.js";',
        })),
    },
    {
      name: "import-installed",
      setup: (bundler) =>
        bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
          const ours = kind !== "entry-point" && !importer.includes("node_modules");
          return ours && !inlined.some((pattern) => pattern.test(path))
            ? { path, external: true }
            : undefined;
        }),
    },
  ],
});

// esbuild also lists the files of which it kept nothing, and those do not ship.
const inputs = Object.values(metafile.outputs).flatMap((output) =>
  Object.entries(output.inputs).flatMap(([path, { bytesInOutput }]) => (bytesInOutput > 0 ? path : [])),
);

// A plugin with assets of its own, such as a page's script, makes them in its build.ts, and may export its `inputs`.
for (const path of named("build.ts")) {
  const built: { inputs?: string[] } = await import(pathToFileURL(resolve(path)).href);
  inputs.push(...(built.inputs ?? []));
}

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(inputs));
writeFileSync(
  "dist/bom.cdx.json",
  `${JSON.stringify(billOfMaterials({ name, version }, inputs), null, 2)}\n`,
);
