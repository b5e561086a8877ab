/** What a strategy says to a model and hears back, whatever the wire format. All of it is plain data. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export interface Image {
  mediaType: string;
  base64: string;
}

export interface ToolCall {
  id: string;
  name: string;
  /** The arguments as the model wrote them. They may not be valid JSON, and are never repaired. */
  arguments: string;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  reasoning?: string;
  toolCalls?: ToolCall[];
  /** Whatever the backend needs back unchanged on the next turn, such as reasoning signatures. */
  opaque?: Json;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: string;
  isError?: boolean;
}

export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string; images?: Image[] }
  | AssistantMessage
  | ToolMessage;

export interface ToolDescription {
  name: string;
  description: string;
  /** A JSON Schema for the arguments. */
  parameters: JsonObject;
}

export interface ModelRequest {
  messages: Message[];
  tools?: ToolDescription[];
  toolChoice?: "auto" | "none" | "required" | { name: string };
  /** Only the first call of the reply will be run, so a backend that can may end the reply there. */
  oneCall?: boolean;
  /** A JSON Schema that the reply should follow, for backends that can enforce one. */
  responseSchema?: JsonObject;
  temperature?: number;
  maxTokens?: number;
  seed?: number;
  stop?: string[];
  /** The backend's options that the case has filled in. Each takes the place of the one that it was opened with. */
  options?: JsonObject;
  /** Stands for the call's `wire` in the cache's key and in reservations. */
  wire?: { digest: string; bytes: number };
}

export type WireFormat = "chat" | "responses" | "messages";

export interface Usage {
  /** All input tokens, cached ones included. */
  input: number;
  /** All output tokens, reasoning included. */
  output: number;
  /** The input tokens that were read from the provider's cache, and those that were written to it. */
  cachedInput?: number;
  cacheWrite?: number;
  reasoning?: number;
}

export interface ModelReply extends Omit<AssistantMessage, "role"> {
  /** Why the reply ended. `length` marks the trial as truncated. Use `toolCalls` to decide whether to go on. */
  finish?: "stop" | "length" | "tool-calls" | "filtered" | "other";
  /** The finish reason in the server's own words. */
  rawFinish?: string;
  /** Absent means unknown, which is not zero. */
  usage?: Usage;
  /** In dollars, where the server states what it billed. It takes the place of the entry's `price`. */
  cost?: number;
  /** Who really answered, where a backend chooses between accounts or models. */
  route?: string;
  /** Added to the marks of the trial, which reports count beside the rate. */
  marks?: string[];
  /** Whatever else an application returned, such as retrieved contexts. Scorers get that of the last reply. */
  data?: JsonObject;
  /** The whole conversation as an application states it, which scorers get in place of the one that Probe saw. */
  messages?: Message[];
  /** The calls that an application has already run. A strategy runs only `toolCalls`. */
  toolsRun?: (ToolCall & { result?: string; isError?: boolean })[];
}

export interface MadeCall extends Omit<ToolCall, "arguments"> {
  /** The call's arguments, parsed. Arguments that are not valid JSON stay text. */
  arguments: Json;
  argumentsText: string;
  /** `unfinished` if the call never ran or never ended, and `unknown` if an application ran it unseen. */
  outcome: "succeeded" | "failed" | "unfinished" | "unknown";
  result?: string;
}

/** What a grader sees of a trial. */
export interface TrialView {
  /** The final answer, without reasoning. */
  output: string;
  /** The whole conversation, which ends with the answer. Sub-calls are not part of it. */
  messages: Message[];
  /** Every call in order, whoever ran it. Undefined means unknown, which is not the same as none. */
  toolCalls: MadeCall[] | undefined;
  data?: Json;
}

/**
 * Part of a reply under way. A `snapshot` replaces all the text before it. The `call` deltas spell each tool call as
 * a new line, the tool's name, a space and the arguments.
 */
export interface Delta {
  kind: "text" | "reasoning" | "snapshot" | "call";
  text: string;
}

/** The message that carries a reply into the next turn. */
export function replyMessage({ content, reasoning, toolCalls, opaque }: ModelReply): AssistantMessage {
  return { role: "assistant", content, reasoning, toolCalls, opaque };
}
