import {
  type AssistantMessage,
  isObject,
  type JsonObject,
  type Message,
  type ModelRequest,
} from "../../../core/index.ts";
import type { Options } from "./options.ts";

/** What a reply keeps in `opaque`: the fields of its message, and of each call, that go back unchanged. */
export type Replay = { provider: "chat"; message: JsonObject; calls: JsonObject[] };

type Body = Record<string, unknown>;

/** Writes the body of a Chat Completions request. */
export function bodyWriter({
  baseUrl,
  model,
  stream,
  maxTokensField,
  body: extra,
}: Options): (request: ModelRequest) => string {
  // OpenAI's reasoning models refuse max_tokens, and several other servers silently ignore its successor.
  const isOpenAi = /(^|\.)(api\.openai|openai\.azure)\.com$/.test(new URL(baseUrl).hostname);
  const limitField = maxTokensField ?? (isOpenAi ? "max_completion_tokens" : "max_tokens");

  return ({ messages, tools, toolChoice, responseSchema, temperature, maxTokens, seed, stop }) => {
    const body: Body = { model, messages: messages.map(wireMessage), temperature, seed, stop };
    body[limitField] = maxTokens;
    if (stream) Object.assign(body, { stream, stream_options: { include_usage: true } });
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

function wireMessage(message: Message): Body {
  const { role, content } = message;
  if (role === "assistant") return wireReply(message);
  if (role === "tool") return { role, tool_call_id: message.callId, content };
  if (role === "system" || !message.images?.length) return { role, content };

  const images = message.images.map(({ mediaType, base64 }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return { role, content: [{ type: "text", text: content }, ...images] };
}

function wireReply({ role, content, reasoning, toolCalls = [], opaque }: AssistantMessage): Body {
  const replay = isObject(opaque) && opaque.provider === "chat" ? (opaque as Replay) : undefined;
  const calls = toolCalls.map(({ id, name, arguments: written }, position) => ({
    id,
    type: "function",
    function: { name, arguments: written },
    ...replay?.calls[position],
  }));

  return {
    role,
    content: content || (calls.length > 0 ? null : ""),
    // Reasoning goes back under the one name that it came by. Servers refuse the other.
    reasoning_content: replay?.message.reasoning ? undefined : reasoning || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...replay?.message,
  };
}
