import "../../cli/built-ins.ts";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { repository } from "../../benchmarks/whole-process.ts";
import { sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { grade } from "../../fixtures/scoring.ts";
import { retainMeasurement, type Series } from "../../lib/retained/index.ts";
import { LaneCommand } from "../lane-command.ts";

const rowSchema = z.object({ value: z.string(), output: z.string() });
type Row = z.infer<typeof rowSchema>;

interface Flags {
  python: string;
  unseen?: boolean;
  retain?: boolean;
}

/** By the expected answer, so that all the outputs for one problem are in the same half. */
const halfOf = ({ value }: Row): string => (/^[0-7]/.test(sha256(value)) ? "tuning" : "unseen");

function readRows(file: string): Row[] {
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  return lines.map((line, index) => {
    try {
      return rowSchema.parse(JSON.parse(line));
    } catch {
      throw new InputError(`${file}:${index + 1}: write each line as {"value": "...", "output": "..."}`);
    }
  });
}

function askMathVerify(python: string, rows: Row[]): { version: string; verdicts: boolean[] } {
  const input = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  const printed = execFileSync(python, [join(repository, "evals/math/verify.py")], {
    input,
    encoding: "utf8",
  });
  const [version, ...verdicts] = printed
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  if (verdicts.length !== rows.length) throw new Error("math-verify did not grade every row");
  return { version, verdicts };
}

async function compare(files: string[], { python, unseen, retain }: Flags): Promise<void> {
  const series: Record<string, Series> = {};
  const versions: Record<string, string> = {};

  for (const file of files) {
    const name = basename(file, ".jsonl");
    const all = readRows(file);
    versions[`${name} (sha256)`] = sha256(JSON.stringify(all));

    for (const half of unseen || retain ? ["tuning", "unseen"] : ["tuning"]) {
      const rows = all.filter((row) => halfOf(row) === half);
      const { version, verdicts } = askMathVerify(python, rows);
      versions["math-verify"] = version;

      const counts = { agree: 0, "only math": 0, "only math-verify": 0, refused: 0 };
      for (const [index, { value, output }] of rows.entries()) {
        const score = await grade({ use: "math", value: "{{ value }}" }, output, { value }).catch((error) => {
          if (error instanceof InputError) return { pass: undefined, reason: error.message };
          throw error;
        });
        const differs = score.pass === undefined ? "refused" : score.pass ? "only math" : "only math-verify";
        const kind = score.pass === verdicts[index] ? "agree" : differs;
        counts[kind]++;
        if (kind !== "agree") {
          console.log(
            JSON.stringify({ name, half, kind, value, reason: score.reason, end: output.slice(-160) }),
          );
        }
      }

      console.error(`${name}, ${half}: ${rows.length} outputs, ${JSON.stringify(counts)}`);
      for (const [kind, count] of Object.entries(counts)) {
        if (rows.length > 0) series[`${name} ${half} ${kind}`] = { count, of: rows.length };
      }
    }
  }

  if (!retain) return;
  const command = `./probe-dev math-parity --retain ${files.map((file) => basename(file)).join(" ")}`;
  const sources = ["answer", "final-answer", "index", "latex", "unit", "value"].map((name) =>
    join(repository, `plugins/scorers/math/${name}.ts`),
  );
  await retainMeasurement("math-parity", { command, series, versions, sources }, { replace: true });
}

await new LaneCommand("math-parity")
  .description("Grade outputs with math and with math-verify, and print those on which they differ")
  .argument("<file...>", 'JSON Lines of {"value": EXPECTED, "output": TEXT}')
  .option("--python <program>", "a Python that has math-verify", "python3")
  .option("--unseen", "also grade the half that is kept back from tuning")
  .option("--retain", "grade both halves, and write reports/math-parity.json")
  .action(compare)
  .run();
