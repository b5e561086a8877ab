import { defineStrategy } from "probe-harness";
import { z } from "zod";
import { QueryTerms } from "../../lib/code-search/terms.ts";

/** The arm that RLM has to beat beyond the window: keyword retrieval, and then one call. */

const corpusSchema = z.union([z.string(), z.array(z.object({ id: z.string(), text: z.string() }))]);
const [saturation, lengthWeight] = [1.2, 0.75];

/** The passages that BM25 ranks highest, the best first. */
export function bestPassages(passages: string[], query: string, most: number): string[] {
  const terms = new QueryTerms(query);
  const counted = passages.map((text) => ({ text, counts: terms.count(text) }));
  const meanLength = passages.reduce((sum, { length }) => sum + length, 0) / passages.length;
  const rarities = terms.wanted.map((_, term) => {
    const holders = counted.filter(({ counts }) => counts[term]).length;
    return Math.log(1 + (passages.length - holders + 0.5) / (holders + 0.5));
  });

  const scored = counted.map(({ text, counts }) => {
    const damping = saturation * (1 - lengthWeight + (lengthWeight * text.length) / meanLength);
    const gains = counts.map((count, term) => ((rarities[term] ?? 0) * count) / (count + damping));
    return { text, score: gains.reduce((sum, gain) => sum + gain, 0) };
  });
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, most)
    .map(({ text }) => text);
}

export const retrieval = defineStrategy({
  // On tuning cases the local model was right more often with 8 lines than with 20, and with the best line first.
  options: z.object({
    passages: z.int().positive().default(8),
    replyTokens: z.int().positive().default(4096),
  }),
  reads: () => ["corpus"],
  async run(trial, { passages, replyTokens }) {
    // In these corpora a line, or a comment, is a whole fact.
    const corpus = corpusSchema.parse(trial.case.values.corpus);
    const all =
      typeof corpus === "string" ? corpus.split("\n") : corpus.map(({ id, text }) => `[${id}] ${text}`);

    // The sentences after the question say how to answer, and would only mislead the search.
    const query = /^.*\?/s.exec(trial.prompt)?.[0] ?? trial.prompt;
    const found = bestPassages(all, query, passages).join("\n");
    const content = `These lines of a corpus best match the question.\n\n${found}\n\nQuestion: ${trial.prompt}`;
    const reply = await trial.model.generate({
      messages: [{ role: "user", content }],
      maxTokens: replyTokens,
    });
    return { output: reply.content };
  },
});
