import { fairShare } from "../fair-share.ts";
import type { Passage } from "./data.ts";

/** No passage is cut to less than this. */
export const shortestCut = 600;

/** Moves a position off the middle of a surrogate pair. */
const wholeCharacter = (text: string, at: number): number =>
  (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;

/** Shortens the longest passages, in place. Each keeps its end too, which is where an answer tends to be. */
export function clip(passages: Passage[], allowance: number): void {
  const lengths = passages.map(({ text }) => text.length);
  const length = Math.max(fairShare(lengths, allowance), shortestCut);

  for (const passage of passages) {
    const { text } = passage;
    if (text.length <= length) continue;

    const at = wholeCharacter(text, Math.ceil(length / 2));
    const resume = wholeCharacter(text, text.length - Math.floor(length / 2));
    passage.text = text.slice(0, at) + text.slice(resume);
    passage.cut = { at, characters: resume - at };
  }
}
