import { z } from "zod";
import { defineOptimizer } from "../../../core/plugin/optimizer.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { evolve } from "./evolve.ts";
import { firstRung, firstRungOfExamples } from "./race.ts";

export const evolution = defineOptimizer({
  options: z.object({ minibatch: z.number().int().positive().max(50).default(3) }),
  needs(modules, { minibatch }) {
    const reflects = modules.some(({ kind }) => kind === "text");
    const choosesExamples = modules.some(({ kind }) => kind === "examples");
    // A rewrite and its parent each run the minibatch.
    return {
      train: reflects ? 2 * minibatch : Number(choosesExamples) * firstRung,
      validation: choosesExamples && !reflects ? firstRungOfExamples : firstRung,
      reflects,
    };
  },
  search: (context, { minibatch }) => evolve(context, minibatch),
});

export default definePlugin({ optimizers: { evolution } });
