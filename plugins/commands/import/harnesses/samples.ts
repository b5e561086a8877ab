import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { z } from "zod";
import { InputError } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { NamedScore } from "../../../../core/record/entries.ts";
import { excerpt } from "../../../../core/terminal.ts";
import { readText } from "../../../../lib/case-files/index.ts";
import { parsePythonJson } from "../results/documents.ts";
import { type ResultRow, scoreOf } from "../results/rows.ts";

/** What the logs of other harnesses are read into, to become either cases or a run. */

export interface LoggedSample {
  place: string;
  id: string;
  /** The fields that are the same whichever model was asked. */
  values: JsonObject;
  prompt: Json;
  expected?: Json;
  choices?: string[];
  output?: string;
  /** Is called only for a run, since cases need no score that Probe can read. */
  grade(): Pick<ResultRow, "verdict" | "scores">;
}

export interface SampleLog {
  name: string;
  cell: string;
  samples: LoggedSample[];
  notes: string[];
}

/** Both harnesses are written in Python, whose NaN the reader of cases refuses. */
export async function* linesOf(file: string): AsyncGenerator<{ values: JsonObject; place: string }> {
  let number = 0;
  for await (const line of createInterface({ input: Readable.from(readText(file)), crlfDelay: Infinity })) {
    const place = `${file}:${++number}`;
    if (line.trim()) yield { values: objectIn(line, place), place };
  }
}

function objectIn(line: string, place: string): JsonObject {
  try {
    return z.record(z.string(), z.custom<Json>()).parse(parsePythonJson(line));
  } catch {
    throw new InputError(
      `${place}: this line is not one whole JSON object. If the log was cut short, remove the line.`,
    );
  }
}

const numberOf = (figure: Json | undefined): number =>
  typeof figure === "object" || figure === "" ? Number.NaN : Number(figure);

/** A log does not say which way is better. These count errors or harm, and may be followed by a filter's name. */
const lowerIsBetter =
  /^([wct]er|r?mse|mae|brier_score|likelihood_diff|pct_stereotype|(\w+_)?toxicity(_score)?)(,|$)/i;

function errorScoreOf(name: string, value: number, place: string, threshold?: number): NamedScore {
  if (threshold !== undefined) return { name, pass: value <= threshold };
  if (value === 0 || value === 1) return { name, pass: value === 0 };
  throw new InputError(
    `${place}: "${excerpt(name, 60)}" is ${value}, and lower is better. Give the most that passes with --threshold.`,
  );
}

/** The `deciding` figures must all pass. Any other that is a number is kept as a metric. */
export function gradeOf(
  figures: JsonObject,
  deciding: string[],
  place: string,
  threshold?: number,
): ReturnType<LoggedSample["grade"]> {
  const missing = deciding.find((name) => !Number.isFinite(numberOf(figures[name])));
  if (missing)
    return { scores: [], verdict: { source: "grader", message: `the sample has no number for ${missing}` } };

  const scores = deciding.map((name) =>
    (lowerIsBetter.test(name) ? errorScoreOf : scoreOf)(name, numberOf(figures[name]), place, threshold),
  );
  const others = Object.entries(figures).flatMap(([name, figure]) =>
    deciding.includes(name) || name === "choice" || !Number.isFinite(numberOf(figure))
      ? []
      : [{ name, value: numberOf(figure) }],
  );
  return { scores: [...scores, ...others], verdict: scores.every(({ pass }) => pass) };
}
