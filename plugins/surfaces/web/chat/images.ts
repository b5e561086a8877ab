import { z } from "zod";
import type { Image } from "../../../../core/index.ts";
import { imageTypes, mostImageMiB, mostImages } from "./limits.ts";

/** How each kind of file starts, read as Latin-1. */
const signatures: Record<string, RegExp> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};

const image = z.string().transform((address, context): Image => {
  const refuse = (message: string): never => {
    context.addIssue(message);
    return z.NEVER;
  };

  const [opening = "", mediaType = ""] = /^data:(image\/\w+);base64,/.exec(address) ?? [];
  if (!imageTypes.includes(mediaType))
    return refuse("expected a base64 data URL of a PNG, JPEG, GIF or WebP");

  const bytes = Buffer.from(address.slice(opening.length), "base64");
  if (bytes.length > mostImageMiB * 2 ** 20) return refuse(`it is over the limit of ${mostImageMiB} MiB`);
  if (!signatures[mediaType]?.test(bytes.toString("latin1", 0, 12)))
    return refuse(`its content is not ${mediaType}`);
  return { mediaType, base64: bytes.toString("base64") };
});

export const images = z.array(image).max(mostImages).describe("Data URLs");
