import { createReadStream, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { defineTool } from "../../../core/plugin/contracts.ts";
import type { Image } from "../../../core/plugin/model.ts";
import type { Workspace } from "../../../core/plugin/workspace.ts";
import { note } from "../../../lib/agent/notes.ts";
import { isImagePath } from "../../../lib/images.ts";
import { argumentsOf, wholeNumber } from "../../../lib/workspace-files/input.ts";
import { keptOutput } from "../../../lib/workspace-files/long-output.ts";
import { linesOf, numbered, page } from "../../../lib/workspace-files/page.ts";
import { locate, readShown } from "../../../lib/workspace-files/paths.ts";
import { bytesInContainer, withFiles } from "../../../lib/workspace-files/staged.ts";
import { requireFile } from "./wrong-path.ts";

/** The strictest vendor takes 5 MiB of base64. */
const mostImageBytes = 3.75 * 2 ** 20;

const signatures = Object.entries({
  "image/png": "iVBORw0K",
  "image/jpeg": "/9j/",
  "image/gif": "R0lGOD",
  "image/webp": "UklGR",
});

/** Gives nothing for a file that is missing, and only enough of a large one to tell that it is too large. */
async function bytesOf(workspace: Workspace, path: string): Promise<Buffer | undefined> {
  if (workspace.live) return bytesInContainer(workspace, path, mostImageBytes + 1);

  const file = locate(workspace, path);
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  return isFile ? buffer(createReadStream(file, { end: mostImageBytes })) : undefined;
}

async function imageAt(workspace: Workspace, name: string): Promise<Image> {
  const bytes = await bytesOf(workspace, name);
  if (!bytes) throw new Error(`there is no file ${name}`);
  if (bytes.length > mostImageBytes)
    throw new Error(`${name} is over 3.75 MiB. Make a smaller copy with shell`);

  // The format goes by the first bytes, so that no other file is sent unmasked under an image's name.
  const base64 = bytes.toString("base64");
  const [mediaType] = signatures.find(([, start]) => base64.startsWith(start)) ?? [];
  if (!mediaType) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image`);
  return { mediaType, base64 };
}

export const readFile = defineTool({
  description:
    "Read a text file or an image. Each line comes after its number and a tab, which are not part of the file.",
  input: argumentsOf({
    path: z.string().min(1),
    offset: wholeNumber.optional().describe("The first line to show"),
    limit: wholeNumber.optional().describe("How many lines"),
    column: wholeNumber.optional().describe("Where to start within very long lines"),
  }),
  risk: () => "read-only",

  async execute({ path, offset, limit, column }, _options, context) {
    const workspace = await context.workspace();
    if (isImagePath(path)) {
      note(context, "image", path, { images: [await imageAt(workspace, path)] });
      return `${path} is an image, which follows.`;
    }

    const text =
      keptOutput(workspace, path) ??
      (await withFiles(workspace, [path], (seen) => readShown(seen, path)).catch(async (error) => {
        if (!workspace.live) await requireFile(path, context);
        throw error;
      }));
    return (
      (await page(numbered(linesOf(text), 1, column || 1), offset, limit || undefined)) ||
      "The file is empty."
    );
  },
});
