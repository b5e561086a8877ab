import { resolve } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { InputError } from "../../../core/errors.ts";
import { isObject, jsonOrText, mapStrings } from "../../../core/json.ts";
import type { TrialContext } from "../../../core/plugin/context.ts";
import { defineStrategy } from "../../../core/plugin/contracts.ts";
import type { Json, Message, ModelReply } from "../../../core/plugin/model.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { fieldAt, textOf, withDigitsAsText } from "../../../core/suite/template.ts";
import { isChat, readMessages } from "../../../lib/conversations/chat-messages.ts";
import { chatOf } from "../../../lib/conversations/prompt.ts";
import {
  checkedSignature,
  functionFiles,
  moduleFunction,
  poolFor,
  requireModule,
  resultOf,
} from "../../../lib/user-code/functions.ts";
import { type InterpreterSetup, languageOf } from "../../../lib/user-code/launch.ts";
import { followPlan, planOf } from "./plan.ts";

/** Asks as promptfoo does, for imported suites that need more than a template and a reply's text. */

const options = z.object({
  history: z.array(z.json()).default([]).describe("Messages that come before the prompt"),
  function: moduleFunction.optional().describe("Makes the prompt of { vars, provider, config }"),
  directory: z.string().default(".").describe("Where the function runs"),
  config: z.record(z.string(), z.json()).default({}),
  fields: z.array(z.string()).default([]).describe("The case fields that the function reads"),
  providers: z.record(z.string(), z.string()).default({}).describe("promptfoo's id for each backend's label"),
  plan: z
    .string()
    .optional()
    .describe("A case field with the earlier tests to ask, image URLs or a fixed output"),
  callsAs: z
    .record(z.string(), z.enum(["tool_calls", "function_call", "tool_use", "functionCall"]))
    .default({})
    .describe("By backend label: the vendor's shape in which tool calls become the output"),
});

type Options = z.infer<typeof options>;
type Shape = Options["callsAs"][string];

function setupOf(module: string, { directory }: Options, suiteFolder: string): InterpreterSetup {
  const path = requireModule(module, suiteFolder);
  return { language: languageOf(module), module: path, directory: resolve(suiteFolder, directory) };
}

async function madeByCode(trial: TrialContext, given: Options, module: string): Promise<Message[]> {
  const label = textOf(trial.cell.backend.label);
  const vars = withDigitsAsText(trial.case.values);
  const context = { vars, provider: { id: given.providers[label] ?? label, label }, config: given.config };
  const pool = poolFor(setupOf(module, given, trial.directory));
  const result = resultOf(await pool.ask({ name: given.function?.name, given: { context } }, trial));

  const isWrapped = isObject(result) && "prompt" in result;
  if (isWrapped && result.config)
    throw new Error(
      `${module} returned a config, which Probe cannot apply. Move those settings to the backend`,
    );
  const made = isWrapped ? result.prompt : result;
  if (!made) throw new Error(`${module} returned no prompt`);

  // What the function returns may hold a case's text, so only plain names are filled in and nothing in it is run.
  const fill = (text: string): string =>
    text.replace(/\{\{\s*([\w.]+)\s*\}\}/g, (whole, name) => textOf(fieldAt(vars, name) ?? whole));
  const parsed: Json =
    typeof made !== "string" ? made : /^\s*- role:/.test(made) ? parse(made) : jsonOrText(made);
  return isChat(parsed)
    ? readMessages(mapStrings(parsed, fill))
    : [{ role: "user", content: fill(textOf(made)) }];
}

function outputOf({ content, toolCalls = [] }: ModelReply, shape: Shape | undefined): string {
  if (!shape || toolCalls.length === 0) return content;

  if (shape === "tool_use") {
    const blocks = toolCalls.map(({ id, name, arguments: written }) =>
      JSON.stringify({ type: shape, id, name, input: jsonOrText(written) }),
    );
    return [content, ...blocks].filter(Boolean).join("\n\n");
  }
  if (shape === "functionCall") {
    const parts = toolCalls.map(({ name, arguments: written }) => ({
      [shape]: { name, args: jsonOrText(written) },
    }));
    return JSON.stringify([...(content ? [{ text: content }] : []), ...parts]);
  }

  const calls = toolCalls.map(({ id, name, arguments: written }) => ({
    id,
    type: "function",
    function: { name, arguments: written },
  }));
  const made = shape === "function_call" ? calls[0]?.function : calls;
  return JSON.stringify(content ? { role: "assistant", content, [shape]: made } : made);
}

const promptfoo = defineStrategy({
  options,
  reads: ({ fields }) => fields,
  files: (given) => functionFiles(given.function),
  async check(given, { directory, values, remote }) {
    readMessages(given.history);
    if (values) planOf(values, given.plan);
    if (!given.function) return;

    const setup = setupOf(given.function.module, given, directory);
    if (setup.language === "python" && !given.function.name) throw new InputError("name the Python function");
    if (!remote) await checkedSignature(setup, given.function, !values);
  },
  async run(trial, given) {
    const plan = planOf(trial.case.values, given.plan);
    if (plan.output !== undefined) return { output: plan.output, marks: ["provider-output"] };

    async function ask(asked: Message[], span?: string): Promise<string> {
      const conversation = [...readMessages(given.history), ...asked];
      const system = await trial.system(conversation);
      const messages: Message[] = system
        ? [{ role: "system", content: system }, ...conversation]
        : conversation;
      const reply = await trial.model.generate({ messages }, { span });
      return outputOf(reply, given.callsAs[textOf(trial.cell.backend.label)]);
    }

    const asked = given.function
      ? await madeByCode(trial, given, given.function.module)
      : (chatOf(trial.cell.prompt, trial.case.values) ?? [{ role: "user" as const, content: trial.prompt }]);
    return { output: await ask(await followPlan(trial, plan, asked, ask)) };
  },
});

export default definePlugin({ strategies: { promptfoo } });
