import { z } from "zod";
import { ref } from "../../core/plugin/ref.ts";

const count = z.number().int().positive();
const allowance = z.number().int().nonnegative();
const name = z.string().min(1);

/** A bare text is a document whose id is its position, from 1. */
export const documentsSchema = z.array(
  z.union([z.string(), z.object({ id: z.union([name, z.number()]).optional(), text: z.string() })]),
);

export const corpusSourceSchema = z.union(
  [
    // The key is not `file`, because a suite replaces `{ file }` with the file's text, and would store and render
    // that.
    z.strictObject({ path: name.describe("A text file, or a folder of them") }),
    z.strictObject({ documents: documentsSchema }),
    z.strictObject({ field: name.describe("A case field that holds a text, or a list of documents") }),
    z.strictObject({ issue: name.describe("A GitHub issue's address, or the path of a saved thread") }),
  ],
  { error: "expected { path } for a file or folder, or { documents }, { field } or { issue }" },
);

export type CorpusSource = z.infer<typeof corpusSourceSchema>;

const budgetSchema = z.strictObject({
  iterations: count.default(30).describe("Turns of the root model and of every child"),
  subCalls: allowance.default(500).describe("Plain sub-calls and children"),
  tokens: count.default(5_000_000).describe("Input and output"),
  cost: z.number().positive().optional().describe("In dollars. Needs a price on each backend"),
  loadedBytes: allowance.default(20_000_000).describe("Handed to sub-calls and children"),
  outputBytes: count.default(100_000).describe("Printed by code and shown to a model"),
  seconds: z.number().positive().default(600).describe("On the trial's clock"),
});

const replSchema = z.strictObject({
  outputBytes: count.default(4000).describe("Shown of one block's output"),
  seconds: z.number().positive().max(86_400).default(30).describe("For one block, apart from its sub-calls"),
  memoryMb: count.min(32).max(2048).optional().describe("By default, 256 and six times the corpus"),
});

export const rlmOptions = z.object({
  corpus: corpusSourceSchema,
  mode: z.enum(["rlm", "direct"]).default("rlm").describe("`direct` puts the whole corpus in one prompt"),
  depth: allowance.max(5).default(1).describe("0: the REPL alone. 1: sub-calls too. More: child RLMs"),
  examples: z
    .enum(["system", "turns"])
    .optional()
    .describe(
      "Where the worked searches go. By default `turns` if the window is 16,384 or less, else `system`",
    ),
  subBackend: ref("backends").optional().describe("For sub-calls and children. By default, the cell's"),
  contextTokens: count.optional().describe("The context window of the cell's backend"),
  subContextTokens: count.optional().describe("The context window of subBackend"),
  replyTokens: count
    .default(4096)
    .describe("The longest reply to any one call. Raise it for a reasoning model"),
  concurrency: count.max(64).default(8).describe("Sub-calls of one batch in flight at once"),
  budget: budgetSchema.prefault({}).describe("For the whole call tree"),
  repl: replSchema.prefault({}),
});

export type RlmOptions = z.infer<typeof rlmOptions>;
export type RlmOptionsInput = z.input<typeof rlmOptions>;
