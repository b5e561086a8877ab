import { defineCommand, definePlugin } from "../../../core/index.ts";
import { addRlmCommands } from "./rlm/commands.ts";
import { addWorkerCommands } from "./runs/commands.ts";

export { type AnalysisRequest, planOf } from "./rlm/commands.ts";
export { loadCorpus, routeOf, statsOf } from "./rlm/corpus.ts";
export * from "./rlm/trigger.ts";

/** The analysis of a plan, loaded when it is first needed. */
export const loadExecution = (): Promise<typeof import("./rlm/execute.ts")> => import("./rlm/execute.ts");

export default definePlugin({
  commands: {
    forge: defineCommand({
      configure(forge) {
        addWorkerCommands(forge);
        addRlmCommands(forge.command("rlm").description("Analyze a GitHub issue thread, however long"));
      },
    }),
  },
});
