import { expect, test } from "vitest";
import { readReply } from "./reply.ts";

test.each([
  ['FINAL("Oslo")', "Oslo", "no"],
  ["FINAL(42)", "42", "no"],
  ["FINAL(answer)", "answer", "maybe"],
  ['Done.\nFINAL_VAR("total")', "total", "yes"],
  ["**FINAL_VAR(total)**", "total", "yes"],
  ["So the answer is FINAL(7).", "7", "no"],
  ["FINAL((1, 2) and (3, 4))\nI hope (really) that helps", "(1, 2) and (3, 4)", "no"],
  ['FINAL("a :) b \\"c\\"")', 'a :) b "c"', "no"],
  ['FINAL("two\nlines")', "two\nlines", "no"],
  ['FINAL("7")\nI checked it with print("x")', "7", "no"],
])("%j is a final answer", (reply, text, variable) => {
  expect(readReply(reply).final).toEqual({ text, variable });
});

test.each(["I will call FINAL(answer) when I know.", "FINAL()", "```js\nFINAL(1)\n```"])(
  "%j has no answer outside code",
  (reply) => expect(readReply(reply).final).toBeUndefined(),
);

test("only JavaScript is run, with its inner fences, and a block that a stop left open is closed in the history", () => {
  const { blocks, kept } = readReply("```python\nx\n```\ntext\n````JS\n```\n````\n\n```js\ny");
  expect(blocks).toEqual([
    { language: "js", code: "```\n", closed: true },
    { language: "js", code: "y\n", closed: false },
  ]);
  expect(kept).toMatch(/```js\ny\n```$/);
});

test.each(["Output: 7\n```js\nFINAL(7)\n```", "```\n7\n```", 'FINAL("7")', "Output: 7\nFINAL_VAR(total)"])(
  "%j after the code is left out",
  (rest) => {
    const code = "Let me count.\n```js\ncount()\n```";
    expect(readReply(`${code}\n\n${rest}`)).toEqual({
      blocks: [{ language: "js", code: "count()\n", closed: true }],
      final: undefined,
      kept: code,
      hasRest: true,
    });
  },
);

test("an answer in words that was stopped within a block is no answer", () => {
  expect(readReply("FINAL(Call f(x), as in:\n```python\nf(1)").final).toBeUndefined();
});
