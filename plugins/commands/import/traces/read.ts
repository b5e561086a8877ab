import { InputError } from "../../../../core/errors.ts";
import { isObject } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { SourceCase } from "../../../../core/suite/schema.ts";
import { fieldAt, textOf } from "../../../../core/suite/template.ts";
import { countLineBreaks, readText } from "../../../../lib/case-files/index.ts";
import { isChat, readMessages } from "../../../../lib/conversations/chat-messages.ts";
import { structured } from "../../../../lib/scoring/contexts.ts";
import { faultAt } from "../../../../lib/suites/cases/fault.ts";
import { formatOf, readCases } from "../../../../lib/suites/cases/read.ts";
import { counted } from "../../../../lib/wording.ts";
import { withContinuedJoined } from "./continued.ts";
import type { Logged } from "./logged.ts";
import { isTelemetry, type LogRecord, type Span, SpanFault, telemetryOf } from "./spans.ts";
import { notCaptured, readTrace } from "./trace.ts";

/** Reads files of traces or of chats. They are held until all are read, since a trace may span several files. */

export interface Logs {
  from: "traces" | "chat logs";
  all: Logged[];
  notes: string[];
}

const mostCharacters = 500_000_000;
const mostSpansInTrace = 5000;

async function* recordsOf(
  files: string[],
  options?: JsonObject,
  fields?: string[],
): AsyncGenerator<SourceCase> {
  let size = 0;
  for (const file of files) {
    for await (const batch of readCases(file, fields, options)) {
      for (const record of batch) {
        size += JSON.stringify(record.values).length;
        if (size > mostCharacters)
          throw faultAt(file, record.line, "the logs pass 500 MB here. Import them in parts.");
        yield record;
      }
    }
  }
}

/** This reader takes objects one after another or in an array, however they are laid out on lines. */
const anyJson = { use: "jsonl" };

const isMessage = (values: JsonObject): boolean => isChat([values]) && "content" in values;

/** The fields that hold a conversation in which the assistant speaks. */
const chatFields = (values: JsonObject): string[] =>
  Object.keys(values).filter(
    (name) => isChat(values[name]) && /"role":"(assistant|ai)"/i.test(textOf(values[name])),
  );

/** A gateway's log keeps each request whole beside its response, either of which may be JSON as text or hold a `body`. */
function payloadOf(given: Json | undefined): JsonObject {
  const value = structured(given ?? null);
  if (!isObject(value)) return {};
  return value.body ? payloadOf(value.body) : value;
}

function requestIn({ request }: JsonObject): JsonObject | undefined {
  const { messages, input, system, instructions } = payloadOf(request);
  const given = messages ?? (typeof input === "string" ? [{ role: "user", content: input }] : input);
  return Array.isArray(given) ? { messages: given, system: system ?? instructions ?? null } : undefined;
}

/** Tells by its first record whether a file holds traces or chats. */
export async function kindOfLog(file: string): Promise<Logs["from"] | undefined> {
  if (!["json", "jsonl", "ndjson", "log", "txt"].includes(formatOf(file))) return undefined;

  const pieces = readText(file);
  const opening = String((await pieces.next()).value ?? "");
  await pieces.return(undefined);
  if (/^[\s[]*\{\s*"resource(Spans|Logs|Metrics)"/.test(opening)) return "traces";
  // Other programs' results are one large document, which should be parsed only once.
  if (formatOf(file) === "json" && /^\s*\{[^[]*"(results|eval)"\s*:\s*\{/.test(opening)) return undefined;
  if (!/"(span_id|role)\\?"/.test(opening)) return undefined;

  for await (const { values } of recordsOf([file], anyJson)) {
    if (isTelemetry(values)) return "traces";
    // The prompts of a promptfoo configuration may be a chat.
    if ("providers" in values || "targets" in values) return undefined;
    return isMessage(values) || isChat(values.messages) || requestIn(values) || chatFields(values).length > 0
      ? "chat logs"
      : undefined;
  }
  return undefined;
}

/** One export may be a whole file of many lines, so a span's own line is found by its id. */
async function located(
  error: unknown,
  placeOf: (spanId?: string) => Omit<SourceCase, "values">,
): Promise<unknown> {
  if (!(error instanceof InputError)) return error;
  const spanId = error instanceof SpanFault ? error.spanId : undefined;
  const { file, line } = placeOf(spanId);
  if (!spanId) return faultAt(file, line, error.message);

  let [before, text] = [1, ""];
  for await (const piece of readText(file)) {
    text += piece;
    for (const { 1: id, index } of text.matchAll(/"spanId":\s*"([^"]*)"/g)) {
      const found = id === spanId ? before + countLineBreaks(text.slice(0, index)) : 0;
      if (found >= line) return faultAt(file, found, error.message);
    }
    const kept = Math.max(0, text.length - 100 - Number(text.at(-101) === "\r"));
    before += countLineBreaks(text.slice(0, kept));
    text = text.slice(kept);
  }
  return faultAt(file, line, error.message);
}

export async function readTraces(files: string[]): Promise<Logs> {
  const traces = new Map<string, Map<string, Span & Omit<SourceCase, "values">>>();
  const logs: LogRecord[] = [];
  for await (const { values, file, line } of recordsOf(files, anyJson)) {
    try {
      const read = telemetryOf(values);
      for (const log of read.logs) if (log.name.startsWith("gen_ai.")) logs.push(log);
      // An exporter that retries may send a span twice.
      for (const span of read.spans) {
        const spans = (traces.get(span.traceId) ?? new Map()).set(span.id, { ...span, file, line });
        if (spans.size > mostSpansInTrace)
          throw new SpanFault(span.id, "this span's trace has over 5,000 spans");
        traces.set(span.traceId, spans);
      }
    } catch (error) {
      throw await located(error, () => ({ file, line }));
    }
  }
  for (const log of logs) traces.get(log.traceId)?.get(log.spanId)?.events.push(log);

  const all: Logged[] = [];
  for (const spans of traces.values()) {
    const [opening = { file: "", line: 0 }] = spans.values();
    try {
      const logged = readTrace([...spans.values()], `${opening.file}:${opening.line}`);
      if (logged) all.push(logged);
    } catch (error) {
      throw await located(error, (spanId) => spans.get(spanId ?? "") ?? opening);
    }
  }

  const named = files.join(", ");
  if (all.length === 0)
    throw new InputError(
      `${named}: no span is of a model or an agent, in OpenInference or the GenAI conventions`,
    );
  if (all.every(({ problem }) => problem) && all.some(({ problem }) => problem === notCaptured)) {
    throw new InputError(
      `${all[0]?.place}: no trace holds the text of a reply. Record them with content, as by setting ` +
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and name the file of log records too if there is one.",
    );
  }
  const skipped = traces.size - all.length;
  return {
    from: "traces",
    all: withContinuedJoined(all),
    notes: skipped > 0 ? [`Left out ${counted(skipped, "trace")} with no span of a model or an agent.`] : [],
  };
}

/** A log of requests keeps the reply beside the messages: as text, as a message or as the API's whole response. */
function replyBeside(values: JsonObject): Json[] {
  const given = values.response ?? values.completion ?? values.reply ?? values.output;
  // Text that is JSON may be the answer itself, unless it has the parts of a response.
  const isResponse = ["choices", "role", "error", "object"].some((key) => key in payloadOf(given));
  if (typeof given === "string" && !(isResponse && values.request))
    return [{ role: "assistant", content: given }];

  const response = payloadOf(given);
  if (Array.isArray(response.output)) return response.output;
  const message = fieldAt(response, "choices.0.message") ?? response;
  return isObject(message) && message.role === "assistant" ? [message] : [];
}

const lastSpeakerMarks: Record<string, string[]> = { user: ["user-spoke-last"], tool: ["tool-spoke-last"] };

function chatOf({ values, file, line }: SourceCase, field: string): Logged {
  const request = /^request\b/.test(field) ? requestIn(values) : undefined;
  const { [request ? "request" : field]: _, ...fields } = values;
  try {
    const given = request?.messages ?? structured(fieldAt(values, field) ?? null);
    if (!Array.isArray(given))
      throw new InputError("expected a list of messages. Name its field with --messages");

    // Anthropic's requests keep the system prompt beside the messages.
    const { system: instructions } = request ?? values;
    const system: Json[] = instructions ? [{ role: "system", content: instructions }] : [];
    const messages = readMessages(given, () => undefined);
    const reply = request || messages.at(-1)?.role !== "assistant" ? readMessages(replyBeside(values)) : [];
    messages.push(...reply);
    if (messages[0]?.role !== "system") messages.unshift(...readMessages(system));

    // The earlier turns of a request that failed are no reply to it.
    const isAnswered = (request ? reply : messages).some(({ role }) => role === "assistant");
    const contexts = structured(values.contexts ?? null);
    return {
      place: `${file}:${line}`,
      fields,
      messages,
      listsCalls: messages.some((one) => one.role === "assistant" && one.toolCalls),
      contexts: Array.isArray(contexts) ? contexts : undefined,
      marks: (isAnswered && lastSpeakerMarks[messages.at(-1)?.role ?? ""]) || [],
      problem: isAnswered ? undefined : "the chat holds no reply",
    };
  } catch (error) {
    throw error instanceof InputError ? faultAt(file, line, `${field}: ${error.message}`) : error;
  }
}

/** `named` is the field that holds the messages. With it, the files may be in any format of cases. */
export async function readChats(files: string[], named?: string): Promise<Logs> {
  const all: Logged[] = [];
  /** The messages of each file that is one chat, a message a record. */
  const loose = new Map<string, Json[]>();
  let field = named;

  for await (const record of named ? recordsOf(files, {}, [named]) : recordsOf(files, anyJson)) {
    const { values, file, line } = record;
    if (!named && (loose.has(file) || isMessage(values))) {
      if (!loose.has(file)) loose.set(file, []);
      loose.get(file)?.push(values);
      continue;
    }

    const found = field ? [field] : chatFields(values);
    if (found.length > 1)
      throw faultAt(file, line, `the chat may be ${found.join(" or ")}. Name it with --messages.`);
    field = found[0] ?? (requestIn(values) && !values.messages ? "request" : "messages");
    all.push(chatOf(record, field));
  }

  for (const [file, messages] of loose) {
    // A table of messages from many chats must not be read as one long chat.
    const key = ["conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id"].find(
      (name) => name in Object(messages[0]),
    );
    const chats = new Map<string, Json[]>();
    for (const message of messages) {
      const id = key ? textOf(Object(message)[key]) : "";
      chats
        .set(id, chats.get(id) ?? [])
        .get(id)
        ?.push(message);
    }
    for (const [id, own] of chats)
      all.push(chatOf({ values: { ...(id && { id }), messages: own }, file, line: 1 }, "messages"));
  }

  // Many logs leave tool calls out. Only if some chat shows one does silence mean that there was none.
  const listsCalls = all.some((logged) => logged.listsCalls);
  return { from: "chat logs", all: all.map((logged) => ({ ...logged, listsCalls })), notes: [] };
}
