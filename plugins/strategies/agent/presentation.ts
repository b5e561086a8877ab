import { isObject } from "../../../core/json.ts";
import type { JsonObject, Message, ModelRequest, ToolDescription } from "../../../core/plugin/model.ts";
import { interruption } from "../../../lib/agent/approval.ts";
import { reading } from "../../../lib/agent/tool-sets.ts";
import { nameOfTool } from "../../../lib/declared-tools/options.ts";
import type { ToolStep } from "./conversation.ts";
import { existing } from "./project-files.ts";
import type { AgentWork } from "./work.ts";

/** How the harness profile shapes a request. None of it changes what a tool accepts, or what needs approval. */

export function describedTools({ equipment, options, conversation }: AgentWork): ToolDescription[] {
  const { toolDescriptions, toolArguments = {}, argumentsOnMention = [] } = options.harnessProfile;
  const descriptions = new Map(Object.entries(toolDescriptions));
  const shownArguments = new Map(Object.entries(toolArguments));
  const mentioned = argumentsOnMention.filter((name) =>
    conversation.messages.some(({ role, content }) => role !== "assistant" && content.includes(name)),
  );

  const asked = [options.toolChoice, ...options.tools.map(nameOfTool)];
  const hidden = (options.harnessProfile.hiddenTools ?? []).filter((name) => !asked.includes(name));
  // `process` is of no use until a command runs in the background, and a small model pays for every tool.
  if (!conversation.background) hidden.push("process");

  return equipment.toolbox.descriptions.flatMap(({ name, description, parameters }) => {
    const isBuiltIn = !equipment.relabelled.includes(name);
    if (isBuiltIn && hidden.includes(name)) return [];

    const shown = isBuiltIn && shownArguments.get(name);
    return {
      name,
      description: descriptions.get(name) ?? description,
      parameters: shown ? narrowed(name, parameters, shown, mentioned) : parameters,
    };
  });
}

/** A tool's schema with only the arguments that the profile lists, in the profile's order and words. */
function narrowed(
  tool: string,
  parameters: JsonObject,
  shown: Record<string, string>,
  mentioned: string[],
): JsonObject {
  const known = isObject(parameters.properties) ? parameters.properties : {};
  const listed = Object.entries(shown).map(([name, description]) => {
    const schema = known[name];
    if (!isObject(schema)) {
      const names = Object.keys(known).join(", ");
      throw new Error(`the harness profile shows ${tool} with "${name}", and its arguments are ${names}`);
    }
    const { minLength, default: _default, description: _description, ...rest } = schema;
    return [name, { ...rest, ...(description && { description }) }];
  });

  const added = Object.entries(known).filter(([name]) => mentioned.includes(name) && !(name in shown));
  return {
    ...parameters,
    properties: Object.fromEntries([...listed, ...added]),
    required: Object.keys(shown),
  };
}

/** The record stores a message once only if each request holds the same object. */
const numbered = new WeakMap<Message, Message>();

/** The conversation as it is sent. A small model mixes up the lines of an output less often if they are numbered. */
export function shownMessages({ options, conversation }: AgentWork): Message[] {
  const { numberedResults = [] } = options.harnessProfile;
  return conversation.messages.map((message) => {
    if (message.role !== "tool" || message.isError || !numberedResults.includes(message.name)) return message;

    const lines = message.content.split("\n").map((line, index) => `${index + 1}\t${line}`);
    if (lines.length > 1 && !numbered.has(message))
      numbered.set(message, { ...message, content: lines.join("\n") });
    return numbered.get(message) ?? message;
  });
}

/**
 * A model that had to call a tool in every reply could never answer, so a call is required only of the first reply,
 * and of a retry.
 */
export async function toolChoice(
  work: AgentWork,
  tools: ToolDescription[],
): Promise<ModelRequest["toolChoice"]> {
  const { options, conversation } = work;
  const choice = options.toolChoice;
  if (choice === "none") return choice;

  const isFirst = conversation.steps.length === 0 && conversation.seen.length === conversation.turnStart;
  if (!isFirst) {
    const name = retriedTool(work);
    return name && tools.some((tool) => tool.name === name) ? { name } : undefined;
  }
  if (choice === "auto") return (await mustLook(work)) ? "required" : undefined;
  return choice === "required" ? choice : { name: choice };
}

/** Asked about a file, a small model often says that it has no way to see it. */
async function mustLook({ options, conversation, equipment: { workspace } }: AgentWork): Promise<boolean> {
  if (!options.harnessProfile.guards.lookFirst || !workspace || conversation.seen.length > 0) return false;

  const names = conversation.prompt.match(/(?<![\w./-])\w[\w/-]{0,200}(?:\.\w{1,40}){1,4}/g) ?? [];
  return (await existing(workspace, names.slice(0, 20))).length > 0;
}

/**
 * After an error a small model gives up, or says that it has succeeded. The retry is held to the same tool, so that
 * it never pushes the model to find a way round a closed path. A call that was refused is not retried.
 */
function retriedTool({ options, conversation, equipment }: AgentWork): string | undefined {
  const { steps, seen, turnStart, messages } = conversation;
  const isSlip = ({ call, started, result }: ToolStep): boolean =>
    [...reading, "apply_patch"].includes(call.name) &&
    !equipment.relabelled.includes(call.name) &&
    started &&
    result?.isError === true &&
    !result.content.includes(interruption);

  const slip = messages.at(-1)?.role === "tool" ? steps.find(isSlip) : undefined;
  const slips = [...seen.slice(turnStart), ...steps].filter(isSlip).length;
  return slip && slips <= (options.harnessProfile.guards.retries ?? 0) ? slip.call.name : undefined;
}
