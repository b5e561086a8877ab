import { sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import type { BoundBackend } from "../../core/plugin/bind.ts";
import type { BackendDefinition } from "../../core/plugin/contracts.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import { OptionError, type Path, parseOptions } from "../../core/plugin/options.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { backendSettings } from "../../core/suite/schema.ts";
import { fieldAt, renderTemplate, templateFields, withDigitsAsText } from "../../core/suite/template.ts";
import { retype } from "./typed-options.ts";

/**
 * A backend is opened once for all cases, without the parts of its entry that are templates. Those are filled in for
 * each call. They can change only what the call asks for, and never its address, its key or the program that answers.
 */

const caseSettings = ["temperature", "maxTokens", "seed"];
const settingKeys = ["label", ...Object.keys(backendSettings.shape)];

/** Some servers take a Jinja template of their own under this key. */
const isLiteral = (key: string): boolean => key === "chat_template" || key === "label";

/** Braces that are never closed, as in a stop sequence, are plain text. */
const hasTags = (text: string): boolean => /\{\{.*\}\}|\{%.*%\}/s.test(text);

/** Other backends, such as `http`, render their own options, so only their settings are looked at. */
function templatesIn(entry: Entry, { perCase }: BackendDefinition): Map<Path, string> {
  const found = new Map<Path, string>();
  const note = (text: string, path: Path): string => {
    const key = String(path[0]);
    if (!hasTags(text) || !(perCase || settingKeys.includes(key))) return text;
    if (!caseSettings.includes(key) && (settingKeys.includes(key) || !perCase?.(path.map(String))))
      throw new OptionError(
        [...path],
        `a case cannot choose this, as it can ${caseSettings.join(", ")} and what else a request asks for. ` +
          "Write it out, in one entry for each value",
      );
    found.set([...path], text);
    return text;
  };
  mapStrings(entry, note, isLiteral);
  return found;
}

/** A copy with a value at each path. Undefined removes a key, or else the whole list that the path leads into. */
function withValues(entry: Entry, changes: [Path, Json | undefined][]): Entry {
  const copy = structuredClone(entry);
  for (const [path, value] of changes) {
    const inList = value === undefined ? path.findIndex((key) => typeof key === "number") : -1;
    const [key = "", ...above] = (inList < 0 ? path : path.slice(0, inList)).toReversed();
    const holder = Object(above.reduceRight((part, step) => Object(part)[step], copy));
    if (value === undefined) Reflect.deleteProperty(holder, key);
    else Reflect.set(holder, key, value);
  }
  return copy;
}

/** A lone variable keeps the case's type. A blank leaves a key out, since a table has no other way to say so. */
function valueFor(path: Path, template: string, values: JsonObject): Json | undefined {
  try {
    const field = /^\{\{\s*([\w.-]+)\s*\}\}$/.exec(template)?.[1];
    const value = (field && fieldAt(values, field)) ?? renderTemplate(template, values);
    const isLeftOut = value === "" && !path.some((key) => typeof key === "number");
    return isLeftOut ? undefined : withDigitsAsText(value);
  } catch (error) {
    throw OptionError.under(path, error);
  }
}

/** The run prices and reserves every call by the entry as it was opened. */
async function billingOf(definition: BackendDefinition, options: unknown): Promise<string> {
  const tokens = [definition.thinkingTokens?.(options), definition.billedTokens?.(options, 1)];
  return JSON.stringify([tokens, await definition.price?.(options)]);
}

export async function bindForCases(
  entry: Entry,
  definition: BackendDefinition,
  bind: (fixed: Entry) => Promise<BoundBackend>,
): Promise<BoundBackend> {
  const templates = [...templatesIn(entry, definition)];
  if (templates.length === 0) return bind(entry);

  const opened = await bind(
    withValues(
      entry,
      templates.map(([path]) => [path, undefined]),
    ),
  );
  const keys = [...new Set(templates.map(([[key]]) => String(key)))];
  const optionKeys = keys.filter((key) => !caseSettings.includes(key));

  function fill(values: JsonObject): Pick<BoundBackend, "settings" | "options"> & { filled?: JsonObject } {
    const whole = withValues(
      entry,
      templates.map(([path, text]) => [path, valueFor(path, text, values)]),
    );
    const settings = { ...opened.settings, ...parseOptions(backendSettings.loose(), whole, [], retype) };
    if (!definition.options || optionKeys.length === 0) return { settings, options: opened.options };

    const own = Object.entries(whole).filter(([key]) => key !== "use" && !settingKeys.includes(key));
    const options = parseOptions(definition.options, Object.fromEntries(own), [], retype);
    const filled = Object.fromEntries(optionKeys.map((key) => [key, Object(options)[key]]));
    return { settings, options, filled };
  }

  const billing = await billingOf(definition, opened.options);
  // Checking a model's settings is slow, and most cases repeat a few values.
  const sound = new Set<string>();
  const check: BackendDefinition["check"] = async (options, context) => {
    await definition.check?.(options, context);
    if (!context.values) return;

    const own = fill(context.values);
    const key = sha256(JSON.stringify([own.settings, own.filled]));
    if (sound.has(key)) return;

    for (const [path] of templates.filter(([[key]]) => optionKeys.includes(String(key))))
      if (!definition.perCase?.(path.map(String), own.options))
        throw new OptionError(
          path,
          "a case cannot have the server run a tool. It may only declare functions",
        );
    if (own.filled && (await billingOf(definition, own.options)) !== billing)
      throw new InputError("this case changes how a call is billed. Write that out, in an entry of its own");
    await definition.check?.(own.options, { ...context, settings: context.settings && own.settings });
    sound.add(key);
  };

  const fields = templates.flatMap(([, text]) => templateFields(text));
  return { ...opened, definition: { ...definition, check }, varying: { fields, fill } };
}
