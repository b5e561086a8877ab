import { existsSync, lstatSync, statSync } from "node:fs";
import { relative } from "node:path";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { defineTool } from "../../core/plugin/contracts.ts";
import type { Workspace } from "../../core/plugin/workspace.ts";
import { Masker } from "../../core/secrets/masker.ts";
import { hunks, quoted } from "../sandbox/diff.ts";
import { argumentsOf } from "./input.ts";
import { type Content, commit } from "./patch/commit.ts";
import { applyHunks, replaceText } from "./patch/edit-text.ts";
import { type Edit, parsePatch, replacement } from "./patch/parse.ts";
import { locatorForWriting, onHost, readText } from "./paths.ts";
import { withFiles } from "./staged.ts";

const mostShownCharacters = 1000;

const text = z.string().max(4_000_000).optional();

const input = argumentsOf({
  patch: text,
  path: z.string().optional(),
  old_text: text.describe("Must stand in the file exactly once. Leave it out to create the file"),
  new_text: text,
});

function editsOf({ patch, path, old_text: oldText = "", new_text: newText }: z.output<typeof input>): Edit[] {
  if (patch) return parsePatch(patch, path);
  if (path && newText !== undefined) return [replacement(path, oldText, newText)];
  throw new Error("give either patch, or path with old_text and new_text");
}

/** What a call's arguments ask for, or nothing if they make no sense. */
export function editsIn(given: unknown): Edit[] {
  try {
    return editsOf(input.parse(given));
  } catch {
    return [];
  }
}

/** The workspace as a patch would leave it. Nothing is written. */
class Draft {
  readonly changes = new Map<string, Content | undefined>();
  readonly #workspace: Workspace;
  readonly #locate: (path: string) => string;
  /** The text on disk of each file that the patch has read. */
  readonly #originals = new Map<string, string>();

  constructor(workspace: Workspace, locate: (path: string) => string) {
    this.#locate = locate;
    this.#workspace = workspace;
  }

  /** Returns a line that says what was done. */
  apply(edit: Edit): string {
    const { path } = edit;
    if (edit.kind === "add") {
      this.#create(path, { text: edit.text });
      return `Added ${path}`;
    }

    const file = this.#locate(path);
    // Small models ask for a new file by giving its text twice, which could mean nothing else.
    if (edit.kind === "replace" && edit.oldText === edit.newText && !existsSync(file))
      return this.apply({ kind: "add", path, text: edit.newText });

    const before = this.#read(file, path);
    if (edit.kind === "delete") {
      this.#remove(file, path);
      return `Deleted ${path}`;
    }

    const text =
      edit.kind === "update"
        ? applyHunks(before.text, edit.hunks)
        : replaceText(before.text, edit.oldText, edit.newText);
    if (edit.kind === "update" && edit.moveTo) {
      this.#remove(file, path);
      this.#create(edit.moveTo, { ...before, text });
      return `Moved ${path} to ${edit.moveTo}`;
    }

    if (text === before.text) throw new Error("the patch changes nothing in it");
    this.#write(file, { ...before, text });
    return `Updated ${path}`;
  }

  /** What to do about an edit that failed. A short file is shown, which saves the model a turn. */
  advice({ kind, path }: Edit): string {
    try {
      const file = this.#locate(path);
      if (!existsSync(file)) return kind === "replace" ? ". To create it, leave old_text empty" : "";

      const text = new Masker().text(readText(file, path));
      const isShown = kind !== "delete" && text.length <= mostShownCharacters;
      const part = kind === "update" ? "the lines" : "old_text";
      return isShown ? `\nCopy ${part} from what ${path} now holds:\n${text.trimEnd()}` : "";
    } catch {
      // A path that is closed to the patch is closed to the advice too.
      return "";
    }
  }

  async diff(): Promise<string> {
    const parts: string[] = [];
    for (const [file, content] of this.changes) {
      const [path, old] = [relative(this.#workspace.root, file), this.#originals.get(file)];
      const from = old === undefined ? "/dev/null" : quoted(`a/${path}`);
      const to = content ? quoted(`b/${path}`) : "/dev/null";
      parts.push([`--- ${from}`, `+++ ${to}`, ...(await hunks(old ?? "", content?.text ?? ""))].join("\n"));
    }
    return parts.join("\n");
  }

  #read(file: string, path: string): Content {
    if (!this.changes.has(file)) {
      const text = readText(file, path);
      this.#originals.set(file, text);
      return { text, mode: statSync(file).mode & 0o777 };
    }
    const content = this.changes.get(file);
    if (!content) throw new Error("the patch has already deleted it");
    return content;
  }

  #create(path: string, content: Content): void {
    const file = this.#locate(path);
    const exists = this.changes.has(file) ? this.changes.get(file) : existsSync(file);
    if (exists) throw new Error(`${path} already exists. Update it, or delete it earlier in the same patch`);
    this.#write(file, content);
  }

  /** The model is shown masks, so a file that it writes out again would lose its secrets. */
  #write(file: string, content: Content): void {
    const original = this.#originals.get(file) ?? "";
    const masks = new Set(new Masker().text(original).match(/\[secret:\w+\]/g));
    const lost = [...masks].find((mask) => content.text.includes(mask) && !original.includes(mask));
    if (lost)
      throw new Error(`${lost} stands for a secret, which would be lost. Change only the other lines`);
    this.changes.set(file, content);
  }

  #remove(file: string, path: string): void {
    if (lstatSync(onHost(this.#workspace, path), { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new Error("it is a link. Use shell to remove or move it");
    }
    this.changes.set(file, undefined);
  }
}

async function drafted(
  given: z.output<typeof input>,
  workspace: Workspace,
): Promise<{ draft: Draft; done: string[] }> {
  const draft = new Draft(workspace, await locatorForWriting(workspace));
  const done = editsOf(given).map((edit) => {
    try {
      return draft.apply(edit);
    } catch (error) {
      throw new Error(`no file was changed. In ${edit.path}: ${messageOf(error)}${draft.advice(edit)}`);
    }
  });
  return { draft, done };
}

function pathsOf(given: z.output<typeof input>): string[] {
  return editsOf(given).flatMap((edit) => [edit.path, ("moveTo" in edit && edit.moveTo) || edit.path]);
}

/** The masked diff that a call would make. Throws what the call would throw. */
export async function diffOfPatch(given: unknown, workspace: Workspace): Promise<string> {
  const call = input.parse(given);
  return withFiles(workspace, pathsOf(call), async (seen) => {
    const { draft } = await drafted(call, seen);
    return new Masker().text(await draft.diff());
  });
}

export const applyPatch = defineTool({
  description:
    "Change files, all or none. Give path, old_text and new_text for one edit, or give patch: a unified diff " +
    "over any number of files.",
  input,
  risk: (given) => (editsIn(given).some(({ kind }) => kind === "delete") ? "destructive" : "write"),

  async execute(given, _options, context) {
    return withFiles(await context.workspace(), pathsOf(given), async (workspace) => {
      const { draft, done } = await drafted(given, workspace);
      context.signal.throwIfAborted();
      commit(draft.changes);
      return done.join("\n");
    });
  },
});
