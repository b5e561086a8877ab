import {
  BackendError,
  type Delta,
  isObject,
  type Json,
  type JsonObject,
  type ModelReply,
  textOf,
  type Usage,
} from "../../../core/index.ts";
import { classifyFailure } from "../transport/index.ts";
import type { Replay } from "./request.ts";
import { assembleCalls } from "./tool-calls.ts";

/** Endings that mean the server gave up, in the words of OpenRouter, vLLM and DeepSeek. */
const brokenEndings = new Set(["error", "abort", "insufficient_system_resource"]);

const finishes = new Map<string, ModelReply["finish"]>([
  ["stop", "stop"],
  ["length", "length"],
  ["tool_calls", "tool-calls"],
  ["function_call", "tool-calls"],
  ["content_filter", "filtered"],
]);

/** Builds a reply from one whole Chat Completions document, or from the chunks of a stream. */
export class ReplyReader {
  ending = "";
  readonly #onDelta: ((delta: Delta) => void) | undefined;
  readonly #text = { text: "", reasoning: "" };
  readonly #fragments: JsonObject[] = [];
  readonly #details: Json[] = [];
  #reasoningField = "reasoning_content";
  #whole = true;
  #refused = false;
  #usage: Usage | undefined;

  constructor(onDelta?: (delta: Delta) => void) {
    this.#onDelta = onDelta;
  }

  /** Pings, and payloads of kinds that we do not know, are passed over. */
  add(payload: Json): void {
    if (!isObject(payload)) return;
    this.#usage = usageOf(payload.usage) ?? this.#usage;

    const choice = Array.isArray(payload.choices) ? payload.choices[0] : undefined;
    if (!isObject(choice)) return;
    if (choice.error) throw classifyFailure({ body: choice });

    this.ending = textOf(choice.finish_reason) || this.ending;
    if (brokenEndings.has(this.ending)) {
      throw new BackendError("transient", `the server gave up on the reply (${this.ending})`);
    }

    const message = choice.message ?? choice.delta;
    if (isObject(message)) this.#addMessage(message);
    if (choice.delta) this.#whole = false;
  }

  reply(): ModelReply {
    const { text: content, reasoning } = this.#text;
    const calls = this.#fragments.length > 0 ? assembleCalls(this.#fragments, this.#whole) : [];
    if (!content && !reasoning && calls.length === 0 && !this.ending) {
      throw new BackendError("transient", "the reply has neither content nor a finish reason");
    }

    const reply: ModelReply = {
      content,
      finish: this.#refused ? "filtered" : (finishes.get(this.ending) ?? "other"),
    };
    if (this.ending) reply.rawFinish = this.ending;
    if (this.#usage) reply.usage = this.#usage;
    if (reasoning) reply.reasoning = reasoning;
    if (calls.length > 0)
      reply.toolCalls = calls.map(({ id, name, written }) => ({ id, name, arguments: written }));

    const message: JsonObject = {};
    if (this.#reasoningField === "reasoning") message.reasoning = reasoning;
    if (this.#details.length > 0) message.reasoning_details = this.#details;
    const extras = calls.map(({ extra }) => extra);
    if ([message, ...extras].some((fields) => Object.keys(fields).length > 0)) {
      reply.opaque = { provider: "chat", message, calls: extras } satisfies Replay;
    }
    return reply;
  }

  #addMessage(message: JsonObject): void {
    const {
      content,
      refusal,
      tool_calls: calls,
      function_call: legacy,
      reasoning_details: details,
    } = message;
    if (refusal) this.#refused = true;
    if (message.reasoning && !message.reasoning_content) this.#reasoningField = "reasoning";
    this.#addText("reasoning", message.reasoning_content || message.reasoning);
    this.#addText("text", content || refusal);

    if (Array.isArray(calls)) this.#fragments.push(...calls.filter(isObject));
    if (legacy) this.#fragments.push({ function: legacy });
    if (details) this.#details.push(...[details].flat());
  }

  /** Some servers, such as Mistral's, give a list of typed parts in place of text. */
  #addText(kind: "text" | "reasoning", value: Json | undefined): void {
    if (Array.isArray(value)) {
      for (const part of value.filter(isObject)) {
        if (part.type === "thinking") this.#addText("reasoning", part.thinking);
        else this.#addText(kind, part.text);
      }
    } else if (typeof value === "string" && value) {
      this.#text[kind] += value;
      this.#onDelta?.({ kind, text: value });
    }
  }
}

function usageOf(counts: Json | undefined): Usage | undefined {
  if (!isObject(counts)) return undefined;

  // No real call has an input of no tokens: zero is what servers write when they do not know.
  const { prompt_tokens: input, completion_tokens: completion, total_tokens: total } = counts;
  if (!input || typeof input !== "number" || typeof completion !== "number") return undefined;

  // Gemini and xAI leave reasoning out of the completion's count, but not out of the total.
  const usage: Usage = { input, output: Math.max(completion, typeof total === "number" ? total - input : 0) };
  const { prompt_tokens_details: before, completion_tokens_details: after } = counts;
  if (isObject(before) && before.cached_tokens) usage.cachedInput = Number(before.cached_tokens);
  if (isObject(after) && after.reasoning_tokens) usage.reasoning = Number(after.reasoning_tokens);
  return usage;
}
