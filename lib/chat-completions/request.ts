import { isObject } from "../../core/json.ts";
import type { AssistantMessage, JsonObject, Message, ModelRequest } from "../../core/plugin/model.ts";
import { bodyOfCase } from "../transport/index.ts";
import type { Dialect } from "./dialect.ts";
import type { ChatCompletionsOptions } from "./options.ts";

/** What a reply keeps in `opaque`: the fields of its message, and of each call, that go back unchanged. */
export type ChatReplay = {
  provider: "chat";
  message: JsonObject;
  calls: JsonObject[];
  /** Reasoning that came as a part of the content, as Mistral's does. */
  thinking?: JsonObject;
  /** The reasoning came inside the text, so the server has shown no field for it. */
  inline?: true;
};

type Body = Record<string, unknown>;

/** Writes the body of a Chat Completions request. */
export function bodyWriter({
  model,
  stream,
  body: usual,
}: ChatCompletionsOptions): (request: ModelRequest, dialect: Dialect) => string {
  return (request, dialect) => {
    const { messages, tools, toolChoice, responseSchema, temperature, maxTokens, seed, stop } = request;
    const extra = bodyOfCase(request) ?? usual;
    const body: Body = {
      model,
      messages: messages.map((message) => wireMessage(message, dialect)),
      temperature,
      stop,
    };
    body[dialect.limit] = maxTokens;
    body[dialect.seed] = seed;
    if (stream) body.stream = true;
    if (stream && dialect.streamOptions) body.stream_options = { include_usage: true };
    if (responseSchema) {
      body.response_format = {
        type: "json_schema",
        json_schema: { name: "response", strict: true, schema: responseSchema },
      };
    }
    if (tools?.length) {
      body.tools = tools.map((tool) => ({ type: "function", function: tool }));
      body.tool_choice =
        typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice;
    }

    for (const field in extra) {
      if (extra[field] === null) body[field] = undefined;
      else body[field] ??= extra[field];
    }
    return JSON.stringify(body);
  };
}

function wireMessage(message: Message, dialect: Dialect): Body {
  const { role, content } = message;
  if (role === "assistant") return wireReply(message, dialect);
  if (role === "tool") return { role, tool_call_id: message.callId, content };
  if (role === "system" || !message.images?.length) return { role, content };

  const images = message.images.map(({ mediaType, base64 }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return { role, content: [{ type: "text", text: content }, ...images] };
}

function wireReply(
  { role, content, reasoning, toolCalls = [], opaque }: AssistantMessage,
  dialect: Dialect,
): Body {
  const replay = isObject(opaque) && opaque.provider === "chat" ? (opaque as ChatReplay) : undefined;
  const calls = toolCalls.map(({ id, name, arguments: written }, position) => ({
    id,
    type: "function",
    function: { name, arguments: written },
    ...replay?.calls[position],
  }));

  // Reasoning goes back in the one form that it came in. Servers refuse the others.
  const cameOtherwise = replay?.message.reasoning || replay?.thinking || replay?.inline;
  const parts = replay?.thinking && [replay.thinking, ...(content ? [{ type: "text", text: content }] : [])];

  return {
    role,
    content: parts ?? (content || (calls.length > 0 ? null : "")),
    reasoning_content: (dialect.reasoningContent && !cameOtherwise && reasoning) || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...replay?.message,
  };
}
