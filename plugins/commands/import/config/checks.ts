import { InputError } from "../../../../core/errors.ts";
import { isObject, jsonOrText, mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { withoutEmpty } from "./access.ts";
import { type Assertion, needsNoValue, translations, typeOf } from "./assertions.ts";
import { asTranscript, contextPath, functionOptions, type Structured, structureAfter } from "./code.ts";
import { type Delegates, mayDelegate } from "./delegates.ts";
import { type Environment, isWrittenKey } from "./environment.ts";
import { NoCounterpart } from "./findings.ts";
import type { Graders } from "./graders.ts";
import { literal, toLiquid } from "./nunjucks.ts";
import { missingCheck, requireValid, sharingMetrics, type Weighed } from "./scoring.ts";
import { type ConfigSource, isFileReference, listOf, mapOf } from "./source.ts";
import type { Test } from "./tests.ts";
import { validCalls } from "./tools.ts";

const assertionKeys = "type value threshold weight metric provider config transform rubricPrompt".split(" ");
/** People write these keys, and promptfoo ignores them. Any other unknown key may be a misspelt one. */
const ignoredKeys = "description name id label message comment note reason ignoreCase caseSensitive".split(
  " ",
);

const transformOf = ({ options }: Test): Json | undefined => options.transform ?? options.postprocess;

export interface CheckContext {
  source: ConfigSource;
  environment: Environment;
  graders: Graders;
  delegates: Delegates;
  backends: Entry[];
  /** Code that changes the output before any of a test's own does. */
  firstTransform?: string;
  /** The metrics that may have a value in some tests and only a verdict in others. */
  mixedMetrics: Set<Json | undefined>;
  structured: Structured;
  /** Whether a prompt is a list of messages, which promptfoo gives to code as JSON. */
  hasChat: boolean;
  /** Whether a provider may return `metadata`, which Probe keeps in a trial's data. */
  hasMetadata: boolean;
  /** Renders Nunjucks for a test, as promptfoo does. */
  render(template: string, test: Test, place: string): string;
}

/** Makes the scorers of a test. */
export class Checks {
  readonly #setting: CheckContext;

  constructor(setting: CheckContext) {
    this.#setting = setting;
  }

  /** With `asTemplates`, their text is Liquid that may serve other cases too. Otherwise it is this case's. */
  async of(test: Test, asTemplates = false): Promise<Entry[]> {
    const { source } = this.#setting;
    const missing = test.gap ? [missingCheck(test.gap)] : [];
    if (test.assert.length === 0) {
      if (test.gap) return missing;

      source.changes.add(
        test.place,
        "a test with no assertion passes in promptfoo. Here it is run, and left ungraded",
      );
      return [{ use: "ungraded" }];
    }

    let scorers = await this.#set(test.assert, test.threshold, test, asTemplates);
    if (test.scoringFunction) {
      const reference = textOf(test.scoringFunction);
      const decider = source.attempt(test.place, () => source.module(reference));
      if (!decider) return [missingCheck(test.place)];
      scorers = [
        { use: "decide", function: decider, ...withoutEmpty({ threshold: test.threshold }), scorers },
      ];
    }

    const { firstTransform } = this.#setting;
    for (const transform of [transformOf(test), firstTransform].filter(Boolean)) {
      const after = transform === firstTransform ? undefined : firstTransform;
      const options = source.attempt(test.place, () =>
        transform === asTranscript
          ? { function: transform }
          : this.#code(textOf(transform), "transform", test.place, after),
      );
      if (!options) return [missingCheck(test.place)];
      scorers = scorers.map(({ label, ...scorer }) => ({
        use: "transform",
        ...withoutEmpty({ label }),
        ...options,
        scorer,
      }));
    }
    return [...scorers, ...missing];
  }

  async #set(
    assertions: JsonObject[],
    threshold: number | undefined,
    test: Test,
    asTemplates: boolean,
    isNested = false,
  ): Promise<Entry[]> {
    const { source, mixedMetrics } = this.#setting;
    const each: Weighed[] = [];
    for (const assertion of assertions) {
      const place = source.at(assertion);
      const entry = await source.attemptAsync(place, () => this.#one(assertion, test, asTemplates));
      each.push({ scorer: entry ?? missingCheck(place), weight: Number(assertion.weight ?? 1) });
    }

    const joined = sharingMetrics(each, mixedMetrics);
    const [scorers, weights] = [joined.map(({ scorer }) => scorer), joined.map(({ weight }) => weight)];
    if (threshold === undefined && !isNested) {
      // A weight of 0 is measured, and cannot fail.
      return scorers.map((scorer, index) => {
        const { label, ...bare } = scorer;
        return weights[index] === 0
          ? { use: "weighted", ...withoutEmpty({ label }), threshold: 0, scorers: [bare] }
          : scorer;
      });
    }

    if (
      assertions.some((assertion) =>
        /^(llm-rubric|similar)|^not-(javascript|python)/.test(textOf(assertion.type)),
      )
    ) {
      const message =
        "in a weighted mean, a judge with no threshold and a list of similar values count 0 or 1, and not- counts 1 less the score";
      source.changes.add(test.place, message);
    }
    const entry = {
      use: "weighted",
      ...withoutEmpty({ threshold, weights: weights.every((weight) => weight === 1) ? undefined : weights }),
      scorers,
    };
    if (!weights.some(Boolean)) source.refusals.add(test.place, "a weighted mean needs a weight above 0");
    return [entry];
  }

  async #one(written: JsonObject, test: Test, asTemplates: boolean): Promise<Entry> {
    const { source, render } = this.#setting;
    const place = source.at(written);
    const type = typeOf(written);
    const isSet = written.type === "assert-set";
    const translate = Object.hasOwn(translations, type) ? translations[type] : undefined;
    if (!translate && !isSet && !mayDelegate.test(type))
      throw new InputError(`the assertion "${textOf(written.type)}" has no counterpart in Probe`);

    const refused = source.refusals.added;
    source.refuseOthers(
      written,
      isSet
        ? ["type", "assert", "threshold", "weight", "metric", ...ignoredKeys]
        : [...assertionKeys, ...ignoredKeys, ...(type.startsWith("context-") ? ["contextTransform"] : [])],
      "the assertion's key",
    );
    // Without a key such as a misspelt threshold, it would be a weaker check.
    const isWeakened = source.refusals.added > refused;
    for (const key of ignoredKeys.filter((key) => key in written))
      source.changes.add(
        source.at(written, key),
        `promptfoo ignores an assertion's "${key}", so it was left out`,
      );
    for (const key of ["threshold", "weight"]) {
      if (written[key] !== undefined && typeof written[key] !== "number")
        throw new InputError(`${key} must be a number`);
    }

    let entry: Entry;
    if (!isSet) {
      const needsValue =
        translate && !needsNoValue.test(type) && !(type === "llm-rubric" && test.options.rubricPrompt);
      if (needsValue && (written.value ?? null) === null) throw new InputError(`${type} needs a value`);

      const assertion = await this.#assertion(written, test, asTemplates);
      try {
        if (!translate) throw new NoCounterpart(`the assertion "${textOf(written.type)}"`);
        entry = await translate(assertion);
      } catch (error) {
        if (!(error instanceof NoCounterpart && mayDelegate.test(type) && source.choices.viaPromptfoo))
          throw error;
        entry = await this.#delegated(written, test, assertion);
      }
      if (!asTemplates) await requireValid(entry);
    } else {
      const members = listOf(written.assert);
      if (!members.every(isObject)) throw new InputError("write out each assertion of a set, as a map");
      [entry] = (await this.#set(
        members,
        written.threshold as number | undefined,
        test,
        asTemplates,
        true,
      )) as [Entry];
    }

    if (isWeakened) entry = missingCheck(place);
    if (type !== written.type) entry = { use: "not", scorer: entry, allowEmpty: true };
    if (written.transform)
      entry = {
        use: "transform",
        ...this.#code(
          textOf(written.transform),
          "transform",
          place,
          transformOf(test) ?? this.#setting.firstTransform,
        ),
        scorer: entry,
      };

    const { use, ...options } = entry;
    return written.metric ? { use, label: render(textOf(written.metric), test, place), ...options } : entry;
  }

  async #delegated(
    written: JsonObject,
    test: Test,
    { value, threshold, config, text }: Assertion,
  ): Promise<Entry> {
    const { source, graders, delegates } = this.#setting;
    const type = typeOf(written);
    const kind = ({ similar: "embedding", classifier: "classification", moderation: "moderation" } as const)[
      type.split(":")[0] ?? ""
    ];
    const grader =
      kind && (await graders.provider(kind, written.provider ?? test.options.provider, source.at(written)));

    source.decisions.add(
      source.at(written),
      `the promptfoo package runs the assertion ${type}. Keep it installed`,
    );
    const rendered = value === null ? undefined : mapStrings(value, text);
    return delegates.scorer(withoutEmpty({ type, value: rendered, threshold, config }), grader);
  }

  async #assertion(written: JsonObject, test: Test, asTemplates: boolean): Promise<Assertion> {
    const { source, environment, graders, render } = this.#setting;
    const place = source.at(written);
    const isCode = /^(javascript|python)$/.test(typeOf(written));

    // A file's text is no template.
    const fromFiles = new Set<Json>();
    const read = async (piece: Json): Promise<Json> => {
      if (!isFileReference(piece) || isCode) return piece;
      const content = await source.content(piece);
      for (const part of [content].flat()) fromFiles.add(part);
      return content;
    };
    const given = written.value ?? null;
    const value = Array.isArray(given) ? await Promise.all(given.map(read)) : await read(given);

    const text = (piece: Json | undefined): string => {
      if (typeof piece !== "string" || fromFiles.has(piece))
        return asTemplates ? literal(textOf(piece)) : textOf(piece);
      return asTemplates ? toLiquid(environment.fill(piece, place)) : render(piece, test, place);
    };
    const grader = written.provider ?? test.options.provider;
    const transform = written.transform ?? transformOf(test) ?? this.#setting.firstTransform;

    return {
      value,
      threshold: written.threshold as number | undefined,
      negated: typeOf(written) !== written.type,
      config: mapStrings(written.config, (setting, path) => {
        // A short secret is a word that the output must not give away.
        if (setting.length < 16 || !isWrittenKey(String(path.at(-1)), setting))
          return environment.fill(setting, place);
        throw new InputError(`config.${path.join(".")} holds a key. Have the code read it from a variable`);
      }),
      text,
      variable(name) {
        if (!test.vars[name]) throw new InputError(`this assertion needs the variable "${name}"`);
        return text(`{{ ${name} }}`);
      },
      optional: (name) => (test.vars[name] ? text(`{{ ${name} }}`) : undefined),
      async rubricPrompt() {
        const given = written.rubricPrompt ?? test.options.rubricPrompt;
        if (!given) return undefined;

        source.changes.add(
          place,
          "rubricPrompt is now the rubric of Probe's judge, which has its own form of reply",
        );
        const parts = listOf(jsonOrText(textOf(await source.withContents(given))));
        const template = parts.map((part) => textOf(mapOf(part).content ?? part)).join("\n\n");
        const rubric = render(textOf(value), test, place);
        const own = {
          output: "(the output)",
          completion: "(the output)",
          input: "(the prompt)",
          rubric,
          ideal: rubric,
          criteria: rubric,
        };
        const rendered = render(template, { ...test, vars: { ...own, ...test.vars } }, place);
        return asTemplates ? literal(rendered) : rendered;
      },
      validCalls: () => validCalls(this.#setting.backends),
      contextAt: written.contextTransform
        ? contextPath(textOf(written.contextTransform), this.#setting)
        : undefined,
      code: (language) => this.#code(render(textOf(value), test, place), language, place, transform),
      judge: () => graders.of("text", grader, place) as Promise<Entry>,
      embeddings: () => graders.of("embedding", grader, place),
      note: (message) => source.changes.add(place, message),
    };
  }

  /** `after` is the transform whose result the code is given. */
  #code(code: string, use: string, place: string, after?: Json): JsonObject {
    const { source, structured, hasChat, hasMetadata } = this.#setting;
    // To a transform, promptfoo gives the prompt as an object.
    const hasPrompt = use !== "transform" && !hasChat;
    return functionOptions(source, code, use === "python" ? use : "javascript", {
      contextKeys: ["vars", ...(hasPrompt ? ["prompt"] : []), "config", ...(hasMetadata ? ["metadata"] : [])],
      structured: after ? structureAfter(textOf(after)) : structured,
      place,
    });
  }
}
