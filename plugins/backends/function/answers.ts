import { mapStrings } from "../../../core/json.ts";
import type { JsonObject } from "../../../core/plugin/model.ts";
import { foldName } from "../../../core/suite/field-names.ts";

/** Tells which of a case's fields hold the answer. All names here are folded. */

const alwaysAnswer = /^(expected.*|groundtruth|gold(en)?(answer|label)?|ideal|(correct|reference)answer)$/;
/** These may also be a part of the question, unless a scorer reads them. */
const oftenAnswer = /^(answers?|reference|label|target|solution)$/;
/** The options in which scorers are told what is right. */
const expectations = /^(value|relevant|reference|scorers)$/;

export function answerFields(scorers: JsonObject[]): (name: string) => boolean {
  const fields = new Set<string>();
  mapStrings(scorers, (text, path) => {
    const option = String(path.findLast((key) => typeof key === "string"));
    const mention = option === "function" ? /\bvars\W+(?:get\W+)?(\w+)/g : /\{\{-?\s*([\w-]+)/g;
    for (const name of Array.from(text.matchAll(mention), ([, field = ""]) => foldName(field)))
      if (expectations.test(option) || oftenAnswer.test(name)) fields.add(name);
    return text;
  });
  return (name) => fields.has(name) || alwaysAnswer.test(name);
}
