import { canonicalJson } from "../../../../core/digest.ts";
import { InputError } from "../../../../core/errors.ts";
import { mapStrings } from "../../../../core/json.ts";
import { withoutBlanks } from "../../../../core/plugin/bind.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { Registry } from "../../../../core/plugin/registry.ts";
import { renderTemplate } from "../../../../core/suite/template.ts";
import { withoutEmpty } from "./access.ts";
import { listOf } from "./source.ts";

/** Divides the tests' scorers between the suite, for those that all share, and the cases. */

export interface Scored {
  values: JsonObject;
  scorers: Entry[];
}

/** Stands where an assertion was refused, so that under --partial its cases are neither passed nor failed. */
export const missingCheck = (place: string): Entry => ({
  use: "ungraded",
  reason: `the check at ${place} was not imported`,
});

/** Refuses now, with its place in the configuration, what a run would refuse later. */
export async function requireValid({ use, ...options }: Entry): Promise<void> {
  // A judge's backend and its key are checked when the suite runs.
  const scorer = "backend" in options ? undefined : await (await Registry.open()).find("scorers", use);
  const [issue] = scorer?.options?.safeParse(options).error?.issues ?? [];
  if (issue) throw new InputError(`as Probe's ${use}: ${[...issue.path, issue.message].join(" ")}`);
  for (const inner of listOf(options.scorers)) await requireValid(inner as Entry);
}

export interface Weighed {
  scorer: Entry;
  weight: number;
}

/**
 * promptfoo averages the assertions of a test that name one metric, so they become one scorer under that label. So does
 * a lone one of a `mixed` metric, since some scorers give a value and others only a verdict.
 */
export function sharingMetrics(all: Weighed[], mixed: Set<Json | undefined>): Weighed[] {
  return all.flatMap((one) => {
    const { label } = one.scorer;
    const sharing = label ? all.filter(({ scorer }) => scorer.label === label) : [];
    if (!label || (sharing.length === 1 && !mixed.has(label))) return one;
    if (sharing[0] !== one) return [];

    const weights = sharing.map(({ weight }) => weight);
    const scorers = sharing.map(({ scorer: { label: _, ...scorer } }) => scorer);
    const options = new Set(weights).size > 1 ? { weights } : undefined;
    return {
      scorer: { use: "weighted", label, ...options, scorers },
      weight: weights.reduce((sum, each) => sum + each),
    };
  });
}

/** Whether an entry of the suite would, in a run, become just this scorer of this case. */
function serves(template: Entry, { values }: Scored, scorer: Entry | undefined): boolean {
  const filled = withoutBlanks(values);
  const isLiteral = (key: string): boolean => /^(use|label|backend|function)$/.test(key);
  try {
    const rendered = mapStrings(template, (text) => renderTemplate(text, filled), isLiteral);
    return scorer !== undefined && canonicalJson(rendered) === canonicalJson(scorer);
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

const within = (entry: Json): JsonObject[] => {
  const { scorer, scorers } = entry as JsonObject;
  return [entry as JsonObject, ...[...listOf(scorer), ...listOf(scorers)].flatMap(within)];
};

/** Takes a grader that every case has alike out of the cases, so that it can be changed in one place. */
function hoistGraders(entries: Entry[]): JsonObject {
  const defaults: JsonObject = {};
  const all = entries.flatMap(within);

  for (const [use, keys] of Object.entries({
    judge: ["backend"],
    faithfulness: ["backend"],
    "context-relevance": ["backend"],
    "answer-relevance": ["backend"],
    similar: ["model", "baseUrl", "apiKeyEnv", "backend"],
  })) {
    const graderOf = (entry: JsonObject): JsonObject =>
      withoutEmpty(Object.fromEntries(keys.map((key) => [key, entry[key]])));
    const users = all.filter((entry) => entry.use === use);
    if (!users[0] || new Set(users.map((entry) => canonicalJson(graderOf(entry)))).size > 1) continue;

    defaults[use] = graderOf(users[0]);
    for (const entry of users) for (const key of keys) delete entry[key];
  }
  return defaults;
}

/** The suite's `score` where the tests are not known, so that each case has all of its scorers in its `field`. */
export function leaveScorers(cases: Scored[], field: string): Entry[] {
  for (const { values, scorers } of cases) values[field] = scorers;
  return [{ use: "per-case", label: "checks", scorers: `{{ ${field} }}` }];
}

/** Gives the suite's `score`, and puts what is a case's own into its `field`. */
export function divideScorers(cases: Scored[], templates: Entry[], field: string): Entry[] {
  const unshared = templates.findIndex(
    (entry, index) => !cases.every((one) => serves(entry, one, one.scorers[index])),
  );
  const shared = unshared < 0 ? templates : templates.slice(0, unshared);

  const own = cases.map(({ scorers }) => scorers.slice(shared.length));
  if (own.every(({ length }) => length === 0)) return shared;

  const defaults = hoistGraders(own.flat());
  for (const [index, { values }] of cases.entries()) values[field] = own[index] ?? [];
  const optional = own.some(({ length }) => length === 0) || undefined;
  return [
    ...shared,
    { use: "per-case", label: field, scorers: `{{ ${field} }}`, ...withoutEmpty({ optional, defaults }) },
  ];
}
