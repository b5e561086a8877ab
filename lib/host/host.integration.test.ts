import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { chunkEvent, startChatServer } from "../../fixtures/chat-server.ts";
import { listSessions, readSession, sessionFile } from "../sessions/index.ts";
import { Timeline } from "../timeline/index.ts";
import { connectInProcess, Host, serve } from "./index.ts";

let folder = "";
let closers = [];
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "probe-host-"));
  vi.stubEnv("PROBE_HOME", join(folder, ".home"));
  closers = [];
});
afterEach(async () => {
  for (const close of closers.reverse()) await close();
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true, force: true });
});

async function hosted(script, { limits, backend } = {}) {
  const server = await startChatServer(script);
  const client = connectInProcess(limits);
  closers.push(server.close, () => client.close());
  const setup = {
    backend: { use: "openai-compatible", baseUrl: server.baseUrl, model: "m", stream: true, ...backend },
    strategy: { use: "agent" },
    workspace: { use: "folder" },
    directory: folder,
  };
  return { server, client, setup };
}

async function until(client, session, isDone = ({ state }) => state && state !== "running") {
  const timeline = new Timeline();
  for await (const update of client.watch(session)) {
    timeline.apply(update);
    if (isDone(timeline)) return timeline;
  }
}

const texts = ({ rows }) =>
  rows.filter(({ kind }) => kind !== "aside").map((row) => [row.kind, row.text ?? row.state ?? row.fault]);
const write = { name: "apply_patch", arguments: { path: "new.txt", old_text: "", new_text: "hello" } };
const writesOnce = (body) => (body.messages.at(-1).role === "tool" ? "Done." : { toolCalls: [write] });

function startsReply(_, { response }) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(chunkEvent({ content: "Half a" }));
}

test("a second turn continues the first, and stores only what is new", async () => {
  const { server, client, setup } = await hosted((_, { number }) => `Reply ${number}`);
  const { session } = await client.run({ prompt: "a rare first prompt", setup });
  await until(client, session);
  for (const prompt of ["two", "three"]) {
    await client.run({ session, prompt });
    await until(client, session);
  }

  expect(texts(await until(client, session)).slice(-2)).toEqual([
    ["user", "three"],
    ["assistant", "Reply 3"],
  ]);
  const sent = server.requests[2].body.messages.map(({ content }) => content);
  expect(sent.slice(1)).toEqual(["a rare first prompt", "Reply 1", "two", "Reply 2", "three"]);
  expect((await readSession(session)).transcript.sent.map(({ content }) => content)).toEqual(sent);
  const stored = readFileSync(sessionFile(session, "transcript.jsonl"), "utf8");
  expect(stored.split("a rare first prompt")).toHaveLength(3);
});

test("an answer runs the call that was shown, once", async () => {
  const { client, setup } = await hosted(writesOnce);
  const { session } = await client.run({ prompt: "write", setup });
  const { pending, state } = await until(client, session);
  expect(state).toBe("paused");
  await expect(client.run({ session, prompt: "more" })).rejects.toMatchObject({ exitCode: 4 });
  await expect(client.answer({ session, approval: 1, approve: true })).rejects.toThrow("not waiting");

  await client.answer({ session, approval: pending.approval, approve: true });
  const ended = await until(client, session);
  expect(texts(ended).slice(1)).toEqual([
    ["tool", "done"],
    ["assistant", "Done."],
  ]);
  expect(readFileSync(join(folder, "new.txt"), "utf8")).toBe("hello");
  await expect(client.answer({ session, approval: pending.approval, approve: true })).rejects.toThrow();
});

test("what one turn was allowed, the next is not", async () => {
  const { client, setup } = await hosted((body, { prompt }) => (prompt === "hi" ? "Hi." : writesOnce(body)));
  const strategy = { use: "agent", allow: ["write"] };
  const { session } = await client.run({ prompt: "hi", setup: { ...setup, strategy } });
  await until(client, session);
  await client.run({ session, prompt: "write" });
  expect((await until(client, session)).state).toBe("paused");
});

test("a cancel stops a turn that is only just beginning", async () => {
  const { client, setup } = await hosted((_, call) => (call.prompt === "hi" ? "Hi." : undefined));
  const { session } = await client.run({ prompt: "hi", setup });
  await until(client, session);

  const host = new Host();
  closers.push(() => host.close());
  const [, stop] = await Promise.all([host.run({ session, prompt: "more" }), host.cancel({ session })]);
  expect(stop).toEqual({ cancelled: true });
});

test("a slow watcher is told that a turn is over only once it has all of it", async () => {
  const { setup } = await hosted((_, { number }) => `Reply ${number}`);
  const host = new Host();
  closers.push(() => host.close());
  const { session } = await host.run({ prompt: "one", setup });
  await host.drained();

  const timeline = new Timeline();
  for await (const update of host.watch({ session, from: 0 }, new AbortController().signal)) {
    timeline.apply(update);
    if (update.n === 1) await host.run({ session, prompt: "two" });
    if (update.n === 2) await host.drained();
    if (timeline.state === "idle") break;
  }
  expect(texts(timeline).at(-1)).toEqual(["assistant", "Reply 2"]);
});

test("an approval outlives its host, and another host can refuse it", async () => {
  const { client, setup } = await hosted(writesOnce);
  const { session } = await client.run({ prompt: "write", setup });
  await until(client, session);
  await client.close();

  const other = connectInProcess();
  closers.push(() => other.close());
  const [{ state, pending }] = (await other.list()).sessions;
  expect(state).toBe("paused");
  await other.answer({ session, approval: pending.approval, approve: false });
  expect(texts(await until(other, session))[1]).toEqual(["tool", "refused"]);
});

test("a late watcher gets the reply so far, and a cancel keeps it", async () => {
  const { client, setup } = await hosted(startsReply);
  const { session } = await client.run({ prompt: "go", setup });
  await until(client, session, ({ draft }) => draft.text === "Half a");
  await until(client, session, ({ draft }) => draft.text === "Half a");

  expect(await client.cancel(session)).toEqual({ cancelled: true });
  expect(texts(await until(client, session)).slice(1)).toEqual([
    ["assistant", "Half a"],
    ["notice", "The turn was stopped."],
  ]);
});

test.each(["stallMs", "timeoutMs"])("the watchdog's %s stops a turn, and says so", async (limit) => {
  const { client, setup } = await hosted(startsReply, { limits: { [limit]: 50 } });
  const { session } = await client.run({ prompt: "go", setup });
  const flag = limit === "stallMs" ? "--watchdog-stall-ms" : "--watchdog-timeout-ms";
  expect((await until(client, session)).rows.at(-1).text).toContain(flag);
});

test("each turn has its caller's key, which is never stored", async () => {
  const { server, client, setup } = await hosted((_, { headers }) => `You sent ${headers.authorization}`, {
    backend: { apiKeyEnv: "OWN" },
  });
  await expect(client.run({ prompt: "go", setup })).rejects.toThrow("OWN");
  expect(listSessions()).toEqual([]);

  const keys = ["first-key-1234567890", "second-key-1234567890"];
  for (const OWN of keys) {
    const { session } = await client.run({ prompt: "go", setup, environment: { OWN } });
    await until(client, session);
    expect(readFileSync(sessionFile(session, "transcript.jsonl"), "utf8")).not.toContain(OWN);
  }
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(
    keys.map((key) => `Bearer ${key}`),
  );
  expect(process.env.OWN).toBeUndefined();
});

test("an image goes with its prompt", async () => {
  const { server, client, setup } = await hosted(() => "A dot.");
  const images = [{ mediaType: "image/png", base64: "A".repeat(2_000_000) }];
  const { session } = await client.run({ prompt: "What is it?", images, setup });
  expect((await until(client, session)).rows.map(({ kind }) => kind)).toEqual(["user", "assistant"]);
  expect(server.requests[0].body.messages[1].content.map(({ type }) => type).sort()).toEqual([
    "image_url",
    "text",
  ]);
});

test("a client that reads nothing holds up nobody, and has little kept for it", async () => {
  const { setup } = await hosted(() => "word ".repeat(20_000));
  const host = new Host();
  closers.push(() => host.close());
  const { session } = await host.run({ prompt: "go", setup });

  const [requests, replies] = [new PassThrough(), new PassThrough({ highWaterMark: 16 })];
  const served = serve(host, requests, replies, () => {});
  requests.write(`${JSON.stringify({ protocol: 1, id: 1, method: "watch", params: { session } })}\n`);
  await host.drained();
  expect(replies.writableLength + replies.readableLength).toBeLessThan(2000);

  const timeline = new Timeline();
  for await (const line of createInterface({ input: replies })) {
    const { update } = JSON.parse(line);
    if (update) timeline.apply(update);
    if (timeline.state === "idle") break;
  }
  expect(timeline.rows[1].text).toHaveLength(100_000);
  requests.end();
  await served;
});

test("a bad line gets an error, and the next line is still answered", async () => {
  const [requests, replies] = [new PassThrough(), new PassThrough()];
  const lines = [
    "{",
    "null",
    '{"protocol":2,"id":1,"method":"list"}',
    '{"protocol":1,"id":2,"method":"fly"}',
    '{"protocol":1,"id":3,"method":"cancel","params":{"session":"../x"}}',
    '{"protocol":1,"id":4,"method":"list"}',
  ];
  requests.end(lines.join("\r\n"));
  await serve(new Host(), requests, replies, () => {});

  const [hello, ...answers] = String(replies.read())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(hello.hello.protocol).toBe(1);
  expect(answers.map(({ id, error }) => `${id}:${error?.exitCode}`).sort()).toEqual([
    "1:5",
    "2:2",
    "3:2",
    "4:undefined",
    "null:2",
    "null:2",
  ]);
});

test("a shared backend, such as a local model, streams too", async () => {
  const { client, setup } = await hosted(() => "");
  const plugin = join(folder, "shared.mjs");
  const generate = `(_, call) => new Promise(() => call.onDelta({ kind: "snapshot", text: "So far" }))`;
  writeFileSync(
    plugin,
    `export default { backends: { own: { shared: true, open: () => ({ generate: ${generate} }) } } };`,
  );

  const { session } = await client.run({
    prompt: "go",
    setup: { ...setup, backend: { use: "own" } },
    plugins: [plugin],
  });
  expect((await until(client, session, ({ draft }) => draft.text)).draft.text).toBe("So far");
});
