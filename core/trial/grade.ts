import { z } from "zod";
import { bind } from "../plugin/bind.ts";
import type { ScoreContext, ToolContext } from "../plugin/context.ts";
import type { JsonObject, TrialView } from "../plugin/model.ts";
import type { Entry } from "../plugin/ref.ts";
import type { Registry } from "../plugin/registry.ts";
import { joinMetrics, type Measured, type MetricKind } from "../plugin/score.ts";
import type { NamedScore } from "../record/entries.ts";
import type { Grade, Output } from "../run/protocol.ts";

const metricSchema = z.union(
  [z.boolean(), z.object({ value: z.union([z.number(), z.boolean()]), better: z.enum(["higher", "lower"]) })],
  { error: 'a metric is true, false, or { value, better: "higher" or "lower" }' },
);
const figuresSchema = z.object({
  pass: z.boolean().optional(),
  value: z.number().optional(),
  classified: z.object({ expected: z.string(), given: z.string().nullable() }).optional(),
});
const testStatus = z.enum(["passed", "failed", "skipped", "missing"]);
const testSchema = z.object({ id: z.string(), status: testStatus, message: z.string().optional() });
const scoreSchema = figuresSchema.extend({
  parts: z.array(figuresSchema.extend({ name: z.string().min(1) })).optional(),
  metrics: z.record(z.string().min(1), metricSchema).optional(),
  reason: z.string().optional(),
  marks: z.array(z.string()).optional(),
  // A scorer's own key of this name, in another shape, is dropped like any unknown key.
  tests: z.array(testSchema).optional().catch(undefined),
});

/** Plugins are the user's code, so what they return is checked like any other input. */
export function returned<Result>(schema: z.ZodType<Result>, value: unknown, expected: string): Result {
  const checked = schema.safeParse(value);
  if (!checked.success) throw new Error(`it must return ${expected}: ${z.prettifyError(checked.error)}`);
  return checked.data;
}

const viewKey = Symbol("view");
/** Shared by every context, so that a trial whose scorers read only the output pays nothing for the rest. */
const lazyParts = (["messages", "toolCalls", "data"] as const).map((part) => {
  function get(this: { [viewKey]: TrialView }): unknown {
    return this[viewKey][part];
  }
  return [part, { enumerable: true, get }] as const;
});

/** Gives a function that runs one of the suite's scorers on an output. `extend` adds what every plugin is given. */
export function openScoring(
  registry: Registry,
  saved: Output,
  prompt: string,
  extend: <Extra extends object>(extra: Extra) => ToolContext & Extra,
): (entry: Entry, values: JsonObject) => Promise<Measured> {
  const view = registry.grading.viewOf(saved, prompt);

  async function measure(trial: ScoreContext, entry: Entry, values?: JsonObject): Promise<Measured> {
    const { definition, options } = await bind(registry, "scorers", entry, values, trial);
    const given = await definition.score(trial, options, String(entry.label ?? entry.use));
    const score = returned(scoreSchema, given, "{ pass: true or false }, or metrics");
    if (score.pass !== undefined) return score;

    if (Object.keys(score.metrics ?? {}).length === 0)
      throw new Error("it must return { pass: true or false }, or metrics");
    // Metrics must not hide a verdict that is empty or misspelt.
    const stray = "pass" in given ? "pass" : Object.keys(given).find((key) => !(key in scoreSchema.shape));
    if (stray)
      throw new Error(`it gave "${stray}" but no verdict. Return pass: true or false, or metrics alone`);
    return score;
  }

  function contextFor(output: string): ScoreContext {
    const { marks, changes, events, latencyMs, usage, cost } = saved;
    const context = extend({
      [viewKey]: view,
      output,
      marks,
      changes,
      events,
      latencyMs,
      usage,
      cost,
      prompt,
      measure: ({ entry }, changed) => measure(changed ? contextFor(changed.output) : context, entry),
      async score(scorer, changed) {
        const { pass, ...rest } = await context.measure(scorer, changed);
        if (pass === undefined)
          throw new Error(`${scorer.entry.use} gave only metrics, where a pass or a fail is needed`);
        return { pass, ...rest };
      },
    } satisfies Omit<ScoreContext, keyof ToolContext | "messages" | "toolCalls"> & {
      [viewKey]: TrialView;
    }) as unknown as ScoreContext;
    for (const [part, getter] of lazyParts) Object.defineProperty(context, part, getter);
    return context;
  }

  const trial = contextFor(view.output);
  return (entry, values) => measure(trial, entry, values);
}

/** Each scorer's figures and those of its parts. A part whose name is taken goes under its scorer's label. */
export function figuresByName(scores: NamedScore[]): Pick<Grade, "values" | "passes" | "classes"> {
  const all = [...scores];
  for (const { name: label, parts = [] } of scores) {
    for (const { name, ...part } of parts) {
      const isTaken = all.some((other) => other.name === name || other.metrics?.[name] !== undefined);
      all.push({ ...part, name: name.startsWith(".") ? label + name : isTaken ? `${label}.${name}` : name });
    }
  }

  const named = <Key extends keyof Measured>(key: Key) => {
    const given = all.filter((score) => score[key] !== undefined).map((score) => [score.name, score[key]]);
    return given.length > 0 ? Object.fromEntries(given) : undefined;
  };
  return { values: named("value"), passes: named("pass"), classes: named("classified") };
}

/** Every scorer that gave a verdict must pass, and one at least must give a verdict. */
export function gradeOf(scores: NamedScore[], events: Grade["events"]): Grade {
  const { values: plain, passes, classes } = figuresByName(scores);
  const values = plain ? Object.entries(plain) : [];
  const kinds: [string, MetricKind][] = [];
  for (const [name, metric] of Object.entries(joinMetrics(scores) ?? {})) {
    if (scores.some((score) => score.name === name && score.metrics?.[name] === undefined))
      throw new Error(`the metric "${name}" has the label of another scorer. Rename one of them`);
    values.push([name, Number(metric.value)]);
    kinds.push([name, { better: metric.better, ...(typeof metric.value === "boolean" && { isPass: true }) }]);
  }

  const marks = new Set<string>();
  for (const score of scores) for (const mark of score.marks ?? []) marks.add(mark);
  const isDecided = scores.some(({ pass }) => pass !== undefined);
  return {
    passes,
    classes,
    marks: marks.size > 0 ? [...marks] : undefined,
    outcome: isDecided ? (scores.some(({ pass }) => pass === false) ? "failed" : "passed") : "unsupported",
    problem: isDecided ? undefined : { source: "grader", message: "no scorer gave a pass or a fail" },
    values: values.length > 0 ? Object.fromEntries(values) : undefined,
    metrics: kinds.length > 0 ? Object.fromEntries(kinds) : undefined,
    scores,
    events,
  };
}
