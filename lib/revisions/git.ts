import { spawnSync } from "node:child_process";
import { resolve, sep } from "node:path";
import { InputError } from "../../core/errors.ts";
import { excerpt } from "../../core/terminal.ts";
import { gitEnvironment } from "../git.ts";
import { shortPath } from "../suites/source.ts";

/** Under a git hook, these variables would point every git at the user's own repository and index. */
export const namesRepository = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

export interface GitResult {
  ok: boolean;
  text: string;
  /** The items of an answer that was asked for with `-z`. */
  items: string[];
  complaint: string;
}

/** Runs git in a folder, with no hook, filter of the repository's own, or network. */
export function gitIn(directory: string): (words: string[], input?: string) => GitResult {
  const inherited = Object.entries(gitEnvironment(directory)).filter(([name]) => !namesRepository.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", GIT_LFS_SKIP_SMUDGE: "1" };

  return (words, input) => {
    const options = { cwd: directory, env, input, encoding: "utf8", maxBuffer: 2 ** 29 } as const;
    const { status, stdout, stderr, error } = spawnSync("git", words, options);
    return {
      ok: status === 0,
      text: (stdout ?? "").replace(/\n$/, ""),
      items: (stdout ?? "").split("\0").filter(Boolean),
      complaint: excerpt(stderr?.trim() || error?.message || "", 300),
    };
  };
}

/** The repository around a suite. Probe only ever reads it. */
export class SuiteRepository {
  readonly root: string;
  /** The suite's folder, from the root. */
  readonly prefix: string;
  /** The root's real path, and its path as the suite was named, which may lead through a link. */
  readonly spellings: string[];
  readonly git: ReturnType<typeof gitIn>;

  constructor(directory: string) {
    const { ok, text, complaint } = gitIn(directory)(["rev-parse", "--show-toplevel", "--show-prefix"]);
    if (!ok) {
      throw new InputError(
        `a revision needs a git repository, and git finds none around ${shortPath(directory)}: ${complaint}`,
      );
    }

    const [root = "", prefix = ""] = text.split("\n");
    this.root = resolve(root);
    this.prefix = prefix;
    const named = `${directory}${sep}`.endsWith(sep + prefix)
      ? `${directory}${sep}`.slice(0, -prefix.length - 1)
      : root;
    this.spellings = [...new Set([root, named])];
    this.git = gitIn(root);
  }

  commitOf(ref: string): string {
    const { ok, text } = this.git([
      "rev-parse",
      "--verify",
      "--quiet",
      "--end-of-options",
      `${ref}^{commit}`,
    ]);
    if (ok && /^[\da-f]+$/.test(text)) return text;

    const isShallow = this.git(["rev-parse", "--is-shallow-repository"]).text === "true";
    const isRemote = this.git(["rev-parse", "--verify", "--quiet", `refs/remotes/origin/${ref}`]).ok;
    const remedy = isRemote
      ? `Did you mean origin/${ref}?`
      : isShallow
        ? "This clone is shallow, so fetch the revision first, as with git fetch --unshallow."
        : "Give a branch, a tag or a commit, such as main or HEAD~1.";
    throw new InputError(`unknown revision "${excerpt(ref, 100)}" in ${shortPath(this.root)}. ${remedy}`);
  }
}
