import { z } from "zod";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { defineExecutor } from "../../../core/plugin/run-contracts.ts";
import { ThreadExecutor } from "../../../lib/threads/executor.ts";
import { defaultThreads, prepareThread } from "../../../lib/threads/pool.ts";

export default definePlugin({
  executors: {
    threads: defineExecutor({
      options: z.object({ threads: z.number().int().min(1).max(64).default(defaultThreads) }),
      prepare: prepareThread,
      open: ({ threads }, setup, coordinator, sitting) =>
        new ThreadExecutor(setup, coordinator, threads, sitting),
    }),
  },
});
