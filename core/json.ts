import type { Json, JsonObject } from "./plugin/model.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** About how many characters a value takes as JSON, at a fraction of the cost of writing it. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length + 3;
  if (!value || typeof value !== "object") return 5;

  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else for (const key in value) size += key.length + 3 + sizeOf(value[key as keyof object]);
  return size;
}

/** A copy with every string replaced. `skip` names the keys whose values stay as they are, and `rename` changes keys. */
export function mapStrings<Value>(
  value: Value,
  replace: (text: string, path: readonly PropertyKey[]) => string,
  skip?: (key: string) => boolean,
  path: PropertyKey[] = [],
  rename?: (key: string, path: readonly PropertyKey[]) => string,
): Value {
  if (typeof value === "string") return replace(value, path) as Value;
  if (!value || typeof value !== "object") return value;

  const copy = (Array.isArray(value) ? [] : {}) as Record<PropertyKey, unknown>;
  for (const given of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const item = (value as Record<PropertyKey, unknown>)[given];
    const key = rename && typeof given === "string" ? rename(given, path) : given;
    path.push(key);
    const mapped =
      typeof key === "string" && skip?.(key) ? item : mapStrings(item, replace, skip, path, rename);
    path.pop();

    // Assigning to `__proto__` would set the copy's prototype.
    if (key === "__proto__") Object.defineProperty(copy, key, { value: mapped, enumerable: true });
    else copy[key] = mapped;
  }
  return copy as Value;
}
