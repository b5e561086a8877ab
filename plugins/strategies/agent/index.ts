import { definePlugin, defineStrategy, filesAmong } from "../../../core/index.ts";
import { runAgent } from "./loop.ts";
import { agentOptions } from "./options.ts";

export { type Circumstances, decideApproval, failCall, interruption } from "./approval.ts";
export { estimateTokens, LimitReached, Limits } from "./limits.ts";
export { type Decision, type Notes, note, noted, pendingApproval } from "./notes.ts";
export { agentOptions } from "./options.ts";
export {
  type HarnessProfile,
  harnessProfile,
  harnessProfiles,
  isProfileName,
  profileId,
} from "./profiles.ts";

export default definePlugin({
  strategies: {
    agent: defineStrategy({
      options: agentOptions,
      files: ({ mcpServers }) =>
        filesAmong(Object.values(mcpServers).flatMap(({ command = "", args }) => [command, ...args])),
      run: runAgent,
    }),
  },
});
