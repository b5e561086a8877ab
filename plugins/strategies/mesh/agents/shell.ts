import { z } from "zod";
import type { Risk, ToolDefinition } from "../../../../core/index.ts";
import coding from "../../../tools/coding/index.ts";
import { defineEffect, type Extension } from "../contracts.ts";

const tool = coding.tools?.shell as ToolDefinition;
const toolOptions = tool.options?.parse({});

const riskOf = async ({ command }: { command: string }): Promise<Risk> =>
  (await tool.risk?.({ command }, toolOptions)) ?? "write";

/** What a command will print cannot be known without running it, so the vote is on its text and its class. */
const runCommand = defineEffect({
  intent: "run_command",
  pool: "shell",
  description: "Run a bash command, in a sandbox",
  params: z.strictObject({ command: z.string().min(1).max(100_000) }),
  literal: ["command"],
  risk: riskOf,
  propose: async ({ command }) => ({ command, class: await riskOf({ command }) }),

  async verify(asked, proposal) {
    if (proposal.command !== asked.command) throw new Error("the proposal is for another command");
    if (proposal.class !== (await riskOf(asked)))
      throw new Error("the proposal misstates the command's risk");
  },

  commit: ({ command }, context) => tool.execute({ command }, toolOptions, context),
});

export const shell: Extension = (mesh) => {
  if (mesh.trial.hasWorkspace) mesh.register(runCommand);
  return undefined;
};
