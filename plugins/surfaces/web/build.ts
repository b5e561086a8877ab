import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Bundles the client. What it reaches through `import()` becomes a chunk that loads on demand. */

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const { metafile } = await build({
  entryPoints: ["main.tsx", "main.css", "icon.svg"].map((name) => path(`client/${name}`)),
  outdir: path("../../../dist/plugins/surfaces/web/assets"),
  chunkNames: "chunk-[hash]",
  loader: { ".svg": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  minify: true,
  metafile: true,
  target: "es2022",
  plugins: [
    {
      // Of the core, only the wording of figures can run in a browser.
      name: "wording-only",
      setup: (bundler) =>
        bundler.onResolve({ filter: /\/core\/index\.ts$/ }, () => ({
          path: path("../../../core/report/wording.ts"),
        })),
    },
  ],
});

/** The files that went in, for the notices of third parties. */
export const inputs = Object.keys(metafile.inputs);
