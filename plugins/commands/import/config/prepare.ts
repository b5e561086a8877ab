import { InputError, messageOf } from "../../../../core/errors.ts";
import type { JsonObject } from "../../../../core/plugin/model.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { loadExport } from "../../../../lib/user-code/functions.ts";
import { addStored, refuseChecksOnStored } from "./chains.ts";
import type { CheckContext } from "./checks.ts";
import type { Environment } from "./environment.ts";
import { openNunjucks } from "./nunjucks.ts";
import type { PromptfooPrompt } from "./prompts.ts";
import { type ConfigSource, mapOf } from "./source.ts";
import { makeVariables, type Test } from "./tests.ts";
import { resolveVariables } from "./variables.ts";

/** Works out the variables that promptfoo would render each test's prompts with. */

/** Gives the tests whose variables cannot be had. */
export async function prepareVariables(
  tests: Test[],
  prompts: string[],
  setting: CheckContext,
): Promise<Set<Test>> {
  const { source, environment, render, firstTransform } = setting;
  const failed = new Set(tests.filter(({ isUnknown }) => isUnknown));
  const stored = new Map<string, Test>();

  for (const test of tests.filter(({ isUnknown }) => !isUnknown)) {
    const { vars, place } = test;
    const name = textOf(test.options.storeOutputAs);
    const isReady = await source.attemptAsync(place, async () => {
      if (name && (firstTransform || !/^\w+$/.test(name)))
        throw new InputError("storeOutputAs needs a plain name, and providers with no transform");
      addStored(test, stored, prompts);
      await makeVariables(source, test, prompts);
      resolveVariables(
        vars,
        (template) => render(template, test, place),
        (text) => environment.fill(text, place),
      );
      refuseChecksOnStored(source, test, stored.keys());
      return true;
    });
    if (!isReady) failed.add(test);
    if (name) stored.set(name, test);
  }
  requireOwnIds(
    source,
    tests.filter((test) => !failed.has(test)),
    failed,
  );
  return failed;
}

export async function rendererFor(
  source: ConfigSource,
  config: JsonObject,
  environment: Environment,
): Promise<CheckContext["render"]> {
  const filters: Parameters<typeof openNunjucks>[1] = {};
  const named = Object.entries(mapOf(config.nunjucksFilters));
  for (const [name, path] of source.choices.runCode ? named : []) {
    await source.attemptAsync(source.at(config, "nunjucksFilters"), async () => {
      filters[name] = await loadExport(source.find(textOf(path))[0] ?? "", undefined, source.directory).catch(
        (error) => {
          throw new InputError(messageOf(error));
        },
      );
    });
  }

  const render = openNunjucks((what) => source.code.require(what), filters);
  const asJson = 'a whole list or map is printed as JSON, and not as "a,b" or "[object Object]"';
  return (template, { vars }, place) => {
    const used = template.match(/(?<=\|\s*|\bfilter\s+)\w+/g) ?? [];
    const [filter] = named.find(([name]) => used.some((word) => word === name)) ?? [];
    if (filter) source.code.require(`the filter "${filter}" is code`);
    return render(environment.fill(template, place), vars, () => source.changes.add(place, asJson));
  };
}

/** A prefix or suffix that every test has joins the prompt. One that varies becomes a field. */
export function addAffixes(
  prompts: PromptfooPrompt[],
  tests: Test[],
  { source, render }: CheckContext,
  free: (name: string) => string,
): void {
  const [prefix, suffix] = ["prefix", "suffix"].map((key) => {
    const texts = tests.map(({ options }) => textOf(options[key]));
    if (new Set(texts).size <= 1) return texts[0] ?? "";

    for (const test of tests) {
      test.vars[free(key)] =
        source.attempt(test.place, () => render(textOf(test.options[key]), test, test.place)) ?? "";
    }
    return `{{ ${free(key)} }}`;
  });

  for (const prompt of prompts) {
    if (prompt.isChat && (prefix || suffix))
      source.refusals.add(prompt.place, "a chat prompt takes no prefix or suffix");
    if (prompt.isChat) continue;
    prompt.text = `${prefix}${prompt.text}${suffix}`;
    prompt.raw = prompt.text;
  }
}

function requireOwnIds(source: ConfigSource, tests: Test[], failed: Set<Test>): void {
  const seen = new Set<string>();
  for (const test of tests) {
    const id = textOf(test.vars.id);
    if (id && seen.has(id)) {
      source.refusals.add(
        test.place,
        'the variable "id" names a case in Probe, and this one repeats. Rename the variable',
      );
      failed.add(test);
    }
    seen.add(id);
  }
}
