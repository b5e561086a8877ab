import { randomInt } from "node:crypto";
import type { LlamaContextSequence, Token } from "node-llama-cpp";
import { BackendError, messageOf } from "../../../core/errors.ts";
import type { CallContext } from "../../../core/plugin/context.ts";
import type { ModelReply, ModelRequest, ToolDescription } from "../../../core/plugin/model.ts";
import { readCalls, startsBareList } from "./call-syntax.ts";
import { batchSize, type Contexts, wholeGroups } from "./contexts.ts";
import { callsGrammar, replyGrammar } from "./grammar.ts";
import type { Prompter } from "./prompt.ts";
import { ReplyText, tokenBytes } from "./reply-text.ts";
import type { Runtime } from "./runtime.ts";

/** A loaded model with contexts to run in. It takes one call at a time. */
export interface LoadedModel {
  runtime: Runtime;
  prompter: Prompter;
  contexts: Contexts;
  contextSize: number;
  threads(): number;
}

/** Seeds are 32 bits, and llama.cpp takes the largest to mean "any". */
const seeds = 2 ** 32 - 1;

/** One reply under way: first its text, which is free, then any calls, which a grammar holds to the tools. */
class Generation {
  output = 0;
  /** Whether the model wrote its end token. */
  ended = false;

  readonly #engine: LoadedModel;
  readonly #request: ModelRequest;
  readonly #sequence: LlamaContextSequence;
  readonly #beforeStep: () => void;

  constructor(
    engine: LoadedModel,
    request: ModelRequest,
    sequence: LlamaContextSequence,
    beforeStep: () => void,
  ) {
    this.#engine = engine;
    this.#request = request;
    this.#sequence = sequence;
    this.#beforeStep = beforeStep;
  }

  /**
   * Whether the model, left free, would start with a call. A grammar that allowed a call or a value would turn
   * each wish to answer in words into one more call.
   */
  async #startsWithCall(prompt: Token[], tools: ToolDescription[]): Promise<boolean> {
    const { open, bare } = this.#engine.prompter.syntax;
    let text = "";

    for await (const token of this.#sample(prompt, undefined)) {
      text = (text + Buffer.from(tokenBytes(this.#sequence.model, token, () => true))).trimStart();
      const isList = bare && startsBareList(text, tools);
      if (isList || text.startsWith(open)) return true;
      if (isList === false && !open.startsWith(text)) break;
    }

    await this.#sequence.adaptStateToTokens(prompt.slice(0, wholeGroups(prompt.length - 2)), false);
    [this.output, this.ended] = [0, false];
    return false;
  }

  /** The text before any call, and whether a call was opened after it. */
  async text(prompt: Token[], tools: ToolDescription[], onText: (text: string) => void) {
    const { responseSchema, stop = [] } = this.#request;
    const { syntax } = this.#engine.prompter;
    const opening = tools.length > 0 && !responseSchema ? syntax.open : undefined;

    if (responseSchema && tools.length > 0 && (await this.#startsWithCall(prompt, tools))) {
      return { content: "", opened: true, stopped: false };
    }

    // While the reply may yet be a bare list of calls, none of it is passed on.
    let bare = opening && syntax.bare ? undefined : (false as boolean | undefined);
    let sent = 0;
    const send = (): void => {
      if (reply.content.length > sent) onText(reply.content.slice(sent));
      sent = reply.content.length;
    };
    const reply = new ReplyText(opening ? [opening, ...stop] : stop, () => {
      bare ??= startsBareList(reply.content, tools);
      if (bare === false) send();
    });

    for await (const token of this.#sample(prompt, responseSchema && replyGrammar(responseSchema))) {
      reply.add(
        tokenBytes(this.#sequence.model, token, (text) => text === opening || Boolean(responseSchema)),
      );
      if (bare) return { content: "", opened: true, stopped: false };
      if (reply.stoppedAt) break;
    }

    reply.end();
    send();
    const stopped = reply.stoppedAt !== undefined;
    return { content: reply.content, opened: stopped && reply.stoppedAt === opening, stopped };
  }

  /** The calls after `content`. The opening is given to the model in its proper form, however it was written. */
  async calls(prompt: Token[], content: string, tools: ToolDescription[], onCall: (text: string) => void) {
    const { model } = this.#sequence;
    const { syntax } = this.#engine.prompter;
    const tokens = prompt.concat(
      model.tokenize(content, false, "trimLeadingSpace"),
      model.tokenize(syntax.open, true, "trimLeadingSpace"),
    );
    await this.#sequence.adaptStateToTokens(tokens.slice(0, -1), false);

    const several = typeof this.#request.toolChoice !== "object" && !this.#request.oneCall;
    const decoder = new TextDecoder();
    let [written, shown] = ["", ""];
    for await (const token of this.#sample(tokens, callsGrammar(syntax, tools, several))) {
      written += decoder.decode(
        tokenBytes(model, token, () => true),
        { stream: true },
      );
      const spelled = spellCalls(written);
      if (spelled.length > shown.length && spelled.startsWith(shown)) {
        onCall(spelled.slice(shown.length));
        shown = spelled;
      }
    }
    return readCalls(written + decoder.decode());
  }

  /** Continues `tokens`, of which the sequence holds the start, until the model ends or has no more room. */
  async *#sample(tokens: Token[], rules: string | undefined): AsyncIterable<Token> {
    const { llama, library } = this.#engine.runtime;
    const { model } = this.#sequence;
    const { maxTokens = Infinity, temperature = 0, seed } = this.#request;

    // The reply ends where the context does: past that, the library would drop the start of the prompt.
    const last = Math.min(maxTokens, this.output + this.#engine.contextSize - tokens.length);
    if (this.output >= last) return;

    const grammar =
      rules === undefined
        ? undefined
        : await llama.createGrammar({ grammar: rules }).catch((error) => {
            throw new BackendError("unsupported", `local cannot follow the schema: ${messageOf(error)}`);
          });

    this.#beforeStep();
    const sampled = this.#sequence.evaluate(tokens.slice(this.#sequence.nextTokenIndex), {
      temperature,
      // The library's own default is the clock's second, which would make quick repeats identical.
      seed: seed === undefined ? randomInt(seeds) : (((seed + this.output) % seeds) + seeds) % seeds,
      topK: 0,
      topP: 1,
      grammarEvaluationState: grammar && new library.LlamaGrammarEvaluationState({ model, grammar }),
      yieldEogToken: true,
    });

    for await (const token of sampled) {
      this.output++;
      this.ended = model.isEogToken(token);
      if (this.ended) return;

      yield token;
      if (this.output >= last) return;
      this.#beforeStep();
    }
  }
}

/** The calls so far, as `call` deltas spell them. */
function spellCalls(written: string): string {
  return readCalls(written)
    .map((call) => `\n${call.name} ${call.arguments}`)
    .join("");
}

function callableTools({ tools = [], toolChoice = "auto" }: ModelRequest): ToolDescription[] {
  if (toolChoice === "none") return [];
  if (toolChoice === "auto") return tools;

  const callable = tools.filter(({ name }) => toolChoice === "required" || name === toolChoice.name);
  if (callable.length === 0)
    throw new BackendError("rejected", "toolChoice asks for a tool that was not offered");
  return callable;
}

export async function generate(
  engine: LoadedModel,
  request: ModelRequest,
  call: CallContext,
): Promise<ModelReply> {
  const { messages, toolChoice = "auto" } = request;
  if (messages.some((message) => message.role === "user" && message.images?.length)) {
    throw new BackendError("unsupported", "local does not read images");
  }

  const beforeStep = (): void => {
    call.signal.throwIfAborted();
    engine.runtime.llama.maxThreads = engine.threads();
  };

  beforeStep();
  const tools = callableTools(request);
  const shown = toolChoice === "none" ? [] : (request.tools ?? []);
  const prompt = engine.prompter.tokens(messages, shown, engine.contextSize);
  const context = await engine.contexts.take(prompt);
  const { sequence } = context;
  const cachedInput = context.prompt.length;

  for (let end = cachedInput - (cachedInput % batchSize) + batchSize; end < prompt.length; end += batchSize) {
    beforeStep();
    await sequence.evaluateWithoutGeneratingNewTokens(prompt.slice(sequence.nextTokenIndex, end));
    context.prompt = prompt.slice(0, end);
  }

  const generation = new Generation(engine, request, sequence, beforeStep);
  try {
    const { content, opened, stopped } =
      toolChoice === "auto" || toolChoice === "none"
        ? await generation.text(prompt, tools, (text) => call.onDelta({ kind: "text", text }))
        : { content: "", opened: true, stopped: false };
    const toolCalls = opened
      ? await generation.calls(prompt, content, tools, (text) => call.onDelta({ kind: "call", text }))
      : [];

    const whole = generation.ended || (stopped && !opened);
    return {
      content,
      ...(toolCalls.length > 0 && { toolCalls }),
      finish: whole ? (opened ? "tool-calls" : "stop") : "length",
      usage: { input: prompt.length, output: generation.output, cachedInput },
    };
  } finally {
    context.prompt = prompt.slice(0, sequence.nextTokenIndex);
  }
}
