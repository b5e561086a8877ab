import { InputError } from "../../../../core/errors.ts";
import { isObject, mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { renderTemplate, templateFields, textOf } from "../../../../core/suite/template.ts";
import { isChat, readMessages } from "../../../../lib/conversations/chat-messages.ts";
import { parseJson } from "../../../../lib/transport/index.ts";
import { withoutEmpty } from "./access.ts";
import { requirePlainConversation, TestChain, usesConversation } from "./chains.ts";
import type { CheckContext } from "./checks.ts";
import { toLiquid } from "./nunjucks.ts";
import { type PromptfooPrompt, yamlOf } from "./prompts.ts";
import { mapOf } from "./source.ts";
import type { Test } from "./tests.ts";

/** A test, and the fields of the case that it becomes. */
export interface TestCase {
  test: Test;
  values: JsonObject;
}

const looksLikeChat = (text: string): boolean => /^\s*(\[\s*\{\s*"(role|content)"|- role:)/.test(text);

/**
 * A prompt stays a template where Liquid gives the same text for every case. Any other is rendered now, into the
 * cases' `field`. A case that the prompt fails on is added to `failed`.
 */
export function carryPrompt(
  prompt: PromptfooPrompt,
  cases: TestCase[],
  setting: CheckContext,
  field: string,
  failed: Set<Test>,
): PromptfooPrompt {
  const { source } = setting;
  const { place } = prompt;
  const planField = `${field}_plan`;
  const isConversation = usesConversation(prompt.raw);
  const isChained = isConversation || cases.some(({ test }) => test.options.storeOutputAs);

  let hasPlan = Boolean(source.live?.renderPrompts);
  const addPlan = ({ test, values }: TestCase, parts: Record<string, unknown> = {}): void => {
    const plan = withoutEmpty({ ...parts, output: test.providerOutput && textOf(test.providerOutput) });
    if (Object.keys(plan).length === 0) return;
    values[planField] = plan;
    hasPlan = true;
  };
  const planned = (carried: PromptfooPrompt): PromptfooPrompt => ({
    ...carried,
    plan: hasPlan ? planField : undefined,
  });

  if (prompt.function && isChained)
    source.refusals.add(place, "a prompt that code makes cannot be given an earlier test's output");
  const mayStay = prompt.isFixed && !isChained && !source.live?.renderPrompts;
  const translated = prompt.function ? prompt : mayStay && asLiquid(prompt, cases, setting);
  if (translated) {
    for (const one of cases) addPlan(one);
    return planned(translated);
  }

  source.changes.add(place, `Liquid cannot say this prompt, so each case holds it whole, as "${field}"`);
  const chain = new TestChain();
  let isAnyChat = Boolean(source.live) && prompt.isChat;
  for (const one of cases) {
    const { test, values } = one;
    const isCarried = source.attempt(place, () => {
      if (isConversation) requirePlainConversation(prompt.raw);
      const vars = { ...test.vars, ...(isConversation && { _conversation: chain.conversationOf(test) }) };
      const { prompt: rendered, imageUrls } = renderWhole(prompt, { ...test, vars }, setting);
      const output = test.providerOutput && textOf(test.providerOutput);
      const step = { prompt: rendered, ...withoutEmpty({ imageUrls, output }) };
      const earlier = isChained ? chain.add(test, step, isConversation) : [];

      if (imageUrls)
        source.changes.add(place, "Probe downloads an image's URL for each trial, and sends the image");
      if (earlier.length > 0)
        source.changes.add(
          test.place,
          "this case stands alone, so it first asks again the tests whose outputs it uses",
        );
      addPlan(one, { imageUrls, earlier: earlier.length > 0 ? earlier : undefined });
      values[field] = rendered;
      isAnyChat ||= Array.isArray(rendered);
      return true;
    });
    if (!isCarried) failed.add(test);
  }
  return planned({ ...prompt, isChat: isAnyChat, system: undefined, history: [], text: `{{ ${field} }}` });
}

/** Renders each text both ways for every case, so that a translation that means something else is caught. */
function asLiquid(
  prompt: PromptfooPrompt,
  cases: TestCase[],
  setting: CheckContext,
): PromptfooPrompt | undefined {
  const { source, environment, render } = setting;
  const { place } = prompt;
  const blanks: [TestCase, string][] = [];

  function translate(template: string): string {
    const liquid = toLiquid(environment.fill(template, place));
    const fields = templateFields(liquid);

    for (const one of cases) {
      const missing = fields.filter((field) => (one.values[field] ?? null) === null);
      blanks.push(...missing.map((field): [TestCase, string] => [one, field]));

      const rendered = renderTemplate(liquid, {
        ...one.values,
        ...Object.fromEntries(missing.map((field) => [field, ""])),
      });
      const isEmpty = template === prompt.text && !rendered.trim();
      if (
        isEmpty ||
        rendered !== render(template, one.test, place) ||
        (!prompt.isChat && looksLikeChat(rendered))
      )
        throw new InputError("the translation does not serve");
    }
    return liquid;
  }

  try {
    const system = prompt.system && translate(prompt.system);
    const history = prompt.history.map(({ role, content }) => ({ role, content: translate(content) }));
    const text = translate(prompt.text);
    for (const [{ test, values }, field] of blanks) {
      values[field] = "";
      source.changes.add(test.place, `the test has no "${field}", so its case has an empty one`);
    }
    return { ...prompt, system, history, text };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** promptfoo renders each string of a prompt that is JSON, and any other prompt as a whole before it looks for a chat. */
function renderWhole(
  { raw, place, isChat: isMeantAsChat }: PromptfooPrompt,
  test: Test,
  { render }: CheckContext,
): { prompt: Json; imageUrls?: string[] } {
  const document = parseJson(raw);
  const rendered =
    document && typeof document === "object"
      ? JSON.stringify(
          mapStrings(document, (text) => render(text, test, place)),
          null,
          2,
        )
      : render(raw, test, place);
  if (!rendered.trim()) throw new InputError(`the prompt is empty for the test at ${test.place}`);
  if (!isMeantAsChat && !looksLikeChat(rendered)) return { prompt: rendered };

  const chat = rendered.trimStart().startsWith("- role:") ? yamlOf(rendered) : parseJson(rendered);
  if (!isChat(chat))
    throw new InputError(`the prompt is no valid list of messages for the test at ${test.place}`);

  const messages = chat.map(respelt);
  const imageUrls = takeImageUrls(mapOf(messages.at(-1)));
  if (!/^(user|tool)$/.test(readMessages(messages).at(-1)?.role ?? ""))
    throw new InputError("a chat prompt must end with the user");
  return { prompt: messages, imageUrls: imageUrls.length > 0 ? imageUrls : undefined };
}

/** Takes the images out of a message that has one by its address. Probe's messages hold only the images themselves. */
function takeImageUrls(message: JsonObject): string[] {
  const urlOf = (part: Json): string => textOf(mapOf(mapOf(part).image_url).url);
  const parts = Array.isArray(message.content) ? message.content : [];
  if (!parts.some((part) => /^https?:/.test(urlOf(part)))) return [];

  // A prompt may not be empty, so a mark that the strategy removes stands for images that come with no text.
  const others = parts.filter((part) => !urlOf(part));
  message.content = others.length > 0 ? others : "⟦image⟧";
  return parts.map(urlOf).filter(Boolean);
}

/** Brings Gemini's and Adaline's messages into OpenAI's shape. */
function respelt(message: JsonObject): JsonObject {
  if (!isObject(message)) return message;
  const { parts, ...rest } = message;
  const content = parts ?? rest.content;
  const role = rest.role === "model" ? "assistant" : (rest.role ?? null);
  return Array.isArray(content) ? { ...rest, role, content: content.map(respeltPart) } : message;
}

function respeltPart(part: Json): Json {
  if (!isObject(part)) return part;
  if (part.modality === "text" || (!part.type && "text" in part))
    return { type: "text", text: part.text ?? part.value ?? "" };

  const image =
    part.inline_data ??
    part.inlineData ??
    part.source ??
    (part.modality === "image" ? part.value : part.image_url);
  if (!isObject(image) || (part.type && !textOf(part.type).includes("image"))) return part;

  // An image file's variable is a data URL, which a prompt for an older promptfoo wraps as if it were bare base64.
  const data = textOf(image.url ?? image.data ?? image.base64).replace(
    /^data:[\w/.+-]+;base64,(?=data:)/,
    "",
  );
  const type = textOf(image.media_type ?? image.mime_type ?? image.mimeType).replace(/^(image\/)?/, "image/");
  return { type: "image_url", image_url: { url: /^\w+:/.test(data) ? data : `data:${type};base64,${data}` } };
}
