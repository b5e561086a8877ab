import { entryFields } from "../../core/plugin/bind.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import type { Run } from "../../core/record/run.ts";
import type { Scoring, Suite } from "../../core/suite/schema.ts";
import { templateFields } from "../../core/suite/template.ts";
import type { SuiteCheck } from "../suites/check.ts";

/**
 * The case fields that decide what a trial is asked and how it is graded, or null where a scorer may read any. A
 * user's scorer is assumed to read any field, unless it declares what it `reads`.
 */
export async function fieldsRead(
  suite: Suite,
  check: SuiteCheck,
  registry: Registry,
): Promise<string[] | null> {
  for (const [kind, name] of check.uses.values()) {
    if (kind !== "scorers") continue;
    const { reads, readsAnyField } = await registry.find(kind, name);
    if (readsAnyField || (registry.owner(kind, name) && !reads)) return null;
  }

  // A recorded output is a cell's answer, and a group is a heading: neither is part of the question.
  const asides = new Set([suite.groupBy]);
  for (const { definition, options } of check.backends.values()) {
    if (definition.standIn) for (const field of definition.reads?.(options) ?? []) asides.add(field);
  }
  const templated = [
    ...suite.cells.flatMap(({ prompt, system = "" }) => [prompt, system].flatMap(templateFields)),
    ...[...suite.scoring.scorers, ...suite.cells.map(({ strategy }) => strategy), suite.workspace].flatMap(
      (entry) => (entry ? entryFields(entry) : []),
    ),
  ];
  return [...check.fields].filter((field) => !asides.has(field) || templated.includes(field)).sort();
}

/** A rescore checks no cell, so what the cells read is taken from the record. An imported run does not say. */
export async function fieldsOnRescore(
  { tally, manifest }: Run,
  ...rescoring: Parameters<typeof fieldsRead>
): Promise<Scoring["fields"]> {
  const [before, now] = [tally.scoring.fields ?? manifest.cases.fields, await fieldsRead(...rescoring)];
  return before && now && [...new Set([...before, ...now])].sort();
}
