import { execFileSync } from "node:child_process";

/** Runs the compiler through Node, since on Windows its command is a batch file, which needs a shell. */
export function tsc(...flags: string[]): string {
  return execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { encoding: "utf8" });
}
