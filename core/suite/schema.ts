import { z } from "zod";
import type { JsonObject } from "../plugin/model.ts";
import { type Entry, entryOf } from "../plugin/ref.ts";
import { type Baseline, type Gate, gateSchema } from "./gate.ts";

const count = z.number().int().positive();
const seconds = z.number().positive().max(604_800);
const perMillion = z.number().nonnegative();
const rates = z.strictObject({
  input: perMillion,
  output: perMillion,
  cachedInput: perMillion.optional(),
  cacheWrite: perMillion.optional(),
});

/** The keys that every backend entry takes. The gateway reads them; the plugin never sees them. */
export const backendSettings = z.object({
  concurrency: count.max(1024).optional().describe("Calls in flight at once"),
  requestsPerMinute: z.number().positive().optional(),
  tokensPerMinute: z.number().positive().optional(),
  timeoutSeconds: seconds.default(600).describe("For one attempt at a call"),
  retries: z.number().int().min(0).max(20).default(4),
  price: rates
    .extend({ tiers: z.array(rates.extend({ above: count })).optional(), asOf: z.iso.date().optional() })
    .optional()
    .describe("Dollars per million tokens"),
  temperature: z.number().min(0).optional(),
  maxTokens: count.optional(),
  seed: z.number().int().optional().describe("The first repeat's seed; each later repeat adds one"),
  dependsOn: z.array(z.string().min(1)).min(1).optional().describe("Files that decide replies, for --cache"),
});

export type BackendSettings = z.infer<typeof backendSettings>;
export type TokenPrice = NonNullable<BackendSettings["price"]>;

const fromFile = z.strictObject({ file: z.string() });
const text = z.union([z.string(), fromFile], { error: "expected text, or { file: PATH }" });
const labelledText = z.union(
  [
    text,
    z.strictObject({ label: z.string(), text }),
    z.strictObject({ label: z.string(), file: z.string() }),
  ],
  { error: "expected text, { label, text } or { label, file }" },
);

/** A prompt that goes with a system prompt, or with options of the strategy, of its own. */
const pairedPrompt = z.strictObject({
  label: z.string(),
  text,
  system: text.optional(),
  options: z.record(z.string(), z.json()).optional(),
});

/** A list, where a single value stands for a list of one. */
function list<Item extends z.ZodType>(item: Item) {
  return z
    .preprocess(
      (value) => (value === undefined || Array.isArray(value) ? value : [value]),
      z.array(item).min(1),
    )
    .meta({ shortForm: "item" });
}

export type { Gate };

const limitsSchema = z.strictObject({
  trialSeconds: seconds.default(900).describe("For the strategy, not counting time queued or throttled"),
  gradeSeconds: seconds.default(300).describe("For all the scorers of a trial, on the same clock"),
  stallSeconds: seconds.default(20).describe("How long a plugin may block its thread"),
  callsPerTrial: count.default(1000).describe("Stops a strategy that would call the model for ever"),
});

export type Limits = z.infer<typeof limitsSchema>;

const revisionSchema = z.strictObject({
  setup: z.string().min(1).optional().describe("A shell line that builds a revision, in its suite's folder"),
  share: z
    .array(z.string().min(1))
    .default([])
    .describe("Paths and addresses that are taken as they are today"),
});

const metricSchema = z.strictObject({
  better: z.enum(["higher", "lower"]).optional().describe("For a scorer's plain value; by default, higher"),
  range: z.tuple([z.number(), z.number()]).optional().describe("The lowest and highest value possible"),
});

export const suiteSchema = z.strictObject({
  $schema: z.string().optional(),
  name: z.string().min(1).optional().describe("By default, the file's name"),
  description: z.string().optional(),
  cases: z.union(
    [
      z.string().min(1),
      z.array(z.looseObject({})).min(1),
      z.looseObject({ file: z.string().min(1) }),
      z.looseObject({ dataset: z.string() }),
    ],
    {
      error:
        "expected a path or a glob, { file: PATH } with its reader's options, { dataset: NAME }, or a list of cases, each a map of fields",
    },
  ),
  prompt: text.optional().describe("A Liquid template over the case's fields"),
  system: text.optional(),
  matrix: z
    .strictObject({
      backend: list(entryOf("backends")).optional(),
      strategy: list(entryOf("strategies")).optional(),
      persona: list(entryOf("personas")).optional(),
      prompt: list(
        z.union([labelledText, pairedPrompt], {
          error: "expected text, { label, text, system, options } or { label, file }",
        }),
      ).optional(),
      system: list(labelledText).optional(),
      options: z
        .record(z.string(), list(z.json()))
        .optional()
        .describe("Options of the strategy, each with the values to try, such as harnessProfile"),
      exclude: list(z.record(z.string(), z.string()))
        .optional()
        .describe("Cells to leave out, by their axes"),
    })
    .default({}),
  user: z
    .looseObject({ use: z.string().min(1).optional() })
    .optional()
    .describe("A simulated user"),
  workspace: z
    .looseObject({ use: z.string().min(1).optional() })
    .optional()
    .describe("The folder that each trial works in"),
  repeats: count.max(1000).default(1),
  score: list(entryOf("scorers")).describe("All must pass"),
  metrics: z.record(z.string(), metricSchema).optional().describe("What is known of metrics beforehand"),
  primary: z.string().min(1).optional().describe("The metric of the main verdict; by default, passRate"),
  compare: list(entryOf("comparers")).optional().describe("Each grades every candidate against the baseline"),
  rankUpTo: z.int().min(0).max(100).optional().describe("The most cells that comparers rank; by default, 8"),
  sections: list(entryOf("sections")).optional().describe("Each adds to the report"),
  groupBy: z.string().min(1).optional().describe("A case field; rates and verdicts are given per value too"),
  gate: gateSchema.optional(),
  unsettled: z
    .array(z.string())
    .optional()
    .describe("What the suite lacks. While any is listed, no gate passes"),
  revision: revisionSchema.optional().describe("How --against and `probe bisect` rebuild a git revision"),
  optimize: z.looseObject({}).optional().describe("What `probe optimize` may change, and its budget"),
  limits: limitsSchema.prefault({}),
  plugins: z.array(z.string().min(1)).default([]).describe("Paths of .ts or .js files, or npm names"),
});

/** A suite as its author writes it. */
export type SuiteInput = z.input<typeof suiteSchema>;

/** One combination of the matrix's axes. */
export interface Cell {
  label: string;
  /** The label of each axis that varies. */
  axes: Record<string, string>;
  backend: Entry;
  strategy: Entry;
  persona?: Entry;
  /** The strategy that plays the user, around the cell's own. */
  user?: Entry;
  prompt: string;
  needsNoPrompt?: true;
  system?: string;
  /** Texts by path, which are laid over the workspace's own files. They are not templates. */
  workspaceFiles?: Record<string, string>;
  /** Set when the backend is not a live model, such as `recorded`. */
  standIn?: string;
  /** The position of the cell that this one is compared with, where that is not simply the first. */
  baseline?: number;
  /** Set when the cell is as it was at a git revision. `gaps` says what of it could not be rebuilt. */
  revision?: {
    ref: string;
    commit: string;
    gaps: string[];
    /** How many of its cases have been removed or edited, and the positions of the cases that it lacks. */
    cases?: { removed: number; added: number[] };
    /** Names its scorers, and their files, that have been removed or edited. */
    scorers?: string[];
  };
}

/** How outputs become a report. `probe rescore` may replace it. */
export interface Scoring
  extends Pick<z.infer<typeof suiteSchema>, "metrics" | "primary" | "unsettled" | "rankUpTo"> {
  scorers: Entry[];
  comparers?: Entry[];
  sections?: Entry[];
  gate?: Gate;
  baseline?: Baseline;
  /**
   * The case fields that the prompts and scorers read, by which cases are paired across runs. Null where a scorer
   * may read any field. Absent from imported runs, and from those of release 0.1.0.
   */
  fields?: string[] | null;
}

/** What it takes, besides its path, to read a case file again. */
export interface Reading {
  options: JsonObject;
  plugins: string[];
  /** The files that a glob matched, or that a data set's split is in. */
  files?: string[];
  /** What was read from Hugging Face: the commit that the revision named, and the hub's digest of each file. */
  dataset?: { name: string; revision: string; commit: string; digests: Record<string, string> };
}

/** A suite with its matrix expanded and its files read: plain data, with no secrets. */
export interface Suite {
  name: string;
  description?: string;
  /** The suite's own path, unless it was given as an object. */
  file?: string;
  directory: string;
  /** The first cell is the baseline. */
  cells: Cell[];
  /** How to read the case file again. Absent where a built-in reader needs no options. */
  reading?: Reading;
  workspace?: Entry;
  repeats: number;
  scoring: Scoring;
  groupBy?: string;
  limits: Limits;
  plugins: string[];
  /** How revisions are rebuilt, and the plugins of each commit that a cell is at. */
  revision?: z.infer<typeof revisionSchema> & { plugins?: Record<string, string[]> };
  /** How the cells differ from what was written, such as by a promoted candidate. A sentence each. */
  amendments?: string[];
}

/** A case and the place where it was written, for messages. */
export interface SourceCase {
  values: JsonObject;
  file: string;
  line: number;
  /** The reader's remedy, shown if the case lacks a field that the suite needs. */
  advice?: string;
}
