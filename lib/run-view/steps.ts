import type { TrialEvent } from "../../core/plugin/events.ts";
import type { Json, Message, ModelReply, ToolCall } from "../../core/plugin/model.ts";
import { simulatedUser } from "../conversations/prompt.ts";
import type { Passage, TranscriptStep } from "./data.ts";

type Event<Type> = Extract<TrialEvent, { type: Type }>;
type Wording = Omit<TranscriptStep, "at" | "span">;

export function passageOf(label: string, value: Json | object): Passage {
  return { label, text: typeof value === "string" ? value : JSON.stringify(value, null, 2) };
}

function folded(label: string, value: Json | object | undefined): Passage[] {
  return value === undefined ? [] : [{ ...passageOf(label, value), folded: true }];
}

const present = (...facts: (string | false | undefined)[]): string[] => facts.flatMap((fact) => fact || []);

function spoken(label: string, said: Pick<ModelReply, "content" | "reasoning" | "toolCalls">): Passage[] {
  const calls = (said.toolCalls ?? []).map((call: ToolCall) =>
    passageOf(`calls ${call.name}`, call.arguments),
  );
  const content = said.content || calls.length === 0 ? [passageOf(label, said.content)] : [];
  return [...(said.reasoning ? [passageOf("reasoning", said.reasoning)] : []), ...content, ...calls];
}

function messagePassages(message: Message): Passage[] {
  if (message.role === "tool") return [passageOf(`result of ${message.name}`, message.content)];
  const images = message.role === "user" && message.images?.length;
  return spoken(images ? `user, with ${images} image(s) in the raw request` : message.role, message);
}

function requestStep({ call, backend, request, continues, span }: Event<"model-call">): Wording {
  // A simulated user's model is sent a request in the role of a user, which would misname the speaker.
  const shown = span === simulatedUser ? [] : request.messages;
  return {
    kind: "request",
    title: `Call ${call} to ${backend}`,
    facts: present(continues && `follows the first ${continues.messages} messages of call ${continues.call}`),
    passages: [...shown.flatMap(messagePassages), ...folded("Raw request", request)],
  };
}

function replyStep({ call, reply, latencyMs, cost, cached, span }: Event<"model-reply">): Wording {
  const { usage, finish, rawFinish = finish, route } = reply;
  return {
    kind: "reply",
    title: `Reply to call ${call}`,
    facts: present(
      `${Math.round(latencyMs)} ms`,
      usage && `${usage.input} tokens in, ${usage.output} out`,
      cost !== undefined && `$${Number(cost.toPrecision(3))}`,
      finish === "length" ? "cut short at the token limit" : rawFinish && `finish: ${rawFinish}`,
      route && `via ${route}`,
      cached && "from the cache",
    ),
    passages: spoken(span === simulatedUser ? "simulated user" : "assistant", reply),
  };
}

function wording(event: TrialEvent): Wording {
  const step = (
    kind: TranscriptStep["kind"],
    title: string,
    passages: Passage[],
    ...facts: string[]
  ): Wording => ({
    kind,
    title,
    facts,
    passages,
  });

  switch (event.type) {
    case "model-call":
      return requestStep(event);
    case "model-reply":
      return replyStep(event);
    case "delta":
      return step("reply", `Part of the reply to call ${event.call}`, [passageOf(event.kind, event.text)]);
    case "retry": {
      const facts = [
        `attempt ${event.attempt} of ${event.attempts}`,
        `waited ${Math.round(event.waitMs)} ms`,
      ];
      return step("problem", `Retry of call ${event.call}`, [passageOf("cause", event.cause)], ...facts);
    }
    case "model-error":
      return step("problem", `Call ${event.call} failed`, [passageOf(event.fault, event.message)]);
    case "tool-call":
      return step("tool", `Tool call: ${event.name}`, [passageOf("arguments", event.arguments)], event.id);
    case "tool-result": {
      const passages = [passageOf("result", event.content)];
      return event.isError
        ? step("problem", `Tool failed: ${event.name}`, passages, event.callId)
        : step("tool", `Tool result: ${event.name}`, passages, event.callId);
    }
    case "stance":
      return step("note", "Stance", [passageOf("", event.text), ...folded("Data", event.data)]);
    case "note":
      if (event.kind === simulatedUser) return step("note", "Simulated user", [passageOf("", event.text)]);
      return step("note", `Note: ${event.kind}`, [passageOf("", event.text), ...folded("Data", event.data)]);
    case "span":
      return { ...step("span", event.title, []), opens: event.id };
  }
}

export function stepOf(event: TrialEvent): TranscriptStep {
  const { kind, title, facts, passages, opens } = wording(event);
  return { kind, title, facts, passages, opens, at: Math.round(event.at), span: event.span };
}
