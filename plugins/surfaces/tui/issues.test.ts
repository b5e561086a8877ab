import { expect, test } from "vitest";
import { bestIssue, isWorkShaped } from "./issues.ts";

test.each([
  ["Fix the flaky login test", true],
  ["work on #12", true],
  ["hello", false],
  ["are you able to fix bugs?", false],
  ["What is a monad?", false],
  ["/plan fix it", false],
])("whether %j asks for work", (prompt, expected) => {
  expect(isWorkShaped(prompt)).toBe(expected);
});

test.each([
  ["fix #2", "Slow start"],
  ["fix the crashing parser", "Parser crashes"],
  ["fix the parser", undefined],
  ["fix #3", undefined],
])("%j selects %j", (prompt, title) => {
  const issues = [
    { repository: "acme/app", number: 2, title: "Slow start" },
    { repository: "acme/other", number: 3, title: "Parser crashes" },
  ];
  expect(bestIssue(prompt, issues, "acme/app")?.title).toBe(title);
});
