import { InputError } from "../../core/errors.ts";
import { worstCase } from "../../core/gateway/price.ts";
import type { Registry } from "../../core/plugin/registry.ts";
import type { Caps } from "../../core/record/entries.ts";
import type { Run } from "../../core/record/run.ts";
import { caseFor } from "../../core/run/plan.ts";
import { capsOf } from "../../core/run/sitting.ts";
import { meetingsOf } from "../../core/suite/contests.ts";
import type { Scoring } from "../../core/suite/schema.ts";
import type { SuiteCheck } from "../suites/check.ts";
import { counted } from "../wording.ts";
import { assumptions, backendsIn } from "./estimate.ts";

/**
 * Grading again voids every grade first, so it is refused where the run's caps would leave the outputs with none. A
 * cap that is given for this sitting may stop it partway, as the user asked, but must allow a call.
 */
export async function requireRoomToRegrade(
  { run, registry, check }: { run: Run; registry: Registry; check: SuiteCheck },
  { scorers, comparers = [], rankUpTo }: Scoring,
  given: Caps,
): Promise<void> {
  const { tally } = run;
  const { maxCalls = Infinity, maxCost = Infinity } = capsOf(given, tally.caps);
  if (maxCalls === Infinity && maxCost === Infinity) return;

  const outputs = new Uint32Array(tally.cases);
  for (let index = 0; index < tally.size; index++) {
    const position = Math.floor(index / tally.repeats) % tally.cases;
    if (tally.gradable(index)) outputs[position] = (outputs[position] ?? 0) + 1;
  }

  const meetings = meetingsOf(tally.contests, tally.cells, rankUpTo);
  const read = caseFor(run, check.fields);
  let [calls, cost, reserved] = [0, 0, 0];
  for (const [position, count] of outputs.entries()) {
    if (count === 0) continue;
    const { values } = read(position);
    const pairs = Math.floor((count * meetings.length) / tally.cells);
    const uses = [
      ...(await backendsIn(registry, "scorers", scorers, values)).map((judge) => ({ judge, times: count })),
      ...(await backendsIn(registry, "comparers", comparers, values)).map((judge) => ({
        judge,
        times: pairs,
      })),
    ];

    for (const { judge, times } of uses) {
      const { bytesPerToken, judgeTokens, replyTokens } = assumptions;
      const worst = worstCase(
        judge,
        judgeTokens * bytesPerToken,
        judge.settings.maxTokens ?? replyTokens,
      ).cost;
      const dearest = tally.dearest.get(judge.label);
      calls += times;
      cost += times * (dearest ?? worst);
      reserved = Math.max(reserved, worst, dearest ?? 0);
    }
  }
  if (calls === 0) return;

  const { charged } = tally;
  const refusal = (need: string, flag: string, cap: number, used: number | string): InputError =>
    new InputError(
      `grading the saved outputs again takes about ${need}, but the run has used ${used} of its ${flag} ${cap}. ` +
        `Its grades are kept. Give a higher ${flag}.`,
    );
  if (charged.calls + (given.maxCalls === undefined ? calls : 1) > maxCalls)
    throw refusal(counted(calls, "call"), "--max-calls", maxCalls, charged.calls);
  if (charged.cost + reserved + (given.maxCost === undefined ? cost : 0) > maxCost)
    throw refusal(`$${(cost + reserved).toFixed(4)}`, "--max-cost", maxCost, `$${charged.cost.toFixed(4)}`);
}
