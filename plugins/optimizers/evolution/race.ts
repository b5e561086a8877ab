import { costsOf } from "../../../lib/search/admission.ts";
import { type Contender, differences, type Population, sum } from "./population.ts";

export const firstRung = 8;
/**
 * Two sets of examples disagree on many cases whichever is better, and the leader was chosen on the first cases. On a
 * real model, a race from `firstRung` dropped every later set over two such cases.
 */
export const firstRungOfExamples = 40;
const growth = 1.5;

/**
 * In standard errors of the paired difference. They are lax, since a race only spends calls and proves nothing:
 * two cases lost and none gained is clearly behind, and three gained and none lost is clearly ahead.
 */
const behind = -1.28;
const ahead = 1.64;
/** A challenger also leads once it has gained and lost nothing in this many cases: at worst it is about as good. */
const flawlessCases = 18;

/** A candidate is ranked only if this share of its cases was graded: those lost to errors may be the hard ones. */
const leastCoverage = 0.6;

/** The share of the leader's cost that a challenger saves, from -1 to 1. */
function saving(leader: Contender, challenger: Contender): number {
  const costs = challenger.validation
    .map((rollout, position) => costsOf(leader.validation[position] ?? { lost: 1 }, rollout))
    .filter((pair) => !pair.some(Number.isNaN));
  const before = sum(costs.map(([cost]) => cost));
  return before > 0 ? Math.max(-1, 1 - sum(costs.map(([, cost]) => cost)) / before) : 0;
}

/** How a challenger stands against the leader. Under a margin, halving the cost is worth half of the margin. */
function leadOf(
  leader: Contender,
  challenger: Contender,
  margin: number,
): { lead: number; z: number; covered: boolean; flawless: boolean } {
  const paired = differences(leader.validation, challenger.validation);
  const lead = sum(paired) + (margin > 0 ? paired.length * margin * saving(leader, challenger) : 0);
  const spread = Math.sqrt(sum(paired.map((difference) => difference ** 2)));
  // A case to which the metric applies for neither of them hides nothing.
  const open = challenger.validation.filter(
    (each, at) => !(each.unsupported && leader.validation[at]?.unsupported),
  );
  const covered = paired.length >= leastCoverage * open.length;
  const flawless = paired.length >= flawlessCases && paired.every((difference) => difference >= 0);
  return { lead, flawless, z: lead / Math.max(spread, margin > 0 ? 1 : 1e-9), covered };
}

/** Runs challengers beside the leader on more and more validation cases, until each is behind or one is ahead. */
export async function race(
  pool: Population,
  challengers: Contender[],
  margin = 0,
  first = firstRung,
): Promise<void> {
  const size = pool.order.length;
  let running = challengers;

  for (let rung = first; running.length > 0; rung = Math.ceil(rung * growth)) {
    const count = Math.min(rung, size);
    await pool.validate([pool.leader, ...running], count);
    const isLast = count === size;

    running = running.filter((challenger) => {
      const objection = pool.context.objection(challenger);
      if (objection) pool.settle(challenger, "dropped", objection);
      return !objection;
    });

    const [best] = running
      .map((challenger) => ({ challenger, ...leadOf(pool.leader, challenger, margin) }))
      .filter(({ covered }) => covered)
      .sort((a, b) => b.lead - a.lead);
    if (best && (best.z >= ahead || ((isLast || best.flawless) && best.lead > 1e-9)))
      pool.lead(best.challenger);

    running = running.filter((challenger) => {
      if (challenger === pool.leader) return false;
      const { z, covered } = leadOf(pool.leader, challenger, margin);
      if (!covered) pool.settle(challenger, "dropped", "too many of its trials have no grade to rank it");
      else if (z <= behind) pool.settle(challenger, "dropped", `clearly behind after ${count} cases`);
      else if (isLast) pool.settle(challenger, "kept");
      return challenger.fate === "unfinished";
    });
  }
}
