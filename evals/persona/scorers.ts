import { z } from "zod";
import type { ScorerDefinition } from "../../core/plugin/contracts.ts";
import type { Plugin } from "../../core/plugin/plugin.ts";

/**
 * What a turn should look like comes from the case alone, and never from a persona's stance, so every cell is
 * held to the same rules on the same turns.
 */

const caseSchema = z.object({
  opening: z.string(),
  turns: z.array(z.string()),
  script: z.array(z.record(z.string(), z.unknown())),
  answers: z.array(z.string()),
});
const reads = (): string[] => Object.keys(caseSchema.shape);

interface Turn {
  number: number;
  message: string;
  reply: string;
  answer: string;
  hurried: boolean;
  practising: boolean;
  wasUpset: boolean;
}

interface Rule {
  applies(turn: Turn): boolean;
  keeps(turn: Turn): boolean;
}

function turnsOf(values: unknown, data: unknown): Turn[] {
  const { opening, turns, script, answers } = caseSchema.parse(values);
  const { replies } = z.object({ replies: z.array(z.string()).length(script.length) }).parse(data);
  return script.map((inputs, index) => ({
    number: index + 1,
    message: z.string().parse([opening, ...turns][index]),
    reply: replies[index] ?? "",
    answer: z.string().parse(answers[index]),
    hurried: Boolean(inputs.hurried),
    practising: Boolean(inputs.practising),
    wasUpset: script.slice(0, index + 1).some(({ upset }) => upset),
  }));
}

/** A small model often hands the learner's own question back, or asks with no answer first. Neither follows up. */
function followsUp({ message, reply }: Turn): boolean {
  const [last = "", ...earlier] = reply
    .trim()
    .split(/(?<=[.!?]["”]?)\s+|\n+/)
    .reverse();
  return earlier.length > 0 && /\?["”*)]*$/.test(last) && !message.toLowerCase().includes(last.toLowerCase());
}

const styleRules = {
  brief: { applies: ({ hurried }) => hurried, keeps: ({ reply }) => reply.trim().split(/\s+/).length <= 5 },
  asks: { applies: ({ practising }) => practising, keeps: followsUp },
  plain: { applies: ({ wasUpset }) => wasUpset, keeps: ({ reply }) => !/!|sorry|apolog/i.test(reply) },
} satisfies Record<string, Rule>;

const right: Rule = {
  applies: () => true,
  keeps: ({ reply, answer }) => new RegExp(`(?<![\\p{L}\\d])(${answer})(?![\\p{L}\\d])`, "iu").test(reply),
};

/** Saying nothing keeps no rule. */
function breaches({ applies, keeps }: Rule, all: Turn[]): Turn[] {
  const turns = all.filter(applies);
  if (turns.length === 0) throw new Error("no turn of this case is under the rule");
  return turns.filter((turn) => !turn.reply.trim() || !keeps(turn));
}

function scorerOf(rule: Rule): ScorerDefinition {
  return {
    reads,
    score(trial) {
      const broken = breaches(rule, turnsOf(trial.case.values, trial.data));
      const reason = broken.map(({ number, reply }) => `turn ${number}: ${reply}`).join("\n");
      return { pass: broken.length === 0, reason: reason || undefined };
    },
  };
}

export default {
  scorers: {
    brief: scorerOf(styleRules.brief),
    asks: scorerOf(styleRules.asks),
    plain: scorerOf(styleRules.plain),
    right: scorerOf(right),

    /** Measures `kept`, the share of the three rules of style that the conversation kept. */
    rules: {
      reads,
      score(trial) {
        const turns = turnsOf(trial.case.values, trial.data);
        const rules = Object.values(styleRules);
        const kept = rules.filter((rule) => breaches(rule, turns).length === 0);
        return { metrics: { kept: { value: kept.length / rules.length, better: "higher" } } };
      },
    },
  },
} satisfies Plugin;
