import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { definePlugin, defineScorer } from "probe-harness";
import { z } from "zod";

const expected = z.object({
  says: z.string(),
  decoys: z.array(z.string()),
  after: z.record(z.string(), z.string()),
});

export default definePlugin({
  scorers: {
    /** The reply holds the answer and no decoy, and each file is as it should be, but for its last line break. */
    outcome: defineScorer({
      async score(trial) {
        const { says, decoys, after } = expected.parse(trial.case.values);
        // A model may write 12345 as 12,345.
        const reply = trial.output.replace(/(?<=\d),(?=\d{3}\b)/g, "");
        const holds = (pattern: string): boolean => new RegExp(`\\b${pattern}\\b`).test(reply);
        if (says && !holds(says)) return { pass: false, reason: `the reply does not hold ${says}` };
        const decoy = decoys.find(holds);
        if (decoy) return { pass: false, reason: `the reply also holds ${decoy}` };

        for (const [path, text] of Object.entries(after)) {
          const { root } = await trial.workspace();
          const found = await readFile(join(root, path), "utf8").catch(() => undefined);
          if (found?.trimEnd() !== text.trimEnd())
            return { pass: false, reason: `${path} is ${found === undefined ? "missing" : "wrong"}` };
        }
        return { pass: true };
      },
    }),
  },
});
