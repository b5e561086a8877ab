import type { SearchContext } from "../../../core/plugin/optimizer.ts";
import { counted } from "../../../lib/wording.ts";
import { ExampleChooser } from "./examples.ts";
import { nextMerge } from "./front.ts";
import { type Contender, Population, scoresOf } from "./population.ts";
import { firstRung, firstRungOfExamples, race } from "./race.ts";
import { Reflective } from "./reflective.ts";
import { sample, samplesPerRound } from "./sampling.ts";

/** Gives the candidates to race, or `undefined` once it has nothing more to try. */
type Searcher = () => Promise<Contender[] | undefined>;

/** Takes turns at rewriting texts, drawing settings and choosing examples, and races each proposal. */
async function explore(pool: Population, minibatch: number): Promise<{ ended: string; broke?: boolean }> {
  const { context } = pool;
  const { modules, maxProposals, margin } = context;
  const left = (): number => context.maxProposals - (pool.candidates.length - 1);
  const texts = modules.filter((module) => module.kind === "text");
  const settings = modules.filter((module) => module.kind === "number" || module.kind === "choice");
  const examples = modules.find((module) => module.kind === "examples");
  const reflective = new Reflective(pool, texts, minibatch);
  const chooser = examples && new ExampleChooser(pool, examples);

  // Each searcher is kept with the number of cases on which its races begin.
  const searchers = new Map<Searcher, number>();
  if (texts.length > 0) searchers.set(() => reflective.propose(), firstRung);
  if (settings.length > 0)
    searchers.set(() => sample(pool, settings, Math.min(samplesPerRound, left())), firstRung);
  if (chooser) searchers.set(() => chooser.propose(), firstRungOfExamples);

  while (searchers.size > 0) {
    for (const [propose, first] of searchers) {
      if (left() <= 0) return { ended: `it made its ${counted(maxProposals, "proposal")}` };
      const challengers = await propose();
      if (!challengers) searchers.delete(propose);
      else await race(pool, challengers, margin, first);

      const merged =
        left() > 0 && challengers?.some(({ fate }) => fate === "kept") && (await nextMerge(pool));
      if (merged && merged.fate !== "refused") await race(pool, [merged], margin);
    }
  }

  if (reflective.silence) return { ended: reflective.silence, broke: true };
  if (texts.length > 0) return { ended: "no graded training case fails" };
  return { ended: `it found no ${settings.length > 0 ? "setting" : "examples"} that it had not tried` };
}

export async function evolve(
  context: SearchContext,
  minibatch: number,
): Promise<{ ended: string; broke?: boolean }> {
  const pool = new Population(context);
  await pool.validate([pool.baseline], firstRung);
  pool.settle(pool.baseline, "kept");

  const { validation } = pool.baseline;
  const graded = scoresOf(validation).length;
  if (graded <= validation.filter((each) => !each.unsupported).length / 2) {
    const ended = `only ${graded} of the baseline's first ${validation.length} cases were graded, too few to rank on`;
    return { ended, broke: true };
  }

  return explore(pool, minibatch);
}
