import "../../cli/built-ins.ts";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../../benchmarks/whole-process.ts";
import { exitCodes } from "../../core/errors.ts";
import { retainMeasurement } from "../../lib/retained/index.ts";
import { LaneCommand } from "../lane-command.ts";
import { figuresOf, measureInputs } from "../measures/inputs.ts";

const [seed, inputsEach, keptEach] = [1, 2500, 15];

async function compare({ python, retain }: { python: string; retain?: boolean }): Promise<void> {
  const inputs = measureInputs(inputsEach, seed);
  const printed = execFileSync(python, [join(repository, "evals/measures/reference.py")], {
    input: JSON.stringify(inputs),
    encoding: "utf8",
  });
  const { versions, figures }: { versions: Record<string, string>; figures: number[][] } =
    JSON.parse(printed);

  const series: Record<string, { count: number; of: number }> = {};
  const kept: string[] = [];
  for (const [index, input] of inputs.entries()) {
    const expected = figures[index] ?? [];
    const found = await figuresOf(input).catch((error) => [String(error)]);
    const isEqual = found.every(
      (figure, place) => Math.abs(Number(figure) - (expected[place] ?? NaN)) < 1e-9,
    );
    if (!isEqual) console.log(JSON.stringify({ ...input, expected, found }));

    const { count, of } = series[input.entry.use] ?? { count: 0, of: 0 };
    series[input.entry.use] = { count: count + Number(isEqual), of: of + 1 };
    if (of < keptEach) kept.push(`${JSON.stringify({ ...input, expected })}\n`);
  }

  console.error(series);
  if (Object.values(series).some(({ count, of }) => count < of)) process.exitCode = exitCodes.failed;
  if (!retain) return;

  writeFileSync(join(repository, "evals/measures/expected.jsonl"), kept.join(""));
  const sources = [
    "retrieval/measures",
    "overlap/index",
    "overlap/grams",
    "overlap/rouge",
    "overlap/stem",
    "overlap/chrf",
  ].map((name) => join(repository, `plugins/scorers/${name}.ts`));
  const command = "./probe-dev measure-parity --retain";
  await retainMeasurement("measure-parity", { command, seed, series, versions, sources }, { replace: true });
}

await new LaneCommand("measure-parity")
  .description("Compare retrieval, token-f1, rouge and chrf with their reference packages, on seeded inputs")
  .option(
    "--python <program>",
    "a Python with pytrec_eval-terrier, rouge-score, sacrebleu and transformers 4",
    "python3",
  )
  .option("--retain", "write reports/measure-parity.json, and the figures that the tests expect")
  .action(compare)
  .run();
