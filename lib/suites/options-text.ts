import wrapAnsi from "wrap-ansi";
import { z } from "zod";
import { InputError } from "../../core/errors.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { ambientPlugins } from "../../core/plugin/user-plugins.ts";
import { backendSettings, suiteSchema } from "../../core/suite/schema.ts";
import { convert, suiteKinds } from "./json-schema.ts";

/** The part of a JSON Schema that is put into words. */
interface Schema {
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

const wrapped = (text: string): string => wrapAnsi(text, 90).replace(/^/gm, "      ");

function optionLines({ properties = {}, required = [] }: Schema, prefix = ""): string[] {
  return Object.entries(properties).flatMap(([key, option]) => {
    const name = prefix + key;
    const usual = JSON.stringify(option.default);
    const facts = [
      required.includes(key) && "required",
      option.enum?.join(" | "),
      usual !== undefined && !/^(\{\}|\[\]|"")$/.test(usual) && `default: ${usual}`,
    ].filter(Boolean);
    const description = option.description ?? option.anyOf?.[0]?.description;

    return [
      facts.length > 0 ? `  ${name} (${facts.join("; ")})` : `  ${name}`,
      ...(description ? [wrapped(description)] : []),
      ...optionLines(option, `${name}.`),
    ];
  });
}

function section(title: string, schema: z.ZodType = z.object({})): string {
  const lines = optionLines(convert(schema) as Schema);
  return `${[title, ...(lines.length > 0 ? lines : ["  It has no options."])].join("\n")}\n`;
}

/** The options of every plugin that has this name, or the keys of a suite, for a person to read. */
export async function optionsText(name: string): Promise<string> {
  if (name === "suite") return section("The keys of a suite", suiteSchema);

  const registry = await Registry.open(await ambientPlugins());
  const kinds = suiteKinds.filter((kind) => registry.names(kind).includes(name));
  if (kinds.length === 0) {
    const lists = suiteKinds.map((kind) => `  ${kind}\n${wrapped(registry.names(kind).join(", "))}`);
    throw new InputError(`no plugin is named "${name}". Give "suite", or one of these:\n${lists.join("\n")}`);
  }

  const sections = await Promise.all(
    kinds.map(async (kind) =>
      section(`${name}, among the ${kind}`, (await registry.find(kind, name)).options),
    ),
  );
  if (kinds.includes("backends"))
    sections.push(section("Settings that every backend takes", backendSettings));
  return sections.join("\n");
}
