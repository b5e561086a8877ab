import { posix } from "node:path";

/** The folder of the plugin that holds a file, such as `plugins/backends/http`. */
function pluginOf(path: string): string | undefined {
  return /^plugins\/[^/]+\/[^/]+(?=\/)/.exec(path)?.[0];
}

/** The two files through which the core learns the names of the built-in plugins. */
const catalogueReaders = ["core/plugin/registry.ts", "core/cli/main.ts"];

/** Says why a source file may not make an import, if it may not. `file` is relative to the repository. */
export function importFault(file: string, specifier: string): string | undefined {
  if (!specifier.startsWith(".")) return undefined;

  const target = posix.join(posix.dirname(file), specifier);
  if (!/^(core|plugins)\//.test(target)) return "the package cannot import from outside core/ and plugins/";

  if (file.startsWith("core/")) {
    const allowed =
      target.startsWith("core/") || (target === "plugins/catalogue.ts" && catalogueReaders.includes(file));
    return allowed ? undefined : "the core knows no plugin by name";
  }
  if (target.startsWith("core/")) {
    return target === "core/index.ts" ? undefined : "a plugin uses only core/index.ts of the core";
  }

  const other = pluginOf(target);
  // Browser code cannot go through index.ts, which runs in Node.
  const entry = file.includes("/client/") ? /^(client\/)?index\.ts$/ : /^index\.ts$/;
  const allowed = other === pluginOf(file) || entry.test(target.slice(`${other}/`.length));
  return allowed ? undefined : "a plugin reaches another only through its index.ts";
}
