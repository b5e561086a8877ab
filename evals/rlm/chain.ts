import type { TaskGenerator } from "./task.ts";

const starts = [
  "Ash",
  "Black",
  "Brook",
  "Cold",
  "Fair",
  "Gold",
  "Hart",
  "Kings",
  "Long",
  "Marsh",
  "North",
  "Oak",
];
const ends = ["bury", "by", "croft", "dale", "field", "ford", "ham", "ley", "ridge", "ton", "well", "wood"];
const forenames = ["Ada", "Bram", "Cleo", "Dev", "Edda", "Finn", "Gus", "Hana", "Ivo", "June", "Kai", "Lena"];
const lineLength = 43;

/** The first line that is needed names a person, and only that name leads to the second. All names are made up. */
export const chain: TaskGenerator = (size, dice) => {
  const names = forenames.flatMap((forename) =>
    starts.flatMap((start) => ends.map((end) => `${forename} ${start}${end}`)),
  );
  const count = Math.round(size / lineLength / 2);
  const people = dice.some(names, count).map((name) => ({ name, extension: dice.between(1000, 9999) }));

  // Past the number of names, a person has several accounts.
  const accounts = Array.from({ length: Math.round(size / lineLength) - people.length }, (_, index) => ({
    id: `AC-${100_000 + 7 * index}`,
    manager: dice.pick(people),
  }));
  const lines = [
    ...accounts.map(({ id, manager }) => `Account ${id} is managed by ${manager.name}.`),
    ...people.map(({ name, extension }) => `${name} is on extension ${extension}.`),
  ];

  const { id, manager } = dice.pick(accounts);
  return {
    corpus: lines
      .map((text) => ({ text, place: dice.between(0, 2 ** 30) }))
      .sort((a, b) => a.place - b.place)
      .map(({ text }) => text)
      .join("\n"),
    question: `What is the extension of the person who manages account ${id}? Answer with the number alone.`,
    answer: String(manager.extension),
    needsReading: false,
  };
};
