import { readFileSync } from "node:fs";
import { posix, relative, sep } from "node:path";
import type { Plugin } from "esbuild";
import { globSync } from "tinyglobby";

/** Every run loads these folders, in the coordinator and in each thread. */
const folders = ["core", "lib/grading", "lib/scoring", "lib/chat-completions"];

/** What `probe --help` needs of the core, which must not bring the rest with it. */
const light = /^core\/(errors|json|environment|terminal|version|digest|secrets\/\w+|plugin\/catalogue)\.ts$/;

const folderOf = (file: string): string | undefined =>
  light.test(file) ? undefined : folders.find((folder) => file.startsWith(`${folder}/`));

/**
 * esbuild makes a chunk for each set of entry points that reach a file, which cuts the core into forty chunks, and
 * Node takes half a millisecond to load each. So a file that imports from one of these folders imports all of it.
 */
export const wholeFolders: Plugin = {
  name: "whole-folders",
  setup(bundler) {
    bundler.onResolve({ filter: /^whole:/ }, ({ path }) => ({ path: path.slice(6), namespace: "whole" }));

    bundler.onLoad({ filter: /./, namespace: "whole" }, ({ path: folder }) => ({
      resolveDir: ".",
      contents: globSync(`${folder}/**/*.ts`, { ignore: "**/*.test.ts" })
        .filter(folderOf)
        .sort()
        .map((file) => `import "./${file}";`)
        .join("\n"),
    }));

    bundler.onLoad({ filter: /\.ts$/, namespace: "file" }, ({ path }) => {
      const file = relative(".", path).replaceAll(sep, "/");
      if (file.startsWith("core/")) return undefined;

      const text = readFileSync(path, "utf8");
      const imported = text.matchAll(/^(?:import|export) (?!type )[^;]*? from "(\.[^"]+)";$/gm);
      const wanted = new Set(Array.from(imported, ([, to = ""]) => folderOf(posix.join(file, "..", to))));
      const lines = [...wanted].flatMap((folder) =>
        folder && folder !== folderOf(file) ? [`import "whole:${folder}";`] : [],
      );
      return { contents: [text, ...lines].join("\n"), loader: "ts" };
    });
  },
};
