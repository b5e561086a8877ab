import { createReadStream, readFileSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError, messageOf } from "../../core/errors.ts";
import { probeHome } from "../../core/home.ts";
import { withheldText } from "../sandbox/credentials.ts";
import type { CorpusDocument } from "./data.ts";

const maxBytes = 256_000_000;
const maxFiles = 200_000;

function ownFolder(): Promise<string> {
  return realpath(probeHome()).catch(() => probeHome());
}

/** The real path, unless it is missing or lies where credentials are kept. */
async function locate(directory: string, name: string): Promise<string> {
  const path = await realpath(resolve(directory, name)).catch((error) => {
    throw new InputError(`the corpus ${name} cannot be read: ${messageOf(error)}`);
  });
  if (path.split(sep).includes(".secrets") || (path + sep).startsWith((await ownFolder()) + sep)) {
    throw new InputError(`the corpus ${name} is under .secrets/ or PROBE_HOME, which no model may read`);
  }
  return path;
}

function tooLarge(name: string): InputError {
  return new InputError(`the corpus ${name} is over ${maxBytes / 1e6} MB or ${maxFiles} files. Split it.`);
}

/** A file's text, or undefined for a file that is not text. */
async function readText(path: string): Promise<string | undefined> {
  const start = await buffer(createReadStream(path, { end: 7999 }));
  // A buffer of the whole file would stay in memory beside the text, for as long as the thread has no need to collect.
  return start.includes(0) ? undefined : readFileSync(path, "utf8").replace(/^\uFEFF/, "");
}

/** Hidden names (`.secrets`, `.env`, `.git`) are left out, and no link is followed. */
async function* filesUnder(root: string, own: string, folder = ""): AsyncGenerator<string> {
  if (resolve(root, folder) === own) return;

  const entries = await readdir(join(root, folder), { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    if (entry.isDirectory()) yield* filesUnder(root, own, `${folder}${entry.name}/`);
    else if (entry.isFile()) yield folder + entry.name;
  }
}

async function readFolder(root: string, name: string): Promise<CorpusDocument[]> {
  const documents: CorpusDocument[] = [];
  let bytes = 0;
  for await (const id of filesUnder(root, await ownFolder())) {
    const { size } = await stat(join(root, id));
    if (bytes + size > maxBytes || documents.length === maxFiles) throw tooLarge(name);

    const text = await readText(join(root, id));
    if (text === undefined || withheldText(join(root, id)) !== undefined) continue;
    documents.push({ id, text });
    bytes += size;
  }
  return documents;
}

export async function readPath(directory: string, name: string): Promise<CorpusDocument[]> {
  const path = await locate(directory, name);
  const about = await stat(path);
  if (about.isDirectory()) return readFolder(path, name);
  if (about.size > maxBytes) throw tooLarge(name);
  if (withheldText(resolve(directory, name)) !== undefined)
    throw new InputError(`the corpus ${name} holds credentials, which no model may read`);

  const text = about.isFile() ? await readText(path) : undefined;
  if (text === undefined) throw new InputError(`the corpus ${name} is not a text file. Save it as UTF-8.`);
  return [{ id: basename(name), text }];
}
