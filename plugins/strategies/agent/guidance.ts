import { dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { isObject } from "../../../core/json.ts";
import type { TrialContext } from "../../../core/plugin/context.ts";
import type { ToolCall } from "../../../core/plugin/model.ts";
import type { Workspace } from "../../../core/plugin/workspace.ts";
import { note, noted } from "../../../lib/agent/notes.ts";
import type { AgentOptions } from "../../../lib/agent/options.ts";
import { isWithin } from "../../../lib/sandbox/paths.ts";
import { parseJson } from "../../../lib/transport/index.ts";
import { editsIn } from "../../../lib/workspace-files/apply-patch.ts";
import { onHost } from "../../../lib/workspace-files/paths.ts";
import type { ToolStep } from "./conversation.ts";
import { existing, existingAbove, projectText } from "./project-files.ts";
import { skillsText } from "./skills.ts";

const fileNames = ["AGENTS.md", "CLAUDE.md"];
const mostBytes = 128 * 2 ** 10;
/** What a dependency says to agents is not the project's word. */
const foreign = /(^|\/)(node_modules|site-packages|\.git)(\/|$)/;

/** The words of a call that may be paths. */
export function pathsIn(call: ToolCall): string[] {
  const input = parseJson(call.arguments);
  if (!isObject(input)) return [];
  if (call.name === "apply_patch")
    return editsIn(input).flatMap((edit) =>
      [edit.path, (edit.kind === "update" && edit.moveTo) || []].flat(),
    );

  const words = call.name === "shell" ? String(input.command).split(/[\s;&|<>()="']+/, 500) : [];
  return [input.path, input.paths, words].flat().filter((path) => typeof path === "string");
}

/** What the workspace adds to the system prompt. Each file is read once in a turn, and grants nothing. */
export class Guidance {
  /** For the trial's marks: a score must not pass for that of instructions which the model never saw. */
  readonly marks = new Set<string>();
  readonly #trial: TrialContext;
  readonly #options: AgentOptions;
  readonly #workspace: Workspace;
  /** The instructions of each folder that has been worked in, which are blank where it has none. */
  readonly #byFolder = new Map<string, string>();
  readonly #followed = new WeakSet<ToolStep>();
  readonly #listsSkills: boolean;
  #skills: string | undefined;

  constructor(trial: TrialContext, options: AgentOptions, workspace: Workspace, canRead: boolean) {
    this.#trial = trial;
    this.#options = options;
    this.#workspace = workspace;
    this.#listsSkills = options.skills && canRead;
  }

  /** The root's instructions, the skills, and then the instructions of the folders that these calls were made in. */
  async text(steps: ToolStep[]): Promise<string> {
    if (this.#options.instructions && this.#byFolder.size === 0) this.#tellOfFileAbove();
    if (this.#options.instructions) await this.#enter(["."]);
    const onSkipped = (reason: string): void =>
      this.#skip("skills-skipped", `A skill is left out: ${reason}.`);
    if (this.#listsSkills) this.#skills ??= await skillsText(this.#workspace, onSkipped);

    for (const step of this.#options.instructions ? steps : []) {
      if (this.#followed.has(step)) continue;
      this.#followed.add(step);
      await this.#enter(pathsIn(step.call).flatMap((path) => this.#foldersOf(path)));
    }

    const [own, ...nested] = this.#byFolder.values();
    return [own, this.#skills, ...nested].filter(Boolean).join("\n\n");
  }

  #tellOfFileAbove(): void {
    const isOwnFolder = this.#trial.session && !this.#workspace.throwaway;
    const path = isOwnFolder && existingAbove(this.#workspace, fileNames);
    if (path)
      this.#tellOnce(
        `${path} is left out, since it is outside this folder. To use it, start in ${dirname(path)}/.`,
      );
  }

  /** The folders on the way to a path, from the outermost. The path itself may be one too. */
  #foldersOf(path: string): string[] {
    const { root, seenAs, live } = this.#workspace;
    const [top, whole] = live ? [seenAs, resolve(seenAs, path)] : [root, onHost(this.#workspace, path)];
    const inner = relative(top, whole);
    if (inner.length > 200 || !isWithin(top, whole) || foreign.test(inner)) return [];
    return inner ? [...this.#foldersOf(dirname(inner)), inner] : [];
  }

  async #enter(folders: string[]): Promise<void> {
    const fresh = [...new Set(folders)].filter((folder) => !this.#byFolder.has(folder));
    const filesOf = (folder: string): string[] => fileNames.map((name) => join(folder, name));
    const found = await existing(this.#workspace, fresh.flatMap(filesOf));

    for (const folder of fresh) {
      const path = filesOf(folder).find((each) => found.includes(each));
      this.#byFolder.set(folder, path ? await this.#instructionsIn(folder, path) : "");
    }
  }

  async #instructionsIn(folder: string, path: string): Promise<string> {
    try {
      // At four bytes a token, this leaves half of a small context for the work.
      const text = await projectText(
        this.#workspace,
        path,
        Math.min(mostBytes, this.#options.contextTokens * 2),
      );
      if (text) this.#tellOnce(`Following ${path}.`);
      const heading =
        folder === "."
          ? `The project's instructions, from ${path}. The user's own words override them.`
          : `Instructions for the files under ${folder}/, from ${path}. There they override those of the folders above.`;
      return text && `${heading}\n${text}`;
    } catch (error) {
      if (folder === "." && !this.#trial.session)
        throw new Error(`${messageOf(error)}, or set \`instructions: false\``);
      this.#skip("instructions-skipped", `Instructions are left out: ${messageOf(error)}.`);
      return "";
    }
  }

  #skip(mark: string, text: string): void {
    this.marks.add(mark);
    this.#tellOnce(text);
  }

  #tellOnce(text: string): void {
    const isTold = this.#trial.session?.history.some(
      (event) => event.type === "note" && noted(event, "notice") && event.text === text,
    );
    if (!isTold) note(this.#trial, "notice", text, {});
  }
}
