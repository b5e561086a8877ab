import { defineCommand, definePlugin } from "../../../core/index.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addEngineCommands } from "./commands/engine.ts";
import { addPersonaCommands } from "./persona/commands/index.ts";
import { pbitPersona } from "./plugin/index.ts";
import { addStrandCommands } from "./strand/commands.ts";

export * from "./engine/index.ts";
export * from "./persona/index.ts";
export * from "./strand/index.ts";
export { type View, watchStrand } from "./strand/monitor.ts";

export default definePlugin({
  personas: { pbit: pbitPersona },
  commands: {
    pbit: defineCommand({
      configure(pbit) {
        addEngineCommands(pbit);
        addPersonaCommands(pbit);
        addStrandCommands(pbit);
        addCheckCommand(pbit);
      },
    }),
  },
});
