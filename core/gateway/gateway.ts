import { canonicalJson } from "../digest.ts";
import { BackendError } from "../errors.ts";
import { bindBackend } from "../plugin/bind.ts";
import type { Model } from "../plugin/context.ts";
import type { Backend } from "../plugin/contracts.ts";
import type { Message, ModelRequest, Usage } from "../plugin/model.ts";
import type { Entry } from "../plugin/ref.ts";
import type { Registry } from "../plugin/registry.ts";
import { type Coordinator, cutOff, type RunSetup } from "../run/protocol.ts";
import type { BackendSettings } from "../suite/schema.ts";
import type { Phase } from "../trial/phase.ts";
import { asBackendError, type OpenBackend } from "./attempt.ts";
import { ModelCall } from "./model-call.ts";
import { billOf } from "./price.ts";

/** Every model call of a thread's trials goes through its gateway, which opens each backend once. */
export class Gateway {
  readonly #setup: RunSetup;
  readonly #registry: Registry;
  readonly #coordinator: Coordinator;
  readonly #backends = new Map<string, Promise<OpenBackend>>();
  readonly #byEntry = new WeakMap<Entry, Promise<OpenBackend>>();
  readonly #opened: Backend[] = [];

  constructor(setup: RunSetup, registry: Registry, coordinator: Coordinator) {
    this.#setup = setup;
    this.#registry = registry;
    this.#coordinator = coordinator;
  }

  model(entry: Entry, phase: Phase): Model {
    // The latest call is kept for each span, so that a sub-call does not come between the turns of one conversation.
    const latest = new Map<string | undefined, { call: number; messages: Message[] }>();

    return {
      describe: async () => {
        const { definition, options, label, wire } = await phase.clock.waiting(this.#backend(entry));
        return { name: definition.model?.(options).name ?? label, wire };
      },
      generate: async (asked, options = {}) => {
        const opened = await phase.clock.waiting(this.#backend(entry));
        const own = opened.varying?.fill(phase.job.case.values);
        const backend = own ? { ...opened, ...own } : opened;
        const request = withSettings(asked, backend.settings, phase.job.key.repeat);
        request.options = own?.filled;
        const call = new ModelCall(phase, backend, request, options, this.#coordinator);

        const last = latest.get(options.span);
        const shared = last ? sharedStart(last.messages, request.messages) : 0;
        phase.emit({
          type: "model-call",
          call: call.number,
          backend: backend.label,
          model: backend.definition.model?.(backend.options),
          request: shared > 0 ? { ...request, messages: request.messages.slice(shared) } : request,
          continues: last && shared > 0 ? { call: last.call, messages: shared } : undefined,
          span: options.span,
        });
        latest.set(options.span, { call: call.number, messages: request.messages });
        return call.run(this.#setup);
      },
    };
  }

  async metered<Result extends { usage?: Usage; cost?: number }>(
    entry: Entry,
    phase: Phase,
    work: () => Promise<Result>,
    maxCost?: number,
  ): Promise<Result> {
    const { id, settings } = await phase.clock.waiting(this.#backend(entry));
    const request = {
      job: phase.job.id,
      phase: phase.name,
      backend: id,
      inputTokens: 0,
      metered: { maxCost },
    };
    const lease = (await phase.clock.waiting(this.#coordinator.lease(request))) ?? phase.stop();

    // If the phase ends first, the lease is settled as cut off. Settling a lease a second time does nothing.
    phase.onEnd(() => this.#coordinator.settle(lease.id, cutOff));
    phase.throwIfEnded();
    const result = await phase.clock.calling(work());

    const [usage, cost] = [result.usage, billOf(result, settings.price)];
    this.#coordinator.settle(lease.id, { usage, cost });
    phase.calls += 1;
    phase.count({ content: "", usage }, cost);
    return result;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opened.map(async (backend) => backend.close?.()));
  }

  #backend(entry: Entry): Promise<OpenBackend> {
    let backend = this.#byEntry.get(entry);
    if (!backend) {
      const key = canonicalJson(entry);
      backend =
        this.#backends.get(key) ?? this.#open(entry).catch((error) => Promise.reject(asBackendError(error)));
      this.#backends.set(key, backend);
      this.#byEntry.set(entry, backend);
    }
    return backend;
  }

  async #open(entry: Entry): Promise<OpenBackend> {
    const bound = await bindBackend(this.#registry, entry);
    if (bound.definition.shared) {
      return {
        ...bound,
        attempt: async (request, call, lease) => {
          const result = await this.#coordinator.callShared(
            { lease, request, case: call.case, repeat: call.repeat },
            call.onDelta,
          );
          if ("reply" in result) return result.reply;
          throw new BackendError(result.fault, result.message, result.retryAfterMs).costing(result.billed);
        },
      };
    }

    const backend = await bound.definition.open(bound.options, {
      directory: bound.checkout?.directory ?? this.#setup.suite.directory,
      progress: () => {},
    });
    this.#opened.push(backend);
    return { ...bound, wire: backend.wire, attempt: (request, call) => backend.generate(request, call) };
  }
}

/** The user wrote the entry's settings, so they win over a plugin's. Of two limits, the lower holds. */
export function withSettings(request: ModelRequest, settings: BackendSettings, repeat: number): ModelRequest {
  const maxTokens = Math.min(request.maxTokens ?? Infinity, settings.maxTokens ?? Infinity);
  // The request is copied field by field, since spreading requests of many shapes is slow.
  return {
    messages: [...request.messages],
    tools: request.tools,
    toolChoice: request.toolChoice,
    oneCall: request.oneCall,
    responseSchema: request.responseSchema,
    stop: request.stop,
    wire: request.wire,
    temperature: settings.temperature ?? request.temperature,
    maxTokens: Number.isFinite(maxTokens) ? maxTokens : undefined,
    seed: request.seed ?? (settings.seed === undefined ? undefined : settings.seed + repeat),
  } satisfies Record<Exclude<keyof ModelRequest, "options">, unknown>;
}

function sharedStart(earlier: Message[], later: Message[]): number {
  const same = (a: Message, b: Message | undefined): boolean =>
    a === b || (a.role === "system" && b?.role === "system" && a.content === b.content);
  const different = earlier.findIndex((message, index) => !same(message, later[index]));
  return different === -1 ? earlier.length : different;
}
