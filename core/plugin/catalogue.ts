import type { Masker } from "../secrets/masker.ts";
import type { Tool, Toolbox, ToolContext } from "./context.ts";
import type { ToolDefinition } from "./contracts.ts";
import type { Grading } from "./grading.ts";
import type { Kind } from "./kinds.ts";
import type { Plugin } from "./plugin.ts";
import type { Entry, Ref } from "./ref.ts";

export type PluginLoader = () => Promise<{ default: Plugin }>;

/** What `probe --help` needs of a command before it is loaded, or the commands that it extends. */
export type CommandListing = {
  load: PluginLoader;
  /** Starts what the command line will need, such as a thread, while the command loads. */
  prepare?(words: string[]): Promise<void>;
} & ({ group: string; description: string; examples?: string[] } | { extends: string[] });

export type BindTool = (entry: Entry) => Promise<{ definition: ToolDefinition; options: unknown }>;
type OpenToolbox = (
  tools: (Ref<"tools"> | Tool)[],
  trial: ToolContext,
  bindTool: BindTool,
  masker: Masker,
) => Promise<Toolbox>;

/** Says which module defines each built-in name. */
export type Catalogue = { [K in Exclude<Kind, "commands">]: Record<string, PluginLoader> } & {
  commands: Record<string, CommandListing>;
  grading(): Promise<{ default: Grading }>;
  toolbox(): Promise<{ openToolbox: OpenToolbox }>;
  /** The plugins that are used where a suite or a command line names none. */
  defaults: Record<
    "strategy" | "workspace" | "executor" | "optimizer" | "suiteReader" | "summary" | "page" | "command",
    string
  >;
};

interface BuiltIns {
  catalogue: Catalogue;
  /** Gives the module that a user's plugin gets when it imports `probe-harness`. */
  loadApi(): Promise<object>;
}

let provided: BuiltIns | undefined;

/** The core knows no plugin, so each entry point of the package calls this first, once in each thread. */
export function provideBuiltIns(given: BuiltIns): void {
  provided ??= given;
}

export function builtIns(): BuiltIns {
  if (!provided) throw new Error("the core was not handed its catalogue: import probe-harness first");
  return provided;
}

export const defaults = (): Catalogue["defaults"] => builtIns().catalogue.defaults;
