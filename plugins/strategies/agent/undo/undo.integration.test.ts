import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { agentSession, callOf } from "../../../../fixtures/agent-session.ts";

const allowed = { allow: ["write", "destructive"] };
const shell = (command: string) => callOf("shell", { command });
const edit = (path: string, from: string, to: string) =>
  callOf("apply_patch", { path, old_text: from, new_text: to });
const soon = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 10 });

test("undo takes back patches and commands after a resume, a turn at a time, and leaves git and the user's edits", async () => {
  const replies = [
    () => edit("a", "mine", "first"),
    () => "done",
    () => edit("a", "first", "second"),
    () =>
      shell(
        "rm gone link; chmod +x mode; mkdir -p new/deep; echo x >new/deep/f; echo x | tee -a during after; : >.gitignore",
      ),
    () => {
      project.write("code/during", "user\n");
      project.write("code/own", "user\n");
      return edit("during", "user", "agent");
    },
  ];
  const files = {
    a: "committed\n",
    gone: "g",
    mode: "m",
    during: "d\n",
    after: "a\n",
    ".gitignore": "kept\n",
    kept: "k",
  };
  const { project, say, sent, restart } = await agentSession(
    (_, { number }) => replies[number - 1]?.() ?? "done",
    files,
    allowed,
  );
  const path = (name: string) => project.path(`code/${name}`);
  symlinkSync("a", path("link"));
  execFileSync("sh", ["-c", "git init -q && git add -A"], { cwd: path("") });
  project.write("code/a", "mine\n");
  await sleep(100);

  await say("one");
  await say("two");
  project.write("code/after", "later\n");
  const index = readFileSync(path(".git/index"));
  await restart();

  expect((await say("/undo all")).split("\n").slice(1, -1)).toEqual([
    "Restored: .gitignore, a, gone, link, mode",
    "Removed: new/deep/f",
    "Left, since you edited them during the turn: during",
    "Left, since they have been changed since: after",
  ]);
  const texts = ["a", "gone", "during", "after", "own", "kept"].map((name) => project.read(`code/${name}`));
  expect(texts).toEqual(["first\n", "g", "agent\n", "later\n", "user\n", "k"]);
  expect([existsSync(path("new")), statSync(path("mode")).mode & 0o100, readlinkSync(path("link"))]).toEqual([
    false,
    0,
    "a",
  ]);
  expect(readFileSync(path(".git/index"))).toEqual(index);

  await say("/undo");
  expect([project.read("code/a"), await say("/undo")]).toEqual(["mine\n", "There is nothing to undo."]);
  await say("three");
  expect(sent().at(-1).content).toMatch(/undo your changes[\s\S]*Restored: a\]\n\nthree$/);
});

test("what changed during a long command that was stopped is left until the user asks for all", async () => {
  const script = () => shell("echo x >written; cp written copied; sleep 600");
  const { project, start, cancel, say } = await agentSession(script, { own: "old" }, allowed);
  await start("go");
  await soon(() => existsSync(project.path("code/copied")));
  project.write("code/own", "typed meanwhile");
  await sleep(1000);
  await cancel();

  expect(await say("/undo")).toMatch(
    /Removed: written\nLeft, since they changed while a command ran.*: copied, own\n/,
  );
  expect(project.read("code/own")).toBe("typed meanwhile");
  project.write("code/own", "typed again");
  expect(await say("/undo all")).toMatch(/Removed: copied\nLeft, since they have been changed since: own\n/);
});

test("undo moves back a file that is too large to copy, and never removes what may be its only copy", async () => {
  const large = "x".repeat(9 * 2 ** 20);
  const replies = [shell("mkdir data; mv moved data/"), shell("gzip -1 packed"), shell("touch new")];
  const { project, say } = await agentSession(
    (_, { number }) => replies[number - 1] ?? "done",
    { moved: large, packed: large },
    allowed,
  );
  await sleep(100);
  await say("go");

  expect(await say("/undo all")).toMatch(
    /Restored: moved\nRemoved: new\nNot restored.*: packed\nLeft, since they may hold.*: packed.gz\n/,
  );
  expect(readdirSync(project.path("code")).sort()).toEqual([".keep", "moved", "packed.gz"]);
  expect(statSync(project.path("code/moved")).size).toBe(large.length);
});

test("undo restores an ignored folder and a moved one, and keeps a copy of what it replaces", async () => {
  const replies = [shell("rm -r build; mv src lib; echo agent >>a")];
  const { project, say } = await agentSession(
    (_, { number }) => replies[number - 1] ?? "done",
    { ".gitignore": "build/\n", "build/deep/out": "built", "src/x": "x", a: "mine\n" },
    allowed,
  );
  await sleep(100);
  await say("go");

  const [, copies] = /is kept in (.*)$/.exec(await say("/undo all")) ?? [];
  expect(readdirSync(project.path("code")).sort()).toEqual([".gitignore", ".keep", "a", "build", "src"]);
  expect([project.read("code/build/deep/out"), project.read("code/a")]).toEqual(["built", "mine\n"]);
  expect(readFileSync(`${copies}/a`, "utf8")).toBe("mine\nagent\n");
});

test("a file saved during a brief command that cannot have written it is left", async () => {
  const replies = [shell("touch began; cat pipe")];
  const { project, say } = await agentSession(
    (_, { number }) => replies[number - 1] ?? "done",
    { own: "old" },
    allowed,
  );
  execFileSync("mkfifo", [project.path("code/pipe")]);
  const turn = say("go");
  await soon(() => existsSync(project.path("code/began")));
  project.write("code/own", "typed meanwhile");
  await writeFile(project.path("code/pipe"), "");
  await turn;

  expect(await say("/undo")).toMatch(/may be your own edits.*own/);
  expect(project.read("code/own")).toBe("typed meanwhile");
});
