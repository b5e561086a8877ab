import { resolve } from "node:path";
import { InputError, messageOf } from "../../../../core/errors.ts";
import type { Json } from "../../../../core/plugin/model.ts";
import { callJavaScript, resultOf } from "../../../../lib/user-code/functions.ts";
import { languageOf } from "../../../../lib/user-code/launch.ts";
import { InterpreterPool } from "../../../../lib/user-code/pool.ts";
import { CodeNotRun } from "./findings.ts";

/** Runs the code that makes a configuration's tests and values, which an import does only when it is told to. */
export class UserCode {
  /** Whether anything was refused for being code. */
  wasRefused = false;
  readonly #directory: string;
  readonly #isAllowed: boolean;
  readonly #pools = new Map<string, InterpreterPool>();

  constructor(directory: string, isAllowed = false) {
    this.#directory = directory;
    this.#isAllowed = isAllowed;
  }

  /** `what` names the code and its job, for the refusal. */
  require(what: string): void {
    if (this.#isAllowed) return;
    this.wasRefused = true;
    throw new CodeNotRun(`${what}. An import runs code only under --run-code`);
  }

  /** Calls a file's function. `pythonName` is the one that promptfoo takes where the reference names none. */
  async call(path: string, name: string | undefined, pythonName: string, given: Json[]): Promise<Json> {
    const module = resolve(this.#directory, path);
    const language = languageOf(module);
    const pool =
      this.#pools.get(module) ?? new InterpreterPool({ language, module, directory: this.#directory });
    this.#pools.set(module, pool);

    try {
      const request = {
        name: name ?? (language === "python" ? pythonName : undefined),
        given: { ...given } as object,
      };
      const answer = await pool.ask(
        { ...request, given: { ...request.given } },
        { signal: AbortSignal.timeout(600_000) },
      );
      if (!answer.thrown?.startsWith("exports no function")) return resultOf(answer);

      // A module may export a list in place of a function that gives one, and `slice` is a function that gives it.
      const list = await pool.ask({ name: `${name ?? "default"}.slice`, given: {} });
      return resultOf(list.thrown ? answer : list);
    } catch (error) {
      throw new InputError(`${path}: ${messageOf(error)}`);
    }
  }

  /** Runs JavaScript that the configuration itself holds. */
  async evaluate(code: string, given: Record<string, Json>): Promise<Json> {
    const result = await callJavaScript(code, structuredClone(given), this.#directory).catch((error) => {
      throw new InputError(messageOf(error));
    });
    return JSON.parse(JSON.stringify(result ?? null));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pools.values()].map((pool) => pool.close()));
  }
}
