import type { CorpusDocument } from "../../lib/rlm/data.ts";
import type { Dice } from "../dice.ts";

/** A question whose answer is computed from the data that its corpus was written from. */
export interface Task {
  corpus: string | CorpusDocument[];
  question: string;
  answer: string;
  /** Whether the task asks what a text means, which code alone should not be able to tell. */
  needsReading: boolean;
  cites?: boolean;
}

/** `size` is the corpus's length in characters, to within a few lines. */
export type TaskGenerator = (size: number, dice: Dice) => Task;

/** Makes items until their texts, each with `overhead` characters more, fill `size`. */
export function fill<Item extends { text: string }>(size: number, make: () => Item, overhead = 1): Item[] {
  const items: Item[] = [];
  for (let length = 0; length < size; ) {
    const item = make();
    items.push(item);
    length += item.text.length + overhead;
  }
  return items;
}
