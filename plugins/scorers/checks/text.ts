import { z } from "zod";
import { messageOf } from "../../../core/errors.ts";
import { defineScorer } from "../../../core/plugin/contracts.ts";
import { excerpt } from "../../../core/terminal.ts";
import { anyOf, defineAnyOf } from "../../../lib/scoring/any-of.ts";
import { filledText, numeric, scalar } from "../../../lib/scoring/options.ts";
import { counted } from "../../../lib/wording.ts";

const options = z.object({ value: anyOf(filledText), ignoreCase: z.boolean().default(false) });

/** How pandas and NumPy write a list of texts into a table's cell. */
const pythonList = /^\s*\[\s*'[^']*'(?:,?\s+(?:'[^']*'|"[^"]*")|,(?:'[^']*'|"[^"]*"))*\s*\]\s*$/;

/** A file and a YAML block end with a line break that nobody means to look for. */
const partOptions = options.extend({
  value: anyOf(filledText.transform((text) => text.replace(/\r?\n$/, ""))).superRefine(
    ({ written }, context) => {
      if (typeof written !== "string" || !pythonList.test(written)) return;
      context.addIssue(
        'is a list as Python prints it. To accept any of its items, save it as JSON, such as ["a", "b"]. ' +
          'To look for this very text, write value: ["{{ FIELD }}"]',
      );
    },
  ),
});

/** Text that reads the same compares the same, however its accents and line ends are encoded. */
function comparable(text: string, ignoreCase: boolean): string {
  // Nothing below U+0300 changes, and to normalize a text makes a copy of twice its size.
  const plain = (/[^\0-\u02ff]/.test(text) ? text.normalize() : text).replaceAll("\r\n", "\n");
  return ignoreCase ? plain.toLowerCase().toUpperCase() : plain;
}

const quoted = (text: string): string => `"${excerpt(text, 80)}"`;

export const equals = defineAnyOf({
  options: options
    .extend({ exact: z.boolean().default(false).describe("Character for character, white space included") })
    .refine(({ exact, ignoreCase }) => !(exact && ignoreCase), "exact and ignoreCase exclude each other"),
  scoreOne({ output }, value, { ignoreCase, exact }) {
    const pass = exact
      ? output === value
      : comparable(output.trim(), ignoreCase) === comparable(value.trim(), ignoreCase);
    return {
      pass,
      reason: pass ? `equals ${quoted(value)}` : `expected exactly ${quoted(value)}, got ${quoted(output)}`,
    };
  },
});

export const contains = defineAnyOf({
  options: partOptions,
  scoreOne({ output }, value, { ignoreCase }) {
    const pass = comparable(output, ignoreCase).includes(comparable(value, ignoreCase));
    return { pass, reason: `${pass ? "contains" : "does not contain"} ${quoted(value)}` };
  },
});

export const startsWith = defineAnyOf({
  options: partOptions,
  scoreOne({ output }, value, { ignoreCase }) {
    const pass = comparable(output, ignoreCase).startsWith(comparable(value, ignoreCase));
    return { pass, reason: `${pass ? "starts" : "does not start"} with ${quoted(value)}` };
  },
});

const bound = numeric(z.number().nonnegative());

export const levenshtein = defineAnyOf({
  options: z.object({ value: anyOf(filledText), max: bound }),
  async scoreOne({ output }, value, { max }) {
    const { distance } = await import("fastest-levenshtein");
    // The lengths alone settle it for a runaway output, on which the distance would be slow.
    const pass = Math.abs(output.length - value.length) <= max && distance(output, value) <= max;
    return { pass, reason: `is ${pass ? "within" : "over"} ${max} edits from ${quoted(value)}` };
  },
});

/** Chinese, Japanese, Thai, Lao, Khmer, Burmese and Tibetan put no spaces between words. */
const unspaced = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]/u;
let segmenter: Intl.Segmenter | undefined;

function countWords(text: string): number {
  let count = 0;
  for (const run of text.match(/\S+/g) ?? []) {
    if (!unspaced.test(run)) {
      count++;
      continue;
    }

    // The segmenter's time grows with the square of a text's length, so a long run is cut, at a stop if it has one.
    segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
    for (const piece of run.match(/.{1,2000}(?:[。！？，、]|$)|.{1,2000}/gu) ?? []) {
      for (const { isWordLike } of segmenter.segment(piece)) if (isWordLike) count++;
    }
  }
  return count;
}

export const words = defineScorer({
  options: z
    .object({
      min: bound.optional().describe("By default 1, so that an empty output fails"),
      max: bound.optional(),
    })
    .refine(
      ({ min = 0, max }) => (max === undefined ? min > 0 : min <= max),
      "give min, max, or both in order",
    ),
  score({ output }, { max = Infinity, min = Math.min(1, max) }) {
    const count = countWords(output);
    const miss = count < min ? `, under ${min}` : count > max ? `, over ${max}` : "";
    return { pass: !miss, reason: `has ${counted(count, "word")}${miss}` };
  },
});

export const regex = defineAnyOf({
  options: z.object({
    value: anyOf(scalar.refine((pattern) => pattern !== "", "is empty, so it would match every output")),
    flags: z.string().default(""),
  }),
  faultIn(value, { flags }) {
    if (value.includes("\b"))
      return "holds a backspace, which is what \\b means in double quotes. Use single quotes";
    if (/^\/[^/]+\/[gimsuy]*$/.test(value))
      return "stands between slashes. Leave them out and use `flags`, or write a slash that is meant as [/]";
    try {
      new RegExp(value, flags);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  },
  scoreOne({ output }, value, { flags }) {
    const match = new RegExp(value, flags).exec(output);
    const pattern = `/${excerpt(value, 80)}/${flags}`;
    return match
      ? { pass: true, reason: `${quoted(match[0])} matches ${pattern}` }
      : { pass: false, reason: `does not match ${pattern}` };
  },
});
