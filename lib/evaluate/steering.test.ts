import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Run } from "../../core/record/run.ts";
import { Project } from "../../fixtures/project.ts";
import { compareCells } from "../reports/compare.ts";
import { verify } from "../reports/verify.ts";
import { retainRun } from "../retained/run.ts";
import { evaluate } from "./evaluate.ts";
import { resume } from "./resume.ts";

const word = (passes) => (passes ? "ok" : "no");
const suiteOf = (labels, prefix = "c") => ({
  cases: Array.from({ length: 200 }, (_, at) => ({
    id: prefix + at,
    old: word(at % 2 === 0),
    new: word(at % 7 < 6),
  })),
  prompt: "{{ id }}",
  matrix: { backend: labels.map((label) => ({ use: "recorded", label, field: label })) },
  score: [{ use: "contains", value: "ok" }],
});

test("a steered run keeps what it took from the earlier one, and has one verdict wherever it is read", async () => {
  const folder = new Project().root;
  const run = (name, labels, options, prefix = "c") =>
    evaluate(suiteOf(labels, prefix), { out: join(folder, name), page: false, ...options });
  const earlier = await run("earlier", ["new", "old"]);
  const plain = { untilDecided: true, seed: 3 };
  const steered = { ...plain, steer: join(folder, "earlier") };

  const { report } = await run("steered", ["old", "new"], steered);
  const [comparison] = report.comparisons;
  expect(report.sequential.steeredBy).toBe(earlier.report.run.id);
  expect(comparison.verdict).toBe("better");
  expect(comparison.interval[0]).toBeGreaterThanOrEqual(0);
  expect(comparison.p).not.toBe((await run("plain", ["old", "new"], plain)).report.comparisons[0].p);

  const stored = await Run.open(join(folder, "steered"));
  expect(stored.manifest.settings.bets.steering.digits).toBe("90".repeat(100));
  const [reversed] = compareCells(stored, stored, [1, 0]).comparison.comparisons;
  stored.close();
  expect(reversed).toMatchObject({
    verdict: "worse",
    cases: comparison.cases,
    p: expect.closeTo(comparison.p, 9),
  });
  const retained = await retainRun(join(folder, "steered"), "steered", { root: folder });
  expect(retained.report.summary.comparisons[0]).toMatchObject({ verdict: "better", p: comparison.p });

  await expect(run("a", ["old", "new"], { steer: steered.steer })).rejects.toThrow(
    "goes with --until-decided",
  );
  await expect(run("b", ["old", "new"], { ...plain, steer: join(folder, "plain") })).rejects.toThrow(
    "ran under --until-decided",
  );
  await expect(run("c", ["old", "new"], { ...plain, steer: true })).rejects.toThrow("finds no earlier run");
  await expect(run("d", ["old", "new"], steered, "other")).rejects.toThrow("graded none of these cases");
  expect(existsSync(join(folder, "d"))).toBe(false);

  expect((await run("cut", ["old", "new"], { ...steered, maxCalls: 9 })).report.status).toBe("incomplete");
  rmSync(steered.steer, { recursive: true });
  const resumed = await resume(join(folder, "cut"), { maxCalls: 999, page: false });
  expect(resumed.report.comparisons).toEqual(report.comparisons);
  expect((await verify(join(folder, "cut"))).status).toBe("complete");
});
