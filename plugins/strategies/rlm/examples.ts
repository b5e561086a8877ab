import type { Message } from "../../../core/plugin/model.ts";

/**
 * A small model copies whatever it is shown, so it is shown whole searches that end in an answer: a look-up, a count
 * whose first search finds nothing, and a look-up in two steps. Their subject is one that no eval uses.
 */

const asked = (question: string): Message => ({ role: "user", content: `Question: ${question}` });
const wrote = (code: string): Message => ({ role: "assistant", content: `\`\`\`js\n${code}\n\`\`\`` });
const printed = (value: object): Message => ({
  role: "user",
  content: `Output:\n${JSON.stringify(value)}\n`,
});
const found = (line: number, text: string, total = 1): object => ({
  total,
  matches: [{ id: "1", line, text }],
});
const nearest = (pattern: string[], lines: object): object => ({
  total: 0,
  matches: [],
  nearest: { pattern, ...lines },
});

export const exampleTurns: readonly Message[] = [
  asked("In which year was the ferry Marlin built?"),
  wrote('print(search(["Marlin", "built"]));'),
  printed(found(88, "Marlin, built in 1974, sails on Mondays.")),
  wrote('FINAL("1974");'),

  asked("How many crossings from Dover were late?"),
  wrote('print(search(["crossings", "Dover", "late"], 1));'),
  printed(nearest(["late", "Dover"], found(4, "Dover 09:10 late", 31))),
  wrote('FINAL("31");'),

  asked("What is the age of the captain of the Osprey?"),
  wrote('print(search(["Osprey", "captain", "age"]));'),
  printed(nearest(["Osprey", "captain"], found(52, "The Osprey's captain is Tove Lund."))),
  wrote('print(search(["Tove Lund", "age"]));'),
  printed(found(907, "Tove Lund, age 46, lives in Bergen.")),
  wrote('FINAL("46");'),
];
