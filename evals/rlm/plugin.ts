import { definePlugin, defineScorer, excerpt, ref } from "probe-harness";
import { z } from "zod";
import { retrieval } from "./retrieval.ts";

function pairsIn(text: string): string {
  const pairs = [...text.matchAll(/[([] *"?(?:user )?(\d+)"?, *"?(?:user )?(\d+)"? *[)\]]/gi)].map(
    ([, a, b]) => `(${[Number(a), Number(b)].sort((x, y) => x - y).join(", ")})`,
  );
  return [...new Set(pairs)].sort().join(" ");
}

const lastNumber = (text: string): string =>
  text
    .match(/\d+(,\d{3})*(\.\d+)?/g)
    ?.at(-1)
    ?.replaceAll(",", "") ?? "";

/** What each task takes for the answer in an output, so that naming every candidate does not pass. */
const readers = {
  needle: lastNumber,
  tally: lastNumber,
  chain: lastNumber,
  count: lastNumber,
  pairs: pairsIn,
  thread: (text: string): string => /BUG-\d+/i.exec(text)?.[0].toUpperCase() ?? "",
};

export default definePlugin({
  strategies: { retrieval },
  scorers: {
    answer: defineScorer({
      options: z.object({
        task: z.enum(["needle", "tally", "chain", "count", "pairs", "thread"]),
        value: z.string(),
      }),
      score({ output }, { task, value }) {
        const [given, expected] = [readers[task](output), readers[task](value)];
        return {
          pass: given === expected,
          reason: `expected ${expected}, and found ${excerpt(given, 200) || "no answer"}`,
        };
      },
    }),

    /** Reports a check without failing the trial, so that every arm's pass rate is its accuracy alone. */
    observed: defineScorer({
      options: z.object({ scorer: ref("scorers") }),
      async score(trial, { scorer }) {
        const { pass, value, reason } = await trial.score(scorer);
        // A pass with no value is a check that did not apply.
        return { pass: true, value: pass && value === undefined ? undefined : Number(pass), reason };
      },
    }),
  },
});
