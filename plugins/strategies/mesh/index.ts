import { definePlugin, defineStrategy } from "../../../core/index.ts";
import { meshOptions } from "./options.ts";

export { meshCommands } from "./commands/table.ts";
export type { Capability, Extension, MeshCommand } from "./contracts.ts";
export { type MeshOptions, meshOptions } from "./options.ts";
export { type MeshGraph, readMeshGraph } from "./state/graph.ts";

export const loadMesh = (): Promise<typeof import("./run.ts")> => import("./run.ts");

export default definePlugin({
  strategies: {
    mesh: defineStrategy({
      options: meshOptions,
      reads: ({ turnsField }) => (turnsField ? [turnsField] : []),
      preload: loadMesh,
      run: async (trial, options) => (await loadMesh()).runMesh(trial, options),
    }),
  },
});
