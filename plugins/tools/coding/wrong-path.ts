import { statSync } from "node:fs";
import { basename } from "node:path";
import type { ToolContext } from "../../../core/plugin/context.ts";
import { locate } from "../../../lib/workspace-files/paths.ts";
import { ripgrep } from "../../../lib/workspace-files/ripgrep.ts";

const mostNames = 10;

/** The first few files under a folder that meet the test. They are files that `list_files` would show. */
async function firstFiles(
  context: ToolContext,
  folder: string,
  test: (file: string) => boolean,
): Promise<string> {
  const found: string[] = [];
  for await (const { file } of ripgrep(["--files"], folder, context)) {
    if (test(file) && found.push(file) > mostNames) return `${found.slice(0, -1).join(", ")} and more`;
  }
  return found.join(", ");
}

/** Throws where a path is a folder or leads to nothing, and names the files that the model may have meant. */
export async function requireFile(path: string, context: ToolContext): Promise<void> {
  const workspace = await context.workspace();
  const stats = statSync(locate(workspace, path), { throwIfNoEntry: false });

  if (stats?.isDirectory()) {
    const files = await firstFiles(context, path, () => true);
    throw new Error(`${path} is a folder. ${files ? `Read one of its files: ${files}` : "Use list_files"}`);
  }
  if (stats) return;

  const name = basename(path).toLowerCase();
  const files = await firstFiles(context, ".", (file) => basename(file).toLowerCase() === name);
  throw new Error(`there is no file ${path}. ${files ? `Try ${files}` : "Use list_files to find it"}`);
}
