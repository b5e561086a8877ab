import { z } from "zod";
import type { Configured, Kind } from "../../core/plugin/kinds.ts";
import type { JsonObject } from "../../core/plugin/model.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { ambientPlugins } from "../../core/plugin/user-plugins.ts";
import { backendSettings, suiteSchema } from "../../core/suite/schema.ts";

export const suiteKinds: Configured[] = [
  "backends",
  "strategies",
  "personas",
  "tools",
  "scorers",
  "comparers",
  "sections",
  "workspaces",
  "readers",
];

interface Marked {
  refersTo?: Kind;
  /** What may stand for the whole: one item of a list, or a string. */
  shortForm?: "item" | "string";
  items?: JsonObject;
  $ref?: string;
}

/** Converts a schema, pointing each option that names a plugin at the definition of its kind. */
export function convert(schema: z.ZodType): JsonObject {
  const { $schema, definitions, ...converted } = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    // zod leaves out the default of an option that is converted, as a number is from a template's text.
    override: ({ zodSchema, jsonSchema }) => {
      const { def } = zodSchema._zod;
      if (def.type === "default" && typeof def.defaultValue !== "object")
        jsonSchema.default = def.defaultValue;
    },
  });
  return JSON.parse(JSON.stringify(converted), (_key, value: Marked | null) => {
    if (value?.refersTo) return { $ref: `#/definitions/${value.refersTo}` };
    if (value?.shortForm) {
      const { shortForm, ...long } = value;
      return { anyOf: [long, shortForm === "item" ? long.items : { type: shortForm }] };
    }
    // What is recursive, such as any JSON, is left unchecked.
    return typeof value?.$ref === "string" ? {} : value;
  });
}

/** Any text in a plugin's options may be `{ file: PATH }` instead, and a template may give any other value. */
function orFile(properties: JsonObject): JsonObject {
  const file = { type: "object", properties: { file: { type: "string" } }, required: ["file"] };
  const template = { type: "string", pattern: "\\{\\{" };
  return Object.fromEntries(
    Object.entries(properties).map(([name, schema]) => {
      const { type } = schema as JsonObject;
      if (type === "boolean" || type === "number" || type === "integer")
        return [name, { anyOf: [schema, template] }];
      return [
        name,
        { anyOf: type === "array" || type === "object" ? [schema, file, template] : [schema, file] },
      ];
    }),
  );
}

async function entrySchema(registry: Registry, kind: Configured): Promise<JsonObject> {
  const names = registry.names(kind);
  const use = { type: "string", examples: names };
  const shared = kind === "backends" ? (convert(backendSettings).properties as JsonObject) : {};

  const rules = await Promise.all(
    names.map(async (name) => {
      const own = convert((await registry.find(kind, name)).options ?? z.object({}));
      const options = (own.properties ?? {}) as JsonObject;
      const properties = {
        use: true,
        label: true,
        ...shared,
        ...(kind === "backends" ? options : orFile(options)),
      };
      const rule = own.properties ? { additionalProperties: false, ...own, properties } : {};
      // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
      return { if: { properties: { use: { const: name } } }, then: rule } as JsonObject;
    }),
  );
  // A name that is not listed may be a user's plugin, so it passes.
  const entry = {
    type: "object",
    properties: { use, label: {} },
    required: ["use"],
    allOf: [true, ...rules],
  };
  return { anyOf: [use, entry] };
}

/** The JSON Schema of a suite, for editors, with the options of the built-in plugins and of any `--plugin`. */
export async function suiteJsonSchema(): Promise<JsonObject> {
  const registry = await Registry.open(await ambientPlugins());
  const definitions = await Promise.all(
    suiteKinds.map(async (kind) => [kind, await entrySchema(registry, kind)]),
  );
  const suite = convert(suiteSchema);
  // A file's extension names its reader, so a file or a data set is offered the options of every reader.
  const { cases } = suite.properties as { cases: { anyOf: { properties?: JsonObject }[] } };
  for (const name of registry.names("readers")) {
    const { properties } = convert((await registry.find("readers", name)).options ?? z.object({}));
    for (const source of cases.anyOf) Object.assign(source.properties ?? {}, properties);
  }

  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Probe suite",
    ...suite,
    definitions: Object.fromEntries(definitions),
  };
}
