import { InputError } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { withoutEmpty } from "./access.ts";
import { type ConfigSource, isCode, isFileReference, listOf, mapOf } from "./source.ts";
import type { Test } from "./tests.ts";

/**
 * In promptfoo a test can use an earlier one's output, through `storeOutputAs` or `_conversation`. Probe's cases stand
 * alone, so such a case first asks the earlier tests again. Until then a mark stands for each of their outputs.
 */

const mostEarlier = 20;
const marks = /⟦output \d+⟧/g;

const markOf = ({ number }: Test): string => `⟦output ${number}⟧`;
const marksIn = (value: Json): string[] => textOf(value).match(marks) ?? [];
export const usesConversation = (template: string): boolean => /\{[{%][^}]*\b_conversation\b/.test(template);

/** A filter or a condition would be applied to the mark, and not to the output. */
function requirePrintedAsIs(template: string, pattern: string): void {
  const mention = new RegExp(String.raw`(?<![\w.])${pattern}\b`);
  const asIs = new RegExp(String.raw`^\{\{-?\s*${pattern}\s*(\|\s*(dump|safe|trim)\s*)*-?\}\}$`);
  const tag = template.match(/\{\{.*?\}\}|\{%.*?%\}/gs)?.find((one) => mention.test(one) && !asIs.test(one));
  if (tag)
    throw new InputError(`an earlier test's output can only be printed as it is, which ${tag} does not`);
}

export function requirePlainConversation(template: string): void {
  if (/\{[{%][^}]*\.metadata\b/.test(template))
    throw new InputError("_conversation has no metadata in Probe");
  requirePrintedAsIs(template, String.raw`[\w.[\] -]+\.output`);
}

/** Gives a test the marks of the stored outputs that its variables or the prompts name. */
export function addStored(test: Test, stored: Map<string, Test>, prompts: string[]): void {
  const templates = [...prompts, ...Object.values(test.vars).map(textOf)];
  for (const [name, earlier] of stored) {
    if (!templates.some((text) => new RegExp(String.raw`\{[{%][^}]*\b${name}\b`).test(text))) continue;
    for (const template of templates) requirePrintedAsIs(template, name);
    test.vars[name] = markOf(earlier);
  }
}

/** Scorers read the case, which has only the marks. */
export function refuseChecksOnStored(source: ConfigSource, test: Test, stored: Iterable<string>): void {
  if (
    /\b_conversation\b/.test(JSON.stringify(test.assert)) ||
    Object.values(test.vars).map(textOf).some(usesConversation)
  )
    throw new InputError("only a prompt can read _conversation");

  const marked = Object.keys(test.vars).filter((name) => marksIn(test.vars[name] ?? null).length > 0);
  const names = [...stored, ...marked].filter((name) => /^[\w -]+$/.test(name));
  if (names.length === 0) return;

  const textWithin = (value: Json | undefined): string =>
    isFileReference(value) && isCode(value)
      ? source.moduleText(source.module(value))
      : typeof value === "object"
        ? Object.values(value ?? {})
            .map(textWithin)
            .join(" ")
        : textOf(value);
  const isGrounded = test.assert.some(({ type }) => /context-|answer-relevance/.test(textOf(type)));
  const checks = `${textWithin([test.assert, test.options.transform ?? null])} ${isGrounded ? "vars.query vars.context" : ""}`;
  const name = names.find((one) =>
    new RegExp(String.raw`(\{[{%][^}]*|vars\W+(get\W+)?|\{[\w\s,]*)\b${one}\b`).test(checks),
  );
  if (name) throw new InputError(`an assertion cannot read "${name}", which holds an earlier test's output`);
}

/** The tests that have been rendered for one prompt, from which a later test takes those that it needs. */
export class TestChain {
  readonly #steps = new Map<string, { test: Test; step: JsonObject }>();
  readonly #conversations = new Map<string, JsonObject[]>();

  conversationOf({ metadata, options }: Test): JsonObject[] {
    return options.disableConversationVar
      ? []
      : (this.#conversations.get(textOf(metadata.conversationId)) ?? []);
  }

  /** `step` is what the strategy is to ask. Gives the steps that must come first, in order. */
  add(test: Test, step: JsonObject & { prompt: Json }, isConversation: boolean): JsonObject[] {
    const { prompt } = step;
    const { transform = test.options.postprocess, storeOutputAs } = test.options;
    const code = storeOutputAs ? textOf(transform) : "";
    if (code && (isConversation || isFileReference(code) || /\bcontext\b/.test(code)))
      throw new InputError("the transform of a stored output must be inline code that reads only the output");

    const needed = new Set(marksIn(prompt));
    for (const mark of needed) {
      const earlier = this.#steps.get(mark);
      if (!earlier)
        throw new InputError(`the test at ${test.place} needs the output of one that was left out`);
      for (const other of marksIn(earlier.step.prompt ?? null)) needed.add(other);
      if (needed.size > mostEarlier)
        throw new InputError(
          `the test at ${test.place} follows over ${mostEarlier} others. Part them with metadata.conversationId`,
        );
    }
    const first = [...needed].flatMap((mark) => this.#steps.get(mark) ?? []);

    const as = markOf(test);
    this.#steps.set(as, { test, step: { ...step, as, ...withoutEmpty({ transform: code || undefined }) } });
    if (isConversation) {
      const id = textOf(test.metadata.conversationId);
      const input = mapOf(listOf(prompt).at(-1)).content ?? prompt;
      this.#conversations.set(id, [...(this.#conversations.get(id) ?? []), { prompt, input, output: as }]);
    }
    return first.sort((a, b) => a.test.number - b.test.number).map((earlier) => earlier.step);
  }
}
