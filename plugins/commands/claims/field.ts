import { InputError } from "../../../core/errors.ts";
import { excerpt } from "../../../core/terminal.ts";
import type { Retained } from "../../../lib/retained/index.ts";

/** What a field holds. `unit` is that of a number, where the report gives one. */
export interface Cited {
  value: number | string | [number, number];
  unit?: string;
}

const step = /\["((?:[^"\\]|\\.)*)"\]|\[([^\]]+)\]|(?:^|\.)([^.[\]]+)/gy;
const listedChoices = 25;

/** Looks up a field such as `cells[small].passRate`, in the summary or else in the report itself. */
export function fieldOf(report: Retained, field: string): Cited {
  const matches = [...field.matchAll(step)];
  if (matches.map(([text]) => text).join("") !== field)
    throw new InputError(`${field} is not a field. Write it like cells[LABEL].passRate`);
  const keys = matches.map(
    ([, quoted, bracketed, plain]) => quoted?.replace(/\\(.)/g, "$1") ?? bracketed ?? plain ?? "",
  );

  const [first = ""] = keys;
  let value: unknown =
    Object.hasOwn(report, first) && !Object.hasOwn(report.summary, first) ? report : report.summary;
  let parent: unknown;
  for (const key of keys) [parent, value] = [value, childOf(value, key)];

  if (value === null) throw new InputError(`${field} has no value in this report`);
  const isInterval = Array.isArray(value) && keys.at(-1) === "interval";
  if (typeof value === "object" && !isInterval)
    throw new InputError(`${field} is not one figure. Add one of: ${choicesOf(value)}`);

  const unit = unitOf(keys, parent);
  return { value: typeof value === "boolean" ? String(value) : (value as Cited["value"]), unit };
}

function unitOf(keys: string[], parent: unknown): string | undefined {
  if (keys.includes("latencyMs")) return "ms";
  if (keys.includes("memoryGiB")) return "GiB";
  return ["median", "mean", "min", "max"].includes(keys.at(-1) ?? "")
    ? (parent as Partial<Cited>).unit
    : undefined;
}

/** A cell goes by its label, a comparison by its candidate, a group or metric by its name, and a check by its cell. */
function nameOf(item: unknown): string | undefined {
  const { label, candidate, group, cell, name } = Object(item) as Record<string, string | undefined>;
  return label ?? candidate ?? group ?? cell ?? name;
}

function childOf(parent: unknown, key: string): unknown {
  if (!parent || typeof parent !== "object")
    throw new InputError(`there is nothing under which to find "${key}"`);

  const named = Array.isArray(parent) ? parent.filter((item) => nameOf(item) === key) : [];
  if (named.length > 1) throw new InputError(`several entries are named "${key}". Give a position, from 0.`);
  if (named.length === 1) return named[0];
  if (Object.hasOwn(parent, key)) return Reflect.get(parent, key);

  if ("void" in parent) throw new InputError(`there is no "${key}", as the result is void: ${parent.void}`);
  throw new InputError(`there is no "${key}". Choose from: ${choicesOf(parent)}`);
}

function choicesOf(parent: object): string {
  const names = Object.entries(parent).map(([key, item]) => (Array.isArray(parent) && nameOf(item)) || key);
  const shown = names.slice(0, listedChoices).map((name) => excerpt(name, 60));
  return shown.join(", ") + (names.length > shown.length ? ", …" : "");
}
