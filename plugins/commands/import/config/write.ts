import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { InputError, messageOf } from "../../../../core/errors.ts";
import { Masker } from "../../../../core/secrets/masker.ts";
import { slashedPath } from "../../../../lib/systems.ts";
import { withoutEmpty } from "./access.ts";
import { type Converted, convert } from "./convert.ts";
import { type Delegates, delegatesBeside, hasPromptfoo } from "./delegates.ts";
import { ConfigSource, type ImportChoices } from "./source.ts";

export interface ImportedSuite {
  suite: string;
  /** The configuration itself, if the suite reads its tests from there. Their number is then not known. */
  caseFile: string;
  cases: number | null;
  /** The variables that must hold keys. */
  variables: string[];
  /** What the import decided where the configuration left it open, such as the judge. */
  decisions: string[];
  /** What means something else than it did, each with its place. */
  changes: string[];
  /** What --partial left out, which the suite lists too. */
  unsettled: string[];
}

/** YAML is for reading and editing. Past this many characters, JSON Lines loads far faster. */
const mostYaml = 1_000_000;

/** `out` is a folder, or the path of the suite. By default it is `suite.yaml` beside the configuration. */
export async function importConfiguration(
  file: string,
  out = dirname(file),
  choices: ImportChoices = {},
): Promise<ImportedSuite> {
  const path = /\.ya?ml$/.test(out) ? out : join(out, "suite.yaml");
  const { viaPromptfoo = hasPromptfoo(resolve(dirname(path))) } = choices;
  const { source, delegates, converted } = await attempt(file, path, { ...choices, viaPromptfoo });

  // A key that the configuration held is masked wherever else it was written.
  const { suite, cases, graders, variables, unsettled } = new Masker().data(converted);
  const module = delegates.text(source.fromSuite(source.directory));
  const lines = cases.map((values) => `${JSON.stringify(values)}\n`).join("");
  const isSmall = lines.length <= mostYaml;
  const caseFile = source.live ? file : path.replace(/\.ya?ml$/, isSmall ? ".cases.yaml" : ".cases.jsonl");
  const reader = source.live && {
    file: source.fromSuite(resolve(file)),
    use: "promptfoo-tests",
    suite: slashedPath(source.directory, path),
    ...graders,
    ...withoutEmpty({
      viaPromptfoo: viaPromptfoo || undefined,
      renderPrompts: source.live.renderPrompts || undefined,
    }),
  };

  const style = { lineWidth: 0, aliasDuplicateObjects: false };
  const { name, description, ...rest } = suite;
  writeNew({
    [path]: stringify({ name, description, cases: reader ?? basename(caseFile), ...rest }, style),
    ...(!reader && { [caseFile]: isSmall ? stringify(cases, style) : lines }),
    ...(module && { [join(dirname(path), delegates.module)]: new Masker().text(module) }),
  });
  return {
    suite: path,
    caseFile,
    cases: reader ? null : cases.length,
    variables,
    decisions: source.decisions.lines(),
    changes: source.changes.lines(),
    unsettled,
  };
}

/** Converts a configuration. If that would run its code, converts it again as a live suite, whose reader runs the code. */
async function attempt(
  file: string,
  path: string,
  choices: ImportChoices,
  isLive = false,
): Promise<{ source: ConfigSource; delegates: Delegates; converted: Converted }> {
  const source = new ConfigSource(file, dirname(path), choices, isLive ? {} : undefined);
  const delegates = delegatesBeside(path);
  const config = await source.configuration();
  if (isLive)
    source.decisions.add(
      file,
      "code makes these tests or their values, so the suite runs it and reads them from here each time. " +
        "A dry run checks them. To fix them in a case file instead, give --run-code",
    );

  try {
    return { source, delegates, converted: await convert(source, config, delegates) };
  } catch (error) {
    // What --partial leaves out must be listed now, and so must be known now.
    if (isLive || choices.partial || !source.code.wasRefused || !(error instanceof InputError)) throw error;
    return attempt(file, path, choices, true);
  } finally {
    await source.code.close();
  }
}

/** Writes all of the files or none, and never over one that exists. */
function writeNew(files: Record<string, string>): void {
  const taken = Object.keys(files).find((path) => existsSync(path));
  if (taken) throw new InputError(`${taken} already exists. Name another folder or file with --out.`);

  const written: string[] = [];
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx" });
      written.push(path);
    }
  } catch (error) {
    for (const path of written) rmSync(path);
    throw new InputError(`the suite cannot be written: ${messageOf(error)}`);
  }
}
