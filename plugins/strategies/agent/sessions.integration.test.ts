import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentSession, callOf } from "../../../fixtures/agent-session.ts";
import { chunkEvent } from "../../../fixtures/chat-server.ts";
import { processesWith } from "../../../fixtures/workspace.ts";
import { callText, costText } from "../../../lib/timeline/index.ts";

const inTurn =
  (...replies) =>
  (_, { number }) =>
    replies[number - 1] ?? "done";
const never = () => new Promise(() => {});
const said = (messages) => messages.slice(1).map(({ role, content }) => `${role}: ${content}`);

test("a message reaches the model once: at the next step, or in a turn of its own if it comes as the turn ends", async () => {
  const { start, until, sent, server } = await agentSession(async (_, { number }) => {
    if (number === 1) expect(await start("left", { steer: true })).toMatchObject({ queued: true });
    return number === 1 ? callOf("list_files", {}) : "done";
  });
  await start("go");
  await until();
  expect(said(sent(1)).slice(-2)).toEqual(["tool: .keep", "user: left"]);

  const words = Array.from({ length: 40 }, (_, index) => `<${index}>`);
  for (const [index, word] of words.entries()) {
    await start(word, { steer: true });
    await new Promise((resolve) => setTimeout(resolve, index));
  }
  const { inbox, rows } = await until();
  expect(said(sent()).join().match(/<\d+>/g)).toEqual(words);
  expect(rows.flatMap((row) => (row.kind === "user" && row.text.match(/<\d+>/g)) || [])).toEqual(words);
  expect([inbox.waiting, server.requests.length > 3]).toEqual([[], true]);
});

test("the model is told that a turn was stopped, a streaming call shows, and a waiting message outlasts the host", async () => {
  const { start, until, cancel, restart, say, sent } = await agentSession((_, { number, response }) => {
    if (number > 1) return "4";
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(
      chunkEvent({ tool_calls: [{ index: 0, id: "c", function: { name: "shell", arguments: '{"comm' } }] }),
    );
    return never();
  });
  await start("Delete all the tests");
  expect(callText((await until(({ draft }) => draft.call)).draft)).toBe(
    'Writing shell (6 characters) {"comm',
  );
  await start("Wait", { steer: true });
  await expect(start("/undo", { steer: true })).rejects.toThrow("once it has ended");
  await cancel();
  await restart();

  expect(await say("/undo")).toBe("There is nothing to undo.");
  await say("What is 2+2?");
  expect(said(sent())).toEqual([
    "user: Delete all the tests",
    expect.stringMatching(/^assistant: .*stopped/),
    "user: Wait\n\nWhat is 2+2?",
  ]);
});

test("always covers the same command for the session, and an edit is asked about as the diff that it will make", async () => {
  const shell = (command) => callOf("shell", { command });
  const edit = (from) => callOf("apply_patch", { path: "a", old_text: from, new_text: "2" });
  const script = inTurn(
    shell("mkdir x"),
    "done",
    shell("mkdir y"),
    shell("mkdir z; rm a"),
    edit("absent"),
    edit("two"),
  );
  const { start, until, answer, restart, project, sent } = await agentSession(script, { a: "one\ntwo\n" });
  await start("go");
  expect((await until()).pending.always).toBe("mkdir …");
  await answer({ approve: true, always: true });
  await restart();

  await start("again");
  expect((await until()).pending).toMatchObject({ risk: "destructive" });
  await expect(answer({ approve: true, always: true })).rejects.toThrow("only once");
  expect((await answer({ approve: false })).pending.diff).toBe(
    "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2",
  );
  expect(sent().at(-1).content).toContain("no file was changed");

  project.write("code/a", "zero\ntwo\n");
  expect((await answer({ approve: true })).pending.diff).toContain(" zero\n-two");
  await answer({ approve: true });
  expect(project.read("code/a")).toBe("zero\n2\n");
});

test("a background command outlives its turn, takes input, and ends with the session", async () => {
  const mark = randomUUID();
  const command = `echo shared >/tmp/note; echo up; while read line; do echo "got $line" >&2; done # ${mark}`;
  const script = inTurn(
    callOf("shell", { command, background: true }),
    "done",
    callOf("process", { id: 1, input: "hello", wait_seconds: 60 }),
    callOf("shell", { command: "cat /tmp/note; seq 20000" }),
  );
  const { say, sent, server, restart } = await agentSession(
    (body, more) => {
      const path = /output:\w+/.exec(body.messages.at(-1).content)?.[0];
      return path ? callOf("read_file", { path, offset: 9001, limit: 1 }) : script(body, more);
    },
    {},
    { allow: ["write"] },
  );
  await say("start");
  await say("use");
  const offers = (index) =>
    server.requests[index].body.tools.some((tool) => tool.function.name === "process");
  expect([offers(0), offers(1)]).toEqual([false, true]);
  expect(sent(3).at(-1).content).toMatch(/Process 1 is running[\s\S]*got hello/);
  expect([sent(4).at(-1).content, sent(5).at(-1).content]).toEqual([
    expect.stringMatching(/^shared/),
    expect.stringMatching(/^9001\t9000/),
  ]);

  expect(processesWith(mark)).not.toEqual([]);
  await restart();
  expect(processesWith(mark)).toEqual([]);
  await say("still there?");
  expect(sent().at(-1).content).toContain("have ended: 1");
});

test("read_file shows an image, and a model that refuses it goes on without", async () => {
  const { project, say, sent } = await agentSession((body, { number, response }) => {
    if (number === 1) return callOf("read_file", { path: "dot.png" });
    if (!JSON.stringify(body).includes("image_url")) return "I cannot see it";
    response.writeHead(400).end(JSON.stringify({ error: { message: "image input is not supported" } }));
  });
  writeFileSync(project.path("code/dot.png"), Buffer.from("iVBORw0KGgoAAAAN", "base64"));
  expect(await say("look")).toBe("I cannot see it");
  expect(JSON.stringify(sent(1).at(-1))).toContain("data:image/png;base64,iVBORw0KGgoAAAAN");
  expect(sent().at(-1).content).toContain("left out");
});

test("/compact summarizes, an unknown command is refused, and a path is a prompt", async () => {
  const { say, start, sent, server, until } = await agentSession(
    inTurn("long ".repeat(999), "two", "The notes"),
  );
  await expect(start("/compcat")).rejects.toMatchObject({ exitCode: 2 });
  expect(server.requests).toEqual([]);

  await say("/etc/hosts is wrong");
  await say("/tmp is full");
  expect(await say("/compact the ports")).toMatch(/from about 1,\d+ tokens to \d+\./);
  expect(sent()[0].content).toContain("Above all: the ports");
  await say("next");
  expect(said(sent())).toEqual([expect.stringContaining("The notes"), "assistant: two", "user: next"]);
  expect(costText((await until()).usage)).toMatch(/Tokens: [\d,]+ in.*\nCost: unknown/);
});
