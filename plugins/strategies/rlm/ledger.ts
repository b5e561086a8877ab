import { InputError } from "../../../core/errors.ts";
import { type Amount, Budget, BudgetError } from "../../../core/gateway/budget.ts";
import type { Model, TrialContext } from "../../../core/plugin/context.ts";
import type { Message, ModelReply } from "../../../core/plugin/model.ts";
import type { Limit, RlmTotals } from "../../../lib/rlm/data.ts";
import type { RlmOptions } from "../../../lib/rlm/options.ts";
import { fewestTokens } from "../../../lib/transport/index.ts";
import { checkFits, checkReadWhole } from "./window.ts";

export class RlmLimitReached extends Error {
  readonly limit: Limit;

  constructor(limit: Limit, message: string) {
    super(message);
    this.limit = limit;
  }
}

/** What some calls used. A sum is null once any part of it is unknown. */
export interface RlmSpend {
  tokens: number | null;
  cost: number | null;
}

/** Who makes a call. */
export interface Caller {
  model: Model;
  window: number | undefined;
  /** The caller's backend is known to have a price, which may be zero. */
  priced: boolean;
  span: string | undefined;
  /** The receipts that the caller's calls count towards. */
  accounts: RlmSpend[];
}

/** The budget of one call, which hears the worst case that the gateway is about to reserve. */
class CallBudget extends Budget {
  readonly #inspect: (worstCase: Amount) => void;

  constructor(parent: Budget, inspect: (worstCase: Amount) => void) {
    super("the call", {}, parent);
    this.#inspect = inspect;
  }

  override reserve(worstCase: Amount): Promise<(used: Amount) => void> {
    this.#inspect(worstCase);
    return super.reserve(worstCase);
  }
}

/** The share of the time that goes to the work. The rest is kept for the forced answer. */
const workingShare = 0.9;
const limitOf = { calls: "sub-call-limit", tokens: "token-limit", cost: "cost-limit" } as const;

export function bytesOf(messages: readonly Message[]): number {
  return Buffer.byteLength(JSON.stringify(messages));
}

/** The one budget of a call tree. Every call goes through `generate`, and is checked before it is made. */
export class Ledger {
  readonly reached = new Set<Limit>();
  readonly totals: Omit<RlmTotals, "elapsedMs"> = {
    iterations: 0,
    subCalls: 0,
    calls: 0,
    tokens: 0,
    cost: 0,
    loadedBytes: 0,
    outputBytes: 0,
    rootPromptBytes: 0,
    rootHistoryBytes: 0,
  };
  readonly #trial: TrialContext;
  readonly #options: RlmOptions;
  readonly #budget: Budget;
  readonly #work = new AbortController();
  readonly #answer = new AbortController();
  readonly #watch: NodeJS.Timeout;
  #kept: Amount = { calls: 0, tokens: 0, cost: 0 };

  constructor(trial: TrialContext, options: RlmOptions) {
    this.#trial = trial;
    this.#options = options;
    this.#budget = new Budget("the call tree", { tokens: options.budget.tokens, cost: options.budget.cost });

    // The trial's clock stands still while it is queued, so no timer can be set by it.
    this.#watch = setInterval(() => this.#checkTime(), 50);
    trial.signal.addEventListener("abort", () => this.close(trial.signal.reason));
  }

  /** Fires when the work must end: its time is up, a backend broke, or the trial is over. */
  get signal(): AbortSignal {
    return this.#work.signal;
  }

  close(reason: unknown): void {
    clearInterval(this.#watch);
    this.#work.abort(reason);
    this.#answer.abort(reason);
  }

  refuse(limit: Limit, message: string): RlmLimitReached {
    this.reached.add(limit);
    return new RlmLimitReached(limit, message);
  }

  /** A child leaves a turn for each model above it, to use what it finds. */
  takeTurn(depth: number): void {
    const { iterations, outputBytes } = this.#options.budget;
    if (this.totals.iterations + depth >= iterations) {
      throw this.refuse("iteration-limit", `the budget of ${iterations} turns is used up`);
    }
    if (this.reached.has("output-limit")) {
      throw this.refuse("output-limit", `the budget of ${outputBytes} bytes of output is used up`);
    }
    this.totals.iterations += 1;
  }

  /** Refuses a batch that cannot be finished, so that nothing is paid for half an answer. */
  admit(count: number, bytes: number): void {
    const callsLeft = this.#options.budget.subCalls - this.totals.subCalls;
    if (count > callsLeft) {
      throw this.refuse("sub-call-limit", `${count} sub-calls were asked for, and ${callsLeft} are left`);
    }
    const bytesLeft = this.#options.budget.loadedBytes - this.totals.loadedBytes;
    if (bytes > bytesLeft) {
      throw this.refuse("load-limit", `these sub-calls hold ${bytes} bytes, and ${bytesLeft} are left`);
    }
  }

  takeSubCall(bytes: number): void {
    this.admit(1, bytes);
    this.totals.subCalls += 1;
    this.totals.loadedBytes += bytes;
  }

  /** As much of a block's output as the budget has room for. */
  takeOutput(output: string): string {
    const room = Math.min(this.#options.budget.outputBytes - this.totals.outputBytes, 3 * output.length);
    const { read, written } = new TextEncoder().encodeInto(output, new Uint8Array(room));
    if (read < output.length) this.reached.add("output-limit");
    this.totals.outputBytes += written;
    return output.slice(0, read);
  }

  /**
   * A `root` call also sets its worst case aside, so that a later `answer` of the same size is sure to fit.
   * Throws `RlmLimitReached` for a call that does not fit.
   */
  async generate(
    caller: Caller,
    messages: Message[],
    role: "root" | "sub" | "answer",
    stop?: string[],
  ): Promise<ModelReply> {
    const { signal } = role === "answer" ? this.#answer : this.#work;
    const size = { bytes: bytesOf(messages), fewest: fewestTokens(messages) };
    let priced = caller.priced;

    const budget = new CallBudget(this.#budget, (worstCase) => {
      priced ||= worstCase.cost > 0;
      if (!priced && this.#options.budget.cost !== undefined) {
        throw new InputError("budget.cost cannot be kept on a backend with no price. Give it a `price`.");
      }
      if (role === "root") this.#keep(worstCase);
      if (role === "answer") this.#keep({ calls: 0, tokens: 0, cost: 0 });
    });

    try {
      this.#checkTime();
      signal.throwIfAborted();
      checkFits(size.fewest, caller.window);

      const request = { messages, maxTokens: this.#options.replyTokens, ...(stop && { stop }) };
      const reply = await caller.model.generate(request, { budget, span: caller.span, signal });
      // A reply from the cache reserves nothing, but its tokens count, so that a rerun meets the same limit.
      if (budget.spent.calls === 0 && reply.usage) {
        budget.charge({ calls: 1, tokens: reply.usage.input + reply.usage.output, cost: 0 });
      }
      this.#count(caller, size.bytes, reply.usage && budget.spent, priced);
      checkReadWhole(size, reply.usage, caller.window);
      return reply;
    } catch (error) {
      if (error instanceof BudgetError) throw this.refuse(limitOf[error.resource], error.message);
      throw error;
    }
  }

  #count(caller: Caller, bytes: number, used: Amount | undefined, priced: boolean): void {
    this.totals.calls += 1;
    if (caller.span === undefined) {
      this.totals.rootPromptBytes ||= bytes;
      this.totals.rootHistoryBytes = Math.max(this.totals.rootHistoryBytes, bytes);
    }
    for (const account of [this.totals, ...caller.accounts]) {
      account.tokens = used && account.tokens !== null ? account.tokens + used.tokens : null;
      account.cost = used && priced && account.cost !== null ? account.cost + used.cost : null;
    }
  }

  #keep({ tokens, cost }: Amount): void {
    this.#budget.charge({ calls: 0, tokens: tokens - this.#kept.tokens, cost: cost - this.#kept.cost });
    this.#kept = { calls: 0, tokens, cost };
  }

  #checkTime(): void {
    const { seconds } = this.#options.budget;
    const share = this.#trial.elapsedMs() / 1000 / seconds;
    const timeUp = (): RlmLimitReached => this.refuse("time-limit", `the budget of ${seconds} s is used up`);

    if (share >= workingShare && this.#options.mode === "rlm") this.#work.abort(timeUp());
    if (share >= 1) this.close(timeUp());
  }
}
