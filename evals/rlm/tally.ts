import { fill, type TaskGenerator } from "./task.ts";

const towns = ["Leeds", "Porto", "Lyon", "Turin", "Ghent", "Malmo", "Graz", "Cork", "Basel", "Split"];
const teams = [
  "payments",
  "search",
  "mobile",
  "billing",
  "storage",
  "identity",
  "maps",
  "video",
  "email",
  "ads",
];

/** In each log, `rare` says what happened to a few of the items, and `usual` to the rest. */
const logs = [
  {
    owners: towns,
    usual: ["delivered", "collected", "signed for"],
    rare: ["returned", "lost", "damaged"],
    line: (item: number, owner: string, state: string) => `Parcel ${item} to ${owner} was ${state}.`,
    question: (owner: string, state: string) => `How many parcels${owner && ` to ${owner}`} were ${state}?`,
  },
  {
    owners: teams,
    usual: ["passed", "cached", "queued"],
    rare: ["failed", "cancelled", "skipped"],
    line: (item: number, owner: string, state: string) => `build=${item} team=${owner} status=${state}`,
    question: (owner: string, state: string) =>
      `How many builds${owner && ` of the ${owner} team`} have the status ${state}?`,
  },
];

/** Code can count these lines with no help from a model. Half of the questions set two conditions, and half one. */
export const tally: TaskGenerator = (size, dice) => {
  const { owners, usual, rare, line, question } = dice.pick(logs);
  const lines = fill(size, () => {
    const [owner, state] = [dice.pick(owners), dice.pick(dice.between(1, 8) === 1 ? rare : usual)];
    return { owner, state, text: line(dice.between(10_000, 99_999), owner, state) };
  });

  const [owner, state] = [dice.pick(["", dice.pick(owners)]), dice.pick(rare)];
  const counted = lines.filter((each) => each.state === state && (!owner || each.owner === owner));
  return {
    corpus: lines.map(({ text }) => text).join("\n"),
    question: `${question(owner, state)} Answer with the number alone.`,
    answer: String(counted.length),
    needsReading: false,
  };
};
