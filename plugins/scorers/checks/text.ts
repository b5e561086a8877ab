import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { counted, defineScorer, excerpt, messageOf } from "../../../core/index.ts";
import { filledText, numeric, scalar } from "./options.ts";

const options = z.object({ value: filledText, ignoreCase: z.boolean().default(false) });

/** Text that reads the same compares the same, however its accents and line ends are encoded. */
function comparable(text: string, ignoreCase: boolean): string {
  const plain = text.normalize().replaceAll("\r\n", "\n");
  return ignoreCase ? plain.toLowerCase().toUpperCase() : plain;
}

const quoted = (text: string): string => `"${excerpt(text, 80)}"`;

export const equals = defineScorer({
  options: options
    .extend({ exact: z.boolean().default(false).describe("Character for character, white space included") })
    .refine(({ exact, ignoreCase }) => !(exact && ignoreCase), "exact and ignoreCase exclude each other"),
  score({ output }, { value, ignoreCase, exact }) {
    const pass = exact
      ? output === value
      : comparable(output.trim(), ignoreCase) === comparable(value.trim(), ignoreCase);
    return {
      pass,
      reason: pass ? `equals ${quoted(value)}` : `expected exactly ${quoted(value)}, got ${quoted(output)}`,
    };
  },
});

export const contains = defineScorer({
  options,
  score({ output }, { value, ignoreCase }) {
    const pass = comparable(output, ignoreCase).includes(comparable(value, ignoreCase));
    return { pass, reason: `${pass ? "contains" : "does not contain"} ${quoted(value)}` };
  },
});

export const startsWith = defineScorer({
  options,
  score({ output }, { value, ignoreCase }) {
    const pass = comparable(output, ignoreCase).startsWith(comparable(value, ignoreCase));
    return { pass, reason: `${pass ? "starts" : "does not start"} with ${quoted(value)}` };
  },
});

const bound = numeric(z.number().nonnegative());

export const levenshtein = defineScorer({
  options: z.object({ value: filledText, max: bound }),
  score({ output }, { value, max }) {
    // The lengths alone settle it for a runaway output, on which the distance would be slow.
    const pass = Math.abs(output.length - value.length) <= max && distance(output, value) <= max;
    return { pass, reason: `is ${pass ? "within" : "over"} ${max} edits from ${quoted(value)}` };
  },
});

export const words = defineScorer({
  options: z
    .object({ min: bound.default(0), max: bound.optional() })
    .refine(({ min, max }) => (max === undefined ? min > 0 : min <= max), "give min, max, or both in order"),
  score({ output }, { min, max = Infinity }) {
    const count = output.match(/\S+/g)?.length ?? 0;
    const miss = count < min ? `, under ${min}` : count > max ? `, over ${max}` : "";
    return { pass: !miss, reason: `has ${counted(count, "word")}${miss}` };
  },
});

export const regex = defineScorer({
  options: z
    .object({
      value: scalar.refine((pattern) => pattern !== "", "is empty, so it would match every output"),
      flags: z.string().default(""),
    })
    .superRefine(({ value, flags }, context) => {
      try {
        new RegExp(value, flags);
      } catch (error) {
        context.addIssue({ code: "custom", path: ["value"], message: messageOf(error) });
      }
    }),
  score({ output }, { value, flags }) {
    const match = new RegExp(value, flags).exec(output);
    const pattern = `/${excerpt(value, 80)}/${flags}`;
    return match
      ? { pass: true, reason: `${quoted(match[0])} matches ${pattern}` }
      : { pass: false, reason: `does not match ${pattern}` };
  },
});
