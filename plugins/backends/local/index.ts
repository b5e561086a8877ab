import { basename } from "node:path";
import { defineBackend } from "../../../core/plugin/contracts.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { modelCommand } from "./command.ts";
import { largestDefaultContext, optionsSchema } from "./options.ts";

const window = { contextTokens: largestDefaultContext };
const agent = { ...window, harnessProfile: "coding_bootstrap_small" };

export default definePlugin({
  backends: {
    local: defineBackend({
      options: optionsSchema,
      shared: true,
      // All local models take turns on the same cores, and a call's wait for its turn is not its latency.
      concurrency: 1,
      limitKey: () => "local",
      label: ({ model, file }) => basename(file ?? model, ".gguf"),
      model: ({ model, file }) => ({ provider: "local", name: basename(file ?? model) }),
      session: {
        address: { fixed: "local runs inside Probe, and has no address" },
        // A small model can repeat itself until its context is full.
        defaults: { options: { maxTokens: 1024 }, strategies: { agent, mesh: window, rlm: window } },
        prepare: async (entry, { waits }) => (await import("./session.ts")).prepare(entry, waits),
        examine: async (entry) => (await import("./session.ts")).examine(entry),
      },
      open: async (options, context) => (await import("./backend.ts")).openBackend(options, context),
    }),
  },
  commands: { model: modelCommand },
});
