import { copyFileSync, statSync, symlinkSync } from "node:fs";
import { delimiter, relative, sep } from "node:path";

/** What Windows does differently, for code that must work on every system. */

export const isWindows = process.platform === "win32";

/** The way from a folder to a file, spelled as git spells it and as it is stored, so that every system reads it alike. */
export const slashedPath = (from: string, to: string): string => relative(from, to).replaceAll(sep, "/");

/** A virtual environment's interpreter, from the environment's folder. */
export const environmentPython = isWindows ? "Scripts/python.exe" : "bin/python";

/** Rewrites the folders in which programs are looked for. Windows calls that variable `Path`. */
export function withSearchPath(
  env: NodeJS.ProcessEnv,
  change: (folders: string[]) => string[],
): NodeJS.ProcessEnv {
  const name = (isWindows && Object.keys(env).find((key) => /^path$/i.test(key))) || "PATH";
  return { ...env, [name]: change(env[name]?.split(delimiter) ?? []).join(delimiter) };
}

/** Windows lets only privileged users make a symbolic link, so there a folder gets a junction and a file is copied. */
export function linkTo(target: string, path: string): void {
  if (isWindows && statSync(target, { throwIfNoEntry: false })?.isFile()) copyFileSync(target, path);
  else symlinkSync(target, path, "junction");
}
