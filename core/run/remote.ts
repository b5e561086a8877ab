/** The part of the public API for executors whose trials run on other machines. */
export { addExecutorFlags, type ExecutorFlags, executorOf } from "../cli/flags.ts";
export { filesAmong } from "../plugin/files.ts";
export { Registry } from "../plugin/registry.ts";
export { ambientPlugins, resolvePlugin } from "../plugin/user-plugins.ts";
export { SuiteCheck } from "../suite/check.ts";
export { maskedNames, unmask } from "./secrets.ts";
