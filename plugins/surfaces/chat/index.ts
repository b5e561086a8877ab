import { type Command, Option } from "commander";
import { definePlugin, type TurnSetup } from "../../../core/index.ts";
import { addSetupFlags, type SetupFlags, setupOf, tell, withAdopted } from "../exec/index.ts";
import { readSession } from "../sessions/index.ts";
import { backendName } from "../timeline/index.ts";
import { chat, type SlashCommand } from "./chat.ts";

export { attach } from "./chat.ts";
export { Printer } from "./printer.ts";

async function commandsOf(strategy: string): Promise<SlashCommand[]> {
  return strategy === "mesh" ? (await import("../../strategies/mesh/index.ts")).meshCommands : [];
}

async function remindersOf({ strategy, directory }: TurnSetup): Promise<(() => string[]) | undefined> {
  if (strategy.use !== "mesh") return undefined;
  const { takeDueIn } = await (await import("../../strategies/mesh/index.ts")).loadReminders();
  return () => takeDueIn(directory);
}

function configure(command: Command): void {
  command.addOption(new Option("--resume <id>", "go on with a session").conflicts("cwd"));
  addSetupFlags(command).action(async ({ resume, ...flags }: SetupFlags & { resume?: string }) => {
    const last = resume === undefined ? undefined : (await readSession(resume)).transcript.setup;
    const { setup, notices } = await withAdopted(await setupOf(flags, last));
    for (const notice of notices) tell(notice);

    tell(
      `${setup.strategy.use} on ${backendName(setup.backend)}, in ${setup.directory}. /help lists the commands.`,
    );
    await chat(setup, resume, await commandsOf(setup.strategy.use), await remindersOf(setup));
  });
}

export default definePlugin({ commands: { chat: { configure } } });
