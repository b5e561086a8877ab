import { spawn } from "node:child_process";
import { basename } from "node:path";
import { createInterface } from "node:readline";

const mostFiles = 100_000;

/** The files under a folder that git would not ignore, without hidden ones. The shortest paths come first. */
export async function listFiles(directory: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const child = spawn(rgPath, ["--files", "--no-config", "--no-require-git", "--glob=!node_modules"], {
    cwd: directory,
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 10_000,
  });
  // With no list there is nothing to complete, and a path can still be typed.
  child.on("error", () => child.stdout.destroy());

  const files: string[] = [];
  for await (const file of createInterface({ input: child.stdout })) if (files.push(file) >= mostFiles) break;
  child.kill();
  return files.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

/** Those whose name or path begins with what was typed come before those that only hold it. */
export function matchingFiles(files: string[], typed: string, count: number): string[] {
  const wanted = typed.toLowerCase();
  const begin: string[] = [];
  const hold: string[] = [];
  for (const file of files) {
    const path = file.toLowerCase();
    if (!path.includes(wanted)) continue;
    (path.startsWith(wanted) || basename(path).startsWith(wanted) ? begin : hold).push(file);
    if (begin.length === count) break;
  }
  return [...begin, ...hold].slice(0, count);
}
