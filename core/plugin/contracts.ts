import type { z } from "zod";
import type { TokenPrice } from "../suite/schema.ts";
import type {
  BackendContext,
  CallContext,
  Risk,
  ScoreContext,
  StrategyResult,
  ToolContext,
  TrialContext,
  WorkspaceContext,
} from "./context.ts";
import type { Awaitable, Definition } from "./definition.ts";
import type { ModelIdentity, TrialEvent } from "./events.ts";
import type { Json, JsonObject, Message, ModelReply, ModelRequest, WireFormat } from "./model.ts";
import type { Measured } from "./score.ts";
import type { BackendSession, StrategySession } from "./session-contracts.ts";
import type { OpenWorkspace, Workspace } from "./workspace.ts";

/** The kinds of plugin that take part in a trial. */

export interface Backend {
  /** Makes one attempt. The gateway owns retries, limits and caching; throw a `BackendError` to steer it. */
  generate(request: ModelRequest, call: CallContext): Awaitable<ModelReply>;
  /** The format in which the backend takes a call's `wire`. */
  wire?: WireFormat;
  close?(): Awaitable<void>;
}

export interface BackendDefinition<Options = unknown> extends Definition<Options> {
  /** Called once before the run, for a cell's backend. Its result is added to the entry, in the manifest too. */
  pin?(options: Options): Awaitable<JsonObject>;
  /** The price of an entry that gives none. Its `asOf` is shown in reports. */
  price?(options: Options): Awaitable<TokenPrice | undefined>;
  /** Called once in each thread that needs the backend. */
  open(options: Options, context: BackendContext): Awaitable<Backend>;
  /** Whether a case may fill the option at `path`, for `request.options`. Asked again with each case's options. */
  perCase?(path: string[], options?: Options): boolean;
  /** Set to open the backend once, in the coordinator before the first trial, and send it every thread's calls. */
  shared?: boolean;
  /** False when equal options may give other replies after the user's next edit, as with their own program. */
  cacheable?: boolean;
  /** The tokens that a reply may spend before its answer, such as a thinking budget. A cost cap allows for them. */
  thinkingTokens?(options: Options): number;
  /** The most output that a call with this `maxTokens` can be billed for, where that is more than `maxTokens`. */
  billedTokens?(options: Options, maxTokens: number): number;
  /** The most calls in flight at once, unless the suite says otherwise. */
  concurrency?: number;
  /** Entries with the same key share one concurrency and rate limit. By default, those with equal options. */
  limitKey?(options: Options): string;
  /**
   * The model behind the backend, for traces. A backend that names none is taken for an application, which may
   * call tools that Probe cannot see.
   */
  model?(options: Options): ModelIdentity;
  /** Whether the backend gets its answers through `call.trial.modelFor`. Only those calls are then counted and cached. */
  relays?(options: Options): boolean;
  /** The label of an entry that gives none. By default, the plugin's name. */
  label?(options: Options): string;
  /** Set when replies are not a live model's, such as `recorded`. Every report shows it beside the cell. */
  standIn?: string;
  /** Set if the backend can work from the case alone, so that a suite needs no prompt. */
  needsNoPrompt?: boolean;
  session?: BackendSession;
}

export interface ToolDefinition<Options = unknown, Input = unknown> extends Definition<Options> {
  description: string;
  /** The arguments that the model must give. */
  input: z.ZodType<Input>;
  /** The risk of one call. By default, `write`. */
  risk?(input: Input, options: Options): Awaitable<Risk>;
  /** Runs one call. An error that it throws goes back to the model as a failed result. */
  execute(input: Input, options: Options, context: ToolContext): Awaitable<string>;
}

export interface Stance {
  /** Text that is added to the system prompt for this turn. */
  text: string;
  data?: Json;
}

export interface Persona {
  /** Asked once a turn, with the conversation and the trial's events so far. */
  stance(turn: {
    messages: readonly Message[];
    events: readonly TrialEvent[];
  }): Awaitable<Stance | undefined>;
}

export interface PersonaDefinition<Options = unknown> extends Definition<Options> {
  /** Called once for each trial, so a persona may keep state from turn to turn. */
  open(options: Options, context: ToolContext): Awaitable<Persona>;
}

export type { StrategyResult };

export interface StrategyDefinition<Options = unknown> extends Definition<Options> {
  run(trial: TrialContext, options: Options): Awaitable<StrategyResult>;
  /** Set if the strategy asks `trial.nextTurn` after each answer. If not, it runs again for each turn. */
  takesTurns?: boolean;
  session?: StrategySession<Options>;
  /** The backend of a suite that names none, for a strategy that needs no model from Probe. */
  defaultBackend?: string | ((entry: JsonObject) => string | undefined);
}

export interface ScorerDefinition<Options = unknown> extends Definition<Options> {
  /** Set if the scorer may read case fields that it cannot name. An edit to any field then makes a different case. */
  readsAnyField?: boolean;
  /** Marks to put around trial text that a template prints into an option, to tell it from the user's words. */
  fence?: [open: string, close: string];
  /** Throw when there is no verdict to give: the trial is then an error. `label` is the entry's, to name metrics by. */
  score(trial: ScoreContext, options: Options, label: string): Awaitable<Measured>;
}

/** What a live workspace is given, to run the strategy in its own way, such as once for each step of a task. */
export interface Conducting {
  trial: TrialContext;
  run(trial: TrialContext): Promise<StrategyResult>;
  /** Lets the trial's clock run to this many seconds, in place of `limits.trialSeconds`. */
  allow(seconds: number): void;
  /** Waits for the workspace's own work, with the trial's clock stopped. */
  aside<Result>(work: Promise<Result>): Promise<Result>;
}

export interface OpenLiveWorkspace extends OpenWorkspace {
  conduct(conducting: Conducting): Promise<StrategyResult>;
  forGrading(context: WorkspaceContext): Promise<Workspace>;
}

export interface WorkspaceDefinition<Options = unknown> extends Definition<Options> {
  /** Set if `open` gives an `OpenLiveWorkspace`, which stays open for the scorers. Its runs cannot be rescored. */
  live?: true;
  /** Set if `open` lays `context.files` in a copy of its own, so that the optimizer can change a file. */
  takesFiles?: true;
  open(options: Options, context: WorkspaceContext): Awaitable<OpenWorkspace>;
}

// Each `define` function returns its argument, and exists so that `options` is typed from its schema.
export const defineBackend = <O>(backend: BackendDefinition<O>): BackendDefinition<O> => backend;
export const defineTool = <O, I>(tool: ToolDefinition<O, I>): ToolDefinition<O, I> => tool;
export const definePersona = <O>(persona: PersonaDefinition<O>): PersonaDefinition<O> => persona;
export const defineStrategy = <O>(strategy: StrategyDefinition<O>): StrategyDefinition<O> => strategy;
export const defineScorer = <O>(scorer: ScorerDefinition<O>): ScorerDefinition<O> => scorer;
export const defineWorkspace = <O>(workspace: WorkspaceDefinition<O>): WorkspaceDefinition<O> => workspace;
