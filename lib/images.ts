import { readFile, stat } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { FileUse } from "../core/plugin/definition.ts";
import type { Image } from "../core/plugin/model.ts";
import { excerpt } from "../core/terminal.ts";

/**
 * The image formats that all the vendors take. A case names its own files, so no other kind of file may be read and
 * sent.
 */
const mediaTypes = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);

export const isImagePath = (path: string): boolean => mediaTypes.has(extname(path).toLowerCase());

const mostBytes = 20 * 2 ** 20;

function mediaTypeOf(source: string): string | undefined {
  return /^(https?|data):/.test(source) ? undefined : mediaTypes.get(extname(source).toLowerCase());
}

export function imageFiles(sources: string[]): FileUse[] {
  return sources.filter(mediaTypeOf).map((path) => ({ path, folder: "none" }));
}

/** Reads a data URL, or a file whose path starts from `directory`. */
export async function readImage(source: string, directory: string): Promise<Image> {
  const refuse = (reason: string): never => {
    throw new Error(`the image "${excerpt(source, 80)}" ${reason}`);
  };
  const checkSize = (bytes: number): unknown => bytes > mostBytes && refuse("is over the limit of 20 MiB");

  const [opening, inlineType] = /^data:(image\/[\w.+-]+);base64,/.exec(source) ?? [];
  if (opening && inlineType) {
    const base64 = source.slice(opening.length);
    checkSize(Buffer.byteLength(base64, "base64"));
    return { mediaType: inlineType, base64 };
  }

  const mediaType = mediaTypeOf(source);
  if (!mediaType) return refuse("must be the path of a PNG, JPEG, GIF or WebP file, or a base64 data URL");

  const path = resolve(directory, source);
  const file = await stat(path).catch(() => undefined);
  if (!file?.isFile()) return refuse(`is not a file at ${path}; paths start from the suite's folder`);

  checkSize(file.size);
  return { mediaType, base64: await readFile(path, "base64") };
}

/** Downloads an image, with no credentials. What the server does not call an image is never read, and so never sent on. */
export async function downloadImage(url: string, signal: AbortSignal): Promise<Image> {
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  const dispatcher = new EnvHttpProxyAgent();
  try {
    // Some hosts refuse a client that does not name itself.
    const headers = { "user-agent": "probe-harness" };
    // On Node 20, fetch refuses a signal that has no limit of listeners, as a trial's has not.
    const response = await fetch(url, { signal: AbortSignal.any([signal]), dispatcher, headers });
    const [mediaType = ""] = (response.headers.get("content-type") ?? "").split(";");
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (![...mediaTypes.values()].includes(mediaType)) throw new Error("it is no PNG, JPEG, GIF or WebP");

    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > mostBytes) throw new Error("it is over the limit of 20 MiB");
      chunks.push(chunk);
    }
    return { mediaType, base64: Buffer.concat(chunks).toString("base64") };
  } catch (error) {
    throw new Error(
      `the image "${excerpt(url, 80)}" cannot be downloaded: ${messageOf(Object(error).cause ?? error)}`,
    );
  } finally {
    await dispatcher.destroy();
  }
}
