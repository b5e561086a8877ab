import { z } from "zod";
import type { JsonObject } from "../../../../core/plugin/model.ts";
import type { Descriptor, Intent } from "../contracts.ts";

export interface PlanNode extends Intent {
  id: string;
  /** The nodes that must be done first, including those whose results this node uses. */
  after: string[];
  priority?: keyof typeof urgencies;
}

export interface MeshPlan {
  /** Each node comes after all the nodes that it depends on. */
  nodes: PlanNode[];
  /** The model is to write the answer from the results. */
  reflect: boolean;
  /** The answer, where there is nothing to do. */
  response?: string;
  /** What the request needs and no agent offers. */
  missing?: string;
}

/** Background work counts for a quarter. */
export const urgencies = { urgent: 1, normal: 0.5, background: 0.125 };

const maxNodes = 64;

/** `{{t1}}` stands for the result of node t1. With any other name between them, the braces are plain text. */
const reference = /\{\{([\w-]{1,40})\}\}/g;

const written = z.object({
  intents: z
    .array(
      z.object({
        id: z.coerce.string().regex(/^[\w-]{1,40}$/),
        intent: z.string(),
        params: z.record(z.string(), z.json()).nullish(),
        after: z.array(z.coerce.string()).nullish(),
        priority: z.enum(["urgent", "normal", "background"]).nullish(),
      }),
    )
    .max(maxNodes)
    .nullish(),
  reflect: z.boolean().nullish(),
  response: z.string().nullish(),
  missing: z.string().nullish(),
});

/** Models write `null` for the parameters that they mean to leave out. */
function withoutNulls(params: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(params).filter(([, value]) => value !== null));
}

export function parseParams(
  descriptor: Descriptor,
  given: JsonObject,
): { params: JsonObject; problem?: undefined } | { params?: undefined; problem: string } {
  const { data, error } = descriptor.params.safeParse(withoutNulls(given));
  if (!error) return { params: data };
  return { problem: `the parameters of ${descriptor.intent} are wrong: ${z.prettifyError(error)}` };
}

function referencesIn(value: unknown, ids: ReadonlySet<string>): string[] {
  if (typeof value !== "string") return [];
  return [...value.matchAll(reference)].map(([, id = ""]) => id).filter((id) => ids.has(id));
}

/** A node's parameters, with the results that it refers to. Those are never searched for references. */
export function withResults({ params, after }: PlanNode, resultOf: (id: string) => string): JsonObject {
  const filled = (text: string): string =>
    text.replace(reference, (whole, id: string) => (after.includes(id) ? resultOf(id) : whole));
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => [name, typeof value === "string" ? filled(value) : value]),
  );
}

export function withoutReferences(text: string, { after }: PlanNode): string {
  return text.replace(reference, (whole, id: string) => (after.includes(id) ? "" : whole));
}

/** Checks what the model wrote. Throws what is wrong with it, in words that the model can act on. */
export function readPlan(json: unknown, descriptors: ReadonlyMap<string, Descriptor>): MeshPlan {
  const parsed = written.safeParse(json);
  if (!parsed.success) throw new Error(json ? z.prettifyError(parsed.error) : "it is not a JSON object");

  const intents = parsed.data.intents ?? [];
  const ids = new Set(intents.map(({ id }) => id));
  if (ids.size < intents.length) throw new Error("two intents have the same id");

  const nodes = intents.map(({ id, intent, priority, ...rest }): PlanNode => {
    const params = withoutNulls(rest.params ?? {});
    const used = Object.values(params).flatMap((value) => referencesIn(value, ids));
    // Small models list an intent after itself, which asks for no order at all.
    const waits = (rest.after ?? []).filter((each) => each !== id);
    const after = [...new Set([...waits, ...used])];
    const node = { id, intent, params, after, priority: priority ?? undefined };
    checkNode(node, ids, descriptors);
    return node;
  });

  const [response, missing] = [parsed.data.response?.trim(), parsed.data.missing?.trim()];
  if (nodes.length === 0 && !response && !missing) throw new Error("it has neither intents nor a response");
  return { nodes: inOrder(nodes), reflect: parsed.data.reflect ?? false, response, missing };
}

function checkNode(
  node: PlanNode,
  ids: ReadonlySet<string>,
  descriptors: ReadonlyMap<string, Descriptor>,
): void {
  const { id, intent, params, after } = node;
  const descriptor = descriptors.get(intent);
  if (!descriptor)
    throw new Error(`${id}: there is no intent ${intent}. If one is needed, say so in "missing"`);

  const unknown = after.find((each) => !ids.has(each));
  if (unknown !== undefined) throw new Error(`${id} comes after ${unknown}, which is not in the plan`);

  if (after.includes(id))
    throw new Error(`${id} uses its own result. First give the intent that reads or prints that text`);

  const injected = descriptor.literal?.find((name) => referencesIn(params[name], ids).length > 0);
  if (injected)
    throw new Error(`${id}: ${injected} cannot hold another intent's result. Pass that in a file`);

  // Parameters that hold results are checked once those are known.
  if (Object.values(params).some((value) => referencesIn(value, ids).length > 0)) return;
  const { problem } = parseParams(descriptor, params);
  if (problem) throw new Error(`${id}: ${problem}`);
}

function inOrder(nodes: PlanNode[]): PlanNode[] {
  const placed = new Map<string, PlanNode>();
  while (placed.size < nodes.length) {
    const next = nodes.find(({ id, after }) => !placed.has(id) && after.every((each) => placed.has(each)));
    if (!next) throw new Error("its intents wait for each other in a circle");
    placed.set(next.id, next);
  }
  return [...placed.values()];
}
