import { z } from "zod";
import { UnsupportedError } from "../../../core/errors.ts";
import { isObject } from "../../../core/json.ts";
import { defineScorer } from "../../../core/plugin/contracts.ts";
import type { Json } from "../../../core/plugin/model.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import type { ScoreMetric } from "../../../core/plugin/score.ts";
import { digitsOf, textOf } from "../../../core/suite/template.ts";
import { excerpt } from "../../../core/terminal.ts";
import { contextsOf, contextsOption, partOf, structured } from "../../../lib/scoring/contexts.ts";
import { numeric } from "../../../lib/scoring/options.ts";
import { higher, leastShare, reaches } from "../../../lib/scoring/share.ts";
import { measureNames, measuresAt, rankByScore } from "./measures.ts";

const idOf = (item: Json | undefined): string | undefined => partOf(item, ["id"])?.trim() || undefined;
const isMap = (value: Json): value is Record<string, Json> => isObject(value) && !digitsOf(value);

const relevant = z.json().transform((given, context) => {
  const refuse = (fault: string): never => {
    context.addIssue(
      `${fault}. Write a list of ids, as in ["a", "b"], or their grades, as in {"a": 2, "b": 1}`,
    );
    return z.NEVER;
  };

  const value = structured(given);
  // Several ids that were taken for one would match nothing, and every measure would be 0.
  if (typeof value === "string" && /^\s*[[{]|[,;|\n]/.test(value))
    return refuse(`"${excerpt(value, 60)}" is not JSON, and may be several ids`);

  const pairs = isMap(value) ? Object.entries(value) : [value].flat().map((item): [Json, Json] => [item, 1]);
  const grades = new Map<string, number>();
  for (const [item, grade] of pairs) {
    const id = typeof item === "object" && !digitsOf(item) ? undefined : idOf(item);
    if (id === undefined) return refuse(`${excerpt(JSON.stringify(item), 60)} is not an id`);
    if (!Number.isInteger(grade)) return refuse(`the grade of "${excerpt(id, 60)}" is not a whole number`);
    grades.set(id, Number(grade));
  }
  return grades;
});

/** Several passages of one document are one hit, at the place of the first. */
function rankingOf(contexts: Json): string[] {
  const scores = isMap(contexts) && !("id" in contexts) ? Object.entries(contexts) : undefined;
  if (scores?.every((pair): pair is [string, number] => typeof pair[1] === "number"))
    return rankByScore(scores);

  const ids = Array.isArray(contexts) ? contexts.map(idOf) : [undefined];
  if (ids.every((id) => id !== undefined)) return [...new Set(ids)];
  throw new Error(
    "the contexts must be a list of ids, a list of maps with an `id`, or a map from id to score: " +
      excerpt(textOf(contexts), 200),
  );
}

const options = z.object({
  relevant: relevant.describe("The ids that should be found, or a map from id to grade"),
  contexts: contextsOption,
  k: z
    .preprocess(
      (given) => (given === undefined ? given : [structured(given as Json)].flat()),
      z.array(numeric(z.number().int().min(1))).min(1),
    )
    .describe("How many of the best count, or a list of such numbers"),
  min: z
    .partialRecord(z.enum(measureNames), leastShare)
    .default({})
    .describe("The least value of each measure that passes, at the first k"),
});

const retrieval = defineScorer({
  options,
  score(trial, { relevant: grades, contexts, k: cuts, min }, label) {
    const ranking = rankingOf(contextsOf(trial, contexts));
    if (grades.size === 0) throw new UnsupportedError("the case lists no relevant document to look for");

    const metrics: Record<string, ScoreMetric> = {};
    const prefix = label === "retrieval" ? "" : `${label} `;
    for (const k of cuts) {
      for (const [name, value] of Object.entries(measuresAt(k, ranking, grades)))
        metrics[`${prefix}${name}@${k}`] = higher(value);
    }

    const [k = 1] = cuts;
    const [values, best] = [measuresAt(k, ranking, grades), new Set(ranking.slice(0, k))];
    const missed = [...grades].filter(([id, grade]) => grade > 0 && !best.has(id)).map(([id]) => id);
    const faults = measureNames
      .filter((name) => !reaches(values[name], min[name] ?? 0))
      .map((name) => `${name}@${k} is ${values[name].toFixed(3)}, under ${min[name]}`);
    const reason = [
      ...faults,
      `the top ${k}: ${excerpt([...best].join(", "), 200) || "nothing"}`,
      ...(missed.length > 0 ? [`missed: ${excerpt(missed.join(", "), 200)}`] : []),
    ].join("; ");
    return { metrics, reason, ...(Object.keys(min).length > 0 && { pass: faults.length === 0 }) };
  },
});

export default definePlugin({ scorers: { retrieval } });
