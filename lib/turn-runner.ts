import { BackendError, type BackendFault, messageOf, ProbeError } from "../core/errors.ts";
import { Leases } from "../core/gateway/leases.ts";
import { SharedBackends } from "../core/gateway/shared-backends.ts";
import { mapStrings } from "../core/json.ts";
import type { SessionContext } from "../core/plugin/context.ts";
import type { TrialEvent } from "../core/plugin/events.ts";
import type { Entry } from "../core/plugin/ref.ts";
import { Registry } from "../core/plugin/registry.ts";
import type { SlashCommand } from "../core/plugin/session-contracts.ts";
import { ambientPlugins } from "../core/plugin/user-plugins.ts";
import type { Coordinator, Job, Output } from "../core/run/protocol.ts";
import { Masker } from "../core/secrets/masker.ts";
import { type Suite, suiteSchema } from "../core/suite/schema.ts";
import { RunStopped } from "../core/trial/phase.ts";
import { TrialRunner } from "../core/trial/trial.ts";
import { KeptWorkspaces } from "./kept-workspaces.ts";
import { refuseCredentials } from "./refuse-credentials.ts";
import { SuiteCheck } from "./suites/check.ts";
import { locate, located } from "./suites/source.ts";

/** A cell, for turns with a person. Plain data, with no secrets; its text is never read as a template. */
export interface TurnSetup {
  backend: Entry;
  strategy: Entry;
  persona?: Entry;
  system?: string;
  workspace?: Entry;
  /** Relative paths resolve against this folder. */
  directory: string;
}

export interface TurnRequest extends Partial<Omit<SessionContext, "afterTurn">> {
  prompt: string;
  signal?: AbortSignal;
  /** Hears each event, masked, before the turn goes on. If it throws, the turn stops there and fails. */
  onEvent?(event: TrialEvent): void;
}

export type TurnResult =
  | ({ status: "finished" } & Omit<Output, "events" | "changes" | "masks">)
  /** `reason` is set when the signal gave a `ProbeError`, as a watchdog does. */
  | { status: "cancelled"; reason?: string }
  /** `fault` is set when the backend is to blame. */
  | { status: "failed"; message: string; fault?: BackendFault };

interface UnderWay {
  notify(event: TrialEvent): void;
  /** The backend's fault that no retry could mend. */
  fatal?: BackendError;
}

const key = { cell: 0, case: 0, repeat: 0, attempt: 1 };

/** Runs turns in this process, as a trial runs: the same strategy, gateway, limits and events. */
export class TurnRunner {
  /** The set-up with its secrets masked, so that it can be stored. */
  readonly setup: TurnSetup;
  /** The slash commands that the strategy answers. */
  readonly commands: SlashCommand[];
  readonly #workspaces = new KeptWorkspaces();
  readonly #masker: Masker;
  readonly #leases: Leases;
  readonly #shared = new SharedBackends();
  readonly #turns = new Map<number, UnderWay>();
  readonly #jobOfLease = new Map<number, number>();
  #trials!: TrialRunner;
  #lastJob = 0;

  private constructor(setup: TurnSetup, check: SuiteCheck, commands: SlashCommand[]) {
    this.commands = commands;
    this.#masker = new Masker(check.secrets);
    this.setup = this.#masker.data(setup);
    this.#leases = new Leases(check.backends.values(), undefined, { onSpend: () => {}, onFatal: () => {} });
  }

  /** Refuses a bad set-up as `open` does, but opens no backend, which for a local model may mean a download. */
  static async check(setup: TurnSetup): Promise<void> {
    await checked(setup);
  }

  /** Refuses a bad set-up before any call, as a suite is refused. Close it when done. */
  static async open(setup: TurnSetup, plugins?: string[]): Promise<TurnRunner> {
    const { suite, check, registry } = await checked(setup, plugins);
    const { session } = await registry.find("strategies", setup.strategy.use);
    const runner = new TurnRunner(setup, check, session?.commands ?? []);
    await runner.#shared.open(check.backends.values(), { directory: suite.directory, progress: () => {} });
    runner.#trials = await TrialRunner.open(
      { suite, secrets: [...check.secrets], uses: [...check.uses.values()], cache: false, liveEvents: true },
      runner.#coordinator(),
    );
    return runner;
  }

  async run({
    prompt,
    history = [],
    images,
    id,
    unread,
    ask = async () => undefined,
    signal,
    onEvent,
  }: TurnRequest): Promise<TurnResult> {
    const job: Job = { id: ++this.#lastJob, key, case: { id: "turn", values: {} } };
    const unheard = new AbortController();
    const turn: UnderWay = {
      notify(event) {
        try {
          onEvent?.(event);
        } catch (error) {
          unheard.abort(error);
        }
      },
    };

    const lastWork: (() => Promise<void>)[] = [];
    const afterTurn = (work: () => Promise<void>): void => void lastWork.push(work);

    this.#turns.set(job.id, turn);
    try {
      const stop = AbortSignal.any(signal ? [signal, unheard.signal] : [unheard.signal]);
      const { events, changes, masks, ...output } = await this.#trials.turn(
        job,
        prompt,
        { history, images, id, ask, unread, afterTurn },
        stop,
        id ? this.#workspaces.lenderFor(id) : undefined,
      );
      return { status: "finished", ...output };
    } catch (thrown) {
      if (signal?.aborted) {
        const reason = signal.reason instanceof ProbeError ? signal.reason.message : undefined;
        return { status: "cancelled", reason };
      }
      const error = (thrown instanceof RunStopped && turn.fatal) || thrown;
      const fault = error instanceof BackendError ? error.fault : undefined;
      return { status: "failed", message: this.#masker.message(messageOf(error)), fault };
    } finally {
      this.#turns.delete(job.id);
      this.#leases.abandon(job.id);
      await Promise.allSettled(lastWork.map((work) => work()));
    }
  }

  /** Whether the session with that `id` has left commands running in the background. */
  holds(id: string): boolean {
    return this.#workspaces.has(id);
  }

  /** Ends a session's background commands. */
  release(id: string): Promise<void> {
    return this.#workspaces.release(id);
  }

  async close(): Promise<void> {
    this.#leases.close();
    await this.#workspaces.close();
    await this.#trials.close();
    await this.#shared.close();
  }

  /** A turn has leases and events, but no cache, grade or record of a run. */
  #coordinator(): Coordinator {
    return {
      lease: async (request) => {
        const lease = await this.#leases.grant(request, key, () => this.#turns.has(request.job));
        if (lease) this.#jobOfLease.set(lease.id, request.job);
        return lease;
      },
      settle: (lease, settlement) => {
        const turn = this.#turns.get(this.#jobOfLease.get(lease) ?? 0);
        if (turn && settlement.fault) turn.fatal = new BackendError(settlement.fault, settlement.message);
        this.#jobOfLease.delete(lease);
        this.#leases.settle(lease, settlement);
      },
      callShared: (call, onDelta) => this.#shared.call(this.#leases, call, onDelta),
      notify: (job, event) => this.#turns.get(job)?.notify(event),
      readCache: async () => undefined,
      writeCache: () => {},
      saveOutput: async () => {},
      saveGrade: () => {},
      reclaim: () => undefined,
    };
  }
}

async function checked(
  setup: TurnSetup,
  plugins?: string[],
): Promise<{ suite: Suite; check: SuiteCheck; registry: Registry }> {
  const suite = suiteOf(setup, plugins ?? (await ambientPlugins()));
  located(undefined, () => refuseCredentials(suite));
  const registry = await Registry.open(suite.plugins);
  const check = await SuiteCheck.open(suite, registry, [], false, true).catch((error) =>
    Promise.reject(locate(error, undefined)),
  );

  return { suite, check, registry };
}

/** A trial renders the strings of a set-up as templates, so whatever would open a tag is written as a literal. */
export function literally({ directory, ...setup }: TurnSetup): Omit<TurnSetup, "directory"> {
  return mapStrings(
    setup,
    (text) => text.replace(/\{[{%]/g, '{{ "$&" }}'),
    (name) => /^backend$|Backend$/.test(name),
  );
}

function suiteOf(setup: TurnSetup, plugins: string[]): Suite {
  const { workspace, ...parts } = literally(setup);
  return {
    name: "turn",
    directory: setup.directory,
    cells: [{ label: "turn", axes: {}, prompt: "", ...parts }],
    workspace,
    repeats: 1,
    scoring: { scorers: [] },
    // The person can cancel, so only the strategy's own limit on time applies.
    limits: suiteSchema.shape.limits.parse({ trialSeconds: 604_800 }),
    plugins,
  };
}
