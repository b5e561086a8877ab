import { expect, test } from "vitest";
import { z } from "zod";
import { exampleMessages, refuseCopying } from "./examples.ts";
import { readPlan, withResults } from "./plan.ts";

const descriptors = new Map([["say", { intent: "say", params: z.strictObject({ text: z.string() }) }]]);
const node = (id: string, text = "", after = []) => ({ id, intent: "say", params: { text }, after });

test.each([
  ["in a circle", [node("a", "{{b}}"), node("b", "", ["a"])]],
  ["uses its own result", [node("a", "{{a}}")]],
  ["the same id", [node("a"), node("a")]],
  ["not in the plan", [node("a", "", ["b"])]],
  ["there is no intent fly", [{ id: "a", intent: "fly" }]],
  ["the parameters of say are wrong", [{ id: "a", intent: "say", params: { words: "" } }]],
  ["64", Array.from({ length: 65 }, (_, at) => node(`n${at}`))],
  ["neither intents nor a response", []],
])("a plan is refused: %s", (message, intents) => {
  expect(() => readPlan({ intents }, descriptors)).toThrow(message);
});

test("a node waits for the results that it uses, which go in as they are", () => {
  const { nodes } = readPlan({ intents: [node("c", "{{a}} {{b}}"), node("a"), node("b")] }, descriptors);

  expect(nodes.map(({ id }) => id)).toEqual(["a", "b", "c"]);
  expect(withResults(nodes[2], (id) => (id === "a" ? "{{b}} $&" : "B"))).toEqual({ text: "{{b}} $& B" });
});

test("an intent that is listed after itself waits only for the others", () => {
  const { nodes } = readPlan({ intents: [node("b", "", ["a", "b"]), node("a", "", ["a"])] }, descriptors);

  expect(nodes.map(({ after }) => after)).toEqual([[], ["a"]]);
});

test("a plan may name a file of the examples only if it was asked to", () => {
  const plan = readPlan({ intents: [node("a", "eg-target.md")] }, descriptors);

  expect(() => refuseCopying(plan, "Say hello")).toThrow("only an example");
  expect(() => refuseCopying(plan, "Say eg-target.md")).not.toThrow();
});

test("the examples use only the intents on offer", () => {
  const shown = JSON.stringify(exampleMessages(new Map([["read_file", {}]]), false));

  expect(shown).toContain("read_file");
  expect(shown).not.toMatch(/write_file|run_command|priority/);
});
