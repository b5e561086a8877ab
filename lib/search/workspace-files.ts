import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import type { Json } from "../../core/plugin/model.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import type { Suite } from "../../core/suite/schema.ts";
import { isTemplate, renderTemplate, templateFields } from "../../core/suite/template.ts";
import type { LoadedSuite } from "../suites/load.ts";
import { inlineFiles, located, shortPath } from "../suites/source.ts";
import { fileNameOf } from "./paths.ts";
import type { OptimizeSection } from "./section.ts";

/** The modules that are files of the workspace. A trial gets a candidate's text in its own copy of the workspace. */

export interface OwnFile {
  /** Where the user keeps the file, which need not exist yet. Absent if its text is written in the suite. */
  path?: string;
  text?: string;
  /** The suite as written gives the file to its trials. Otherwise, the search gives it to the baseline. */
  isInWorkspace: boolean;
}

type Loaded = Pick<LoadedSuite, "suite" | "source">;

/** The part of the workspace's entry that names the file, as written and with any `{ file: PATH }` read. */
function listedIn({ suite, source }: Loaded, name: string): OwnFile | undefined {
  const entryIn = (workspace: unknown): Json | undefined =>
    isObject(workspace) && isObject(workspace.files) ? workspace.files[name] : undefined;
  const text = entryIn(suite.workspace);
  if (typeof text !== "string") return undefined;
  if (templateFields(text).length > 0)
    throw new InputError(
      `workspace.files: ${name} has placeholders, so it differs from case to case, and one text cannot replace it`,
    );

  const written = entryIn((source.value as { workspace?: unknown }).workspace);
  const path = isObject(written) ? resolve(suite.directory, String(written.file)) : undefined;
  return { path, text: renderTemplate(text, {}), isInWorkspace: true };
}

/** The user's own copy of a file: the module's `from`, or the workspace's, or else one beside the suite. */
export function ownFileOf(loaded: Loaded, { modules }: OptimizeSection, module: string): OwnFile {
  const { directory, workspace } = loaded.suite;
  const name = fileNameOf(module) as string;
  const position = modules.findIndex(({ path }) => path === module);
  const written = modules[position];
  const from = written && "from" in written ? written.from : undefined;
  const listed = from === undefined ? listedIn(loaded, name) : undefined;
  if (listed) return listed;

  const { folder, base = "." } = (workspace ?? {}) as { folder?: Json; base?: Json };
  const isShared = typeof folder === "string" && !isTemplate(folder) && folder.trim() !== "";
  const inFolder = isShared ? resolve(directory, String(base), folder, name) : undefined;
  const path = from === undefined ? (inFolder ?? resolve(directory, name)) : resolve(directory, from);

  const read = (): unknown => inlineFiles({ file: path }, directory, ["optimize", "modules", position]);
  const text = from !== undefined || existsSync(path) ? String(located(loaded.source, read)) : undefined;
  return { path, text, isInWorkspace: path === inFolder };
}

/** Refuses a workspace that would leave the file out, or that is the user's own folder. */
export async function requireTakesFiles(
  { workspace }: Suite,
  registry: Registry,
  what: string,
): Promise<void> {
  if (workspace && (await registry.find("workspaces", workspace.use)).takesFiles) return;
  const why = workspace
    ? `the workspace "${workspace.use}" gives no trial a copy of its own to change`
    : "the suite has no workspace";
  throw new InputError(
    `${what} is a file of the workspace, but ${why}. Use \`sandbox\`, \`image\` or Harbor tasks.`,
  );
}

/** Says which text a search begins with, since there are several places where it may have been found. */
export function startSentence(module: string, { path, text, isInWorkspace }: OwnFile): string | undefined {
  if (path === undefined) return undefined;

  const name = fileNameOf(module);
  if (text === undefined)
    return `There is no ${shortPath(path)}, so ${name} starts empty, and replaces any that a case has. \`from\` names a copy to start from.`;
  return `${name} starts from ${shortPath(path)}, which the search never changes${isInWorkspace ? "" : ", and which the baseline gets too"}.`;
}
