import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { inTurn, meshSession, planOf } from "../../../../fixtures/mesh-session.ts";
import { serve } from "../../../../fixtures/project.ts";

const write = planOf([["write_file", { path: "b.txt", content: "x", append: true }]]);

test("the commands that show things need no model", async () => {
  const { say, server } = await meshSession(inTurn(planOf([["list_directory"]])));
  await say("/debug");
  expect(await say("what is here")).toMatch(/^a.txt\n\n```\nt1: list_directory \{\}.*upheld/s);

  const shown = {
    "/status": /filesystem_writers +3 +0.50 +0.80 +write_file/,
    "/agents red_team": /red_team-2 +0.60/,
    "/weights list": /list_directory +directory-\d +0.55 +1 +0/,
    "/memory": /Request: what is here/,
    "/attention": /t1 +list_directory +0.15/,
    "/explain": /t1 +list_directory +done +a.txt/,
    "/feedback good": /rated good/,
    "/history": /done +good +what is here/,
    "/log": /agreement +list_directory/,
    "/rollback": /scores +agents +1/,
    "/help": /\/plan \[REQUEST\]/,
    "/tier slow": /Usage: \/tier fast\|standard\|deep/,
    "/rollback workflow none": /no such artifact/,
    "/constructor": /no command/,
  };
  for (const [command, pattern] of Object.entries(shown)) expect(await say(command)).toMatch(pattern);
  expect(server.requests).toHaveLength(1);
});

test("a held plan runs once it is approved, under the approval policy, and only once", async () => {
  const { say, run, project } = await meshSession(inTurn(write));

  expect(await say("/plan add a line")).toContain(
    't1: write_file {"path":"b.txt","content":"x","append":true}',
  );
  expect(await run("/approve")).toMatchObject({ marks: ["paused"] });
  expect(existsSync(project.path("work/b.txt"))).toBe(false);
  await say("", { ask: async () => true });
  expect(await say("/approve")).toContain("No plan is held");
  expect(project.read("work/b.txt")).toBe("x");
});

test("a rejected plan never runs", async () => {
  const { say, project } = await meshSession(inTurn(write), { allow: ["write"] });
  for (const prompt of ["/plan add a line", "/reject", "/approve"]) await say(prompt);
  expect(existsSync(project.path("work/b.txt"))).toBe(false);
});

test("the chosen tier plans the later requests", async () => {
  const fast = await serve(() => planOf([], { response: "fast" }));
  const { say } = await meshSession(() => planOf([], { response: "usual" }), { fastBackend: fast.backend });

  expect(await say("hello")).toBe("usual");
  await say("/tier fast");
  expect(await say("hello")).toBe("fast");
  expect(await say("/model")).toMatch(/fast +openai-compatible +scripted +in use/);
});
