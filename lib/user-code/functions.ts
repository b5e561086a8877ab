import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { isMainThread } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { InputError, messageOf } from "../../core/errors.ts";
import type { FileUse } from "../../core/plugin/definition.ts";
import type { Json } from "../../core/plugin/model.ts";
import { excerpt } from "../../core/terminal.ts";
import type { InterpreterSetup } from "./launch.ts";
import type { FunctionSignature, HostAnswer } from "./messages.ts";
import { InterpreterPool, type PoolCall } from "./pool.ts";
import { type ContextRules, refuseRead, watched } from "./watched.ts";

/** Calls the user's own JavaScript and Python. It is trusted as a plugin is, and runs in no sandbox. */

export const moduleFunction = z.strictObject(
  { module: z.string().min(1), name: z.string().min(1).optional() },
  {
    error: (issue) =>
      issue.code === "invalid_type" ? "expected { module: PATH, name: FUNCTION }" : undefined,
  },
);

/** An expression or a body, or a function of a file. */
export const functionSchema = z.union(
  [
    z
      .string()
      .trim()
      .min(1)
      .refine(
        (code) => !/\{\{\s*[A-Za-z_][\w.]*\s*\}\}/.test(code),
        "code is not a template, since case text could then run. Read the case's fields from context.vars",
      ),
    moduleFunction,
  ],
  { error: "expected code, or { module: PATH, name: FUNCTION }" },
);

export type FunctionSource = z.infer<typeof functionSchema>;
type Callable = (...given: unknown[]) => unknown;

/** The function was called, and threw. One that could not be loaded or started is another matter. */
export class FunctionThrew extends Error {}

/** What a worker on another machine must be sent. */
export function functionFiles(source: FunctionSource | undefined): FileUse[] {
  return typeof source === "object" ? [{ path: source.module, folder: "none" }] : [];
}

export function requireModule(module: string, directory: string): string {
  const path = resolve(directory, module);
  if (!existsSync(path)) throw new InputError(`there is no file at ${path}`);
  return path;
}

const AsyncFunction = (async () => {}).constructor as new (...parts: string[]) => Callable;
const compiled = new LRUCache<string, Callable>({ max: 1024 });

/** Runs nothing. Throws if the code is neither an expression nor a body. */
export function compile(code: string, parameters: string[]): Callable {
  const key = `${parameters}\n${code}`;
  const known = compiled.get(key) ?? build(code, parameters);
  compiled.set(key, known);
  return known;
}

function build(code: string, parameters: string[]): Callable {
  try {
    return new AsyncFunction(...parameters, `return (${code.replace(/;\s*$/, "")}\n)`);
  } catch {
    try {
      return new AsyncFunction(...parameters, code);
    } catch (error) {
      throw new InputError(`the function is not valid JavaScript: ${messageOf(error)}`);
    }
  }
}

const modules = new Map<string, Promise<Record<string, unknown>>>();

export async function importModule(path: string): Promise<Record<string, unknown>> {
  const { createJiti } = await import("jiti");
  return createJiti(path, { fsCache: false }).import(path);
}

/** The export that `name` names, or else the default one. */
export async function loadExport(
  module: string,
  name: string | undefined,
  directory: string,
): Promise<Callable> {
  const path = requireModule(module, directory);
  if (!modules.has(path)) modules.set(path, importModule(path));

  const exports = await modules.get(path);
  const found =
    name === undefined
      ? (exports?.default ?? exports)
      : name.split(".").reduce<unknown>((holder, key) => Object(holder)[key], exports);
  if (typeof found !== "function") throw new Error(`${module} exports no function ${name ?? "by default"}`);
  return found as Callable;
}

/**
 * `given` holds the arguments in order, under the names that inline code knows them by. `watch` says what
 * the function may read of the argument `context`.
 */
export async function callJavaScript(
  source: FunctionSource,
  given: Record<string, unknown>,
  directory: string,
  watch?: ContextRules,
): Promise<unknown> {
  if (watch) {
    const reads: string[] = [];
    const context = watched(given.context, watch, (key) => reads.push(key));
    return callJavaScript(source, { ...given, context }, directory).finally(() =>
      refuseRead(reads[0], watch),
    );
  }

  const values = Object.values(given);
  const isInline = typeof source === "string";
  const callable = isInline
    ? compile(source, [...Object.keys(given), "require"])
    : await loadExport(source.module, source.name, directory);

  try {
    if (!isInline) return await callable(...values);
    const result = await callable(...values, createRequire(resolve(directory, "suite.js")));
    return typeof result === "function" ? await result(...values) : result;
  } catch (error) {
    // An undefined name or a missing module is the code's fault, whatever it was given.
    const isBroken = error instanceof ReferenceError || /MODULE_NOT_FOUND$/.test(Object(error).code);
    throw new (isBroken ? Error : FunctionThrew)(`the function threw ${excerpt(String(error), 500)}`);
  }
}

/** The most interpreters that one module's scorers or tools get in a thread. A backend has its own limit. */
const sharedLimit = 16;
const pools = new LRUCache<string, InterpreterPool>({
  max: 256,
  // A host that outlives its runs, such as the web page's, must not keep their interpreters for ever.
  ttl: 3_600_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  dispose: (pool) => void pool.close(),
});

/** The interpreters for scorers and tools, which have no end of their own and so live as long as their thread. */
export function poolFor(setup: InterpreterSetup): InterpreterPool {
  const key = JSON.stringify([setup, stampOf(setup)]);
  const pool = pools.get(key) ?? new InterpreterPool(setup, sharedLimit);
  pools.set(key, pool);
  return pool;
}

/** A thread serves one sitting. The main thread may serve many, with edits to the module between them. */
const stampOf = ({ module }: InterpreterSetup): number | undefined =>
  isMainThread && module ? statSync(module).mtimeMs : undefined;

/** What a function returned. Throws what it threw, with the traceback. */
export function resultOf({ result, thrown, traceback, isBroken }: HostAnswer): Json {
  if (thrown === undefined) return result ?? null;
  const message = [`the function ${excerpt(thrown, 500)}`, traceback?.trimEnd()].filter(Boolean).join("\n");
  throw new (isBroken ? Error : FunctionThrew)(message);
}

export async function signatureIn(
  pool: InterpreterPool,
  source: z.infer<typeof moduleFunction>,
  call?: PoolCall,
): Promise<FunctionSignature> {
  const { result, thrown } = await pool.ask({ describe: true, name: source.name }, call);
  if (thrown === undefined) return result as unknown as FunctionSignature;
  throw new InputError(`${source.module} ${thrown}`);
}

const signatures = new LRUCache<string, Promise<FunctionSignature>>({ max: 1024 });

/**
 * Loads a function in an interpreter of its own, to refuse a bad one before any call. The result is kept, since a
 * suite's check asks again for each case, until the check of another suite begins with `isFirst`.
 */
export function checkedSignature(
  setup: InterpreterSetup,
  source: z.infer<typeof moduleFunction>,
  isFirst: boolean,
): Promise<FunctionSignature> {
  const key = JSON.stringify([setup, source, stampOf(setup)]);
  let signature = isFirst ? undefined : signatures.get(key);
  if (!signature) {
    const pool = new InterpreterPool(setup);
    signature = signatureIn(pool, source).finally(() => pool.close());
    signatures.set(key, signature);
    signature.catch(() => signatures.delete(key));
  }
  return signature;
}

/** Refuses a function that cannot be called with these arguments in order. */
export function requirePositions({ place, parameters, positions }: FunctionSignature, names: string[]): void {
  const needed = parameters.filter(({ isRequired }) => isRequired).length;
  if (needed <= names.length && (positions ?? Infinity) >= names.length) return;

  const taken = parameters.map(({ name }) => name).join(", ");
  throw new InputError(`${place}: the function takes (${taken}), and must take (${names.join(", ")})`);
}

export type PythonSource = string | { module: string; name: string };

export const pythonSetup = (source: PythonSource, directory: string): InterpreterSetup => ({
  language: "python",
  module: typeof source === "string" ? undefined : requireModule(source.module, directory),
  directory,
});

export async function callPython(
  source: PythonSource,
  given: Record<string, unknown>,
  { directory, signal, queued }: PoolCall & { directory: string },
  watch: ContextRules,
): Promise<Json> {
  const target = typeof source === "string" ? { code: source } : { name: source.name };
  const request = { ...target, given, contextKeys: watch.keys ?? null };
  const answer = await poolFor(pythonSetup(source, directory)).ask(request, { signal, queued });
  refuseRead(answer.read, watch);
  return resultOf(answer);
}
