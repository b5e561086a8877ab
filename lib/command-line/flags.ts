import type { Command } from "commander";
import { InputError } from "../../core/errors.ts";
import { defaults } from "../../core/plugin/catalogue.ts";
import type { Entry } from "../../core/plugin/ref.ts";

/** A parser for a flag that takes a whole number. */
export function wholeNumber(
  flag: string,
  least = 1,
  most = Number.MAX_SAFE_INTEGER,
): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InputError(`${flag} takes a whole number ${range}, not "${text}"`);
  };
}

export const concurrencyFlag = [
  "--concurrency <n>",
  "calls in flight to each backend",
  wholeNumber("--concurrency", 1, 1024),
] as const;

export function dollars(text: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text)) return Number(text.replace("$", ""));
  throw new InputError(`--max-cost takes an amount in dollars, such as 2.50, not "${text}"`);
}

/** A parser for a flag that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export interface ExecutorFlags {
  executor?: string;
  threads?: number;
  send?: string[];
}

export function addExecutorFlags(command: Command): Command {
  return command
    .option(
      "--threads <n>",
      "the most worker threads (default: the cores less one, from 1 to 4)",
      wholeNumber("--threads", 1, 64),
    )
    .option("--executor <name>", "where trials run: redis://HOST, a plugin's name or an entry in braces")
    .option("--send <path>", "another file or folder that remote workers need; repeatable", repeated);
}

/** An address names its executor by its scheme. */
export async function executorOf({ executor, threads, send }: ExecutorFlags): Promise<Entry> {
  if (send && !executor) throw new InputError("--send is for remote workers. Add --executor redis://HOST.");

  const { flagEntry } = await import("../suites/matrix.ts");
  const scheme = /^(\w+):\/\//.exec(executor ?? "")?.[1];
  const entry =
    executor && scheme
      ? { use: scheme, url: executor }
      : await flagEntry("--executor", executor ?? defaults().executor);
  return { ...entry, ...(threads && { threads }), ...(send && { send }) };
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
