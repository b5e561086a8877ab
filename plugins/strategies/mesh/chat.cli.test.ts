import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { inTurn, planOf } from "../../../fixtures/mesh-session.ts";
import { Project, serve } from "../../../fixtures/project.ts";
import { Terminal } from "../../../fixtures/terminal.ts";

const digest = planOf([
  ["read_file", { path: "a.txt" }],
  ["summarize", { text: "{{t1}}" }],
  ["write_file", { path: "b.txt", content: "{{t2}}" }],
]);
const agent = JSON.stringify({
  agent: {
    ...{ intent: "greet", description: "Greet", params: [], code: "function run() {\n  return 'hello';\n}" },
    example: { params: [], expect: "hello" },
  },
});

test("a chat holds a plan, draws it as it runs, designs an agent, changes tier, and shows a reminder", async () => {
  let summarize = (_text) => {};
  const summary = new Promise((resolve) => {
    summarize = resolve;
  });
  const smokeTests = JSON.stringify({ tests: [{ params: [], expect: "hello" }] });
  const usual = await serve(inTurn(digest, digest, summary, agent, smokeTests));
  const fast = await serve(inTurn(planOf([["set_reminder", { text: "Tea is ready", inMinutes: 0.01 }]])));
  const project = new Project({ "a.txt": "one\n" });
  onTestFinished(() => project.probe("daemon", "stop", "--force"));

  const strategy = JSON.stringify({ use: "mesh", fastBackend: fast.backend });
  const flags = ["--strategy", strategy, "--backend", JSON.stringify(usual.backend), "--allow", "write"];
  const terminal = new Terminal(project, ["chat", ...flags], { rows: 100 });
  async function say(line, awaited) {
    terminal.enter(line);
    await terminal.waitFor(awaited);
  }
  await terminal.waitFor(/^>/m);

  await say("/plan digest a.txt", /t3: write_file .* after t2.*\/approve runs this plan.*\n>$/s);
  await say("/reject", /The plan is dropped.\s+>$/);
  await say("/plan digest a.txt", /dropped.*\/approve runs this plan.*\n>$/s);
  await say(
    "/approve",
    /✓ t1: read_file a.txt\n +▸ t2: summarize .*\n +· t3: write_file b.txt +\(after t2\)$/,
  );
  expect(existsSync(project.path("b.txt"))).toBe(false);
  summarize("in short");
  await terminal.waitFor(/✓ t3: write_file.*\n>$/s);
  expect(project.read("b.txt")).toBe("in short");

  await say("/design greeting", /code: function run\(\) \{\s+return 'hello';\s+\}.*Run it\? \[y\/n\]$/s);
  await say("y", /greet is started, on probation. It passed 1 of 1 smoke test.\s+>$/);

  await say("/tier fast", /The tier is fast.\s+>$/);
  await say("remind me", /Reminder for .*: Tea is ready/);
  expect([usual.requests.length, fast.requests.length]).toEqual([5, 1]);
});
