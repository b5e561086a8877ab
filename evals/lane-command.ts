import { Command } from "commander";
import { reportFailure } from "../lib/command-line/failure.ts";

/** The command line of a lane of `./probe-dev`. It fails as `probe` does, with one message and its exit code. */
export class LaneCommand extends Command {
  constructor(name: string) {
    super(`./probe-dev ${name}`);
    this.configureOutput({ outputError: () => {} }).exitOverride();
  }

  async run(): Promise<void> {
    await this.parseAsync().catch((error) => reportFailure(error, process.argv.includes("--json")));
  }
}
