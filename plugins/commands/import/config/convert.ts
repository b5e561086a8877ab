import { basename } from "node:path";
import { InputError } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { withoutEmpty } from "./access.ts";
import { comparers, derivedSection } from "./across-cells.ts";
import { type CheckContext, Checks } from "./checks.ts";
import { asTranscript, type Structured } from "./code.ts";
import type { Delegates } from "./delegates.ts";
import { Environment } from "./environment.ts";
import { Graders } from "./graders.ts";
import { distinct, matrixKeys, type ProviderCells, pairUp } from "./matrix.ts";
import { addAffixes, prepareVariables, rendererFor } from "./prepare.ts";
import { type PromptfooPrompt, readPrompts } from "./prompts.ts";
import { isApplication, type Provider } from "./provider.ts";
import { isHttp, isScript, readProviders } from "./providers.ts";
import { carryPrompt, type TestCase } from "./render.ts";
import { divideScorers, leaveScorers, type Scored } from "./scoring.ts";
import { simulatedUser } from "./simulated-user.ts";
import { type ConfigSource, listOf, mapOf } from "./source.ts";
import { readTests, type Test } from "./tests.ts";
import { callShape } from "./tools.ts";
import { checkKeys, runOptions } from "./top-level.ts";

export interface Converted {
  /** The suite, without `cases`. */
  suite: JsonObject;
  cases: JsonObject[];
  /** Where each case's test was written. */
  places: string[];
  /** For a live suite, the graders of tests that name none. */
  graders: JsonObject;
  /** The variables that must hold keys. */
  variables: string[];
  /** What --partial left out. */
  unsettled: string[];
}

/** Makes a suite of a promptfoo configuration. */
export async function convert(
  source: ConfigSource,
  config: JsonObject,
  delegates: Delegates,
): Promise<Converted> {
  checkKeys(source, config);
  const environment = new Environment(source, mapOf(config.env), mapOf(config.commandLineOptions).envPath);
  const context = { source, environment, delegates };
  const written = await readPrompts(source, config);
  const named = config.providers ?? config.targets;
  if (!named) source.refusals.add(source.file, "it names no providers");
  const providers = await readProviders(named, source.at(config, "providers"), context);
  const { repeats, settings } = runOptions(source, config);

  const setting: CheckContext = {
    ...context,
    graders: new Graders(context),
    render: await rendererFor(source, config, environment),
    hasMetadata: providers.some(({ id }) => isApplication(id)),
    firstTransform: sharedTransform(providers),
    hasChat: false,
    structured: "never",
    backends: [],
    mixedMetrics: new Set(),
  };

  // Only the code that makes tests can wait for the suite's reader.
  const { live } = source;
  source.isDeferring = Boolean(live) && !source.choices.runCode;
  const all = await readTests(source, config);
  if (live) live.renderPrompts ??= !written.every(isPlain) || all.some(changesPrompt);
  const isRecorded = !live && all.length > 0 && all.every(({ providerOutput }) => providerOutput);
  const failed = await prepareVariables(
    all,
    written.map(({ raw }) => raw),
    setting,
  );
  if (live) refuseUnlive(source, all, live);

  const names = new Set(all.flatMap(({ vars }) => Object.keys(vars)));
  // A live suite names its fields before the variables are known.
  const free = (name: string): string =>
    live ? `promptfoo_${name}` : names.has(name) ? free(`test_${name}`) : name;
  addAffixes(written, all, setting, free);
  if (all.some(({ options }) => options.runSerially)) settings.concurrency = 1;

  const drafts = all.filter((test) => !failed.has(test)).map((test) => caseOf(test, free));
  const hasObjects = all.some(({ providerOutput }) => typeof providerOutput === "object");
  const recorded = isRecorded ? recordOutputs(drafts, free("output"), source) : undefined;
  const prompts = written.flatMap((prompt, index) => {
    const lost = new Set<Test>();
    const carried = carryPrompt(
      prompt,
      drafts,
      setting,
      free(written.length > 1 ? `prompt_${index + 1}` : "prompt"),
      lost,
    );
    // A prompt that no test can fill is at fault itself. Otherwise those tests are.
    if (lost.size > 0 && lost.size === drafts.length && !source.isDeferring) return [];
    for (const test of lost) failed.add(test);
    return carried;
  });

  const paired = await pairUp(providers, prompts);
  const pairings = recorded
    ? paired.slice(0, 1).map((first) => ({ ...first, backend: recorded, prompts: [...prompts.keys()] }))
    : paired;
  const user = await simulatedUser(all, prompts, setting);
  // Another provider's answer says nothing of a test whose own was refused.
  if (!user) for (const test of all.filter(({ provider }) => provider)) test.gap ??= test.place;
  const compare = await comparers(drafts, free("criteria"), setting);
  const sections = derivedSection(source, config);
  const checks = new Checks({
    ...setting,
    ...(user && { firstTransform: asTranscript }),
    hasChat: prompts.some(({ isChat }) => isChat),
    structured: hasObjects ? "maybe" : structureOf(pairings),
    backends: paired.map(({ backend }) => backend),
    mixedMetrics: mixedMetrics(
      drafts.filter(({ test }) => !failed.has(test)),
      setting,
    ),
  });

  const cases: (Scored & TestCase)[] = [];
  for (const draft of drafts)
    if (!failed.has(draft.test)) cases.push({ ...draft, scorers: await checks.of(draft.test) });
  // The assertions of a test that is left out may hold faults too, and all are listed at once.
  source.isGuessing = source.isDeferring;
  for (const test of failed) await checks.of(test);

  const [first] = cases;
  const isRunnable = (first || source.isDeferring) && prompts.length > 0 && pairings.length > 0;
  if (live && !source.isDeferring)
    source.throwIfRefused(
      "Change those tests, or import again with --run-code.",
      "so the suite has no cases",
    );
  if (!isRunnable) source.throwIfRefused("No test, prompt or provider would be left for --partial to write.");
  if (!source.choices.partial) source.throwIfRefused("--partial writes the rest.");
  if (!isRunnable) throw new InputError(`${source.file} needs a test, a prompt and a provider`);

  const unsettled = source.refusals.lines();
  const score =
    live || !first
      ? leaveScorers(cases, free("checks"))
      : divideScorers(cases, await checks.of(first.test, true), free("checks"));
  const fields = [...(live ? [] : names)].filter((name) =>
    cases.every(({ values }) => (values[name] ?? null) !== null),
  );
  const asked = user ? prompts.map((prompt) => ({ ...prompt, system: prompt.text, text: "" })) : prompts;
  const description = textOf(config.description) || undefined;

  return {
    suite: withoutEmpty({
      name: description && description.length <= 60 ? description : basename(source.directory),
      description: description && description.length > 60 ? description : undefined,
      unsettled: unsettled.length > 0 ? unsettled : undefined,
      ...matrixKeys(pairings, asked, settings, fields),
      user,
      repeats,
      score: distinct(score),
      compare,
      sections,
    }),
    cases: cases.map(({ values }) => values),
    places: cases.map(({ test }) => test.place),
    graders: source.isDeferring ? usualGraders(setting) : {},
    variables: [...environment.needed],
    unsettled,
  };
}

/** Where every test has its `providerOutput`, no provider is ever asked. Gives the backend that takes their place. */
function recordOutputs(cases: TestCase[], field: string, source: ConfigSource): Entry {
  for (const { test, values } of cases) {
    values[field] = textOf(test.providerOutput);
    test.providerOutput = undefined;
  }
  source.changes.add(
    source.file,
    "every test has a providerOutput, so one recorded backend stands for the providers",
  );
  return { use: "recorded", field };
}

/** Whether Liquid renders the prompt as Nunjucks does, whatever the variables are. */
const isPlain = ({ raw, isFixed }: PromptfooPrompt): boolean =>
  isFixed && !/\{[{%#]/.test(raw.replace(/\{\{\s*(?!_conversation)\w+\s*\}\}/g, ""));

const changesPrompt = ({ options, providerOutput }: Test): boolean =>
  Boolean(options.prefix || options.suffix || options.storeOutputAs || providerOutput);

/** A live suite is written before its tests are known, so no test may call for another suite. */
function refuseUnlive(source: ConfigSource, tests: Test[], live: { renderPrompts?: boolean }): void {
  for (const test of tests) {
    const isOfSuite = test.provider || test.assert.some(({ type }) => type === "select-best");
    if (isOfSuite || (changesPrompt(test) && !live.renderPrompts))
      source.refusals.add(
        test.place,
        "this test bears on the whole suite, so the import must know all tests: give --run-code",
      );
  }
}

/** Tests that code makes may need either grader, so both are settled now. */
function usualGraders({ graders, source }: CheckContext): JsonObject {
  return { grader: graders.usual("text", source.file), embedder: graders.usual("embedding", source.file) };
}

function caseOf(test: Test, free: (name: string) => string): TestCase {
  const { description, metadata, vars } = test;
  const values = {
    ...withoutEmpty({ [free("description")]: description }),
    ...vars,
    ...withoutEmpty({ [free("metadata")]: metadata }),
  };
  return { test, values };
}

/** Scorers are the same for every backend, so a provider's `transform` can be carried over only if all have it. */
function sharedTransform(providers: Provider[]): string | undefined {
  const having = providers.find(({ transform }) => transform);
  if (!having || providers.every(({ transform }) => transform === having.transform))
    return textOf(having?.transform) || undefined;
  having.source.refusals.add(
    having.place,
    "a provider's transform is carried over only if every provider has the same",
  );
  return undefined;
}

/** A report leaves out of a metric's mean the trials that have only a verdict, so all must give it alike. */
function mixedMetrics(cases: TestCase[], { source, render }: CheckContext): Set<Json | undefined> {
  const forms = new Map<string, string>();
  const mixed = new Set<Json | undefined>();

  const visit = (assertions: JsonObject[], test: Test): void => {
    const named = new Set<string>();
    for (const assertion of assertions) {
      const { metric, type, value, threshold, weight, assert } = assertion;
      visit(listOf(assert).map(mapOf), test);
      const place = source.at(assertion);
      const name = metric ? source.attempt(place, () => render(textOf(metric), test, place)) : "";
      if (!name) continue;

      // One piece of code may give a number, and another a boolean.
      const code = /(javascript|python)$/.test(textOf(type)) && value;
      const form = JSON.stringify([type, code, Array.isArray(value), threshold === undefined, weight === 0]);
      if (named.has(name) || (forms.get(name) ?? form) !== form) mixed.add(name);
      named.add(name);
      forms.set(name, form);
    }
  };
  for (const { test } of cases) visit(test.assert, test);
  return mixed;
}

function structureOf(pairings: ProviderCells[]): Structured {
  const isSure = ({ provider: { config }, backend }: ProviderCells): boolean =>
    mapOf(config.response_format).type === "json_schema" ||
    /^(tool_calls|function_?[cC]all)$/.test(callShape(backend, config) ?? "");
  if (pairings.length > 0 && pairings.every(isSure)) return "always";
  const isCustom = ({ provider, backend }: ProviderCells): boolean =>
    isHttp(provider) || isScript(provider) || backend.use === "script";
  return pairings.some((one) => isSure(one) || isCustom(one)) ? "maybe" : "never";
}
