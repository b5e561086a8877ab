import type { Command } from "commander";
import type { Run } from "../record/run.ts";
import type { Report } from "../report/types.ts";
import type { Coordinator, Job, RunSetup, SittingContext } from "../run/protocol.ts";
import type { SuiteDocument, SuiteSource } from "../suite/document.ts";
import type { SourceCase, Suite } from "../suite/schema.ts";
import type { Awaitable, Definition } from "./definition.ts";
import type { JsonObject } from "./model.ts";
import type { Entry } from "./ref.ts";

/** The kinds of plugin that work on a suite or a run as a whole. */

export interface Executor {
  /** Settles once the coordinator has been given the job's grade, or the run has stopped. */
  run(job: Job): Promise<void>;
  /** Ends whatever is still running. */
  close(): Promise<void>;
}

export interface ExecutorDefinition<Options = unknown> extends Definition<Options> {
  /** Starts whatever can start before the cases are read. It must not keep the process alive. */
  prepare?(uses?: RunSetup["uses"]): void;
  /** Set if trials run on other machines. Those have their own keys, so this machine need not hold any. */
  remote?: boolean;
  open(
    options: Options,
    setup: RunSetup,
    coordinator: Coordinator,
    sitting: SittingContext,
  ): Awaitable<Executor>;
}

export interface CaseFile {
  file: string;
  /** The fields that the suite mentions, which help to tell a table's header from a title. */
  fields: readonly string[];
}

/** Reads case files. A reader is named for the extension of the files that it reads. */
export interface ReaderDefinition<Options = unknown> extends Definition<Options> {
  /** Gives the cases in batches, so that a large file is never held whole. Throw `faultAt` for a bad one. */
  read(source: CaseFile, options: Options): Iterable<SourceCase[]> | AsyncIterable<SourceCase[]>;
  /**
   * For a reader of tasks: the keys that a suite with this path as its cases leaves out, or nothing if the path holds
   * none. `isNamed` says that the suite names this reader. The path of a data set is blank.
   */
  suiteFor?(path: string, directory: string, isNamed: boolean): Awaitable<JsonObject | undefined>;
  /** Parses a suite that is written in this format. */
  readSuite?(file: string): Awaitable<SuiteDocument>;
}

/** Gives names to backend entries. It is asked about an entry whose `use` is not a backend. */
export interface ProfilesDefinition {
  /** The entry that the name stands for, or nothing if the name is unknown here. */
  resolve(entry: Entry): Awaitable<Entry | undefined>;
}

/** Changes a suite after it is read and before it is checked, as the promotion of a candidate does. */
export interface AmendmentDefinition {
  /** Gives the suite that is to run. Add a sentence on each change to its `amendments`, which reports show. */
  amend(suite: Suite, source: SuiteSource): Awaitable<Suite>;
}

export interface FormatDefinition {
  /** Set if the format takes `chosen`, which holds the values of `--cell` and `--repeat`. */
  choosesTrials?: true;
  /** Gives the document a piece at a time, so that a large run is never one string. */
  render(
    report: Report,
    run: Run,
    chosen?: { cell?: string; repeat?: number },
  ): Iterable<string> | AsyncIterable<string>;
}

export interface CommandContext {
  /** Runs work once the command has ended, whether or not it failed. */
  onEnd(work: () => Awaitable<void>): void;
}

export interface CommandDefinition {
  /** The command's line in `probe --help`. */
  description?: string;
  /** The commands to which this plugin adds flags or hooks. A plugin that sets this is not a command itself. */
  extends?: string[];
  /** Adds arguments, flags and an action. Throw a `ProbeError`, or set `process.exitCode`, to fail. */
  configure(command: Command, context: CommandContext): void;
}

// Each `define` function returns its argument, and exists so that an editor knows the argument's type.
export const defineExecutor = <O>(executor: ExecutorDefinition<O>): ExecutorDefinition<O> => executor;
export const defineReader = <O>(reader: ReaderDefinition<O>): ReaderDefinition<O> => reader;
export const defineFormat = (format: FormatDefinition): FormatDefinition => format;
export const defineCommand = (command: CommandDefinition): CommandDefinition => command;
