import { relative } from "node:path";
import { InputError, messageOf } from "../../../../core/errors.ts";
import type { Json } from "../../../../core/plugin/model.ts";
import { importModule } from "../../../../lib/user-code/functions.ts";

/** Reads a configuration that is JavaScript or TypeScript. Its functions stay where they are, and the suite names them. */

/** The places in which promptfoo takes a `file://` function as it takes one that is written out. */
const takesFunction =
  /(^default\.(prompts|providers|targets)\.\d+|\.assert\.\d+\.value|\.(transform(Vars|Response)?|assertScoringFunction))$/;

export async function readScriptConfig(path: string, directory: string): Promise<Json> {
  const file = relative(".", path);
  const exported = await importModule(path).catch((error) => {
    throw new InputError(`${file} cannot be loaded: ${messageOf(error)}`);
  });

  function asData(value: unknown, name: string, level: number): Json {
    const reference = `file://${relative(directory, path)}:${name}`;
    const isFunction = typeof value === "function";
    if (isFunction && takesFunction.test(name) && /^[\w.]+$/.test(name)) return reference;
    if (typeof Object(value).callApi === "function" && takesFunction.test(name))
      return `${reference}.callApi`;
    if (value === undefined || value === null) return null;
    if (/^(string|number|boolean)$/.test(typeof value)) return value as Json;

    // To copy anything else would lose it without a word.
    const isPlain =
      !isFunction && (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype);
    if (!isPlain || level > 100)
      throw new InputError(`${file}: ${name.replace(/^default\.?/, "") || "its export"} must be plain data`);

    if (Array.isArray(value)) return value.map((item, index) => asData(item, `${name}.${index}`, level + 1));
    const given = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(given.map(([key, item]) => [key, asData(item, `${name}.${key}`, level + 1)]));
  }
  return asData(await (exported.default ?? exported), "default", 0);
}
