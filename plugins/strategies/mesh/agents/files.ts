import { existsSync, readdirSync, statSync } from "node:fs";
import { posix, relative } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import { sha256 } from "../../../../core/digest.ts";
import type { ToolContext } from "../../../../core/plugin/context.ts";
import { counted, countText } from "../../../../lib/wording.ts";
import { commit } from "../../../../lib/workspace-files/patch/commit.ts";
import { locate, locatorForWriting, readText } from "../../../../lib/workspace-files/paths.ts";
import { ripgrep } from "../../../../lib/workspace-files/ripgrep.ts";
import { type Capability, defineEffect, defineReader } from "../contracts.ts";
import type { Extension } from "../mesh.ts";
import { maxCharacters, refuseMasks } from "./texts.ts";

const maxLines = 1000;

const path = z.string().min(1).max(4096);
// A model that must write every parameter leaves this one empty for the whole workspace.
const folder = z
  .string()
  .max(4096)
  .default(".")
  .transform((given) => given || ".");

async function existing(given: string, context: ToolContext): Promise<string> {
  const file = locate(await context.workspace(), given);
  if (!existsSync(file)) throw new Error(`there is no file or folder ${given}`);
  return file;
}

function whole(lines: string[], remedy: string): string {
  if (lines.length > maxLines) throw new Error(`there are over ${countText(maxLines)} results. ${remedy}`);
  return lines.join("\n");
}

const readers = [
  defineReader({
    intent: "read_file",
    pool: "filesystem",
    description: "Read the text of a file",
    params: z.strictObject({ path }),
    async read({ path }, context) {
      const text = readText(locate(await context.workspace(), path), path);
      if (text.length > maxCharacters)
        throw new Error(`${path} has over ${countText(maxCharacters)} characters`);
      return text;
    },
  }),
  defineReader({
    intent: "stat_file",
    pool: "filesystem",
    description: "The size and type of a file",
    params: z.strictObject({ path }),
    async read({ path }, context) {
      const stats = statSync(await existing(path, context));
      return stats.isDirectory() ? `${path} is a folder` : `${path} is a file of ${stats.size} bytes`;
    },
  }),
  defineReader({
    intent: "list_directory",
    pool: "directory",
    description: "List the names in a folder",
    params: z.strictObject({ path: folder }),
    async read({ path }, context) {
      const found = await existing(path, context);
      if (!statSync(found).isDirectory()) throw new Error(`${path} is not a folder`);
      const names = readdirSync(found, { withFileTypes: true }).map(
        (each) => each.name + (each.isDirectory() ? "/" : ""),
      );
      return whole(names.sort(), "Use search_files");
    },
  }),
  defineReader({
    intent: "search_files",
    pool: "search",
    description: "Find files by name, or the lines in them that hold a text",
    params: z.strictObject({
      glob: z.string().max(1000).optional().describe("a pattern of file names"),
      text: z.string().max(1000).optional(),
      path: folder,
    }),
    async read({ glob, text, path }, context) {
      const matching = ["--null", "--with-filename", "--line-number", "--smart-case", "--fixed-strings"];
      const words = text
        ? [...matching, "--max-columns=400", "--max-columns-preview", `--regexp=${text}`]
        : ["--files"];
      // ripgrep's own globs would override .gitignore.
      const isWanted = picomatch(glob || "*", { dot: true, basename: !glob?.includes("/") });

      const lines: string[] = [];
      for await (const { file, rest } of ripgrep(words, path, context)) {
        const wanted = isWanted(file) || isWanted(posix.relative(path, file) || file);
        if (wanted && lines.push(text ? `${file}:${rest}` : file) > maxLines) break;
      }
      return whole(lines, "Give a narrower search");
    },
  }),
];

const writeParams = z.strictObject({
  path,
  content: z.string().max(maxCharacters),
  append: z.boolean().default(false),
});

/** Where a path really leads, and a digest of what is there now. */
async function survey(
  given: string,
  context: ToolContext,
): Promise<{ file: string; path: string; text?: string; replaces: string }> {
  const workspace = await context.workspace();
  const file = (await locatorForWriting(workspace))(given);
  const path = relative(workspace.root, file);

  const text = existsSync(file) ? readText(file, given) : undefined;
  return {
    file,
    path,
    text,
    replaces: text === undefined ? "nothing" : `sha256:${sha256(text).slice(0, 16)}`,
  };
}

function writer(protectedPaths: string[]): Capability {
  return defineEffect({
    intent: "write_file",
    pool: "filesystem_writers",
    description: "Create or replace a file, or add to its end",
    params: writeParams,
    risk: () => "write",
    resource: ({ path }) => `file ${posix.normalize(path)}`,

    async propose({ path: given, content, append }, context) {
      const { path, replaces } = await survey(given, context);
      return { path, content, append, replaces };
    },

    async verify(asked, proposal, context) {
      const { path, replaces } = await survey(asked.path, context);
      if (proposal.path !== path) throw new Error(`the proposal is for ${proposal.path}, not ${path}`);
      if (proposal.content !== asked.content || proposal.append !== asked.append)
        throw new Error("the proposal does not write what was asked for");
      if (proposal.replaces !== replaces) throw new Error(`the proposal is for another version of ${path}`);
      if (picomatch.isMatch(path, protectedPaths, { dot: true, nocase: true }))
        throw new Error(`${path} is protected`);
    },

    async commit({ path, content, append, replaces }, context) {
      refuseMasks(content);
      const { file, text, ...now } = await survey(path, context);
      if (now.replaces !== replaces || now.path !== path)
        throw new Error(`${path} has changed since the write was proposed, and was left as it is`);

      context.signal.throwIfAborted();
      const mode = text === undefined ? undefined : statSync(file).mode & 0o777;
      commit(new Map([[file, { text: append ? (text ?? "") + content : content, mode }]]));
      return `${append ? "Added" : "Wrote"} ${counted(content.length, "character")} to ${path}`;
    },
  });
}

export const files: Extension = (mesh) => {
  if (!mesh.trial.hasWorkspace) return undefined;
  for (const capability of [...readers, writer(mesh.options.protectedPaths)]) mesh.register(capability);
  return undefined;
};
