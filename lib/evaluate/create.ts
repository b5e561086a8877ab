import { execFile } from "node:child_process";
import { createHash, randomBytes, randomInt } from "node:crypto";
import {
  closeSync,
  existsSync,
  fdatasyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { promisify } from "node:util";
import { sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { CaseIndex } from "../../core/record/case-index.ts";
import { type Manifest, type Mask, recordFormat } from "../../core/record/entries.ts";
import { runFiles, writeAtomically } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { Masker, maskedNames } from "../../core/secrets/masker.ts";
import { version } from "../../core/version.ts";
import { gitEnvironment } from "../git.ts";
import { takeLock } from "../lock.ts";
import { differencesWithin } from "../reports/differences.ts";
import { findRoot } from "../retained/folder.ts";
import type { Preflight, PreflightOptions } from "./preflight.ts";
import { listedPrices } from "./prices.ts";

export interface CreateOptions extends PreflightOptions, Pick<Manifest["settings"], "concurrency" | "cache"> {
  /** The run's folder. By default, a new one under `.probe/runs/`. */
  out?: string;
  /** Fixes the order of cases under `untilDecided`. By default, a new one for each run. */
  seed?: number;
}

/** Checks every case while copying it into a new run's folder. A refused suite leaves nothing behind. */
export async function createRun(
  preflight: Preflight,
  options: CreateOptions,
): Promise<{ run: Run; unlock(): void }> {
  const { suite } = preflight.loaded;
  const { concurrency, cache, untilDecided } = options;
  const { id, createdAt, folder } = placeRun(suite.name, options.out);
  const files = runFiles(folder);

  const git = gitState(suite.directory);
  const made = mkdirSync(folder, { recursive: true });
  const unlock = takeLock(files.lock, folder);
  const draft = `${files.cases}.draft`;
  try {
    const { index, cases } = await copyCases(preflight, draft);
    const masks: Mask[] = [];
    const masked = new Masker(preflight.check.secrets).data(suite, masks);
    // A mask that the suite's author wrote in a cell is only text. A label that Probe chose is masked already.
    const written = maskedNames([suite.workspace, suite.cells.map(({ label, axes, ...cell }) => cell)]);
    const manifest: Manifest = {
      format: recordFormat,
      id,
      createdAt,
      seed: options.seed ?? randomInt(2 ** 31),
      suite: { ...masked, scoring: { ...masked.scoring, ...preflight.pairing } },
      masked: [...new Set(masks.map(({ name }) => name))].filter((name) => !written.includes(name)),
      secrets: [...preflight.check.secrets],
      cases,
      settings: { concurrency, cache, untilDecided, bets: preflight.betsFor(index.ids) },
      versions: { probe: version, node: process.versions.node },
      git: await git,
      prices: listedPrices(preflight.check.backends.values()),
      differences: differencesWithin(masked.cells, await git, preflight.loaded.changedFiles),
    };
    const text = `${JSON.stringify(manifest, null, 2)}\n`;

    renameSync(draft, files.cases);
    writeFileSync(files.trials, "");
    writeAtomically(files.manifest, text);
    hideFromGit(folder, options.out);
    return { run: new Run(folder, JSON.parse(text), sha256(text), index), unlock };
  } catch (error) {
    unlock();
    for (const path of made ? [folder] : [draft, files.lock]) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}

/** Names a new run and its folder, which must hold no run yet. */
export function placeRun(name: string, out?: string): { id: string; createdAt: string; folder: string } {
  const createdAt = new Date().toISOString();
  const stamp = createdAt.replace(/[-:]|\..*/g, "").replace("T", "-");
  const id = `${stamp}-${name.replace(/[^\w-]+/g, "-").slice(0, 40)}-${randomBytes(2).toString("hex")}`;
  const folder = resolve(out ?? join(".probe", "runs", id));
  refuseToOverwrite(folder);
  return { id, createdAt, folder };
}

/** A run holds whole cases and outputs. Under `.probe`, git ignores it, whether or not `out` chose its folder. */
export function hideFromGit(folder: string, out?: string): void {
  if (!out) writeFileSync(join(dirname(folder), ".gitignore"), "*\n");
  else if (dirname(resolve(out)).split(sep).includes(".probe"))
    writeFileSync(join(folder, ".gitignore"), "*\n");
}

function refuseToOverwrite(folder: string): void {
  const { manifest, cases, trials, report, page, lock } = runFiles(folder);
  if (existsSync(manifest) && existsSync(trials)) {
    takeLock(lock, folder)();
    throw new InputError(`${folder} already holds a run. Finish it with --resume, or choose another --out.`);
  }

  const taken = [manifest, cases, trials, report, page].find((path) => existsSync(path));
  if (taken) throw new InputError(`a run would overwrite ${taken}. Choose another --out.`);
}

async function copyCases(
  preflight: Preflight,
  path: string,
): Promise<{ index: CaseIndex; cases: Manifest["cases"] }> {
  const index = new CaseIndex();
  const unmasked = createHash("sha256");
  const descriptor = openSync(path, "w");

  try {
    for await (const batch of preflight.cases()) {
      for (const { stored, line } of batch) index.add(stored, line);
      unmasked.update(batch.map(({ plain }) => plain).join(""));
      writeFileSync(descriptor, batch.map(({ line }) => `${line}\n`).join(""));
    }
    fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }

  const { loaded, fields } = preflight;
  const file = typeof loaded.cases === "string" ? loaded.cases : undefined;
  const digests = { digest: index.digest, sourceDigest: unmasked.digest("hex") };
  return {
    index,
    cases: {
      count: index.ids.length,
      ...digests,
      file,
      fields,
      limit: preflight.isLimited ? index.ids.length : undefined,
      selection: preflight.selection && new Masker(preflight.check.secrets).data(preflight.selection),
    },
  };
}

async function gitState(directory: string): Promise<Manifest["git"]> {
  if (!existsSync(join(findRoot(directory), ".git"))) return undefined;

  const status = [
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--untracked-files=no",
    "--ignore-submodules=dirty",
  ];
  const { stdout } = await promisify(execFile)("git", status, {
    cwd: directory,
    env: gitEnvironment(directory),
    timeout: 5000,
  }).catch(() => ({
    stdout: "",
  }));
  const revision = /^# branch\.oid (\w+)$/m.exec(stdout)?.[1];
  return revision ? { revision, dirty: /^[^#\n]/m.test(stdout) } : undefined;
}
