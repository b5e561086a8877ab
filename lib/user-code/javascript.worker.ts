import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync } from "node:fs";
import { Socket } from "node:net";
import { relative, sep } from "node:path";
import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { createJiti } from "jiti";
import { probeHome } from "../../core/home.ts";
import { type NamedParameters, namedParameters } from "./javascript-signature.ts";
import type { FunctionSignature, HostAnswer, HostRequest, Invocation } from "./messages.ts";

/** Loads one of the user's modules and calls its functions, as python/host.py does for Python. */

interface Found extends NamedParameters {
  call(...given: unknown[]): unknown;
  isAsync: boolean;
}

/** A fault that the host found, worded for the user. */
class Refusal extends Error {}

const [path = ""] = process.argv.splice(2);
const channel = new Socket({ fd: 3, allowHalfOpen: true });
const known = new Map<string | undefined, Found>();
const unaborted = new AbortController().signal;
let latest: Promise<unknown> = Promise.resolve();
let exported: Record<string, unknown> = {};

const send = (answer: HostAnswer): unknown => channel.write(`${JSON.stringify(answer, plain)}\n`);

function plain(key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Promise) throw new Error(`"${key}" is a promise. Await it first`);
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set || ArrayBuffer.isView(value) ? Array.from(value as Set<unknown>) : value;
}

/** A state must come back from JSON as it was. */
function exact(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  const isMap = typeof original === "object" && original !== null && !Array.isArray(original);
  if ((isMap && Object.getPrototypeOf(original) !== Object.prototype) || Number.isNaN(original))
    throw new Error(`keep only text, numbers, lists and plain objects in the state, and not "${key}"`);
  return value;
}

function find({ name, provider }: Pick<Invocation, "name" | "provider">): Found {
  const earlier = known.get(name);
  if (earlier) return earlier;

  let holder: unknown;
  let value: unknown = name === undefined ? (exported.default ?? exported) : exported;
  for (const key of name?.split(".") ?? []) [holder, value] = [value, Object(value)[key]];
  if (typeof value !== "function") {
    const names = Object.keys(exported).slice(0, 20).join(", ") || "nothing";
    throw new Refusal(`exports no function ${name ? `"${name}"` : "by default"}. It exports: ${names}`);
  }

  if (provider && (/^class\b/.test(String(value)) || value.prototype?.callApi)) {
    holder = Reflect.construct(value, [provider]);
    value = Object(holder).callApi;
  }
  const callable = value as Found["call"];
  const found = {
    ...namedParameters(String(callable)),
    isAsync: callable.constructor.name.startsWith("Async"),
    call: callable.bind(holder),
  };
  known.set(name, found);
  return found;
}

function describe(name: string | undefined): FunctionSignature {
  const { parameters, takesAny, isAsync } = find({ name });
  const word = name?.split(".").at(-1)?.replaceAll("$", "\\$") ?? "default";
  const lines = readFileSync(path, "utf8").split("\n");
  const [declared = -1] = [`(function\\*?|const|let|export) +${word}\\b`, `\\b${word}\\b`]
    .map((pattern) => lines.findIndex((line) => new RegExp(pattern).test(line)))
    .filter((index) => index >= 0);
  const place = `${relative("", path)}:${Math.max(declared, 0) + 1}`;
  return { place, parameters, takesAny, isAsync, positions: null };
}

function failure(error: unknown): Omit<HostAnswer, "id"> {
  if (error instanceof Refusal) return { thrown: error.message, isBroken: true };

  const { stack = "", code = "" } = Object(error);
  const shorten = (text: string): string =>
    text.replaceAll("file://", "").replaceAll(process.cwd() + sep, "");
  const frames = String(stack)
    .split("\n")
    .filter(
      (line) => /^\s+at .*:\d+/.test(line) && !/node:|\/jiti\//.test(line) && !line.includes(import.meta.url),
    )
    .map(shorten);
  const [thrown = ""] = shorten(String(error)).split("\nRequire stack");
  const own = [thrown, ...frames].filter((line) => !line.includes("node_modules")).join("\n");
  const isExhausted = ["EMFILE", "ENOMEM"].includes(code);
  return {
    thrown: `threw ${thrown}`,
    traceback: frames.slice(0, 8).join("\n"),
    place: /[^\s(]+\.[cm]?[jt]sx?:\d+/.exec(own)?.[0] ?? placeOfImport(thrown),
    isBroken: isExhausted || error instanceof ReferenceError || /MODULE_NOT_FOUND$/.test(code),
    isExhausted,
  };
}

/** Node does not always say which line asked for a module that it cannot find. */
function placeOfImport(message: string): string | undefined {
  const name = /Cannot find (?:module|package) '(.+?)'/.exec(message)?.[1];
  const lines = readFileSync(path, "utf8").split("\n");
  const line = name === undefined ? -1 : lines.findIndex((text) => text.includes(name));
  return line === -1 ? undefined : `${relative("", path)}:${line + 1}`;
}

/** A function that streams its answer yields it in pieces of text. */
async function joined(result: unknown): Promise<unknown> {
  const isStream = Object(result)[Symbol.asyncIterator] || Object(result)[Symbol.toStringTag] === "Generator";
  if (!isStream) return result;

  let text = "";
  for await (const part of result as AsyncIterable<unknown>) {
    if (typeof part !== "string")
      throw new Refusal("yielded something other than text. Yield the pieces of the answer, or return a map");
    text += part;
  }
  return text;
}

/**
 * A parameter whose name is hidden, or is one such as `input`, gets the map of all arguments. A function that wanted
 * text would go on with "[object Object]", and may catch whatever is thrown, so the use is noted for afterwards.
 */
function watchUseAsText(given: object): () => void {
  let isUsed = false;
  const value = (): string => {
    isUsed = true;
    return "";
  };
  Object.defineProperty(given, Symbol.toPrimitive, { value });

  return () => {
    if (!isUsed) return;
    throw new Refusal(
      `was given the map { ${Object.keys(given).join(", ")} }, and used it as text. Export a function that names ` +
        "its parameters after the case's fields, as in (question) => bot.answer(question)",
    );
  };
}

/** Each call's way to fail, for the promises and timers that it starts. It gives false once the call has ended. */
const owners = new AsyncLocalStorage<(error: unknown) => boolean>();

/** An error that nothing catches would end the interpreter, and with it whichever call came next. */
function owningStrays(work: () => Promise<unknown>): Promise<unknown> {
  let isOver = false;
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): boolean => {
      reject(error);
      return !isOver;
    };
    // Node reports a rejection that nothing handles only at the end of the turn.
    owners
      .run(fail, work)
      .then((result) => setImmediate(result))
      .then(resolve, reject);
  }).finally(() => {
    isOver = true;
  });
}

function onStray(error: unknown): void {
  // The user's own handler decides, if there is one.
  if (process.listenerCount("uncaughtException") > 1) return;

  const fail = owners.getStore();
  if (fail?.(error)) return;
  console.error(fail ? "After a call had answered, its code threw:" : "Uncaught:", error);
  if (!fail) process.exit(1);
}

async function invoke(id: number, request: Invocation): Promise<void> {
  const { given, byName, keeps, env = {}, provider } = request;
  const outer = Object.keys(env).map((name) => [name, process.env[name]] as const);
  const started = performance.now();
  let outcome: object;
  try {
    Object.assign(process.env, env);
    const { call, arrange } = find(request);
    const values = byName ? arrange(given) : Object.values(given);
    const refuseUseAsText = watchUseAsText(given);
    const work = async (): Promise<unknown> =>
      joined(await call(...values, ...(provider ? [{ abortSignal: unaborted }] : [])));
    outcome = { result: await owningStrays(work) };
    refuseUseAsText();
  } catch (error) {
    outcome = failure(error);
  }

  for (const [name, value] of outer) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  try {
    const kept = keeps && JSON.parse(JSON.stringify(given[keeps], exact));
    send({ id, ...outcome, kept, ms: performance.now() - started });
  } catch (error) {
    send({ id, thrown: `gave a value that JSON cannot hold: ${Object(error).message}`, isBroken: true });
  }
}

function handle(line: string): void {
  const request: HostRequest & { id: number } = JSON.parse(line);
  const { id } = request;
  if ("given" in request) {
    const startBy = "startBy" in request ? request.startBy : undefined;
    const inTurn = (): unknown =>
      Date.now() > (startBy ?? 0) ? send({ id, isSkipped: true }) : invoke(id, request);
    latest = startBy === undefined ? invoke(id, request) : latest.then(inTurn);
    return;
  }

  try {
    send({ id, result: "describe" in request ? Object(describe(request.name)) : undefined });
  } catch (error) {
    send({ id, ...failure(error) });
  }
}

try {
  const jiti = createJiti(path, {
    fsCache: probeHome("cache", "functions"),
    tsconfigPaths: /\.[cm]?tsx?$/.test(path),
  });
  exported = await jiti.import(path);
  send({ id: 0 });
} catch (error) {
  send({ id: 0, ...failure(error), isBroken: true });
}
process.on("uncaughtException", onStray);
createInterface({ input: channel })
  .on("line", handle)
  .on("close", () => process.exit(0));
