import { join } from "node:path";
import { expect, test } from "vitest";
import { Project, repository, serve } from "../../fixtures/project.ts";

const lane = (project, ...words) =>
  project.spawn(join(repository, "probe-dev"), ["rlm-compare", ...words]).exit;

test("the lane counts overflow apart from wrong answers, and process checks fail no arm", async () => {
  // A script with a window of 5,000 characters, which is wrong when direct and right with a REPL.
  const { baseUrl } = await serve(({ messages }, { prompt }) => {
    if (prompt.length > 5000) return { status: 400, body: { error: { code: "context_length_exceeded" } } };
    if (messages.length === 1) return "0";
    const room = /of the (.*)\?/.exec(prompt)[1];
    return `\`\`\`js\nFINAL(search("code of the ${room}").matches[0].text)\n\`\`\``;
  });
  const project = new Project();
  const flags = ["--base-url", baseUrl, "--model", "scripted", "--tasks", "needle", "--cases", "2"];
  const { code, stdout, stderr } = await lane(project, ...flags, "--sizes", "1000,9000", "--out", "run");

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/Right +Wrong +Overflow +Lost +Forced +Median/);
  expect(stdout).toMatch(/1,000 +direct +0\.0% +0 +2 +0 +0 +0 +15 /);
  expect(stdout).toMatch(/9,000 +direct +0\.0% +0 +0 +2 +0 +0 +– /);
  expect(stdout).toMatch(/rlm +100\.0% +2 +0 +0 +0 +0 +15 +15 +15 +\+100\.0 undecided/);
  expect(stdout).toMatch(/retrieval +0\.0% +0 +2 +0 /);

  const { cells } = JSON.parse(project.read("run/report.json"));
  expect(cells.slice(0, 3).map(({ scores }) => scores["corpus-hidden"]?.mean)).toEqual([undefined, 1, 1]);
});

test("a bad flag is refused before any call", async () => {
  const { code, stderr } = await lane(new Project(), "--tasks", "haystack");
  expect([code, stderr]).toEqual([2, expect.stringContaining('not "haystack"')]);
});
