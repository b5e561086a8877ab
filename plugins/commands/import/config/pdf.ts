import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { relative } from "node:path";
import { InputError, messageOf } from "../../../../core/errors.ts";
import type { ConfigSource } from "./source.ts";

interface PdfParse {
  PDFParse: new (given: {
    data: Buffer;
  }) => { getText(): Promise<{ text: string }>; destroy(): Promise<void> };
}

/** Readers differ on a PDF's text, so this uses the package that promptfoo has the user install. */
export async function pdfText(source: ConfigSource, path: string): Promise<string> {
  const file = relative(".", path);
  source.code.require(`${file} is read by your project's pdf-parse package`);

  try {
    const { PDFParse }: PdfParse = createRequire(`${source.directory}/`)("pdf-parse");
    const parser = new PDFParse({ data: await readFile(path) });
    const { text } = await parser.getText().finally(() => parser.destroy());
    return text.trim();
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    throw new InputError(
      `${file} cannot be read (${cause}). It needs a sound PDF, and npm install pdf-parse@2`,
    );
  }
}
