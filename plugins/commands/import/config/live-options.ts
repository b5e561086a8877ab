import { z } from "zod";

/** The options of the reader `promptfoo-tests`. They are what the import decided, so that every load decides alike. */
export const liveOptions = z.object({
  suite: z.string().describe("The suite's path, from the configuration's folder"),
  grader: z.string().optional().describe("The judge of tests that name none"),
  embedder: z.string().optional(),
  viaPromptfoo: z.boolean().default(false),
  renderPrompts: z.boolean().default(false).describe("Each case holds the prompts whole"),
});

export type LiveOptions = z.infer<typeof liveOptions>;
