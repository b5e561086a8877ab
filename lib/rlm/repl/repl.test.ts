import { afterAll, expect, test } from "vitest";
import { corpusOf } from "../corpus.ts";
import { Repl } from "./repl.ts";

const corpus = corpusOf([
  { id: "first", text: "one\0 😀\nTwo apples" },
  { id: "second", text: "three\nfour apples" },
]);
const repl = new Repl(corpus, { seconds: 60, outputBytes: 0 }, new AbortController().signal);
afterAll(() => repl.close());

const shouting = async ({ items }) => ({ replies: items.map(({ question }) => question.toUpperCase()) });
const run = (code, outputBytes = 1000) => repl.run({ code, outputBytes }, shouting);
const shown = async (code) => {
  const { output, error } = await run(code);
  return error ?? output.slice(0, -1);
};

test("names persist, and can be declared again", async () => {
  await run("const a = 1; let b = 2; class C {}; const { d } = { d: 4 }; function e() { return 5 }");
  expect(await shown("const a = 10; let b; class C {}\n[a, b, d, e()]")).toBe("[10,null,4,5]");
  await run("const context = 'mine', print = 1");
  expect(await shown("print(documents[0].text, context.length)")).toBe(
    `one\0 😀\nTwo apples ${corpus.text.length}`,
  );
});

test.each([
  ["llm_query('a')", "A"],
  ["const r = await llm_query('a'); r", "A"],
  ["await Promise.all(['a', 'b'].map(llm_query))", '["A","B"]'],
  ["async function main() { print(await llm_query_batched(['a', 'b'])) }\nmain()", '["A","B"]'],
  ["llm_query('a😀'.slice(0, 2))", "A\ufffd"],
  ["search('APPLES', 1)", '{"total":2,"matches":[{"id":"first","line":3,"text":"Two apples"}]}'],
  ["search(/^f/g).matches", '[{"id":"second","line":7,"text":"four apples"}]'],
  ["search(['apples', /^f/]).matches", '[{"id":"second","line":7,"text":"four apples"}]'],
  ["search('pears')", '{"total":0,"matches":[]}'],
  ["search(/apples two/i)", '{"total":0,"matches":[]}'],
  [
    "search(['the apples', 'ripe', 'fours'])",
    '{"total":0,"matches":[],"nearest":{"pattern":["four","appl"],"total":1,"matches":[{"id":"second","line":7,"text":"four apples"}]}}',
  ],
  ["search(['apples', 'three']).nearest.pattern", '["three"]'],
  ["slice_lines(6, 99)", "three\nfour apples"],
  ["chunk_text('ab\\ncd\\nefgh😀i', 5)", '["ab\\n","cd\\n","efgh","😀i"]'],
  ["preview('abcdefghij', 4)", "ab\n[6 characters]\nij"],
  ["console.log(new Set([1]), new Map([['a', 2n]]), null)", '[1] {"a":"2"} null'],
  ["\nmissing()", "ReferenceError: 'missing' is not defined (line 2)"],
  ["let x = ;", "SyntaxError: Unexpected token (1:8)"],
  ["throw null", "Uncaught null"],
  ["await new Promise(() => {})", "Error: the block awaits something that never happens"],
])("%j shows %j", async (code, expected) => {
  expect(await shown(code)).toBe(expected);
});

test("there are no files, network or processes", async () => {
  const names = "[typeof require, typeof process, typeof fetch, typeof std, typeof os, typeof host]";
  expect(await shown(`new Set(print.constructor("return ${names}")())`)).toBe('["undefined"]');
  expect(await shown("await import('node:fs')")).toMatch(/could not load module/);
});

test("output is cut at a whole character, with a count of the rest", async () => {
  expect(await run("print('é'.repeat(10)); print('x')", 5)).toEqual({ output: "éé", cut: 11 });
});

test("FINAL refuses what cannot be meant, and FINAL_VAR finds a local", async () => {
  expect(await shown("FINAL(undefined)")).toMatch(/^TypeError: FINAL was given undefined/);
  expect(await shown("FINAL('n: ' + {})")).toMatch(/use JSON.stringify/);
  expect(await shown("FINAL_VAR('nothing')")).toMatch(/'nothing' is not defined/);

  const { answer } = await run("(() => { const local = Promise.resolve([1]); FINAL_VAR('local') })()");
  expect(answer).toBe("[1]");
});
