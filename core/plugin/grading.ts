import type { ScoreContext } from "./context.ts";
import type { EventBody, TrialEvent } from "./events.ts";
import type { Json, JsonObject, TrialView } from "./model.ts";
import type { Entry } from "./ref.ts";

/** How a trial is shown to graders. It depends on how strategies note their turns, so it lives outside the core. */
export interface Grading {
  /** What a grader sees of a saved output. `prompt` stands as the user's turn where the events hold none. */
  viewOf(saved: { output: string; data?: Json; events: readonly TrialEvent[] }, prompt?: string): TrialView;
  /** Renders a prompt. One that is a conversation is checked, and written out with its speakers. */
  promptOf(template: string, values: JsonObject): string;
  /** Templates give text. Where options were refused for that, gives them with the values that the text holds. */
  retype(options: unknown, issues: readonly { code: string; path: PropertyKey[] }[]): unknown;
  /** The number, boolean, list or map that a lone variable gives within a map of data, where it is not printed. */
  valueAt(entry: Entry, path: readonly PropertyKey[], template: string, values: JsonObject): Json | undefined;
  /** Binds a backend without the parts of its entry that are templates, and adds the means to fill them in. */
  bindForCases<B>(entry: Entry, definition: unknown, bind: (fixed: Entry) => Promise<B>): Promise<B>;
  /** Checks the conversation that a strategy states, and gives the event that keeps it. */
  statedNote(messages: unknown): EventBody;
  /** The names by which a scorer's template reads the trial. */
  trialParts: string[];
  /** Marks a template that names the trial, for `withTrial` to render. Other templates give undefined. */
  defer(template: string, values: JsonObject, hasTrial: boolean): string | undefined;
  withTrial(entry: Entry, trial: ScoreContext | undefined, fence?: [string, string]): Entry;
}
