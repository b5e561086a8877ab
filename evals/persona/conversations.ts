import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { Dice } from "../dice.ts";

const lines = z.array(z.string());
const { situations, subjects } = z
  .object({
    situations: z.object({ hurried: lines, practising: lines, upset: lines }),
    subjects: z.array(z.object({ wordings: lines, facts: z.record(z.string(), z.string()) })),
  })
  .parse(parse(readFileSync(new URL("material.yaml", import.meta.url), "utf8")));

const orders = [
  ["hurried", "practising", "upset"],
  ["hurried", "upset", "practising"],
  ["practising", "hurried", "upset"],
  ["practising", "upset", "hurried"],
  ["upset", "hurried", "practising"],
  ["upset", "practising", "hurried"],
] as const;

export type LearnerConversation = {
  id: string;
  opening: string;
  turns: string[];
  /** The situation of each turn, as the persona's inputs. */
  script: Record<string, true>[];
  /** A pattern for each turn's right answer. */
  answers: string[];
};

/**
 * Conversations of three turns, each on another subject and in another situation. The six orders of the situations
 * take turns. No message is used twice, since at temperature 0 it would tend to get the same reply twice.
 */
export function learnerConversations(count: number): LearnerConversation[] {
  const dice = new Dice("persona");
  const used = new Set<string>();

  function turnOf(situation: keyof typeof situations, subject: (typeof subjects)[number]) {
    for (;;) {
      const [topic, answer] = dice.pick(Object.entries(subject.facts));
      const remark = dice.pick(situations[situation]);
      if (used.has(`${remark} ${topic}`)) continue;
      used.add(`${remark} ${topic}`);

      const question = dice.pick(subject.wordings).replace("X", topic);
      return { text: dice.some([remark, question], 2).join(" "), answer };
    }
  }

  return Array.from({ length: count }, (_, index) => {
    const order = orders[index % orders.length] ?? orders[0];
    const turns = dice.some(subjects, 3).map((subject, turn) => turnOf(order[turn] ?? "upset", subject));
    const [opening = "", ...later] = turns.map(({ text }) => text);
    return {
      id: `${order.join("-")}-${Math.floor(index / orders.length) + 1}`,
      opening,
      turns: later,
      script: order.map((situation) => ({ [situation]: true })),
      answers: turns.map(({ answer }) => answer),
    };
  });
}
