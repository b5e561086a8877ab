import { z } from "zod";
import { messageOf } from "../../../core/errors.ts";
import { readMessages } from "../../../lib/conversations/chat-messages.ts";
import { startingState, toolEntry } from "../../../lib/declared-tools/options.ts";

const history = z.array(z.unknown()).transform((given, context) => {
  try {
    return readMessages(given);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

export const directOptions = z.object({
  history: history.prefault([]).describe("Messages that come before the prompt, such as examples"),
  turns: z.array(z.string().min(1)).default([]).describe("What the user says after the prompt, a turn each"),
  turnsField: z.string().min(1).optional().describe("A case field that lists further turns"),
  images: z
    .array(z.string().trim())
    .default([])
    .describe(
      "Sent with the prompt. Each is a data URL, or the path of a PNG, JPEG, GIF or WebP file of up to 20 MiB. A blank one is left out",
    ),
  tools: z.array(toolEntry).default([]),
  toolChoice: z
    .string()
    .min(1)
    .default("auto")
    .describe("For the first reply: auto, none, required or a tool's name"),
  state: startingState,
  responseSchema: z
    .record(z.string(), z.json())
    .optional()
    .describe("A JSON Schema for replies, where the backend enforces one"),
  maxToolRounds: z.number().int().positive().default(8).describe("In one turn"),
  temperature: z.number().min(0).optional().describe("Unless the backend sets one"),
  maxTokens: z.number().int().positive().optional(),
});

export type DirectOptions = z.infer<typeof directOptions>;
