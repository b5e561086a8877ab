import nunjucks from "nunjucks";
import { InputError, messageOf } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { excerpt } from "../../../../core/terminal.ts";

/** Translates the part of Nunjucks that Liquid has too, and refuses the rest by name. */

/** A node of Nunjucks' syntax tree. Its `typename` decides which of the other fields it has. */
interface Node {
  typename: string;
  value: Node & string;
  children: Node[];
  target: Node;
  targets: Node[];
  val: Node;
  name: Node;
  args: Node;
  cond: Node;
  body: Node;
  else_: Node | null;
  arr: Node;
  left: Node;
  right: Node;
  expr: Node;
  ops: (Node & { type: string })[];
}

const { parser } = nunjucks as unknown as { parser: { parse(text: string): Node } };

const filters = new Map(
  Object.entries({
    upper: "upcase",
    lower: "downcase",
    trim: "strip",
    dump: "json",
    length: "size",
    d: "default",
    ...Object.fromEntries(
      "abs capitalize default first join last replace reverse round sort"
        .split(" ")
        .map((name) => [name, name]),
    ),
  }),
);

const nouns: Record<string, string> = {
  FunCall: "a function call",
  Is: "a test with `is`",
  Array: "a list",
  Dict: "a map",
  Group: "a bracket",
  Macro: "{% macro %}",
  Include: "{% include %}",
  Extends: "{% extends %}",
  Import: "{% import %}",
  FromImport: "{% from %}",
  Block: "{% block %}",
  ...Object.fromEntries(
    "Add Sub Mul Div FloorDiv Mod Pow Neg".split(" ").map((name) => [name, "arithmetic"]),
  ),
};

function refuse(what: string): never {
  throw new InputError(`${what} has no translation from Nunjucks to Liquid`);
}

const hasTags = (text: string): boolean => /\{[{%#]/.test(text);

/** Text that Liquid prints as it is. */
export function literal(text: string): string {
  return /\{[{%]|\{$/.test(text) ? `{% raw %}${text}{% endraw %}` : text;
}

export function toLiquid(template: string): string {
  if (!hasTags(template)) return template;

  return printed(treeOf(template));
}

function treeOf(template: string): Node {
  try {
    return parser.parse(template);
  } catch (error) {
    throw new InputError(`"${excerpt(template, 40)}" is not valid Nunjucks: ${messageOf(error)}`);
  }
}

/** The first part of a template that could run code: Nunjucks reaches any function by way of a call or a lookup. */
function codeIn(node: unknown): string | undefined {
  if (!node || typeof node !== "object") return undefined;

  const { typename, val, value } = node as Node;
  if (typename === "Symbol" && value === "env") refuse(`this use of ${value}`);
  if (/^(Include|Extends|Import|FromImport)$/.test(typename)) refuse(nouns[typename] ?? typename);
  if (typename === "FunCall") return "a function call";
  // A difference is always a number.
  const isPlain =
    val?.typename === "Sub" || (val?.typename === "Literal" && !/constructor|proto|^__/.test(val.value));
  if (typename === "LookupVal" && !isPlain) return "a lookup by a computed name";
  return Object.values(node).map(codeIn).find(Boolean);
}

function printed(node: Node): string {
  const otherwise = (): string => (node.else_ ? `{% else %}${printed(node.else_)}` : "");

  switch (node.typename) {
    case "Root":
    case "NodeList":
    case "Output":
      return node.children.map(printed).join("");
    case "TemplateData":
      return literal(node.value);
    case "If":
    case "InlineIf":
      return `{% if ${condition(node.cond)} %}${printed(node.body)}${otherwise()}{% endif %}`;
    case "For":
      if (node.name.typename !== "Symbol") refuse("a loop over keys and values");
      return `{% for ${node.name.value} in ${operand(node.arr)} %}${printed(node.body)}${otherwise()}{% endfor %}`;
    case "Set":
      if (!node.value || node.targets.length > 1) refuse("this form of {% set %}");
      return `{% assign ${node.targets[0]?.value} = ${filtered(node.value)} %}`;
    case "Concat":
      return printed(node.left) + printed(node.right);
    default:
      return `{{ ${filtered(node)} }}`;
  }
}

function filtered(node: Node): string {
  if (node.typename === "Or") return `${filtered(node.left)} | default: ${operand(node.right)}`;
  if (node.typename !== "Filter") return operand(node);

  const [subject, ...rest] = node.args.children as [Node, ...Node[]];
  const name = node.name.value;
  if (name === "safe" || name === "string") return filtered(subject);

  const given = name === "join" && rest.length === 0 ? ['""'] : rest.map(operand);
  const filter = filters.get(name) ?? refuse(`the filter "${name}"`);
  return `${filtered(subject)} | ${filter}${given.length > 0 ? `: ${given.join(", ")}` : ""}`;
}

function operand(node: Node): string {
  switch (node.typename) {
    case "Literal":
      return JSON.stringify(node.value);
    case "Symbol":
      if (["env", "_conversation"].includes(node.value)) refuse(`this use of ${node.value}`);
      return node.value === "loop" ? "forloop" : node.value;
    case "LookupVal": {
      const target = operand(node.target);
      const key = operand(node.val);
      if (key === '"length"' && target !== "forloop") return `${target}.size`;
      return /^"[A-Za-z_]\w*"$/.test(key) ? `${target}.${key.slice(1, -1)}` : `${target}[${key}]`;
    }
    case "Filter":
      if (node.name.value === "length") return `${operand(node.args.children[0] as Node)}.size`;
      return refuse(`the filter "${node.name.value}" in a condition or a loop`);
    default:
      return refuse(nouns[node.typename] ?? `an expression of the kind ${node.typename}`);
  }
}

/** Empty text is true to Liquid, and it has neither brackets nor precedence. */
function condition(node: Node, joiner?: string): string {
  switch (node.typename) {
    case "And":
    case "Or": {
      const word = node.typename.toLowerCase();
      if (joiner && joiner !== word) refuse("a condition with both `and` and `or`");
      return `${condition(node.left, word)} ${word} ${condition(node.right, word)}`;
    }
    case "Not":
      return `${operand(node.target)} == blank`;
    case "In":
      return `${operand(node.right)} contains ${operand(node.left)}`;
    case "Compare": {
      const [comparison, ...more] = node.ops;
      if (!comparison || more.length > 0) refuse("a chain of comparisons");
      return `${operand(node.expr)} ${comparison.type.slice(0, 2)} ${operand(comparison.expr)}`;
    }
    default:
      return joiner === "or" ? `${operand(node)} != blank` : `${operand(node)} and ${operand(node)} != ""`;
  }
}

export type Renderer = (template: string, values: JsonObject, onWhole: () => void) => string;

/**
 * Gives what promptfoo makes of a template. A list or map that is printed whole comes out as JSON, as in Probe, and
 * `onWhole` is told. `onCode` may refuse a template that could run code.
 */
export function openNunjucks(
  onCode: (what: string) => void,
  own: Record<string, (...given: unknown[]) => unknown> = {},
): Renderer {
  const engine = new nunjucks.Environment([], { autoescape: false });
  for (const [name, filter] of Object.entries({ load: (text: string) => JSON.parse(text), ...own }))
    engine.addFilter(name, filter);
  const compiled = new Map<string, nunjucks.Template>();

  return (template, values, onWhole) => {
    if (!hasTags(template)) return template;

    if (!compiled.has(template)) {
      const code = translates(template) ? undefined : codeIn(treeOf(template));
      if (code) onCode(`a template holds ${code}`);
      compiled.set(template, nunjucks.compile(template, engine));
    }
    return rendered(compiled.get(template) as nunjucks.Template, values, onWhole);
  };
}

/** What Liquid can say too has no way of running code. */
function translates(template: string): boolean {
  try {
    toLiquid(template);
    return true;
  } catch {
    return false;
  }
}

function rendered(template: nunjucks.Template, values: JsonObject, onWhole: () => void): string {
  const printable = (value: Json): Json => {
    if (!value || typeof value !== "object") return value;
    const copy = Array.isArray(value)
      ? value.map(printable)
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, printable(item)]));
    const asJson = (): string => {
      onWhole();
      return JSON.stringify(value);
    };
    return Object.defineProperty(copy, "toString", { value: asJson });
  };

  try {
    return template.render(printable(values) as JsonObject);
  } catch (error) {
    throw new InputError(`Nunjucks cannot render this: ${messageOf(error).replace(/\s+/g, " ")}`);
  }
}

/** Reads JSON whose strings are templates. An unquoted `{{ x | dump }}` counts as the string `"{{ x }}"`. */
export function parseJsonTemplate(text: string): Json | undefined {
  for (const attempt of [
    text,
    text.replace(/\{\{\s*([\w.]+)\s*\|\s*dump\s*(\|\s*safe\s*)?\}\}/g, '"{{ $1 }}"'),
  ]) {
    try {
      return JSON.parse(attempt);
    } catch {}
  }
  return undefined;
}
