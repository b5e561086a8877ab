import { randomUUID } from "node:crypto";
import { dirname, extname, relative } from "node:path";
import { InputError } from "../../../../core/errors.ts";
import { isObject } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { readImage } from "../../../../lib/images.ts";
import { readCases } from "../../../../lib/suites/cases/read.ts";
import { datasetPrefix, datasetTests } from "./datasets.ts";
import { refuseMisplaced } from "./misplaced.ts";
import { pdfText } from "./pdf.ts";
import { testOfRow } from "./rows.ts";
import { type ConfigSource, isCode, isFileReference, listOf, mapOf } from "./source.ts";

/** A test with its defaults, its files read, and one value of each list that expands. */
export interface Test {
  place: string;
  /** Its position among the tests, from 1. */
  number: number;
  description?: string;
  vars: JsonObject;
  assert: JsonObject[];
  threshold?: number;
  options: JsonObject;
  metadata: JsonObject;
  provider?: Json;
  scoringFunction?: Json;
  providerOutput?: Json;
  /** Set if code that has not been run makes the test's variables, or if it stands for tests that code makes. */
  isUnknown?: boolean;
  /** Where something was refused without which the test's other checks must not pass it. */
  gap?: string;
}

const mostCases = 1_000_000;
const testKeys =
  "description vars assert threshold options metadata provider providerOutput assertScoringFunction".split(
    " ",
  );
/** People write these keys, and promptfoo ignores them. Any other unknown key may be a misspelt `assert`. */
const remarks = ["name", "id", "title", "tags", "category", "comment", "note", "notes"];
const optionKeys =
  `provider transform postprocess prefix suffix disableVarExpansion disableDefaultAsserts transformVars
rubricPrompt storeOutputAs disableConversationVar runSerially`.split(/\s/);

export async function readTests(source: ConfigSource, config: JsonObject): Promise<Test[]> {
  const [defaults = {}, second] = await gather(source, config, "defaultTest");
  if (second) source.refusals.add(source.at(second), "defaultTest must be one map, and not a list");
  const { grader } = mapOf(config.commandLineOptions);
  if (grader) defaults.options = { ...mapOf(defaults.options), provider: grader };
  const layered = (await gather(source, config, "tests")).map((test) => [test]);

  for (const scenario of await filesOrMaps(source, config, "scenarios")) {
    source.refuseOthers(scenario, ["description", "config", "tests"], "the scenario's key");
    if (listOf(scenario.config).length === 0)
      source.refusals.add(
        source.at(scenario),
        "a scenario with no config runs none of its tests. Give it one",
      );

    const tests = scenario.tests ? await gather(source, scenario, "tests") : [{}];
    for (const shared of await gather(source, scenario, "config")) {
      for (const test of tests) layered.push([shared, test]);
    }
  }
  if (!config.tests && !config.scenarios) layered.push([]);

  const tests: Test[] = [];
  for (const layers of layered) {
    const place = source.at(layers.at(-1) ?? config);
    const test = merge(defaults, layers, place);
    const combinations = await source.attemptAsync(place, () =>
      transformVars(source, test).then(() => expand(source, test, mostCases - tests.length)),
    );
    for (const vars of combinations ?? []) tests.push({ ...test, vars, number: tests.length + 1 });
    if (!combinations && source.isDeferring) tests.push({ ...test, isUnknown: true });
  }

  const standIn = source.isDeferring && merge(defaults, [], source.at(defaults));
  if (standIn && standIn.assert.length > 0) tests.push({ ...standIn, isUnknown: true });
  return tests;
}

/** The maps under a key, which may also name files that hold them. */
async function filesOrMaps(source: ConfigSource, holder: JsonObject, key: string): Promise<JsonObject[]> {
  const written = holder[key];
  const maps: JsonObject[][] = [];
  for (const [index, item] of listOf(written).entries()) {
    const place = Array.isArray(written) ? source.at(written, index) : source.at(holder, key);
    const { path = item, config } = key === "tests" ? mapOf(item) : {};
    if (isObject(path)) maps.push([path]);
    else
      maps.push(
        (await source.attemptAsync(place, () => readFiles(source, textOf(path), place, config))) ?? [],
      );
  }
  return maps.flat();
}

async function readFiles(
  source: ConfigSource,
  reference: string,
  place: string,
  config?: Json,
): Promise<JsonObject[]> {
  if (reference.startsWith(datasetPrefix)) return datasetTests(source, reference, place);
  if (isCode(reference)) {
    const given = config === undefined ? [] : [await source.withContents(config)];
    const made = await source.made(reference, "tests", "generate_tests", given);
    if (Array.isArray(made) && made.length > 0 && made.every(isObject)) return source.placed(made, place);
    throw new InputError(`${reference} must give a list of tests`);
  }

  const maps: JsonObject[] = [];
  const [pattern = "", sheet = "1"] = reference.split(/(?<=\.xlsx)#/i);
  for (const path of source.find(pattern)) {
    if (/\.(ya?ml|json)$/i.test(path)) {
      for (const item of listOf(await source.document(path))) {
        if (!isObject(item))
          throw new InputError(`${relative(".", path)} must hold a map, or a list of maps`);
        if (typeof item.vars === "string") item.vars = source.find(item.vars, dirname(path));
        maps.push(item);
      }
      continue;
    }

    const isWorkbook = /\.xlsx$/i.test(path);
    const choice: JsonObject = /^\d+$/.test(sheet) ? { position: Number(sheet) } : { sheet };
    if (isWorkbook)
      source.changes.add(
        relative(".", path),
        "numbers, dates and booleans are as their cells show them: 12.5%, and not 0.125",
      );

    for await (const batch of readCases(relative(".", path), [], isWorkbook ? choice : {})) {
      for (const { values, file, line } of batch) {
        const place = `${file}:${line}`;
        const test = extname(path) === ".jsonl" ? values : source.attempt(place, () => testOfRow(values));
        if (test) maps.push(source.placed(test, place));
      }
    }
  }
  return maps;
}

/** The places of the written tests that may have lost a check to a refusal. */
const gaps = new WeakMap<JsonObject, string>();

/** Tests as they are written, checked, and with the files of their `vars` and `assert` read. */
async function gather(source: ConfigSource, holder: JsonObject, key: string): Promise<JsonObject[]> {
  const tests = await filesOrMaps(source, holder, key);
  for (const test of tests) {
    for (const key of remarks.filter((key) => key in test))
      source.changes.add(source.at(test, key), `a test's "${key}" was left out`);
    source.refuseOthers(mapOf(test.options), [...optionKeys, "providers"], "the option");
    if (mapOf(test.options).providers)
      source.changes.add(
        source.at(test.options, "providers"),
        'promptfoo ignores the option "providers". Did you mean "provider"?',
      );

    const refused = source.refusals.added;
    source.refuseOthers(test, [...testKeys, ...remarks], "the test's key");
    if (test.threshold !== undefined && typeof test.threshold !== "number") {
      source.refusals.add(source.at(test, "threshold"), "a threshold must be a number");
    }

    for (const key of ["options", "metadata"].filter((key) => test[key] && !isObject(test[key])))
      source.refusals.add(source.at(test, key), `a test's "${key}" must be a map`);

    const vars = await filesOrMaps(source, test, "vars");
    for (const map of vars) refuseMisplaced(source, map, "vars");
    refuseMisplaced(source, mapOf(test.metadata), "metadata");
    test.vars = Object.assign({}, ...vars);
    test.assert = await filesOrMaps(source, test, "assert");
    if (source.refusals.added > refused) gaps.set(test, source.at(test));
  }
  return tests;
}

function merge(defaults: JsonObject, own: JsonObject[], place: string): Test {
  const layers = [defaults, ...own];
  const merged = (key: string): JsonObject => Object.assign({}, ...layers.map((layer) => mapOf(layer[key])));
  const last = (key: string): Json | undefined => layers.findLast((layer) => layer[key] !== undefined)?.[key];
  const options = merged("options");

  return {
    place,
    number: 0,
    description: textOf(own.findLast(({ description }) => description)?.description) || undefined,
    vars: merged("vars"),
    assert: (options.disableDefaultAsserts ? own : layers).flatMap(
      ({ assert }) => listOf(assert) as JsonObject[],
    ),
    threshold: last("threshold") as number | undefined,
    options,
    metadata: merged("metadata"),
    provider: last("provider"),
    scoringFunction: last("assertScoringFunction"),
    providerOutput: last("providerOutput") || undefined,
    gap: layers.map((layer) => gaps.get(layer)).find(Boolean),
  };
}

async function transformVars(source: ConfigSource, test: Test): Promise<void> {
  const written = test.options.transformVars;
  if (!written) return;

  const given = { vars: test.vars, context: { prompt: {}, uuid: randomUUID() } };
  if (!isFileReference(written)) source.code.require("transformVars is code that makes variables");
  const made = isFileReference(written)
    ? await source.made(written, "variables", "get_transform", Object.values(given))
    : await source.code.evaluate(textOf(written), given);
  if (!isObject(made)) throw new InputError("transformVars must give a map of variables");
  test.vars = { ...test.vars, ...made };
}

/** A variable that code makes, such as a retrieved context. The code is given the test's other variables. */
export async function makeVariables(source: ConfigSource, { vars }: Test, prompts: string[]): Promise<void> {
  for (const [name, written] of Object.entries(vars)) {
    if (!isMadeByCode(written)) continue;

    const results = new Set<string>();
    for (const prompt of prompts) {
      const { output, error } = mapOf(
        await source.made(written, "a variable", "get_var", [name, prompt, vars]),
      );
      if (error || !output)
        throw new InputError(`${written} gave no output${error ? `: ${textOf(error)}` : ""}`);
      results.add(/\.py\b/.test(written) ? textOf(output).trim() : textOf(output));
    }
    if (results.size > 1)
      throw new InputError(`${written} gives each prompt another value, and a case holds one`);
    vars[name] = [...results][0] ?? "";
  }
}

const isMadeByCode = (value: Json): value is string =>
  isFileReference(value) && isCode(value) && !/\.(rb|go|sh)$/.test(value);

/** A list that begins with text, or a pattern of files, makes a case of each value. */
async function expand(
  source: ConfigSource,
  { vars, options, place }: Test,
  room: number,
): Promise<JsonObject[]> {
  let combinations: JsonObject[] = [{}];
  for (const [name, written] of Object.entries(vars)) {
    const expands = Array.isArray(written) && typeof written[0] === "string" && !options.disableVarExpansion;
    if (expands) source.changes.add(place, `the list "${name}" became a case for each of its values`);

    const values: Json[] = [];
    for (const value of expands ? written : [written]) values.push(...(await variableValues(source, value)));

    if (combinations.length * values.length > room) {
      throw new InputError(`the lists of the tests expand to over ${mostCases} cases`);
    }
    combinations = combinations.flatMap((others) => values.map((value) => ({ ...others, [name]: value })));
  }
  return combinations;
}

/** What one written value stands for. A pattern of files stands for several. */
export async function variableValues(source: ConfigSource, written: Json): Promise<Json[]> {
  if (isFileReference(written)) return fileValues(source, written);
  return [typeof written === "string" ? written.replace(/\n$/, "") : await source.withContents(written)];
}

async function fileValues(source: ConfigSource, reference: string): Promise<Json[]> {
  if (isMadeByCode(reference)) return [reference];
  if (/\.pdf$/i.test(reference))
    return Promise.all(source.find(reference).map((path) => pdfText(source, path)));
  if (/\.(svg|mp[34]|wav)$/i.test(reference))
    throw new InputError(
      `${reference} is neither text nor an image that models take. Save what it says as text`,
    );

  if (/\.(png|jpe?g|gif|webp)$/i.test(reference)) {
    const images = await Promise.all(source.find(reference).map((path) => readImage(path, source.directory)));
    return images.map(({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`);
  }

  const read = async (path: string): Promise<string> =>
    /\.ya?ml$/.test(path) ? JSON.stringify(await source.document(path)) : source.text(path).trim();
  return Promise.all(source.find(reference).map(read));
}
