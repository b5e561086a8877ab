import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { linkTo } from "../systems.ts";

/** What a revision takes from the working tree, because git does not hold it. */

/** The root of the working tree, and that of the revision's checkout. */
export interface Roots {
  today: string;
  past: string;
}

/** A larger file is no code, so it is linked to and not copied. */
const largestCopyBytes = 64 * 2 ** 20;

export const isVirtualEnvironment = (folder: string): boolean => existsSync(join(folder, "pyvenv.cfg"));

/** Links to each installed package, but points a link to the repository's own code, as in a monorepo, at the checkout. */
export function linkPackages(from: string, to: string, roots: Roots): void {
  mkdirSync(to, { recursive: true });
  // Builds write to .cache, which must not be the user's.
  for (const name of readdirSync(from).filter((each) => each !== ".cache" && existsSync(join(from, each)))) {
    const real = realpathSync(join(from, name));
    const inRepository = relative(roots.today, real);
    const isOwn = !inRepository.split(sep).some((step) => step === ".." || step === "node_modules");

    if (name === ".bin" || name.startsWith("@")) linkPackages(join(from, name), join(to, name), roots);
    else linkTo(isOwn ? join(roots.past, inRepository) : real, join(to, name));
  }
}

/** A copy, since Node and Python follow a link, and would import today's code from beside its target. */
export function copyShared(from: string, to: string): void {
  rmSync(to, { recursive: true, force: true });
  mkdirSync(dirname(to), { recursive: true });
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return;

  const isLinked = stats.isDirectory() ? lstatSync(from).isSymbolicLink() : stats.size > largestCopyBytes;
  if (isLinked || isVirtualEnvironment(from)) linkTo(from, to);
  else if (stats.isFile()) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  else if (stats.isDirectory()) {
    const names = readdirSync(from).filter(
      (name) => !/^(node_modules|__pycache__|\.git|\.probe)$/.test(name),
    );
    for (const name of names) copyShared(join(from, name), join(to, name));
  }
}

/** Gives the checkout the packages and `.env` files that it still lacks, and returns their paths from the root. */
export function borrowInstalled(untracked: string[], roots: Roots): string[] {
  return untracked.filter((path) => {
    const [from, to] = [join(roots.today, path), join(roots.past, path)];
    if (!existsSync(from) || existsSync(to) || !existsSync(dirname(to))) return false;

    if (basename(path) === "node_modules") linkPackages(from, to, roots);
    else if (isVirtualEnvironment(from) || /^\.env(\.|$)/.test(basename(path))) linkTo(from, to);
    return existsSync(to);
  });
}
