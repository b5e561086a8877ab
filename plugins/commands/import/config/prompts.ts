import { basename, extname } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { isDynamicPattern } from "tinyglobby";
import { parseDocument } from "yaml";
import { z } from "zod";
import { InputError } from "../../../../core/errors.ts";
import { isObject } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { parseJson } from "../../../../lib/transport/index.ts";
import { parseJsonTemplate } from "./nunjucks.ts";
import { type ConfigSource, isCode, isFileReference, listOf, mapOf } from "./source.ts";

const chatSchema = z
  .array(z.strictObject({ role: z.enum(["system", "developer", "user", "assistant"]), content: z.string() }))
  .min(1);

/** A promptfoo prompt, whose texts are still Nunjucks. */
export interface PromptfooPrompt {
  label?: string;
  /** The prompt as the configuration names it. */
  id: string;
  place: string;
  /** Settings for the provider that is given this prompt. */
  config: JsonObject;
  /** The code that makes the prompt for each trial. */
  function?: JsonObject;
  /** The case field that says what else to do than ask the prompt, for the strategy `promptfoo`. */
  plan?: string;
  /** The whole template. */
  raw: string;
  isChat: boolean;
  /** Whether the parts below stand for `raw`, as they do unless a chat has loops, images or the like. */
  isFixed: boolean;
  system?: string;
  history: { role: string; content: string }[];
  text: string;
}

export async function readPrompts(source: ConfigSource, config: JsonObject): Promise<PromptfooPrompt[]> {
  const written = config.prompts ?? "{{ prompt }}";
  const items = isObject(written)
    ? Object.entries(written).map(([raw, label]) => ({ raw, label }))
    : listOf(written);

  const prompts: PromptfooPrompt[] = [];
  for (const [index, item] of items.entries()) {
    const place = Array.isArray(written) ? source.at(written, index) : source.at(config, "prompts");
    const given: JsonObject = isObject(item) ? item : { raw: item };
    source.refuseOthers(given, ["id", "raw", "label", "config"], "the prompt's key");

    const label = textOf(given.label) || undefined;
    const id = textOf(given.raw ?? given.id);
    await source.attemptAsync(place, async () => {
      const shared = {
        id: textOf(given.id ?? id),
        place,
        config: mapOf(await source.withContents(given.config ?? {})),
      };
      const isFunction = isPath(id) && isCode(id);
      if (isFunction) prompts.push({ ...shared, ...madeByCode(source, id, label) });

      const texts = isFunction ? [] : await textsOf(source, id);
      for (const { name, raw } of texts) {
        const joined = label && texts.length !== 1 ? `${label}: ${name}` : (label ?? name);
        prompts.push({ label: joined, ...shared, raw, ...partsIn(raw) });
      }
    });
  }
  return prompts;
}

function isPath(raw: string): boolean {
  const hasEnding = /\.(txt|md|j2|jsonl?|ya?ml|csv)$/.test(raw) || isCode(raw);
  return (
    isFileReference(raw) ||
    (!/\s|\{\{/.test(raw) &&
      (hasEnding || /^\w+:\/\//.test(raw) || (raw.includes("/") && isDynamicPattern(raw))))
  );
}

type Parts = Pick<PromptfooPrompt, "isChat" | "isFixed" | "system" | "history" | "text">;

/** The function is called for each trial, so that a change to it is a change to what is tested. */
function madeByCode(
  source: ConfigSource,
  reference: string,
  label?: string,
): Parts & { label: string; raw: string; function: JsonObject } {
  const code = source.module(reference);
  if (!/\.([cm]?[jt]s|py)$/.test(code.module) || (code.module.endsWith(".py") && !code.name))
    throw new InputError("code that makes a prompt must be a function: name it, as in file://prompt.py:make");
  if (/\{%-?\s*(if|for|set)\b|\{\{\s*[\w.]+\s*\|/.test(source.moduleText(code)))
    throw new InputError(
      "in a prompt that code makes, Probe fills in only a plain {{ name }}. Move tags and filters into the code",
    );

  const name = [basename(code.module), code.name].filter(Boolean).join(":");
  const text = `(${name} makes the prompt.)`;
  return { label: label ?? name, function: code, raw: text, text, isChat: true, isFixed: true, history: [] };
}

async function textsOf(source: ConfigSource, raw: string): Promise<{ name?: string; raw: string }[]> {
  if (raw.startsWith("exec:"))
    throw new InputError("a prompt that a program prints cannot be carried over. Make it a function");
  if (!isPath(raw)) return [{ raw }];

  const texts: { name?: string; raw: string }[] = [];
  for (const path of source.find(raw)) {
    if (/\.csv$/i.test(path)) {
      texts.push(...rowsOf(source.text(path)));
      continue;
    }
    const parts = await partsOf(source, path);
    const stem = basename(path, extname(path));
    texts.push(
      ...parts.map((raw, index) => ({ name: parts.length > 1 ? `${stem} ${index + 1}` : stem, raw })),
    );
  }
  return texts;
}

/** A table has the columns `prompt` and `label`. Without a comma in it, the file has a prompt on each line. */
function rowsOf(text: string): { name?: string; raw: string }[] {
  if (!text.includes(",")) {
    const lines = text
      .split(/\r?\n/)
      .filter((line, index) => line.trim() && (index > 0 || line.trim() !== "prompt"));
    return lines.map((raw) => ({ raw }));
  }

  try {
    const rows: Record<string, string>[] = parseCsv(text, {
      columns: true,
      trim: true,
      skip_empty_lines: true,
    });
    return rows.map(({ prompt, label }) => ({
      name: label || undefined,
      raw: z.string().min(1).parse(prompt),
    }));
  } catch {
    throw new InputError("a table of prompts must be valid CSV, with the column prompt filled in each row");
  }
}

async function partsOf(source: ConfigSource, path: string): Promise<string[]> {
  const text = source.text(path);
  const extension = extname(path).toLowerCase();
  const filled = (parts: string[]): string[] => parts.map((part) => part.trim()).filter(Boolean);

  if (extension === ".txt") return filled(text.replaceAll("\r\n", "\n").split(/^[ \t]*---[ \t]*$/m));
  if (extension === ".md" || extension === ".j2") return [text];
  if (extension === ".jsonl") return filled(text.split("\n"));
  if (extension === ".json") {
    const parsed = parseJson(text);
    return [parsed === undefined ? text : JSON.stringify(await source.withContents(parsed))];
  }
  // A chat in YAML may have loops, and is then YAML only once it is rendered.
  if (/^\.ya?ml$/.test(extension) && /^\s*\{%/m.test(text) && yamlOf(text) === undefined) return [text];
  if (/^\.ya?ml$/.test(extension))
    return [JSON.stringify(await source.withContents(await source.document(path)))];
  throw new InputError(
    `a prompt file ends in .txt, .md, .j2, .json, .jsonl, .csv or .yaml, which ${basename(path)} does not`,
  );
}

function partsIn(raw: string): Parts {
  const isYaml = raw.trimStart().startsWith("- role:");
  const parsed: Json | undefined = isYaml ? yamlOf(raw) : parseJsonTemplate(raw);
  const isChat = isYaml || (/^\s*\[/.test(raw) && /"role"\s*:/.test(raw));
  const whole = { isChat, isFixed: false, history: [], text: raw };
  if (!isChat) return { ...whole, isFixed: typeof parsed !== "object" || !raw.includes("{{") };

  const messages = chatSchema.safeParse(parsed).data ?? [];
  const isSystem = ({ role }: { role: string }): boolean => role === "system" || role === "developer";
  const system = messages[0] && isSystem(messages[0]) ? messages.shift()?.content : undefined;
  const last = messages.pop();
  if (last?.role !== "user" || messages.some(isSystem)) return whole;
  return { isChat, isFixed: true, system, history: messages, text: last.content };
}

export function yamlOf(text: string): Json | undefined {
  const document = parseDocument(text);
  return document.errors.length === 0 ? document.toJS() : undefined;
}
