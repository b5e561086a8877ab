import { dirname, resolve } from "node:path";
import { Masker } from "../../../../core/secrets/masker.ts";
import type { SourceCase } from "../../../../core/suite/schema.ts";
import { convert } from "./convert.ts";
import { delegatesBeside } from "./delegates.ts";
import type { LiveOptions } from "./live-options.ts";
import { ConfigSource } from "./source.ts";

/**
 * An import runs no code. Where code makes a configuration's tests or variables, the suite has no case file, and its
 * reader converts the tests whenever the suite is loaded. A change to that code is then a change to what is tested.
 */
export async function* readLiveTests(file: string, options: LiveOptions): AsyncIterable<SourceCase[]> {
  const { suite: fromConfig, renderPrompts, ...choices } = options;
  const suite = resolve(dirname(file), fromConfig);
  const source = new ConfigSource(file, dirname(suite), { ...choices, runCode: true }, { renderPrompts });

  const config = await source.configuration();
  const { cases, places } = await convert(source, config, delegatesBeside(suite)).finally(() =>
    source.code.close(),
  );
  yield new Masker().data(cases).map((values, index) => {
    const [, name = file, line = 1] = /^(.*):(\d+)$/.exec(places[index] ?? "") ?? [];
    return { values, file: name, line: Number(line) };
  });
}
