import { z } from "zod";
import { defineScorer, type Ref, ref, type Score, type ScoreContext } from "../../../core/index.ts";
import { numeric } from "./options.ts";

const options = z.object({ scorers: z.array(ref("scorers")).min(1) });

async function scoreWithReason(trial: ScoreContext, scorer: Ref<"scorers">): Promise<Score> {
  const { use, label } = scorer.entry;
  const { pass, value, reason = `${use} ${pass ? "passed" : "failed"}` } = await trial.score(scorer);
  return { pass, value, reason: label ? `${label}: ${reason}` : reason };
}

/** Never stops at the first answer: a later scorer's error must show whatever the order. */
export async function combine(
  trial: ScoreContext,
  scorers: Ref<"scorers">[],
  rule: "some" | "every",
): Promise<Score> {
  const scores: Score[] = [];
  for (const scorer of scorers) scores.push(await scoreWithReason(trial, scorer));

  const pass = scores[rule]((score) => score.pass);
  const deciding = scores.filter((score) => score.pass === pass);
  return { pass, reason: deciding.map((score) => score.reason).join("; ") };
}

export const any = defineScorer({ options, score: (trial, { scorers }) => combine(trial, scorers, "some") });
export const all = defineScorer({ options, score: (trial, { scorers }) => combine(trial, scorers, "every") });

export const not = defineScorer({
  options: z.object({ scorer: ref("scorers") }),
  async score(trial, { scorer }) {
    const { pass, value, reason } = await scoreWithReason(trial, scorer);
    return {
      pass: !pass,
      ...(value !== undefined && value >= 0 && value <= 1 && { value: 1 - value }),
      reason: `${pass ? "must not hold, but does" : "as required"}: ${reason}`,
    };
  },
});

export const weighted = defineScorer({
  options: options
    .extend({
      weights: z
        .array(numeric(z.number().nonnegative()))
        .optional()
        .describe("One a scorer. By default, all 1"),
      threshold: numeric(z.number()).optional().describe("The least mean that passes"),
    })
    .refine(
      ({ scorers, weights }) => !weights || (weights.length === scorers.length && weights.some(Boolean)),
      {
        path: ["weights"],
        message: "give one weight for each scorer, and one of them above 0",
      },
    ),
  async score(trial, { scorers, weights = scorers.map(() => 1), threshold }) {
    const scores: (Score & { weight: number })[] = [];
    for (const [index, scorer] of scorers.entries()) {
      scores.push({ ...(await scoreWithReason(trial, scorer)), weight: weights[index] ?? 1 });
    }

    const total = scores.reduce((sum, { pass, value, weight }) => sum + (value ?? Number(pass)) * weight, 0);
    // Rounding error must not put a mean that is on the threshold, such as 0.7 + 0.1, under it.
    const value = Number((total / weights.reduce((sum, weight) => sum + weight)).toPrecision(12));
    const missed = scores.filter(({ pass, weight }) => !pass && weight > 0).map(({ reason }) => reason);
    return {
      pass: threshold === undefined ? missed.length === 0 : value >= threshold,
      value,
      reason: [`the weighted mean is ${Number(value.toPrecision(3))}`, ...missed].join("; "),
    };
  },
});
