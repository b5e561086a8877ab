import { definePlugin, type SuiteInput } from "../../../core/index.ts";
import { configureAdopt, configureOptimize } from "./commands.ts";
import type { OptimizeOptions } from "./optimize.ts";
import type { SearchResult } from "./report.ts";

export { ledgerPath } from "../promotion/index.ts";
export { type Admission, admit, thresholdFor } from "./admission.ts";
export { adoptCandidate, applyCandidate, steeringOf, withPromoted } from "./adoption.ts";
export { presentSearch } from "./commands.ts";
export { forecastLines } from "./forecast.ts";
export { adopted, type LedgerEntry, readLedger, type Stage, type Standing, standingsOf } from "./ledger.ts";
export type { OptimizeOptions } from "./optimize.ts";
export { valueAt, withValues } from "./paths.ts";
export { type SearchReport, type SearchResult, searchFormat } from "./report.ts";
export type { ModuleInput, SectionInput, Values } from "./section.ts";
export { type Placed, type SplitName, splitItems } from "./split.ts";
export { evidence, headline, lineageOf, originText, valueText } from "./text.ts";

/** Searches for a better cell, tests the winner once, and records the decision in the ledger. */
export async function optimize(suite: string | SuiteInput, options?: OptimizeOptions): Promise<SearchResult> {
  return (await import("./optimize.ts")).optimize(suite, options);
}

export default definePlugin({
  commands: { optimize: { configure: configureOptimize }, "adopt-candidate": { configure: configureAdopt } },
});
