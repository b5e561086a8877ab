import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { withoutEmpty } from "./access.ts";
import { pacing } from "./providers.ts";
import { type ConfigSource, mapOf } from "./source.ts";

/** The keys at the top of a configuration that are neither prompts, providers nor tests. */

const readKeys =
  "description prompts providers targets tests defaultTest scenarios env evaluateOptions commandLineOptions assertionTemplates nunjucksFilters derivedMetrics $schema".split(
    " ",
  );
const refusedKeys = new Map([
  ["extensions", "Its hooks can change any test or result. Move set-up into your provider's code"],
  ["redteam", "Probe writes and grades no attacks"],
]);
const misplacedKeys =
  /^(assert|vars|options|threshold|tests?|test[-_]?cases|scenarios?|default[-_]?tests?)$/i;
const displayOptions =
  /^(cache|showProgressBar|progressBar|table|verbose|share|output|write|watch|tableCellMaxLength)$/;

export function checkKeys(source: ConfigSource, config: JsonObject): void {
  for (const key of Object.keys(config).filter((key) => !readKeys.includes(key))) {
    if (refusedKeys.has(key))
      source.refusals.add(
        source.at(config, key),
        `"${key}" has no counterpart in Probe. ${refusedKeys.get(key)}`,
      );
    else if (misplacedKeys.test(key)) {
      const remedy = "Tests go under tests, and what they all share under defaultTest";
      source.refusals.add(
        source.at(config, key),
        `promptfoo ignores "${key}" at the top of a configuration. ${remedy}`,
      );
    } else source.changes.add(source.at(config, key), `"${key}" was left out`);
  }
}

export function runOptions(
  source: ConfigSource,
  config: JsonObject,
): { repeats?: Json; settings: JsonObject } {
  const maps = [mapOf(config.evaluateOptions), mapOf(config.commandLineOptions)];
  for (const options of maps) {
    const shown = Object.keys(options).filter((key) => displayOptions.test(key));
    for (const key of shown) source.changes.add(source.at(options, key), `"${key}" was left out`);
    source.refuseOthers(
      options,
      ["repeat", "maxConcurrency", "timeoutMs", "delay", "envPath", "grader", ...shown],
      "the option",
    );
  }

  const { repeat, maxConcurrency, timeoutMs, delay }: JsonObject = Object.assign({}, ...maps);
  const settings = withoutEmpty({
    concurrency: maxConcurrency,
    timeoutSeconds: timeoutMs ? Number(timeoutMs) / 1000 : undefined,
    ...pacing(delay),
  });
  return { repeats: repeat, settings };
}
