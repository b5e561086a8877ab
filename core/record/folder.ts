import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256 } from "../digest.ts";
import { exitCodes, InputError, messageOf, NewerFormat, ProbeError } from "../errors.ts";
import { sizeOf } from "../json.ts";
import { type Manifest, recordFormat, type Stored } from "./entries.ts";

/** The files of a run's folder. */
export function runFiles(folder: string) {
  return {
    manifest: join(folder, "manifest.json"),
    cases: join(folder, "cases.jsonl"),
    trials: join(folder, "trials.jsonl"),
    report: join(folder, "report.json"),
    page: join(folder, "report.html"),
    lock: join(folder, "lock"),
    blob: (digest: string): string => join(folder, "blobs", digest),
  };
}

/** Replaces a file so that readers see the old content or the new, and never a part of either. */
export function writeAtomically(path: string, content: string | Buffer, mode?: number): void {
  const temporary = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, content, { mode, flush: true });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Reads a JSON file that Probe stored, refusing one from a later release. */
export function readVersioned<Content>(path: string, newest: number): { content: Content; digest: string } {
  let bytes: Buffer;
  let content: { format?: unknown } | null;
  try {
    bytes = readFileSync(path);
    content = JSON.parse(bytes.toString());
  } catch (error) {
    throw new InputError(`${path} cannot be read: ${messageOf(error)}`);
  }

  if (typeof content?.format !== "number")
    throw new InputError(`${path} has no format, so Probe did not write it`);
  if (content.format > newest) {
    throw new NewerFormat(path, content.format, newest);
  }
  return { content: content as Content, digest: sha256(bytes) };
}

/** Reads a run's manifest. Its digest is the root of the record's chain. */
export function readManifest(folder: string): { content: Manifest; digest: string } {
  const path = runFiles(folder).manifest;
  if (!existsSync(path)) throw new InputError(`${folder} is not a run's folder: it has no manifest.json`);
  return readVersioned<Manifest>(path, recordFormat);
}

const inlineCharacters = 16_384;

export function storeDetail<Detail>(folder: string, detail: Detail): Stored<Detail> {
  if (sizeOf(detail) <= inlineCharacters) return { detail };

  const text = JSON.stringify(detail);
  const blob = sha256(text);
  const path = runFiles(folder).blob(blob);
  if (!existsSync(path)) writeAtomically(path, text);
  return { blob };
}

export function loadDetail<Detail>(folder: string, stored: Stored<Detail>): Detail {
  if ("detail" in stored) return stored.detail;

  const path = runFiles(folder).blob(stored.blob);
  const bytes = /^[0-9a-f]{64}$/.test(stored.blob) && existsSync(path) ? readFileSync(path) : undefined;
  if (!bytes || sha256(bytes) !== stored.blob) {
    throw new ProbeError(`${path} ${bytes ? "was altered" : "is missing"}`, exitCodes.failed);
  }
  return JSON.parse(bytes.toString()) as Detail;
}
