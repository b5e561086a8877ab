import type { Program } from "../program.ts";
import type { KernelLayout } from "./layout.ts";

/** The program as a router: variables are tasks, and each value is a worker who can take so many. */
export interface RouterLayout {
  /** How many tasks each worker can take. */
  workerLimit: Int32Array;
  /** The odds of each slot, next to its task's best. */
  scoreOdds: Float32Array;
  /** For each task, the factor on its odds for each other task of its group that shares the worker. */
  affinityOdds: Float32Array;
}

/** Lanes multiply odds in single precision, which ends at about e to the power of 87. */
const widestReach = 60;

/** Undefined unless the program has no pairs, and each cap counts all the tasks on one worker. */
export function layOutRouter(program: Program, layout: KernelLayout): RouterLayout | undefined {
  const { capStart, capSlot, capWeight, capLimit, slotValue, groupWeight } = program;
  if (program.pairFirst.length > 0 || 1 / layout.hottest > widestReach) return undefined;

  const candidates = new Int32Array(program.valueCount);
  for (const worker of slotValue) candidates[worker]!++;

  const workerLimit = candidates.slice();
  for (const [cap, limit] of capLimit.entries()) {
    const members = capSlot.subarray(capStart[cap], capStart[cap + 1]);
    if (members.length === 0) continue;

    const worker = slotValue[members[0]!]!;
    const countsTasks = members.every(
      (slot, place) => slotValue[slot] === worker && capWeight[capStart[cap]! + place] === 1,
    );
    if (!countsTasks || members.length !== candidates[worker]) return undefined;
    workerLimit[worker] = Math.min(workerLimit[worker]!, limit);
  }

  return {
    workerLimit,
    scoreOdds: new Float32Array(layout.unaryOdds),
    affinityOdds: Float32Array.from(layout.groupOf, (group) => Math.exp(groupWeight[group] ?? 0)),
  };
}
