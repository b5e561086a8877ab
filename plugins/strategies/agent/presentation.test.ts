import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Project, serve } from "../../../fixtures/project.ts";
import { TurnRunner } from "../../../lib/turn-runner.ts";

const calls = (...list: [string, object][]) => ({
  toolCalls: list.map(([name, input]) => ({ name, arguments: input })),
});

/** Runs one turn with the small profile against scripted replies, and gives the requests that were sent. */
async function turn(prompt: string, replies: object[], options = {}) {
  const project = new Project({
    "a.txt": "one\n",
    ".env": "PASS=hunter2\n",
    "long.txt": "line\n".repeat(500),
  });
  const server = await serve((_, { number }) => replies[number - 1] ?? "done");
  const runner = await TurnRunner.open({
    backend: { ...server.backend, retries: 0 },
    strategy: { use: "agent", harnessProfile: "coding_bootstrap_small", ...options },
    workspace: { use: "folder" },
    directory: project.root,
  });
  onTestFinished(() => runner.close());

  const result = await runner.run({ prompt });
  const sent = server.requests.map(({ body }) => body);
  return {
    project,
    result,
    sent,
    choices: sent.map((body) => body.tool_choice?.function?.name ?? body.tool_choice),
  };
}

const argumentsIn = ({ tools }) =>
  Object.fromEntries(tools.map(({ function: tool }) => [tool.name, Object.keys(tool.parameters.properties)]));

test("only the listed arguments are shown, until a result says how to get the rest of a file", async () => {
  const { sent } = await turn("go", [calls(["read_file", { path: "long.txt" }])]);

  expect(argumentsIn(sent[0])).toEqual({
    read_file: ["path"],
    list_files: ["path"],
    code_search: ["pattern"],
    shell: ["command"],
    apply_patch: ["path", "old_text", "new_text"],
  });
  expect(argumentsIn(sent[1]).read_file).toEqual(["path", "offset"]);
});

test("a hidden tool is shown if the options ask for it, and a misspelt argument is named", async () => {
  expect(argumentsIn((await turn("go", [], { tools: ["query"] })).sent[0])).toHaveProperty("query");

  const harnessProfile = { name: "mine", toolArguments: { shell: { cmd: "" } } };
  const { result, sent } = await turn("go", [], { harnessProfile });
  expect([result.status, sent]).toEqual(["failed", []]);
  expect(result.message).toContain('shows shell with "cmd", and its arguments are command');
});

test("only the first call of a reply runs, and the other is not forced on the model again", async () => {
  const reply = calls(["read_file", { path: "a.txt" }], ["apply_patch", { path: "b.txt", new_text: "b" }]);
  const { project, sent, choices } = await turn("go", [reply], { allow: ["write"] });

  expect(existsSync(project.path("b.txt"))).toBe(false);
  expect(sent[1].messages.at(-1).content).toContain("only the first call");
  expect(choices).toEqual([undefined, undefined]);
});

test("a call is required of the first reply only if the message names a file that exists", async () => {
  expect((await turn("What is in a.txt?", [calls(["list_files", {}])])).choices).toEqual([
    "required",
    undefined,
  ]);
  expect((await turn("What is Node.js?", [])).choices).toEqual([undefined]);
});

test("a file tool that fails is retried twice, and a refusal never", async () => {
  const missing = ["x", "y", "z"].map((path) => calls(["read_file", { path }]));
  expect((await turn("go", missing)).choices).toEqual([undefined, "read_file", "read_file", undefined]);

  const write = calls(["apply_patch", { path: "b.txt", new_text: "b" }]);
  expect((await turn("go", [write], { approvals: "refuse" })).choices).toEqual([undefined, undefined]);
});

test("a new file whose text is given twice still waits for approval", async () => {
  const write = calls(["apply_patch", { path: "b.txt", old_text: "b", new_text: "b" }]);
  const { project, result } = await turn("go", [write]);
  expect([result.marks, existsSync(project.path("b.txt"))]).toEqual([["paused"], false]);
  expect((await turn("go", [write], { allow: ["write"] })).project.read("b.txt")).toBe("b");
});

test("a failed edit shows a short file, unless it holds credentials", async () => {
  const edits = ["a.txt", ".env"].map((path) =>
    calls(["apply_patch", { path, old_text: "x", new_text: "y" }]),
  );
  const { sent } = await turn("go", edits);
  expect(sent[1].messages.at(-1).content).toMatch(/now holds:\none$/);
  expect(sent[2].messages.at(-1).content).toMatch(
    /holds credentials, so only the user can see or change all of it$/,
  );
});

test("a command's output is numbered if it has several lines", async () => {
  const { sent } = await turn(
    "go",
    ["echo a; echo b", "echo c"].map((command) => calls(["shell", { command }])),
  );
  const results = sent[2].messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content)).toEqual(["1\ta\n2\tb", "c"]);
});
