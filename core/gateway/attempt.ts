import { z } from "zod";
import { BackendError, type Billed, lastWords, messageOf } from "../errors.ts";
import type { BoundBackend } from "../plugin/bind.ts";
import type { CallContext, CallOptions, Case } from "../plugin/context.ts";
import type { Delta, ModelReply, ModelRequest, WireFormat } from "../plugin/model.ts";
import type { Phase } from "../trial/phase.ts";
import { withoutInlineReasoning } from "./reasoning.ts";

const tokens = z.number().nonnegative();
const replySchema = z.object({
  content: z.string(),
  toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })).optional(),
  usage: z.object({ input: tokens, output: tokens }).optional(),
});

export interface OpenBackend extends BoundBackend {
  wire?: WireFormat;
  attempt(request: ModelRequest, call: CallContext, lease: number): ModelReply | Promise<ModelReply>;
}

/** Anything but a `BackendError` is a fault in the backend's own code, which a retry will not mend. */
export function asBackendError(thrown: unknown): BackendError {
  return thrown instanceof BackendError ? thrown : new BackendError("rejected", messageOf(thrown));
}

/** One attempt at a model call, and the context that the backend is given for it. */
export class Attempt implements CallContext {
  readonly repeat: number;
  declare readonly signal: AbortSignal;
  readonly wire: CallOptions["wire"];
  /** The backend looked at the case, so its reply may depend on more than the request. */
  readCase = false;
  queuedMs = 0;
  #sent = false;
  #timer: NodeJS.Timeout | undefined;
  #isQueued = false;
  #controller: AbortController | undefined;
  #cancelled: { reason: unknown } | undefined;
  readonly #cancels: ((reason: unknown) => void)[] = [];
  readonly #phase: Phase;
  readonly #call: number;
  readonly #options: CallOptions;
  /** The end of each kind of streamed text, held back while it could be the start of a secret. */
  #held: Partial<Record<Delta["kind"], string>> | undefined;

  /** The signal is made on first use. It is an own property, so that a copy of the context keeps it. */
  static readonly #lazySignal = {
    enumerable: true,
    get(this: Attempt): AbortSignal {
      if (!this.#controller) {
        this.#controller = new AbortController();
        this.onCancel((reason) => this.#controller?.abort(reason));
      }
      return this.#controller.signal;
    },
  };

  constructor(phase: Phase, call: number, options: CallOptions) {
    this.wire = options.wire;
    this.repeat = phase.job.key.repeat;
    Object.defineProperty(this, "signal", Attempt.#lazySignal);
    this.#phase = phase;
    this.#call = call;
    this.#options = options;
  }

  get case(): Case {
    this.readCase = true;
    return this.#phase.job.case;
  }

  get trial(): CallContext["trial"] {
    const { id, cell, modelFor } = this.#phase;
    return { id, cell, modelFor, emit: (event) => this.#phase.emit(event) };
  }

  onCancel(cancel: (reason: unknown) => void): void {
    if (this.#cancelled) cancel(this.#cancelled.reason);
    else this.#cancels.push(cancel);
  }

  readonly queued = <Result>(wait: Promise<Result>): Promise<Result> => {
    const since = performance.now();
    this.#isQueued = true;
    return this.#phase.clock.waiting(wait, !this.#options.asUser).finally(() => {
      [this.#isQueued, this.queuedMs] = [false, this.queuedMs + performance.now() - since];
      this.#timer?.refresh();
    });
  };

  readonly onDelta = ({ kind, text }: Delta): void => {
    if (this.#cancelled) return;

    this.#held ??= {};
    const [safe, rest] = this.#phase.masker.split(
      kind === "snapshot" ? text : (this.#held[kind] ?? "") + text,
    );
    this.#held[kind] = kind === "snapshot" && rest ? safe + rest : rest;
    this.#emit(kind, safe);
  };

  /** The bill for a failed attempt. One that was cancelled, or had begun to answer, never counts as refused. */
  billedFor({ billed }: BackendError): Billed {
    if (!this.#sent) return "nothing";
    return this.#cancelled || (this.#held && billed === "nothing") ? "unknown" : billed;
  }

  /** Calls the backend. The promise never rejects, and settles on time even if the backend ignores its signal. */
  run(backend: OpenBackend, request: ModelRequest, lease: number): Promise<ModelReply | BackendError> {
    const { timeoutSeconds } = backend.settings;
    const { signal } = this.#options;

    return new Promise((resolve) => {
      let stopWatching: (() => void) | undefined;
      const finish = (result: ModelReply | BackendError): void => {
        clearTimeout(this.#timer);
        stopWatching?.();
        signal?.removeEventListener("abort", onAbort);
        resolve(result);
      };
      const cancel = (reason: unknown): void => {
        this.#cancelled ??= { reason };
        for (const listener of this.#cancels.splice(0)) listener(reason);
        const better = lastWords.get(Object(reason));
        if (better) better.then(asBackendError).then(finish);
        else finish(asBackendError(reason));
      };
      const onAbort = (): void => cancel(signal?.reason);
      const late = `no reply within ${timeoutSeconds} s (timeoutSeconds)`;
      const timeOut = (): unknown => this.#isQueued || cancel(new BackendError("transient", late));
      this.#timer = setTimeout(timeOut, timeoutSeconds * 1000);

      signal?.addEventListener("abort", onAbort);
      stopWatching = this.#phase.onEnd(cancel);
      if (signal?.aborted) onAbort();
      if (!this.#cancelled) this.#generate(backend, request, lease).then(finish);
    });
  }

  async #generate(
    backend: OpenBackend,
    request: ModelRequest,
    lease: number,
  ): Promise<ModelReply | BackendError> {
    this.#sent = true;
    try {
      const reply = await backend.attempt(request, this, lease);
      const { error } = replySchema.safeParse(reply);
      if (error) throw new Error(`its reply is malformed: ${z.prettifyError(error)}`);

      if (this.#held)
        for (const [kind, text] of Object.entries(this.#held)) this.#emit(kind as Delta["kind"], text);
      return withoutInlineReasoning(reply);
    } catch (error) {
      return asBackendError(error);
    }
  }

  #emit(kind: Delta["kind"], text: string): void {
    if (text) this.#phase.emit({ type: "delta", call: this.#call, kind, text, span: this.#options.span });
  }
}
