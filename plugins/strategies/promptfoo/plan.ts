import { z } from "zod";
import { mapStrings } from "../../../core/json.ts";
import type { TrialContext } from "../../../core/plugin/context.ts";
import type { Image, Json, JsonObject, Message } from "../../../core/plugin/model.ts";
import { parseOptions } from "../../../core/plugin/options.ts";
import { textOf } from "../../../core/suite/template.ts";
import { readMessages } from "../../../lib/conversations/chat-messages.ts";
import { downloadImage, readImage } from "../../../lib/images.ts";
import { callJavaScript } from "../../../lib/user-code/functions.ts";

/** What an imported case needs beyond its prompt. Like a case's own scorers, a plan may hold code. */

const request = {
  imageUrls: z.array(z.string().regex(/^(https?|data):/)).default([]),
  /** This stands for the reply, and no call is made. */
  output: z.string().optional(),
};

const earlierTest = z.strictObject({
  ...request,
  prompt: z.union([z.string(), z.array(z.json())]),
  /** The mark that stands for the output in later prompts. */
  as: z.string().regex(/^⟦[^⟦⟧]+⟧$/),
  transform: z.string().optional(),
});

const planSchema = z.strictObject({ ...request, earlier: z.array(earlierTest).default([]) });

type CasePlan = z.infer<typeof planSchema>;

export const planOf = (values: JsonObject, field: string | undefined): CasePlan =>
  parseOptions(planSchema, (field && values[field]) || {});

/** Asks the earlier tests, and gives the case's own messages with their outputs and its images in place. */
export async function followPlan(
  { directory, signal, queued = (wait) => wait }: TrialContext,
  plan: CasePlan,
  messages: Message[],
  ask: (messages: Message[], span: string) => Promise<string>,
): Promise<Message[]> {
  const outputs = new Map([["⟦image⟧", ""]]);
  const imageAt = (url: string): Promise<Image> =>
    url.startsWith("data:") ? readImage(url, directory) : queued(downloadImage(url, signal));

  async function completed(written: Message[], imageUrls: string[]): Promise<Message[]> {
    const filled = mapStrings(written, (text) =>
      text.replace(/⟦[^⟦⟧]+⟧/g, (mark) => outputs.get(mark) ?? mark),
    );
    const last = filled.at(-1);
    if (last?.role === "user" && imageUrls.length > 0)
      last.images = await Promise.all(imageUrls.map(imageAt));
    return filled;
  }

  for (const { prompt, imageUrls, output: given, as, transform } of plan.earlier) {
    const written = readMessages(typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt);
    const output = given ?? (await ask(await completed(written, imageUrls), `earlier ${as}`));
    outputs.set(
      as,
      transform ? textOf((await callJavaScript(transform, { output }, directory)) as Json) : output,
    );
  }
  return completed(messages, plan.imageUrls);
}
