import { z } from "zod";
import { jsonOrText } from "../../../core/json.ts";
import type { ScoreContext } from "../../../core/plugin/context.ts";
import { defineScorer } from "../../../core/plugin/contracts.ts";
import type { Json, JsonObject } from "../../../core/plugin/model.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { ref } from "../../../core/plugin/ref.ts";
import { fieldAt, textOf } from "../../../core/suite/template.ts";
import { excerpt } from "../../../core/terminal.ts";
import { contextsOf, contextsOption, partOf } from "../../../lib/scoring/contexts.ts";
import { filledText } from "../../../lib/scoring/options.ts";
import { leastShare, measuredShare } from "../../../lib/scoring/share.ts";
import { ask, numbered } from "./ask.ts";
import { claimsOf } from "./claims.ts";

const judged = z.object({
  backend: ref("backends"),
  question: filledText.optional().describe("By default, the prompt"),
  threshold: leastShare
    .optional()
    .describe("The least figure that passes. Without it, the scorer only measures"),
});
const withContexts = judged.extend({
  contexts: contextsOption,
  contextsAt: z
    .string()
    .min(1)
    .optional()
    .describe("Their dotted path in the data, or as output.x in a JSON reply, for a case's own scorers"),
});

function questionOf({ prompt, messages }: ScoreContext, given: string | undefined): string {
  const question = given ?? (prompt.trim() || messages.findLast(({ role }) => role === "user")?.content);
  if (question) return question;
  throw new Error("the trial has no prompt, so say what was asked, as in question: '{{ question }}'");
}

/** A map that keeps its text under no usual key is shown whole. */
function passagesOf(
  trial: ScoreContext,
  { contexts, contextsAt }: { contexts?: Json; contextsAt?: string },
): string[] {
  // A `transform` changes the output that is graded, and leaves the reply in the conversation as it was.
  const reply = (): JsonObject => ({ output: jsonOrText(trial.messages.at(-1)?.content ?? "") });
  const given = contextsAt
    ? (fieldAt(Object(trial.data), contextsAt) ?? fieldAt(reply(), contextsAt))
    : contexts;
  if (contextsAt && (given ?? null) === null)
    throw new Error(`the trial's data has nothing at ${contextsAt}`);

  return [contextsOf(trial, given)]
    .flat()
    .map((item) => partOf(item, ["text", "content", "page_content", "pageContent"]) ?? textOf(item))
    .filter((text) => text.trim());
}

const faithfulness = defineScorer({
  options: withContexts,
  async score(trial, { backend, question, threshold, ...where }, label) {
    const passages = passagesOf(trial, where);
    const claims = await claimsOf(
      trial.modelFor(backend),
      questionOf(trial, question),
      passages,
      trial.output,
    );
    // An application that never answered would otherwise be the most faithful of all.
    if (claims.length === 0)
      return { ...measuredShare(label, 0, "the answer makes no claim", threshold), marks: ["no-claims"] };

    const doubted = claims.filter(({ standing }) => standing !== "supported");
    const supported = claims.length - doubted.length;
    const lines = doubted.map(({ quote, standing }) =>
      standing === "unproven"
        ? `Not supported, since the judge's evidence is not in the contexts: "${quote}"`
        : `Not supported: "${quote}"`,
    );
    const reason = [`${supported} of ${claims.length} claims are supported`, ...lines].join("\n");
    const marks = doubted.some(({ standing }) => standing === "unproven")
      ? ["evidence-not-found"]
      : undefined;
    return { ...measuredShare(label, supported / claims.length, reason, threshold), marks };
  },
});

const contextTask = `You check what a search found for a question. You are shown the question and the numbered \
contexts. A context is relevant if it holds something that helps to answer the question. To be on the same subject is \
not enough.

The reply is {"contexts": [...]}, with one item for every context. Each item has "context", its number; "reason", one \
short sentence; and "relevant", true or false.`;

const contextReply = z.object({
  contexts: z.array(z.object({ context: z.number(), reason: z.string(), relevant: z.boolean() })),
});

const contextRelevance = defineScorer({
  options: withContexts,
  async score(trial, { backend, question, threshold, ...where }, label) {
    const passages = passagesOf(trial, where);
    if (passages.length === 0) return measuredShare(label, 0, "nothing was retrieved", threshold);

    const reply = await ask(
      trial.modelFor(backend),
      contextTask,
      [["question", questionOf(trial, question)], ...numbered("context", passages)],
      contextReply,
    );
    const verdicts = reply.contexts.toSorted((a, b) => a.context - b.context);
    if (verdicts.length !== passages.length || verdicts.some(({ context }, index) => context !== index + 1))
      throw new Error(`the judge did not give one verdict on each of the ${passages.length} contexts`);

    const useless = verdicts
      .filter(({ relevant }) => !relevant)
      .map(({ context, reason }) => `Not relevant: "${excerpt(passages[context - 1] ?? "", 80)}". ${reason}`);
    const count = passages.length - useless.length;
    const reason = [`${count} of ${passages.length} contexts are relevant`, ...useless].join("\n");
    return measuredShare(label, count / passages.length, reason, threshold);
  },
});

const answerTask = `You check whether an answer addresses the question that was asked. Whether it is true does not count.

The reply has "reason", one or two sentences, and "addresses", which is "fully" if the answer responds to every part \
of the question and keeps to it, "partly" if it leaves a part out or is mostly about something else, and "not" if it \
is off the subject, evades the question or declines to answer.`;

const answerReply = z.object({ reason: z.string(), addresses: z.enum(["fully", "partly", "not"]) });
const shares = { fully: 1, partly: 0.5, not: 0 };

const answerRelevance = defineScorer({
  options: judged,
  async score(trial, { backend, question, threshold }, label) {
    if (!trial.output.trim()) return measuredShare(label, 0, "the output is empty", threshold);

    const { reason, addresses } = await ask(
      trial.modelFor(backend),
      answerTask,
      [
        ["question", questionOf(trial, question)],
        ["answer", trial.output],
      ],
      answerReply,
    );
    return measuredShare(label, shares[addresses], reason, threshold);
  },
});

export default definePlugin({
  scorers: { faithfulness, "context-relevance": contextRelevance, "answer-relevance": answerRelevance },
});
