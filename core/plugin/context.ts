import type { Budget } from "../gateway/budget.ts";
import type { Cell, Limits } from "../suite/schema.ts";
import type { Awaitable } from "./definition.ts";
import type { EventBody, TrialEvent } from "./events.ts";
import type {
  Delta,
  Image,
  JsonObject,
  Message,
  ModelReply,
  ModelRequest,
  ToolCall,
  ToolDescription,
  ToolMessage,
  TrialView,
  Usage,
  WireFormat,
} from "./model.ts";
import type { Ref } from "./ref.ts";
import type { Measured, Score } from "./score.ts";
import type { Workspace, WorkspaceChanges } from "./workspace.ts";

/** What Probe hands to plugins. */

export interface Case {
  id: string;
  values: JsonObject;
}

export interface BackendContext {
  /** The suite's folder, against which relative paths resolve. */
  directory: string;
  /** Shows the progress of slow work, such as a download. `done` and `total` are in any one unit. */
  progress(label: string, done: number, total: number): void;
}

export interface CallContext extends Pick<CallOptions, "wire"> {
  case: Case;
  repeat: number;
  /** Fires on a time-out, and when the trial ends. */
  signal: AbortSignal;
  /** Calls `cancel` when `signal` would fire, and costs a quick call far less. A `shared` backend has none. */
  onCancel?(cancel: (reason: unknown) => void): void;
  onDelta(delta: Delta): void;
  /** Keeps a wait, as for a process to start, out of the latency and the time-outs. A `shared` backend has none. */
  queued?<Result>(wait: Promise<Result>): Promise<Result>;
  /** The trial that makes the call, with an id that no other trial or attempt has. A `shared` backend has none. */
  trial?: { id: string; cell: Readonly<Cell> } & Partial<Pick<ToolContext, "modelFor" | "emit">>;
}

export interface CallOptions {
  /** A budget to charge, along with its parents and the run. A call that does not fit throws `BudgetError`. */
  budget?: Budget;
  span?: string;
  signal?: AbortSignal;
  /** The call is a simulated user's. It is counted apart, and is no part of the trial's cost or latency. */
  asUser?: boolean;
  /** The request as an agent wrote it, in the backend's own `wire` format. The reply's `opaque` is then the server's. */
  wire?: { body: JsonObject; headers: Record<string, string> };
}

/** A backend behind the gateway. */
export interface Model {
  generate(request: ModelRequest, options?: CallOptions): Promise<ModelReply>;
  describe?(): Promise<{ name: string; wire?: WireFormat }>;
}

/** A tool that a strategy finds or makes as it runs, such as an MCP server's. It checks its own arguments. */
export interface Tool extends ToolDescription {
  risk: Risk;
  execute(input: unknown, context: ToolContext): Promise<string>;
}

export interface Toolbox {
  descriptions: ToolDescription[];
  /** The risk of a call. Undefined if the call cannot run, for an unknown tool or malformed arguments. */
  riskOf(call: ToolCall): Promise<Risk | undefined>;
  /** Runs one call and records it. A call that cannot run, or that `signal` cuts short, gives a failed result. */
  call(call: ToolCall, signal?: AbortSignal): Promise<ToolMessage>;
}

export interface ApprovalRequest {
  call: ToolCall;
  risk: Risk;
  /** The unified diff that the call will make. */
  diff?: string;
  /** The commands that the answer `always` would allow for the rest of the session. */
  always?: string;
}

/** Present when the trial is one turn of a session with a person, and absent in an eval. */
export interface SessionContext {
  /** The events of the earlier turns. */
  history: readonly TrialEvent[];
  /** The images that the person sent with the prompt. */
  images?: Image[];
  /** Asks the person whether a call may run. No answer leaves the call paused. */
  ask(request: ApprovalRequest): Promise<boolean | "always" | undefined>;
  /** The id under which the session is stored, if it is. */
  id?: string;
  /** What the person has typed during the turn. Take one with a `prompt` note that has its `queued` number. */
  unread?(): Promise<{ queued: number; text: string; images?: Image[] }[]>;
  /** Has some work done once the turn's commands have ended, even if the turn is stopped. */
  afterTurn?(work: () => Promise<void>): void;
}

export interface ToolContext extends Pick<CallContext, "queued"> {
  case: Case;
  /** Which repeat of the case this trial is, counting from 0. */
  repeat: number;
  /** The suite's folder, against which relative paths resolve. */
  directory: string;
  /** Fires when the trial ends, or runs out of time. */
  signal: AbortSignal;
  emit(event: EventBody & { span?: string }): void;
  /** Another backend, named in the plugin's options with `ref("backends")`. */
  modelFor(backend: Ref<"backends">): Model;
  /** The suite's `workspace`. Scorers get a fresh one, in which the strategy's saved changes have been made. */
  workspace(): Promise<Workspace>;
}

export interface WorkspaceContext extends ToolContext {
  /** `output` for the strategy, and `grade` for scorers. */
  phase: "output" | "grade";
  /** The run's folder and its case file, which hold the answers. */
  concealed: string[];
  /** The cell's own files, by path. They replace the case's, before any set-up command. */
  files?: Record<string, string>;
  changes?: WorkspaceChanges;
}

export interface StrategyResult {
  output: string;
  /** Things that readers of the score must know, such as `turn-limit`. Reports count each beside the rate. */
  marks?: string[];
  /** Kept with the output as JSON, and given to scorers. */
  data?: unknown;
  /** The conversation for scorers to see, where the one in the strategy's model calls would mislead them. */
  messages?: Message[];
}

export interface TrialContext extends ToolContext {
  /** In a session, an empty prompt asks for the last turn to be continued. */
  prompt: string;
  session?: SessionContext;
  /** Under a simulated user: gives its reply to an answer, or nothing once the conversation is over. */
  nextTurn?(answer: string): Promise<string | undefined>;
  /** For the strategy that plays the suite's `user`: the cell's own strategy, which it talks to. */
  tested?: { takesTurns?: boolean; run(trial: TrialContext): Awaitable<StrategyResult> };
  cell: Readonly<Cell>;
  limits: Readonly<Limits>;
  /** The time that the case gives an agent, after which its work is graded as it stands. */
  timeLimitSeconds?: number;
  hasWorkspace: boolean;
  /** All that the trial has emitted so far, masked. It grows as the trial runs. */
  events: readonly TrialEvent[];
  /** The cell's backend. */
  model: Model;
  /** The system prompt for the next turn: the cell's own, then the persona's stance. Call it once a turn. */
  system(conversation: readonly Message[]): Promise<string | undefined>;
  toolbox(tools: (Ref<"tools"> | Tool)[]): Promise<Toolbox>;
  /**
   * For work that calls a model by itself, such as another agent's program. It waits its turn as one call to
   * the cell's backend, and what it reports is counted as spend. `maxCost` is the most dollars that the work can
   * spend. Probe cannot bound the work itself, so `--max-cost` does not start work that gives none.
   */
  metered<Result extends { usage?: Usage; cost?: number }>(
    work: () => Promise<Result>,
    maxCost?: number,
  ): Promise<Result>;
  /** Time on the trial's clock, which stands still while the trial is queued or throttled. */
  elapsedMs(): number;
}

export interface ScoreContext extends ToolContext, TrialView {
  prompt: string;
  marks: string[];
  changes?: WorkspaceChanges;
  events: readonly TrialEvent[];
  latencyMs: number;
  /** The tokens of the strategy's model calls. Absent when unknown. */
  usage?: Usage;
  cost?: number;
  /** Runs another scorer, named in the plugin's options with `ref("scorers")`. Its errors pass through. */
  score(scorer: Ref<"scorers">, changed?: { output: string }): Promise<Score>;
  /** As `score`, but the other scorer may give only metrics, which `score` takes for an error. */
  measure(scorer: Ref<"scorers">, changed?: { output: string }): Promise<Measured>;
}

/** What a tool call may do, which decides whether it needs approval. From the mildest to the gravest. */
export const risks = ["read-only", "write", "network", "destructive"] as const;

export type Risk = (typeof risks)[number];
