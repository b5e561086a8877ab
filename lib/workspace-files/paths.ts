import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  realpathSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, normalize, relative, resolve, sep } from "node:path";
import { codeOf } from "../../core/errors.ts";
import { probeHome } from "../../core/home.ts";
import type { Workspace } from "../../core/plugin/workspace.ts";
import { withheldText } from "../sandbox/credentials.ts";
import { steersGit } from "../sandbox/git/survey.ts";
import { isWithin } from "../sandbox/paths.ts";

const maxFileBytes = 16 * 2 ** 20;

/** Tells whether a resolved path is one that no tool may touch: under a `.secrets` folder, or Probe's own. */
export function privacyOf(root: string): (path: string) => boolean {
  const folders = [probeHome(), join(homedir(), ".probe")]
    .flatMap((home) => [home, join(home, "auth")])
    .concat(join(root, ".secrets"))
    .filter((folder) => existsSync(folder))
    .map((folder) => realpathSync.native(folder))
    // A workspace may itself lie under Probe's home. Its credentials are closed even then.
    .filter((folder) => basename(folder) === "auth" || !isWithin(folder, root));

  return (path) =>
    path.toLowerCase().split(sep).includes(".secrets") || folders.some((folder) => isWithin(folder, path));
}

/** Follows the links in as much of a path as exists. Gives nothing for a link that leads nowhere. */
function followLinks(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || lstatSync(path, { throwIfNoEntry: false })) return undefined;
    const parent = followLinks(dirname(path));
    return parent && join(parent, basename(path));
  }
}

/** A path on this machine. An absolute one may be written as the sandbox's commands see it. */
export function onHost({ root, seenAs, live }: Workspace, path: string): string {
  if (live) throw new Error("this tool cannot see into a container. Use shell");
  if (isAbsolute(path) && isWithin(seenAs, path)) return resolve(root, relative(seenAs, path));
  return isFromRoot(root, path) ? join(root, normalize(path)) : resolve(root, path);
}

/**
 * Models write `/src/a.ts` for `src/a.ts`. It is read so only where it can mean nothing else: the workspace has a
 * `src`, and the machine has no `/src`. Every guard then applies to the path that results.
 */
function isFromRoot(root: string, path: string): boolean {
  const [, first] = isAbsolute(path) ? normalize(path).split(sep) : [];
  return first ? existsSync(join(root, first)) && !existsSync(join(sep, first)) : false;
}

/** What a tool may show of a credential file. Those in an eval's own workspace are fixtures, and stay open. */
export function withheldIn(workspace: Workspace, path: string): string | undefined {
  return workspace.throwaway ? undefined : withheldText(onHost(workspace, path));
}

/** Where a model's path really leads. Throws unless that is inside the workspace, and holds no credentials. */
export function locate(workspace: Workspace, path: string): string {
  const real = reach(workspace, path);
  if (withheldIn(workspace, path) !== undefined)
    throw new Error(`${path} holds credentials, so only the user can see or change all of it`);
  return real;
}

/** `locate`, for the paths that one call writes or removes. */
export async function locatorForWriting(workspace: Workspace): Promise<(path: string) => string> {
  const steers = workspace.throwaway ? undefined : await steersGit(workspace.root);

  return (path) => {
    const file = locate(workspace, path);
    if (relative(workspace.root, file).toLowerCase().split(sep).includes(".git"))
      throw new Error("files under .git cannot be written");
    if (steers?.(file) || steers?.(onHost(workspace, path)))
      throw new Error(
        `${path} could make git run a program outside the sandbox, so only the user can change it`,
      );
    return file;
  };
}

/** The text of a file as a model may see it, which for a credential file is without its secrets. */
export function readShown(workspace: Workspace, path: string): string {
  const real = reach(workspace, path);
  return withheldIn(workspace, path) ?? readText(real, path);
}

function reach(workspace: Workspace, path: string): string {
  const { root } = workspace;
  const written = onHost(workspace, path);
  const real = followLinks(written);
  if (!isWithin(root, real ?? written)) {
    throw new Error(`${path} is outside the workspace. Give a path relative to its root, which is "."`);
  }
  if (!real)
    throw new Error(`${path} leads through a broken link, or through something that is not a folder`);

  const isPrivate = privacyOf(root);
  if (isPrivate(written) || isPrivate(real))
    throw new Error(`${path} may hold secrets, and is closed to tools`);
  return real;
}

/** The text of a located file. `name` is for messages. */
export function readText(file: string, name: string): string {
  if (!existsSync(file)) throw new Error(`there is no file ${name}`);

  // Without O_NONBLOCK, opening a FIFO waits for a writer.
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stats = fstatSync(descriptor);
    if (stats.isDirectory()) throw new Error(`${name} is a folder. Use list_files`);
    if (!stats.isFile()) throw new Error(`${name} is not a regular file`);
    if (stats.size > maxFileBytes) {
      throw new Error(`${name} is over ${maxFileBytes / 2 ** 20} MiB. Use code_search or shell`);
    }
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(descriptor));
  } catch (error) {
    throw codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA"
      ? new Error(`${name} is not UTF-8 text`)
      : error;
  } finally {
    closeSync(descriptor);
  }
}
