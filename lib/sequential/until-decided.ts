import type { Tally } from "../../core/record/tally.ts";
import { type CaseResult, resultAt } from "../../core/report/cases.ts";
import { dueInCase, type Schedule } from "../../core/run/plan.ts";
import type { Bettor } from "./betting.ts";
import { InSeededOrder } from "./in-seeded-order.ts";
import { SequentialTest } from "./report.ts";

type ResultReader = (cell: number, position: number, id: string) => CaseResult;

/** Drops each candidate when its test is decided. `read` gives the results to test, where they are not the passes. */
export function untilDecided(
  tally: Tally,
  seed: number,
  bettor: Bettor,
  read: ResultReader = resultAt.bind(undefined, tally),
): Schedule {
  const open = new Map(
    tally.contests.map((contest) => [contest, new SequentialTest(tally.contests.length, bettor)]),
  );

  return new InSeededOrder(tally.cases, seed, {
    isOver: () => open.size === 0,
    distance: () => Math.min(...Array.from(open.values(), (test) => test.bet.distance)),
    due(position) {
      const needed = new Set([...open.keys()].flat());
      return dueInCase(tally, position, false).filter(({ cell }) => needed.has(cell));
    },
    take(position) {
      for (const [contest, test] of open) {
        test.take(read(contest[0], position, ""), read(contest[1], position, ""));
        if (test.decided) open.delete(contest);
      }
    },
  });
}
