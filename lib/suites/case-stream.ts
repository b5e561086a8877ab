import { MissingField } from "../../core/plugin/options.ts";
import type { StoredCase } from "../../core/record/case-index.ts";
import type { SuiteSource } from "../../core/suite/document.ts";
import type { Reading, SourceCase } from "../../core/suite/schema.ts";
import { fieldAt, textOf } from "../../core/suite/template.ts";
import { readCaseFiles } from "./cases/find.ts";
import { identifyCases } from "./cases/identify.ts";
import type { SuiteCheck } from "./check.ts";
import { locate } from "./source.ts";

export interface CaseSource {
  cases: string | SourceCase[];
  /** The fields that the suite mentions, which settle the spelling of columns. */
  fields: readonly string[];
  reading?: Reading;
  groupBy?: string;
  limit?: number;
}

export interface ReadCase {
  stored: StoredCase;
  place: string;
  advice?: string;
}

/** The cases of a suite, a batch at a time, in the form in which a run keeps them. */
export async function* streamCases({
  cases,
  fields,
  reading,
  groupBy,
  limit = Infinity,
}: CaseSource): AsyncGenerator<ReadCase[]> {
  const batches = typeof cases === "string" ? readCaseFiles(cases, fields, reading) : [cases];
  let room = limit;

  for await (const batch of identifyCases(batches, fields)) {
    yield batch.slice(0, room).map(({ id, values, file, line, advice }) => ({
      stored: { id, values, group: groupBy === undefined ? undefined : textOf(fieldAt(values, groupBy)) },
      place: `${file}:${line}`,
      advice,
    }));
    room -= batch.length;
    if (room <= 0) return;
  }
}

/** Checks a case, and on a fault names both the line of the suite and the line of the case. */
export async function checkCase(
  check: SuiteCheck,
  { stored, place, advice }: ReadCase,
  source?: SuiteSource,
): Promise<void> {
  try {
    await check.checkCase(stored.values);
  } catch (error) {
    const unfilled = error instanceof MissingField;
    const filled = Object.keys(stored.values).filter((field) => textOf(stored.values[field]).trim());
    const fields = unfilled ? `, which has values for: ${filled.slice(0, 20).join(", ") || "nothing"}` : "";
    throw locate(error, source, ` (the case at ${place}${fields})${unfilled && advice ? `. ${advice}` : ""}`);
  }
}
