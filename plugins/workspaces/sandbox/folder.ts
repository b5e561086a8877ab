import { execFile } from "node:child_process";
import { realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type OpenWorkspace, probeHome, type WorkspaceContext } from "../../../core/index.ts";
import type { FolderOptions } from "./options.ts";
import { Sandbox } from "./sandbox.ts";
import { scratchRoot } from "./scratch.ts";
import { covers, type Layer } from "./view.ts";

/** What git would later run outside the sandbox. */
const gitSettings = [".git/hooks", ".git/config"];

function findSecrets(root: string): Promise<string[]> {
  const skipped = ["(", "-name", "node_modules", "-o", "-name", ".git", ")", "-prune"];
  const words = [root, "-mindepth", "1", "-name", ".secrets", "-prune", "-print0", "-o", ...skipped];
  return new Promise((resolve, reject) => {
    // It exits with 1 for a folder that it cannot read, which commands cannot read either.
    execFile("find", words, (error, stdout) =>
      error && error.code !== 1 ? reject(error) : resolve(stdout.split("\0").filter(Boolean)),
    );
  });
}

async function layersOf(root: string, hidden: string[], readOnly: boolean): Promise<Layer[]> {
  const layers: Layer[] = [{ access: readOnly ? "read" : "write", from: root, to: root }];
  const covered = await covers(layers, [probeHome(), scratchRoot(), ...hidden, ...(await findSecrets(root))]);

  for (const path of gitSettings.map((name) => join(root, name))) {
    if ((await realpath(path).catch(() => undefined)) === path)
      layers.push({ access: "read", from: path, to: path });
  }
  return [...layers, ...covered];
}

/** The user's own folder, which is never copied or removed. */
export async function openFolder(options: FolderOptions, context: WorkspaceContext): Promise<OpenWorkspace> {
  const root = await realpath(resolve(context.directory, options.path)).catch(() => undefined);
  if (!root || !(await stat(root)).isDirectory()) throw new Error(`there is no folder at ${options.path}`);

  const home = await realpath(probeHome()).catch(() => undefined);
  if (root === "/" || root === home || root.split("/").includes(".secrets")) {
    throw new Error(`${root} holds credentials, so it cannot be a workspace. Choose a project's folder.`);
  }

  const hidden = options.hide.map((path) => resolve(context.directory, path));
  const sandbox = await Sandbox.open(options, context);
  return {
    root,
    seenAs: root,
    throwaway: false,
    exec: async (command) =>
      sandbox.exec(command, { cwd: root, layers: await layersOf(root, hidden, options.readOnly) }),
    finish: () => sandbox.stop().then(() => undefined),
    close: () => sandbox.close(),
  };
}
