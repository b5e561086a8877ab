import { BackendError } from "../../../core/errors.ts";
import { type Message, type ModelReply, replyMessage } from "../../../core/plugin/model.ts";
import type { Corpus } from "../../../lib/rlm/corpus.ts";
import type { RlmStep } from "../../../lib/rlm/data.ts";
import type { RlmOptions } from "../../../lib/rlm/options.ts";
import type { BlockResult, Query, QueryResult } from "../../../lib/rlm/repl/protocol.ts";
import { Repl, ReplExhausted } from "../../../lib/rlm/repl/repl.ts";
import { bytesOf, type Caller, type Ledger } from "./ledger.ts";
import { briefing, nudge, opening, repeated, restIgnored, withSystem } from "./prompts.ts";
import { endsOfBlock, type FencedBlock, type ReadReply, readReply } from "./reply.ts";

export interface RlmAssignment {
  question: string;
  corpus: Corpus;
  caller: Caller;
  /** The model's depth in the call tree, which is 0 for the root model. */
  depth: number;
  /** The cell's own system prompt, for the root model. */
  system?(conversation: readonly Message[]): Promise<string | undefined>;
}

/** What a conversation needs of the trial's tree of calls. */
export interface SubCalls {
  readonly ledger: Ledger;
  readonly options: RlmOptions;
  /** The characters that a model is advised to put in one sub-call. */
  readonly subCallLength: number;
  record(step: RlmStep): void;
  answer(query: Query, from: RlmAssignment): Promise<QueryResult>;
}

function refusesStop(error: unknown): boolean {
  if (!(error instanceof BackendError)) return false;
  return ["unsupported", "rejected"].includes(error.fault) && /\bstop/i.test(error.message);
}

/** One model and its REPL: the root, or a child. */
export class RlmConversation {
  /** The replies and what their code printed. */
  readonly work: Message[] = [];
  /** The size of the last request that was answered. */
  requestBytes = 0;
  readonly #tree: SubCalls;
  readonly #assignment: RlmAssignment;
  #repl: Repl | undefined;
  #iteration = 0;
  /** Each block that has run, with what it gave. */
  readonly #ran = new Set<string>();
  #stop: string[] | undefined = endsOfBlock;

  constructor(tree: SubCalls, assignment: RlmAssignment) {
    this.#tree = tree;
    this.#assignment = assignment;
  }

  /** Throws `LimitReached` if a limit ends the work first. */
  async answer(): Promise<string> {
    const { ledger, options, subCallLength } = this.#tree;
    const { question, corpus, caller, depth, system } = this.#assignment;
    const { rules, examples } = briefing(options, { depth, window: caller.window }, subCallLength);
    const first: Message = { role: "user", content: opening(question, corpus) };

    try {
      for (;;) {
        ledger.takeTurn(depth);
        this.#iteration += 1;

        const conversation = [first, ...this.work];
        const own = await system?.(conversation);
        const messages = withSystem(own ? `${own}\n\n${rules}` : rules, [...examples, ...conversation]);
        const reply = await this.#reply(messages);
        const read = readReply(reply.content);
        this.requestBytes = bytesOf(messages);
        // Some servers refuse a conversation that holds an empty message.
        this.work.push(replyMessage({ ...reply, content: read.kept || "(nothing)" }));

        const seen: string[] = [];
        const answer = await this.#act(read, reply.finish === "length", seen).finally(() => {
          if (read.hasRest) seen.push(restIgnored);
          this.work.push({ role: "user", content: seen.join("\n\n") || nudge });
        });
        if (answer !== undefined) return answer;
      }
    } finally {
      await this.#repl?.close();
    }
  }

  /**
   * Asks the backend to stop at the end of the code. Some reasoning models refuse that, and some stop within their
   * thoughts and so say nothing. They are asked again without it, and their replies are cut when they are read.
   */
  async #reply(messages: Message[]): Promise<ModelReply> {
    const { caller, depth } = this.#assignment;
    const ask = (): Promise<ModelReply> =>
      this.#tree.ledger.generate(caller, messages, depth === 0 ? "root" : "sub", this.#stop);
    if (!this.#stop) return ask();

    try {
      const reply = await ask();
      if (reply.content.trim() || reply.finish === "length") return reply;
    } catch (error) {
      if (!refusesStop(error)) throw error;
    }
    this.#stop = undefined;
    return ask();
  }

  /** Runs a reply's code, and gives the answer if there is one. Adds to `seen` what the model is to be told. */
  async #act({ blocks, final }: ReadReply, wasCut: boolean, seen: string[]): Promise<string | undefined> {
    for (const block of blocks) {
      if (!block.closed && wasCut) {
        seen.push("Your reply was cut off, so its last block did not run. Write less.");
        return undefined;
      }
      const { answer, error } = await this.#run(block, seen);
      if (answer !== undefined || error) return answer;
    }
    if (!final) return undefined;

    // Beside code, only a variable can be the answer: anything else was written before the output was seen.
    const literal = blocks.length > 0 ? undefined : final.text;
    if (final.variable === "no" || (final.variable === "maybe" && !this.#repl)) return literal;

    const name = JSON.stringify(final.text);
    const otherwise = literal === undefined ? "" : ` else FINAL(${name});`;
    const code =
      final.variable === "yes"
        ? `FINAL(${final.text});`
        : `if (Object.keys(globalThis).includes(${name})) FINAL(globalThis[${name}]);${otherwise}`;
    return (await this.#run({ code }, seen)).answer;
  }

  async #run({ code }: Pick<FencedBlock, "code">, seen: string[]): Promise<BlockResult> {
    const { ledger, options } = this.#tree;
    const { corpus, caller } = this.#assignment;
    const record = (output: string, error: string | undefined): void => {
      const span = caller.span ?? null;
      this.#tree.record({ span, iteration: this.#iteration, code, output, error: error ?? null });

      // A repeated block is still run, since a variable may have changed. Only one that gives the same again is a loop.
      const result = [output && `Output:\n${output}`, error].filter(Boolean).join("\n");
      const step = `${code.trim()}\0${result}`;
      seen.push(this.#ran.has(step) ? repeated : result || "The code printed nothing.");
      this.#ran.add(step);
    };

    try {
      this.#repl ??= new Repl(corpus, options.repl, ledger.signal);
      const result = await this.#repl.run({ code, outputBytes: options.repl.outputBytes }, (query) =>
        this.#tree.answer(query, this.#assignment),
      );

      const shown = ledger.takeOutput(result.output);
      const cut = result.cut + result.output.length - shown.length;
      record(cut > 0 ? `${shown}\n[${cut} more characters were cut]` : shown, result.error);
      return result;
    } catch (error) {
      if (!(error instanceof ReplExhausted)) throw error;
      record("", `Error: ${error.message}`);
      throw ledger.refuse(`repl-${error.resource}-limit`, error.message);
    }
  }
}
