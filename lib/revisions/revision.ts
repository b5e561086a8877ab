import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import { exitCodes, InputError, messageOf, ProbeError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import type { SittingOptions } from "../../core/run/sitting.ts";
import { Masker } from "../../core/secrets/masker.ts";
import type { Suite } from "../../core/suite/schema.ts";
import { takeLock } from "../lock.ts";
import { isCode } from "../sources/program.ts";
import { isWindows, slashedPath } from "../systems.ts";
import { runProgram } from "../user-code/program.ts";
import { borrowInstalled, copyShared, isVirtualEnvironment, linkPackages, type Roots } from "./borrowed.ts";
import { type Lack, storeOf, writeCommit } from "./files.ts";
import { gitIn, SuiteRepository } from "./git.ts";
import { activated, programVariables, setupVariables } from "./variables.ts";

const folderPrefix = "probe-revision-";
const setupMinutes = 30;
const abandonedAfterMs = 10_000;

export type RevisionWatch = Pick<SittingOptions, "signal" | "onProgress">;

export const isAddress = (text: string): boolean => /^https?:\/\//i.test(text);

/** A git revision, built in a temporary folder. Close it when done. */
export class Revision {
  readonly ref: string;
  readonly commit: string;
  readonly repository: SuiteRepository;
  readonly roots: Roots;
  /** The suite's folder in the checkout. */
  readonly directory: string;
  /** The paths of the commit's files. This and the lists below are from the root. */
  paths: string[] = [];
  lacks: Lack[] = [];
  /** The installed packages and `.env` files that are the working tree's. */
  borrowed: string[] = [];
  /** Whether the set-up made a Python environment. */
  hasOwnPython = false;
  env: NodeJS.ProcessEnv = {};
  // The folder is outside the project, where Node would otherwise find today's packages above it.
  readonly #folder: string;
  #unlock: (() => void) | undefined;

  private constructor(repository: SuiteRepository, ref: string, commit: string) {
    this.repository = repository;
    this.ref = ref;
    this.commit = commit;
    this.#folder = realpathSync(mkdtempSync(join(tmpdir(), folderPrefix)));
    this.#unlock = takeLock(join(this.#folder, "lock"), this.#folder);
    this.roots = { today: repository.root, past: join(this.#folder, "tree") };
    this.directory = resolve(this.roots.past, repository.prefix);
    process.once("exit", this.close);
  }

  /** `commit` is given where `ref` may have moved since, as on a resume. */
  static async open(
    suite: Suite,
    at: { ref: string; commit?: string },
    watch: RevisionWatch,
  ): Promise<Revision> {
    const repository = new SuiteRepository(suite.directory);
    const commit = repository.commitOf(at.commit ?? at.ref);
    const shared = sharedPaths(suite, repository);
    removeAbandoned();

    const revision = new Revision(repository, at.ref, commit);
    try {
      await revision.#build(suite, shared, watch);
      return revision;
    } catch (error) {
      revision.close();
      throw error;
    }
  }

  /** Turns each path of the working tree into the checkout's, unless it is data that only the working tree has. */
  readonly relocate = (text: string): string =>
    this.repository.spellings.reduce((moved, root) => {
      const [first = "", ...later] = moved.split(root);
      return later.reduce((sofar, after) => {
        const rest = /^(\/[^\s"'`:;,)]*)?(?![\w.-])/.exec(after)?.[0];
        const moves =
          rest !== undefined &&
          !/[\w.]$/.test(sofar) &&
          (existsSync(this.roots.past + rest) || isCode(root + rest));
        return sofar + (moves ? this.roots.past : root) + after;
      }, first);
    }, text);

  /** A value with the working tree's paths for the checkout's, which last only for one sitting. */
  restore<Value>(value: Value): Value {
    const root = this.repository.spellings.at(-1) as string;
    return mapStrings(value, (text) => text.replaceAll(this.roots.past, root));
  }

  /** Says of bad input that it is the revision's. */
  blame(error: unknown, remedy = ""): unknown {
    if (!(error instanceof InputError)) return error;
    return new InputError(`at ${this.ref}: ${error.message.replaceAll(this.roots.past + sep, "")}${remedy}`);
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    this.#unlock?.();
    this.#unlock = undefined;
    remove(this.#folder);
  };

  async #build(suite: Suite, shared: string[], watch: RevisionWatch): Promise<void> {
    const { today, past } = this.roots;
    const { paths, lacks } = writeCommit({ store: storeOf(today), tree: today }, this.commit, past);
    this.paths = paths;
    this.lacks = lacks.filter(({ path }) => !shared.some((each) => `${path}/`.startsWith(`${each}/`)));

    mkdirSync(this.directory, { recursive: true });
    for (const path of shared) copyShared(join(today, path), join(past, path));
    this.#relocateFiles();

    // Above the checkout, today's packages serve a build, and an install in the checkout cannot write to them.
    if (existsSync(join(today, "node_modules")))
      linkPackages(join(today, "node_modules"), join(this.#folder, "node_modules"), this.roots);
    const variables = (): NodeJS.ProcessEnv =>
      programVariables(this.roots, this.relocate, join(this.#folder, "python"));
    if (suite.revision?.setup) await this.#setUp(suite.revision.setup, setupVariables(variables()), watch);

    const python = [this.directory, past]
      .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
      .find((folder) => isVirtualEnvironment(folder) && !lstatSync(folder).isSymbolicLink());
    const untracked = this.repository.git(["ls-files", "-z", "--others", "--directory"]).items;
    this.borrowed = borrowInstalled(
      untracked.map((path) => path.replace(/\/$/, "")),
      this.roots,
    );
    this.hasOwnPython = python !== undefined;
    this.env = python ? activated(variables(), python) : variables();
  }

  /** A script or a link that names the working tree by its whole path would run today's code. */
  #relocateFiles(): void {
    const { past } = this.roots;
    const patterns = this.repository.spellings.flatMap((root) => ["-e", root]);
    for (const path of gitIn(past)(["grep", "--no-index", "-z", "-l", "-I", "-F", ...patterns]).items) {
      const file = join(past, path);
      // latin1 keeps every byte of a file that is not UTF-8, and a path that is not ASCII needs UTF-8.
      const encoding = this.repository.spellings.every((root) => /^[ -~]*$/.test(root)) ? "latin1" : "utf8";
      if (lstatSync(file).isFile())
        writeFileSync(file, this.relocate(readFileSync(file, encoding)), encoding);
    }

    for (const link of this.paths.map((path) => join(past, path))) {
      if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
      const target = this.relocate(readlinkSync(link));
      if (target === link) continue;
      rmSync(link);
      symlinkSync(target, link);
    }
  }

  async #setUp(setup: string, env: NodeJS.ProcessEnv, { signal, onProgress }: RevisionWatch): Promise<void> {
    onProgress?.({ type: "notice", text: `Setting up ${this.ref}: ${setup}` });
    const timeout = AbortSignal.timeout(setupMinutes * 60_000);
    // Only the end of standard error is kept for the message, and compilers complain on standard output.
    const command = isWindows ? setup : `exec 1>&2\n${this.relocate(setup)}`;
    try {
      const ended = signal ? AbortSignal.any([signal, timeout]) : timeout;
      await runProgram({ command, directory: this.directory, env, input: "", signal: ended });
    } catch (error) {
      if (signal?.aborted) throw new ProbeError("interrupted before the first call", exitCodes.cannotVouch);
      const cause = timeout.aborted ? `it took over ${setupMinutes} minutes` : messageOf(error);
      throw this.blame(new InputError(`revision.setup failed: ${new Masker().message(cause)}`));
    }
  }
}

/** The paths under `revision.share`, from the root. */
function sharedPaths({ revision }: Suite, { root, prefix }: SuiteRepository): string[] {
  return (revision?.share ?? []).flatMap((given) => {
    if (isAddress(given)) return [];
    const path = slashedPath(root, resolve(root, prefix, given));
    if (path && !path.startsWith("..") && existsSync(join(root, path))) return [path];
    throw new InputError(
      `revision.share has "${given}", which is no file or folder within the repository. Paths start from the suite's folder.`,
    );
  });
}

/** A checkout whose lock is free was left by a process that was killed. */
function removeAbandoned(): void {
  for (const folder of readdirSync(tmpdir()).map((name) => join(tmpdir(), name))) {
    if (!basename(folder).startsWith(folderPrefix)) continue;
    try {
      const stats = lstatSync(folder);
      if (
        !stats.isDirectory() ||
        stats.uid !== (process.getuid?.() ?? stats.uid) ||
        Date.now() - stats.mtimeMs < abandonedAfterMs
      )
        continue;
      takeLock(join(folder, "lock"), folder)();
      remove(folder);
    } catch {
      // Another run is using the checkout, or has just removed it.
    }
  }
}

function remove(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // A set-up may leave files that cannot be removed. That is no reason to lose the run's answer.
  }
}
