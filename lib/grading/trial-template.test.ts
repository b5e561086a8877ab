import { expect, test } from "vitest";
import { UnsupportedError } from "../../core/errors.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { checkScorer, grade } from "../../fixtures/scoring.ts";
import { SuiteCheck } from "../suites/check.ts";

const has = (value) => ({ use: "contains", value });
const data = { city: "Lima", cities: ["Lima"], trick: "{{ secret }}", most: 3 };
const toolCalls = [{ name: "find", arguments: { city: "Lima" } }];

test.each([
  [has("{{ data.city }}"), "Lima"],
  [has("{{ toolCalls[0].arguments.city }}"), "Lima"],
  [{ use: "all", scorers: [has("{% for city in data.cities %}{{ city }}{% endfor %}")] }, "Lima"],
  [{ use: "words", max: "{{ data.most }}" }, "Lima"],
  [has("{{ output.city }}, Peru"), '{"city": "Lima", "at": "Lima, Peru"}'],
  [{ use: "all", scorers: [has("{{ data.trick }}")] }, "{{ secret }}"],
])("%j reads the trial", async (entry, output) => {
  const passes = async (text) => (await grade(entry, text, { secret: "x" }, { data, toolCalls })).pass;
  expect([await passes(output), await passes('{"city": "x", "a": 1, "b": 2}')]).toEqual([true, false]);
});

test("a case's own field comes first, and `trial` reaches past it", async () => {
  const values = { data: "Quito" };
  expect((await grade(has("{{ data }}"), "Lima", values, { data })).pass).toBe(false);
  expect((await grade(has("{{ trial.data.city }}"), "Lima", values, { data })).pass).toBe(true);
});

test("a case's list of scorers is never a template", async () => {
  const checks = [has("{{ data.city }}")];
  const entry = { use: "per-case", scorers: "{{ checks }}" };
  expect((await grade(entry, "Lima", { checks }, { data })).pass).toBe(false);
});

test.each([
  [has("{{ data.city }} {{ captial }}"), {}, /no value for {{ captial }}/],
  [has("{% for c in data.cities %}{{ captial }}{% endfor %}"), {}, /no value for {{ captial }}/],
  [has("{{ data.docs | where: 'private' | size }} {{ captial }}"), {}, /no value for {{ captial }}/],
  [has("{{ output }}"), { output: " " }, /no value for {{ output }}/],
  [{ use: "equals", value: "{{ output }}" }, { ouput: "a" }, /against itself/],
])("%j is refused before any call", (entry, values, message) =>
  expect(checkScorer(entry, values)).rejects.toThrow(message),
);

test("a field that only some cases have does not become the trial's part", async () => {
  const suite = { directory: ".", cells: [], scoring: { scorers: [has("{{ data.city }}")] } };
  const check = await SuiteCheck.open(suite, await Registry.open());
  await check.checkCase({ data });
  await expect(check.checkCase({})).rejects.toThrow(/only some cases/);
});

test("a missing part is an error, even under `not`", () =>
  expect(grade({ use: "not", scorer: has("{{ data.none }}") }, "a", {}, { data })).rejects.toThrow(
    "the trial has no value for {{ data.none }}",
  ));

test.each(["{{ toolCalls }}", '{{ toolCalls | default: "a" }}', "{% if toolCalls %}b{% else %}a{% endif %}"])(
  "%s cannot take unknown calls for none",
  (value) => expect(grade(has(value), "a")).rejects.toThrow(UnsupportedError),
);

test.each([
  "{{ data.docs | where: 'private' | size }}",
  "{{ data.docs | reject: 'private' | size }}",
  "{% assign doc = data.docs | find: 'private', true %}{{ doc.n }}",
])("%s names a field of each item, and not of the case", async (value) => {
  const docs = [
    { private: true, n: 1 },
    { private: false, n: 2 },
  ];
  await checkScorer(has(value), {});
  expect((await grade(has(value), "1", {}, { data: { docs } })).pass).toBe(true);
});
