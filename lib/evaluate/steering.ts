import { InputError } from "../../core/errors.ts";
import type { Manifest } from "../../core/record/entries.ts";
import { Run } from "../../core/record/run.ts";
import { isGraded, resultAt } from "../../core/report/cases.ts";
import { passRate } from "../../core/stats/rates.ts";
import { meanOf } from "../../core/stats/sample.ts";
import { contestsOf } from "../../core/suite/contests.ts";
import type { Suite } from "../../core/suite/schema.ts";
import { aimOf } from "../metrics/aim.ts";
import { highestDigit } from "../sequential/spread-bet.ts";
import { shortPath } from "../suites/source.ts";
import { earlierRuns } from "./earlier-run.ts";

/** What `--steer` takes from an earlier run: how well the baseline did on each case, from 0 to 1, by the case's id. */
export interface EarlierRates {
  run: string;
  folder: string;
  rates: Map<string, number>;
}

function latestWholeRun(suite: Suite): string {
  const found = earlierRuns(suite).find(
    ({ manifest }) => !manifest.settings.untilDecided && manifest.cases.limit === undefined,
  );
  if (found) return found.folder;
  throw new InputError(
    "--steer finds no earlier run of all this suite's cases. Name one with --steer DIR, or leave out --steer.",
  );
}

/** Reads the cells that have the label of a baseline, or else all of them. `true` is the suite's latest whole run. */
export async function readEarlierRates(given: string | true, suite: Suite): Promise<EarlierRates> {
  const folder = given === true ? latestWholeRun(suite) : given;
  const run = await Run.open(folder);
  try {
    // Which cases such a run reached depends on its seed, and the side bet is fair only if the order is news to it.
    if (run.manifest.settings.untilDecided) {
      throw new InputError(
        `--steer: ${shortPath(folder)} ran under --until-decided. Name a run that took all its cases.`,
      );
    }
    const [earlier, own] = [run.tally.scoring, suite.scoring].map(
      ({ primary }) => primary ?? "the pass rate",
    );
    if (earlier !== own) {
      throw new InputError(
        `--steer: the primary metric of ${shortPath(folder)} is ${earlier}, and this suite's is ${own}. Name another run.`,
      );
    }

    const labels = contestsOf(suite.cells).map(([baseline]) => suite.cells[baseline]?.label);
    const all = run.manifest.suite.cells;
    const named = [...all.keys()].filter((cell) => labels.includes(all[cell]?.label));
    const cells = named.length > 0 ? named : [...all.keys()];
    const read = aimOf(run)?.resultAt ?? resultAt.bind(undefined, run.tally);

    const rates = new Map<string, number>();
    for (const [position, id] of run.cases.ids.entries()) {
      const graded = cells.map((cell) => read(cell, position, id)).filter(isGraded);
      if (graded.length > 0) rates.set(id, passRate(graded));
    }
    return { run: run.manifest.id, folder, rates };
  } finally {
    run.close();
  }
}

/** The bets of a new run with these cases. A case that the earlier run did not grade gets the mean of the others. */
export function betsFor(ids: readonly string[], earlier?: EarlierRates): Manifest["settings"]["bets"] {
  if (!earlier) return { stakes: "spread" };

  const { run, folder, rates } = earlier;
  const known = ids.flatMap((id) => rates.get(id) ?? []);
  if (known.length === 0)
    throw new InputError(`--steer: ${shortPath(folder)} graded none of these cases. Name another run.`);

  const mean = meanOf(known);
  const digits = ids.map((id) => Math.round((rates.get(id) ?? mean) * highestDigit)).join("");
  return { stakes: "spread", steering: { run, digits } };
}
