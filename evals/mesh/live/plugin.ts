import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin, defineScorer, defineStrategy } from "probe-harness";
import { z } from "zod";
import { note } from "../../../lib/agent/notes.ts";
// The mesh loads this on first use, which jiti gets wrong when several trials ask at once.
import "../../../plugins/strategies/mesh/design/start.ts";
import type { Extension } from "../../../plugins/strategies/mesh/mesh.ts";
import { meshOptions } from "../../../plugins/strategies/mesh/options.ts";
import { builtInExtensions, runMesh } from "../../../plugins/strategies/mesh/run.ts";

/** Does what a person does by typing /design before the request. In an eval that would be an ordinary request. */
const designFirst: Extension = async ({ trial, hooks }) => {
  note(trial, "prompt", `/design ${trial.prompt}`, {});
  for (const { commands } of hooks) await commands?.design?.(trial.prompt);
  return undefined;
};

const squeezed = (text: string | null): string | undefined => text?.replace(/\s+/g, "");

export default definePlugin({
  strategies: {
    "mesh-told-to-design": defineStrategy({
      options: meshOptions,
      run: (trial, options) => runMesh(trial, options, { extensions: [...builtInExtensions, designFirst] }),
    }),
  },

  scorers: {
    // `files` would either pass a text that was written twice, or fail one for its last line break.
    exactly: defineScorer({
      options: z.object({ texts: z.record(z.string(), z.string().nullable()) }),
      async score(trial, { texts }) {
        const { root } = await trial.workspace();
        for (const [path, expected] of Object.entries(texts)) {
          const file = join(root, path);
          const text = existsSync(file) ? readFileSync(file, "utf8") : null;
          if (squeezed(text) !== squeezed(expected))
            return { pass: false, reason: `${path} holds ${JSON.stringify(text)}` };
        }
        return { pass: true };
      },
    }),
  },
});
