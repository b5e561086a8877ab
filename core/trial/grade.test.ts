import { expect, test } from "vitest";
import { Registry } from "../plugin/registry.ts";
import { gradeOf, openScoring } from "./grade.ts";

const giving = (...metrics) => metrics.map((m, index) => ({ name: `s${index}`, pass: true, metrics: { m } }));
const lower = (value) => ({ value, better: "lower" });

test.each([
  [[lower(1), lower(4)], 2.5],
  [[true, false], 0],
  [[lower(true), lower(false)], 1],
])("the metrics %j of one name give %d, and do not decide the trial", (metrics, m) =>
  expect(gradeOf(giving(...metrics), [])).toMatchObject({ outcome: "passed", values: { m } }),
);

test("a name with two meanings is an error", () => {
  expect(() => gradeOf(giving(lower(1), true), [])).toThrow(/different meanings/);
  expect(() => gradeOf([...giving(true), { name: "m", pass: true }], [])).toThrow(/label of another scorer/);
});

test.each([{ pass: undefined }, { score: 0 }, { passed: false }])(
  "metrics do not excuse %o",
  async (stray) => {
    const { grading } = await Registry.open();
    const registry = { grading, find: async () => ({ score: () => ({ ...stray, metrics: { a: true } }) }) };
    const measure = openScoring(registry, { output: "a", events: [] }, "q", (extra) => extra);
    await expect(measure({ use: "own" }, {})).rejects.toThrow(`"${Object.keys(stray)}" but no verdict`);
  },
);
