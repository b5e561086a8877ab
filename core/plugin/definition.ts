import type { z } from "zod";
import type { BackendSettings } from "../suite/schema.ts";
import type { Json, JsonObject } from "./model.ts";

/** A file or folder that a plugin reads. A bare path to a folder leaves out hidden names and node_modules. */
export type FileUse =
  | string
  | {
      /** The path, relative to the suite. It need not exist. */
      path: string;
      /** Whether a folder is read whole, with its links, or not at all. Under `none`, code brings its imports. */
      folder: "whole" | "none";
      /** Paths within the folder that are not read, relative to the suite. */
      without?: string[];
      /** Set if only grading reads the file, so that a rescore takes up a change to it. */
      grading?: true;
    };

export type Awaitable<Value> = Value | Promise<Value>;

type CheckGiven = { values?: JsonObject; settings?: BackendSettings; scorers?: JsonObject[] };

export interface Definition<Options> {
  /** The schema of the plugin's options, checked before any call. Keys that it does not name are refused. */
  options?: z.ZodType<Options>;
  /** The case fields, as dotted paths, that the plugin reads outside templates. A case that lacks one is refused. */
  reads?(options: Options): string[];
  /** Loads, in a thread that is about to run trials, what the first of them would otherwise wait for. */
  preload?(): Awaitable<unknown>;
  /**
   * Refuses what a schema cannot see, such as a bad file, before any call. It is given each case's `values` too,
   * and a new run's backend its `settings` and the `scorers`. `remote` says that the trials run on other machines.
   */
  check?(options: Options, context: CheckGiven & { directory: string; remote?: boolean }): Awaitable<unknown>;
  /** The files that the plugin reads, which are sent to remote workers. `data` is that of a saved output. */
  files?(options: Options, context: { directory: string; data?: Json }): Awaitable<FileUse[]>;
}
