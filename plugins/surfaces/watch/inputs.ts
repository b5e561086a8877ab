import { statSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { globSync } from "tinyglobby";
import { type LoadedSuite, mapStrings } from "../../../core/index.ts";

/** A run costs money, so only what the suite names is watched, and not all that lies beside it. */
export function inputsOf({ suite, source, cases }: LoadedSuite): string[] {
  const named = new Set([...suite.plugins, ...(typeof cases === "string" ? [cases] : [])]);
  const add = (word: string, isWhole: boolean): void => {
    const path = resolve(source.directory, word);
    const stats = statOf(path);
    const holdsSuite = `${source.directory}${sep}`.startsWith(path.endsWith(sep) ? path : path + sep);
    if (stats?.isFile() || (isWhole && stats?.isDirectory() && !holdsSuite)) named.add(path);
  };

  const { cases: _, ...written } = source.value as Record<string, unknown>;
  mapStrings(written, (text) => {
    // A template such as tasks/{{ id }}/start names its folder. A command may name a script.
    const [start = ""] = text.split("{{");
    add(start === text ? text : dirname(`${start}x`), true);
    for (const word of text.replace(/>+\s*\S+/g, "").split(/[\s"']+/)) add(word, false);
    return text;
  });
  return [...named];
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    // Most of a suite's text is no path, and some is too long to be one.
    return undefined;
  }
}

/** The size and time of each file. It follows names, so an editor that saves by renaming is seen. */
export function stampsOf(paths: string[]): Map<string, string> {
  const files = paths.flatMap((path) =>
    statOf(path)?.isDirectory()
      ? globSync("**", { cwd: path, absolute: true, ignore: ["**/node_modules", "**/__pycache__", "**/*~"] })
      : [path],
  );
  return new Map(
    files.map((file) => {
      const stats = statOf(file);
      return [file, `${stats?.size} ${stats?.mtimeMs}`];
    }),
  );
}

export function firstChanged(before: Map<string, string>, after: Map<string, string>): string | undefined {
  return [...before.keys(), ...after.keys()].find((file) => before.get(file) !== after.get(file));
}
