import { execFile } from "node:child_process";
import type { Exit } from "../../fixtures/project.ts";

/** Runs a program with no input, and gives how it ended. */
export function run(program: string, words: string[], cwd?: string, env = process.env): Promise<Exit> {
  return new Promise((resolve) => {
    const child = execFile(program, words, { cwd, env }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end();
  });
}
