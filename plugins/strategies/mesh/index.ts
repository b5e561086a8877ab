import { resolve } from "node:path";
import { definePlugin, defineStrategy } from "../../../core/index.ts";
import { meshOptions } from "./options.ts";

export { meshCommands } from "./commands/table.ts";
export type { Capability, Extension, MeshCommand } from "./contracts.ts";
export { type MeshOptions, meshOptions } from "./options.ts";
export { type MeshGraph, readMeshGraph } from "./state/graph.ts";

export const loadMesh = (): Promise<typeof import("./run.ts")> => import("./run.ts");
export const loadNode = (): Promise<typeof import("./federation/node.ts")> => import("./federation/node.ts");
export const loadReminders = (): Promise<typeof import("./utility/reminders.ts")> =>
  import("./utility/reminders.ts");

export default definePlugin({
  strategies: {
    mesh: defineStrategy({
      options: meshOptions,
      reads: ({ turnsField }) => (turnsField ? [turnsField] : []),
      async check({ utility }, { directory }) {
        for (const folder of utility.folders)
          (await import("./utility/files.ts")).filesIn(resolve(directory, folder));
      },
      files: ({ utility }) => utility.folders,
      preload: loadMesh,
      run: async (trial, options) => (await loadMesh()).runMesh(trial, options),
    }),
  },
});
