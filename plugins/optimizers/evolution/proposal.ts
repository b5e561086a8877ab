import type { Json } from "../../../core/plugin/model.ts";
import type { Rollout, SearchModule } from "../../../core/plugin/optimizer.ts";
import { textOf } from "../../../core/suite/template.ts";
import { fenced } from "../../../core/terminal.ts";
import { fileNameOf } from "../../../lib/search/paths.ts";
import { fieldsOf, hasFrontMatter } from "../../../lib/search/refusal.ts";
import { stageIn } from "../../../lib/search/stage.ts";

/** What the reflection model is asked, and how its reply is read. */

export type TextModule = Extract<SearchModule, { kind: "text" }>;

const shownCharacters = 3000;

function clipped(text: string): string {
  const half = shownCharacters / 2;
  return text.length <= shownCharacters ? text : `${text.slice(0, half)}\n[...]\n${text.slice(-half)}`;
}

/** The stage's own report comes apart from the rest, so that no long report of another stage can crowd it out. */
function reportedIn(data: Json | undefined, module: TextModule): string[] {
  if (data === undefined || textOf(data) === "{}") return [];

  const stage = stageIn(data, module);
  const whole = `All that the program reported:\n${clipped(textOf(data))}`;
  return stage === undefined
    ? [whole]
    : [`What the program reported about the stage that uses this text:\n${clipped(textOf(stage))}`, whole];
}

export function reflectionRequest(
  module: TextModule,
  start: string,
  current: string,
  rollouts: Rollout[],
  wasTooLong = false,
): string {
  const examples = rollouts.map(({ trace, score }, position) =>
    [
      `## Example ${position + 1} (${trace?.aim ?? (score === 1 ? "passed" : "failed")})`,
      `Input:\n${clipped(trace?.input ?? "")}`,
      ...reportedIn(trace?.data, module),
      `Output:\n${clipped(trace?.output ?? "")}`,
      `Feedback:\n${clipped(trace?.feedback ?? "")}`,
    ].join("\n\n"),
  );
  // A program fills placeholders in single braces by itself.
  const placeholders = [
    ...(fieldsOf(start) ?? []).map((field) => `{{ ${field} }}`),
    ...new Set(start.match(/(?<!\{)\{[A-Za-z_]\w*\}/g)),
  ].join(", ");
  const rules = [
    "Work out what went wrong, and write a better version of the text. Keep what already works.",
    "State general rules that will hold for new inputs. Do not quote the examples.",
    placeholders && !module.isFile && `Keep these placeholders, and add no others: ${placeholders}.`,
    module.isFile && hasFrontMatter(start) && "Keep the front matter between the --- lines.",
    wasTooLong && "An earlier reply was too long, so keep the text short.",
    // A model counts words better than characters, and this allows for its erring by a third.
    `Use at most ${module.maxLength} characters, so about ${Math.ceil(module.maxLength / 9)} words or fewer.`,
    "Reply with the whole new text in one code block, between lines of three backticks, and explain nothing.",
  ];
  const file = fileNameOf(module.path);
  return [
    `An assistant is given this text (${module.about ?? (file ? `the file ${file} in its workspace` : module.path)}):`,
    fenced(current),
    "Here is how it did with it.",
    ...examples,
    "## Your task",
    rules.filter(Boolean).join(" "),
  ].join("\n\n");
}

const leadIn =
  /^[^\n]{0,30}\b(revised|improved|new|better|updated)\b[^\n]{0,30}\b(text|prompt|version)\W{0,2}:\**\s*\n/i;

/** A small model often announces its text, puts it in quotation marks, and goes on to praise it. */
function withoutComments(reply: string): string {
  if (!leadIn.test(reply)) return reply;

  const announced = reply.replace(leadIn, "").trim();
  return /^["“](.+?)["”] *(\n\n|$)/s.exec(announced)?.[1] ?? announced;
}

/** Reads from the first fence to the last, so that the text may hold blocks of its own. */
export function proposedText(reply: string): string {
  const lines = reply.trim().split(/\r?\n/);
  const isFence = (line: string): boolean => line.trimStart().startsWith("```");
  const [first, last] = [lines.findIndex(isFence), lines.findLastIndex(isFence)];
  if (first === -1) return withoutComments(lines.join("\n"));

  return lines
    .slice(first + 1, last > first ? last : undefined)
    .join("\n")
    .trim();
}
