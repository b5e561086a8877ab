import { z } from "zod";
import { canonicalJson, sha256 } from "../digest.ts";
import type { Checkout } from "../environment.ts";
import { mapStrings } from "../json.ts";
import { Masker } from "../secrets/masker.ts";
import { type BackendSettings, backendSettings } from "../suite/schema.ts";
import { isTemplate, renderTemplate, templateFields } from "../suite/template.ts";
import type { ScoreContext } from "./context.ts";
import type { BackendDefinition } from "./contracts.ts";
import type { Configured } from "./kinds.ts";
import type { Json, JsonObject } from "./model.ts";
import { OptionError, type Path, parseOptions } from "./options.ts";
import type { Definitions } from "./plugin.ts";
import type { Entry } from "./ref.ts";
import type { Registry } from "./registry.ts";

/** A definition with its parsed options. */
export interface Bound<K extends Configured> {
  definition: Definitions[K];
  options: unknown;
}

const noOptions = z.object({});
const backendKeys = ["label", ...Object.keys(backendSettings.shape)];

/** A suite's entry with no template in it is the same for every case, so it is parsed once. */
const constants = new WeakMap<Entry, { registry: Registry; bound: Bound<Configured> }>();

/** These keys are never rendered: a backend fills in its own entry, and the others hold code or a plugin's own templates. */
const isLiteral = (key: string): boolean => /^(use|label|backend|function|verbatim)$|Backend$/.test(key);

/** The case fields that an entry's templates mention. */
export function entryFields(entry: Entry): string[] {
  const fields: string[] = [];
  mapEntry(entry, (text) => {
    fields.push(...templateFields(text));
    return text;
  });
  return fields;
}

export function mapEntry(entry: Entry, replace: (text: string, path: Path) => string): Entry {
  return mapStrings(
    entry,
    (text, path) => {
      try {
        return replace(text, path);
      } catch (error) {
        throw OptionError.under(path, error);
      }
    },
    isLiteral,
  );
}

/** A scorer treats a blank value as missing, since a check against nothing would pass any output. */
export function withoutBlanks(values: JsonObject): JsonObject {
  const isBlank = (value: unknown): boolean => value === null || (typeof value === "string" && !value.trim());
  if (!Object.values(values).some(isBlank)) return values;
  return Object.fromEntries(Object.entries(values).filter(([, value]) => !isBlank(value)));
}

const definitionOf = <K extends Configured>(registry: Registry, kind: K, { use }: Entry) =>
  registry.find(kind, use).catch((error) => Promise.reject(OptionError.under(["use"], error)));

/**
 * Finds an entry's plugin and parses its options. Give `values` to render its templates for a case first;
 * an entry found inside another's options was rendered with it, and must not be rendered again.
 */
export async function bind<K extends Configured>(
  registry: Registry,
  kind: K,
  entry: Entry,
  values?: JsonObject,
  trial?: ScoreContext,
): Promise<Bound<K>> {
  const constant = constants.get(entry);
  if (constant?.registry === registry) return constant.bound as Bound<K>;

  const definition = await definitionOf(registry, kind, entry);
  const filled = values && (kind === "scorers" || kind === "comparers") ? withoutBlanks(values) : values;
  let varies = false;
  let mayWait = kind === "scorers" && !values;
  const render = (text: string, path: Path): string => {
    varies ||= isTemplate(text);
    const deferred =
      kind === "scorers" ? registry.grading.defer(text, values ?? {}, Boolean(trial)) : undefined;
    mayWait ||= deferred !== undefined;
    const whole =
      kind === "workspaces" ? undefined : registry.grading.valueAt(entry, path, text, filled ?? {});
    return deferred ?? (whole as string | undefined) ?? renderTemplate(text, filled ?? {});
  };
  let rendered = filled ? mapEntry(entry, render) : entry;
  if (mayWait)
    rendered = registry.grading.withTrial(rendered, trial, (definition as Definitions["scorers"]).fence);

  const given: JsonObject = {};
  for (const key in rendered) if (key !== "use" && key !== "label") given[key] = rendered[key] as Json;
  const retype = kind === "backends" ? undefined : registry.grading.retype;
  const alsoKnown = kind === "backends" ? backendKeys : ["label"];
  const bound = {
    definition,
    options: parseOptions(definition.options ?? noOptions, given, alsoKnown, retype),
  };
  if (filled && !varies) constants.set(entry, { registry, bound });
  return bound;
}

export interface BoundBackend {
  /** Identifies the entry: equal entries have equal ids. */
  id: string;
  entry: Entry;
  label: string;
  definition: BackendDefinition;
  options: unknown;
  settings: BackendSettings;
  /** Equal for entries that differ only in label and settings. An address from a variable counts by its value. */
  identity: string;
  checkout?: Checkout;
  varying?: { fields: string[]; fill(values: JsonObject): Partial<BoundBackend> & { filled?: JsonObject } };
}

export const backendId = (registry: Registry, entry: Entry): string =>
  sha256(canonicalJson(entry) + (registry.checkout?.commit ?? "")).slice(0, 16);

export async function bindBackend(registry: Registry, entry: Entry): Promise<BoundBackend> {
  const definition = await definitionOf(registry, "backends", entry);
  return registry.grading.bindForCases(entry, definition, (fixed) => bindFixed(registry, entry, fixed));
}

async function bindFixed(registry: Registry, entry: Entry, fixed: Entry): Promise<BoundBackend> {
  const settings = parseOptions(backendSettings.loose(), fixed);
  const own = Object.entries(fixed).filter(([key]) => !backendKeys.includes(key));
  const ownEntry = Object.fromEntries(own) as Entry;
  const { definition, options } = await bind(registry, "backends", ownEntry);
  const plugin = registry.owner("backends", entry.use);
  if (!settings.price && definition.price) settings.price = await definition.price(options);

  return {
    id: backendId(registry, entry),
    checkout: registry.checkout,
    entry,
    label: String(entry.label ?? new Masker().message(definition.label?.(options) ?? entry.use)),
    definition,
    options,
    settings,
    identity: canonicalJson([
      ownEntry,
      // A shared backend is opened once for each identity, and a revision's plugin may import other code.
      plugin && plugin.digest + ((definition.shared && registry.checkout?.commit) || ""),
      definition.limitKey?.(options),
    ]),
  };
}
