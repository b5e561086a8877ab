import { z } from "zod";
import type { JsonObject } from "../../../../core/plugin/model.ts";
import type { Descriptor } from "../contracts.ts";
import { urgencies } from "./plan.ts";

/** What the model is told of plans and intents. All of it is made from the agents' descriptors. */

interface Parameter {
  name: string;
  schema: JsonObject;
  required: boolean;
}

const known = new WeakMap<z.ZodType, Parameter[]>();

function parametersOf({ params }: Descriptor): Parameter[] {
  const earlier = known.get(params);
  if (earlier) return earlier;

  const { properties = {}, required = [] } = z.toJSONSchema(params, { io: "input", unrepresentable: "any" });
  const parameters = Object.entries(properties).map(([name, schema]) => ({
    name,
    schema: schema as JsonObject,
    required: required.includes(name),
  }));
  known.set(params, parameters);
  return parameters;
}

/** Strict servers want every key required, and no other allowed. */
export function closedObject(properties: JsonObject): JsonObject {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

export const orNull = (schema: JsonObject): JsonObject => ({ anyOf: [schema, { type: "null" }] });

/**
 * The schema gives only the shape of the parameters. Servers differ in which bounds they can enforce, and the plan is
 * checked anyway.
 */
export function paramsSchema(descriptor: Descriptor): JsonObject {
  const entries = parametersOf(descriptor).map(({ name, schema, required }) => {
    const shape = Object.fromEntries(
      Object.entries(schema).filter(([key]) => ["type", "enum", "items", "anyOf"].includes(key)),
    );
    return [name, required ? shape : orNull(shape)];
  });
  return closedObject(Object.fromEntries(entries));
}

/** Only `attention` reads a priority, so without it the model is not asked for one. */
export function planSchema(descriptors: Descriptor[], prioritized: boolean): JsonObject {
  const text = { type: "string" };
  const nodes = descriptors.map((descriptor) =>
    closedObject({
      id: text,
      intent: { type: "string", enum: [descriptor.intent] },
      params: paramsSchema(descriptor),
      after: { type: "array", items: text },
      ...(prioritized && { priority: { type: "string", enum: Object.keys(urgencies) } }),
    }),
  );
  return closedObject({
    intents: { type: "array", items: { anyOf: nodes } },
    reflect: { type: "boolean" },
    response: orNull(text),
    missing: orNull(text),
  });
}

export function lineOf(descriptor: Descriptor): string {
  const parameters = parametersOf(descriptor).map(({ name, schema, required }) => {
    const type = Array.isArray(schema.enum) ? schema.enum.join("|") : schema.type !== "string" && schema.type;
    const notes = [type, schema.description].filter(Boolean).join(", ");
    return `${name}${required ? "" : "?"}${notes && `: ${notes}`}`;
  });
  return `- ${descriptor.intent}(${parameters.join("; ")}): ${descriptor.description}`;
}

export function plannerPrompt(descriptors: Descriptor[], prioritized: boolean): string {
  const priority = prioritized ? '\n- "priority" is urgent, normal or background.' : "";
  return `You turn a request into a plan for a mesh of agents, which work in a folder. Paths are relative to it.

The intents:
${descriptors.map(lineOf).join("\n")}

Reply with one JSON object and nothing else.
- Use as few intents as will do. They run at the same time, unless "after" names those that must come first.
- {{t1}} in a parameter stands for the result of t1. Give null for a parameter that you do not need.${priority}
- Set "reflect" when the answer must be worked out from the results. Otherwise they are shown as they are.
- If no intent is needed, answer in "response". Never guess what a file holds.
- If the request needs something that no intent can do, give no intents, and describe it in "missing".

The exchanges before the last request are made-up examples. They did not happen, and their files do not exist.`;
}
