import { isObject } from "../../core/json.ts";
import { defaults } from "../../core/plugin/catalogue.ts";
import type { Json, JsonObject } from "../../core/plugin/model.ts";
import { OptionError, type Path, parseOptions } from "../../core/plugin/options.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { ambientPlugins, resolvePlugin } from "../../core/plugin/user-plugins.ts";
import type { PlacedCell, SuiteSource } from "../../core/suite/document.ts";
import { type SourceCase, type Suite, type SuiteInput, suiteSchema } from "../../core/suite/schema.ts";
import { longNumber } from "../../core/suite/template.ts";
import { requireKnownMetrics } from "../metrics/known.ts";
import { findCases } from "./cases/find.ts";
import { withFolderDefaults } from "./folder.ts";
import { expandMatrix, flagEntry, labelOf, uniqueLabels, type WrittenSuite } from "./matrix.ts";
import { openSuite } from "./open.ts";
import { inlineFiles, locate, shortPath } from "./source.ts";

export interface SuiteOverrides {
  repeats?: number;
  /** Replace the suite's backends: each is the label of one of them, `NAME:MODEL`, or an entry in braces. */
  backends?: string[];
  /** Replace the suite's strategies: each is a name, or an entry in braces. */
  agents?: string[];
  /** Leave the matrix out, as a rescore does. */
  scoringOnly?: boolean;
  /** Take a file with no `score`, where only its comparers are used. */
  needsNoScore?: boolean;
  /** Read only what is under test, as at a git revision, whose cases and scorers are not used. */
  cellsOnly?: boolean;
  /** Does not look for the cases, which may be missing. */
  readsNoCases?: boolean;
  /** Changes the suite as it was written, before its matrix is expanded. */
  rewrite?(written: WrittenSuite): void;
}

export interface LoadedSuite {
  suite: Suite;
  registry: Registry;
  /** The path of a case file, a glob, a data set's folder, or the inline cases. */
  cases: string | SourceCase[];
  source: SuiteSource;
  /** For each cell, where in the suite its parts were written. */
  paths: PlacedCell["paths"][];
}

/** Reads a suite and its plugins, and expands its matrix. Its cases are not read yet. */
export async function loadSuite(
  input: string | SuiteInput,
  overrides: SuiteOverrides = {},
): Promise<LoadedSuite> {
  const source = await openSuite(input);
  try {
    return await resolveSuite(source, overrides);
  } catch (error) {
    throw locate(error, source);
  }
}

/** A ranking has every two cells meet, so it takes half as many times the calls as there are cells. */
const rankedCells = 8;

/** A file for `rescore --suite` needs no cases. */
const scoringSchema = suiteSchema.extend({ cases: suiteSchema.shape.cases.default([]) });

/** A suite's cells and plugins, with stand-ins for the keys that the schema requires. */
function underTest(value: unknown): unknown {
  if (!isObject(value)) return value;
  const { prompt, system, matrix, plugins } = value;
  return { prompt, system, matrix, plugins, cases: [{}], score: ["unused"] };
}

/** Applies the amendments, such as a promoted candidate, to a suite that has been read. */
export async function amend(loaded: LoadedSuite): Promise<void> {
  for (const amendment of await loaded.registry.all("amendments"))
    loaded.suite = await amendment.amend(loaded.suite, loaded.source);
}

async function resolveSuite(source: SuiteSource, overrides: SuiteOverrides): Promise<LoadedSuite> {
  const { directory, file } = source;
  const whole = await withFolderDefaults(source);
  const unscored = overrides.needsNoScore && isObject(whole) ? { score: ["unused"], ...whole } : whole;
  const value = overrides.cellsOnly ? underTest(whole) : unscored;
  const written = parseOptions(overrides.scoringOnly ? scoringSchema : suiteSchema, value);
  overrides.rewrite?.(written);
  if (overrides.agents?.length)
    written.matrix.strategy = await Promise.all(overrides.agents.map((flag) => flagEntry("--agent", flag)));

  const plugins = await ambientPlugins();
  for (const [index, name] of written.plugins.entries()) {
    plugins.push(await resolvePlugin(name, directory).catch(rethrowUnder(["plugins", index])));
  }
  const registry = await Registry.open(plugins).catch(rethrowUnder(["plugins"]));
  const placed = overrides.scoringOnly
    ? []
    : await expandMatrix(written, directory, registry, overrides.backends ?? []);

  const scorers = overrides.cellsOnly ? [] : labelled(written.score, "score", source);
  const comparers = written.compare && labelled(written.compare, "compare", source);
  const sections = written.sections && labelled(written.sections, "sections", source);

  requireKnownMetrics({ ...written, scorers });

  const named = typeof written.cases === "string" ? { file: written.cases } : written.cases;
  // A rescore grades the run's own cases, so it has no need to ask the hub for a data set.
  const isUnread =
    overrides.cellsOnly || overrides.readsNoCases || (overrides.scoringOnly && "dataset" in named);
  const found: Pick<LoadedSuite, "cases"> & Pick<Suite, "reading"> = isUnread
    ? { cases: [] }
    : Array.isArray(named)
      ? { cases: inlineCases(source) }
      : await findCases(named as JsonObject, source, registry).catch(rethrowUnder(["cases"]));

  const suite: Suite = {
    name: written.name ?? source.name,
    description: written.description,
    file,
    directory,
    cells: placed.map(({ cell }) => cell),
    reading: found.reading,
    workspace:
      written.workspace &&
      inlineFiles({ use: defaults().workspace, ...written.workspace } as Entry, directory, ["workspace"]),
    repeats: overrides.repeats ?? written.repeats,
    scoring: {
      scorers,
      comparers,
      rankUpTo: comparers && (written.rankUpTo ?? rankedCells),
      sections,
      gate: written.gate,
      unsettled: written.unsettled,
      metrics: written.metrics,
      primary: written.primary,
    },
    groupBy: written.groupBy,
    limits: written.limits,
    revision: written.revision,
    plugins,
  };
  return { suite, registry, cases: found.cases, source, paths: placed.map(({ paths }) => paths) };
}

/** The entries under one key of the suite, each with its files read and a label of its own. */
function labelled(entries: Entry[], key: string, source: SuiteSource): Entry[] {
  const isList = Array.isArray(source.verbatim([key]));
  const labels = uniqueLabels(entries.map((entry, index) => labelOf(entry, [key, index])));
  return entries.map((entry, index) => {
    const written = keepWrittenValues(entry, source, isList ? [key, index] : [key]);
    return { ...inlineFiles(written, source.directory, [key, index]), label: labels[index] ?? entry.use };
  });
}

function rethrowUnder(path: PropertyKey[]): (error: unknown) => never {
  return (error) => {
    throw OptionError.under(path, error);
  };
}

export function inlineCases(source: SuiteSource): SourceCase[] {
  const file = source.file && source.lineOf([]) ? shortPath(source.file) : "cases";
  return ((source.verbatim(["cases"]) ?? []) as JsonObject[]).map((values, index) => ({
    values,
    file,
    line: source.lineOf(["cases", index]) || index + 1,
  }));
}

/**
 * An expected `value: 1.10` is data, like a case's, so it keeps its digits, as does each of a list of them. Within
 * JSON that is expected, only a number that would be rounded does. Other options are YAML's.
 */
function keepWrittenValues<Value extends Json>(
  parsed: Value,
  source: SuiteSource,
  path: Path,
  as?: "text" | "json",
): Value {
  if (!parsed || typeof parsed !== "object") {
    const written = as ? source.verbatim(path) : parsed;
    if (as !== "json") return written as Value;
    const isLong =
      typeof parsed === "number" &&
      typeof written === "string" &&
      /^-?(0|[1-9]\d*)(\.\d+)?$/.test(written) &&
      written.length > 15;
    return (isLong ? longNumber(written) : parsed) as Value;
  }
  if (Array.isArray(parsed))
    return parsed.map((item, index) => keepWrittenValues(item, source, [...path, index], as)) as Value;

  const kept = Object.entries(parsed).map(([key, item]) => {
    const isJson = as !== undefined || (parsed.use === "json" && typeof item === "object");
    const within = as || key === "value" ? (isJson ? "json" : "text") : undefined;
    return [key, keepWrittenValues(item, source, [...path, key], within)];
  });
  return Object.fromEntries(kept) as Value;
}
