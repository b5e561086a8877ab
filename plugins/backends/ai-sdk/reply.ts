import type {
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Usage,
  SharedV3ProviderOptions,
  SharedV3Warning,
} from "@ai-sdk/provider";
import { BackendError, type Json, type ModelReply, type Usage } from "../../../core/index.ts";
import type { Part, Replay } from "./prompt.ts";

/** A model's whole answer, streamed or not. */
export interface Generated
  extends Pick<LanguageModelV3GenerateResult, "content" | "finishReason" | "usage" | "providerMetadata"> {
  warnings?: SharedV3Warning[];
  /** Goes back with the assistant's message on later turns. */
  messageOptions?: SharedV3ProviderOptions;
}

/** A provider drops a setting with only a warning. Two cells that differ in it would then be the same, unseen. */
export function refuseIgnored(warnings: SharedV3Warning[] = []): void {
  for (const warning of warnings) {
    if (warning.type !== "unsupported") continue;
    if (warning.feature === "stopSequences") {
      throw new BackendError("unsupported", "the model takes no stop sequences");
    }
    if (warning.feature === "temperature") {
      const reason = warning.details ?? "not supported";
      throw new BackendError("rejected", `the model would not get this temperature (${reason}); remove it`);
    }
  }
}

export function replyOf(generated: Generated, provider: string): ModelReply {
  refuseIgnored(generated.warnings);

  const { unified, raw } = generated.finishReason;
  if (unified === "error") {
    throw new BackendError("transient", `the model stopped on an error (${raw ?? "no reason given"})`);
  }

  const parts = generated.content.flatMap(partOf);
  if (parts.length === 0 && unified === "other" && !raw) {
    throw new BackendError("transient", "the reply has neither content nor a finish reason");
  }

  const reply: ModelReply = { content: "", finish: unified === "content-filter" ? "filtered" : unified };

  for (const part of parts) {
    if (part.type === "tool-call") {
      reply.toolCalls ??= [];
      reply.toolCalls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input });
    } else if (part.type === "text") reply.content += part.text;
    else reply.reasoning = (reply.reasoning ?? "") + part.text;
  }

  const usage = usageOf(generated.usage);
  if (usage) reply.usage = usage;
  if (raw) reply.rawFinish = raw;

  const signed = parts.some((part) => part.providerOptions);
  if (signed || generated.messageOptions) {
    const replay: Replay = {
      provider,
      parts: signed ? parts : undefined,
      providerOptions: generated.messageOptions,
    };
    // As the record will hold it, so that a replay is the same before and after a resume.
    reply.opaque = JSON.parse(JSON.stringify(replay)) as Json;
  }
  return reply;
}

function partOf(content: LanguageModelV3Content): Part | [] {
  const providerOptions = content.providerMetadata;
  if (content.type === "text" || content.type === "reasoning") {
    return { type: content.type, text: content.text, providerOptions };
  }

  // A call that the provider ran itself is not ours to run again.
  if (content.type !== "tool-call" || content.providerExecuted) return [];
  const { toolCallId, toolName, input } = content;
  return { type: "tool-call", toolCallId, toolName, input, providerOptions };
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage | undefined {
  // No real call has an input of no tokens: zero is what servers and providers write when they do not know.
  if (!inputTokens.total || outputTokens.total === undefined) return undefined;

  const usage: Usage = { input: inputTokens.total, output: outputTokens.total };
  if (inputTokens.cacheRead) usage.cachedInput = inputTokens.cacheRead;
  if (inputTokens.cacheWrite) usage.cacheWrite = inputTokens.cacheWrite;
  if (outputTokens.reasoning) usage.reasoning = outputTokens.reasoning;
  return usage;
}
