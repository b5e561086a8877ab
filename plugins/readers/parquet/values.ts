import { isUtf8 } from "node:buffer";
import type { ParquetParsers, SchemaElement, SchemaTree } from "hyparquet";
import { isListLike, isMapLike } from "hyparquet/src/schema.js";
import type { Json } from "../../../core/index.ts";
import { limits } from "../file/index.ts";

export type Binary = "text" | "base64";
type Converter = (value: unknown) => Json;

const same = <Value>(value: Value): Value => value;

/** A `Date` would lose microseconds, and parsed JSON the digits of its numbers. */
export const rawParsers: Partial<ParquetParsers> = {
  timestampFromMilliseconds: same,
  timestampFromMicroseconds: same,
  timestampFromNanoseconds: same,
  dateFromDays: same,
  jsonFromBytes: same,
};

/** Turns what the library reads of a column into JSON. `isItem` marks the group that wraps a list's element. */
export function converterOf(node: SchemaTree, binary: Binary, isItem = false): Converter {
  if (node.path.length > limits.nesting)
    throw new Error(`it is nested more than ${limits.nesting} levels deep`);

  const one = singleConverter(node, binary, isItem);
  const convert: Converter = (value) => (value === null || value === undefined ? null : one(value));
  return node.element.repetition_type === "REPEATED" ? (list) => (list as unknown[]).map(convert) : convert;
}

function singleConverter(node: SchemaTree, binary: Binary, isItem: boolean): Converter {
  const [first, second] = node.children;
  if (!first) return scalarConverter(node.element, binary);
  if (isItem && !second) return converterOf(first, binary);
  if (isListLike(node)) return converterOf(first, binary, true);

  const entry = isMapLike(node) ? first.children[1] : undefined;
  const ofEntries = entry && converterOf(entry, binary);
  const ofFields = new Map(
    entry ? [] : node.children.map((child) => [child.element.name, converterOf(child, binary)]),
  );
  if (node.element.logical_type?.type === "VARIANT")
    throw new Error(`${node.element.name} is a variant column`);

  return (value) =>
    Object.fromEntries(
      Object.entries(value as object).map(([key, item]) => [
        key,
        (ofEntries ?? ofFields.get(key))?.(item) ?? null,
      ]),
    );
}

const unitDigits = { MILLIS: 3, MICROS: 6, NANOS: 9 };

function scalarConverter(element: SchemaElement, binary: Binary): Converter {
  const { type, converted_type: legacy, logical_type: logical } = element;
  if (legacy === "DECIMAL") return (value) => decimalText(integerOf(value), element.scale ?? 0);
  if (legacy === "DATE") return (days) => instantText(integerOf(days) * 86_400n, 0).replace(/T.*/, "");
  if (type === "INT96") return (value) => instantText(integerOf(value), 9);

  const kind = logical?.type ?? legacy?.split("_")[0];
  if (kind === "TIMESTAMP" || kind === "TIME") {
    const timed = logical && "unit" in logical ? logical : undefined;
    const digits = unitDigits[timed?.unit ?? (legacy?.endsWith("MILLIS") ? "MILLIS" : "MICROS")];
    const zone = timed?.isAdjustedToUTC === false ? "" : "Z";
    const text = (value: unknown): string => instantText(integerOf(value), digits);
    return kind === "TIME" ? (value) => text(value).replace(/.*T/, "") : (value) => text(value) + zone;
  }

  return (value) => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (value instanceof Uint8Array)
      return bytesText(value, kind === "JSON" || kind === "ENUM" ? "text" : binary);
    if (typeof value !== "number") return value as Json;
    if (!Number.isFinite(value)) return String(value);
    return type === "FLOAT" ? shortestFloat(value) : value;
  };
}

/** Bytes are a signed integer, most significant first. */
function integerOf(value: unknown): bigint {
  if (!(value instanceof Uint8Array)) return BigInt(value as number | bigint);
  return BigInt.asIntN(value.length * 8, BigInt(`0x0${Buffer.from(value).toString("hex")}`));
}

function decimalText(units: bigint, scale: number): string {
  if (scale > 1000) throw new Error("it has over 1,000 decimal places.");
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`;
}

/** ISO 8601, with as many places of a second as it has. */
function instantText(ticks: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const part = ((ticks % perSecond) + perSecond) % perSecond;
  const whole = new Date(Number((ticks - part) / perSecond) * 1000).toISOString().replace(".000Z", "");
  return part === 0n ? whole : `${whole}.${String(part).padStart(digits, "0").replace(/0+$/, "")}`;
}

function bytesText(bytes: Uint8Array, binary: Binary): string {
  if (binary === "text" && !isUtf8(bytes)) {
    throw new Error(
      "it holds bytes that are not text. To read them, write `cases: { file: PATH, binary: base64 }`.",
    );
  }
  return Buffer.from(bytes).toString(binary === "text" ? "utf8" : "base64");
}

/** A 32-bit 0.1 would print as 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}
