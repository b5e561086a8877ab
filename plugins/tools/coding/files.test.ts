import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { Project } from "../../../fixtures/project.ts";
import { toolsIn } from "../../../fixtures/tool-calls.ts";

afterEach(() => vi.unstubAllEnvs());

const numbers = (count: number) =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

test("no file tool leaves the workspace or reaches what is private", async () => {
  const project = new Project({
    "outside.ts": "needle outside",
    "work-sibling/a.ts": "needle sibling",
    "work/open.ts": "needle open",
    "work/.secrets/key.ts": "needle secret",
    "work/deep/.SECRETS/key.ts": "needle secret",
    "work/state/auth/token.ts": "needle token",
  });
  vi.stubEnv("PROBE_HOME", project.path("work/state"));
  const links = {
    out: "../outside.ts",
    up: "..",
    gone: "../made.ts",
    gonedir: "../made",
    key: ".secrets/key.ts",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, project.path(`work/${name}`));
  const call = toolsIn(project);

  const closed = [
    "../outside.ts",
    project.path("outside.ts"),
    "../work-sibling/a.ts",
    "/workspace/../outside.ts",
  ];
  closed.push(
    "out",
    "up/outside.ts",
    "up/new.ts",
    "gone",
    "gonedir/new.ts",
    "key",
    "deep/../.secrets/key.ts",
  );
  closed.push(".secrets/new.ts", "deep/.SECRETS/key.ts", "state/auth/token.ts");
  closed.push("/up/outside.ts", "/out", "/.secrets/key.ts", "/deep/../../outside.ts", "/state/auth/token.ts");
  for (const path of closed) {
    for (const name of ["read_file", "list_files", "code_search", "apply_patch"]) {
      const input = { path, pattern: "needle", new_text: "x" };
      await expect(call(name, input), `${name} ${path}`).rejects.toThrow(
        /outside the work|broken link|closed to/,
      );
    }
  }

  expect(["made.ts", "made", "new.ts"].filter((name) => existsSync(project.path(name)))).toEqual([]);
  for (const glob of ["**", "**/.secrets/**", "*.ts"]) {
    expect(await call("code_search", { pattern: "needle", glob })).not.toMatch(
      /secret|token|outside|sibling/,
    );
  }
  expect(await call("list_files", { depth: 9 })).toBe("open.ts");
  expect(await call("read_file", { path: "/workspace/open.ts", limit: null })).toBe("1\tneedle open");
});

test("a wrong path or edit is told what to try, and nothing that is private", async () => {
  const project = new Project({
    "work/inbox/a.txt": "one\n",
    "work/.secrets/a.txt": "secret",
    "work/tmp/b.txt": "inner",
  });
  const call = toolsIn(project);

  expect(await call("read_file", { path: "/inbox/a.txt" })).toBe("1\tone");
  await expect(call("read_file", { path: "/tmp/b.txt" })).rejects.toThrow("outside the workspace");
  await expect(call("read_file", { path: "A.txt" })).rejects.toThrow(/Try inbox\/a.txt$/);
  await expect(call("read_file", { path: "inbox" })).rejects.toThrow(/its files: inbox\/a.txt$/);

  const edit = (path: string) => call("apply_patch", { path, old_text: "x", new_text: "y" });
  await expect(edit("inbox/a.txt")).rejects.toThrow(/now holds:\none$/);
  await expect(edit("new.txt")).rejects.toThrow("leave old_text empty");
  await expect(edit(".secrets/a.txt")).rejects.toThrow(/closed to tools$/);
});

test("a FIFO or a binary file gives an error at once", async () => {
  const project = new Project({ "work/a.txt": "x" });
  execFileSync("mkfifo", [project.path("work/pipe")]);
  writeFileSync(project.path("work/image"), Buffer.from([0xff, 0xd8, 0xff]));
  const call = toolsIn(project);

  await expect(call("read_file", { path: "pipe" })).rejects.toThrow("not a regular file");
  await expect(call("apply_patch", { path: "pipe", old_text: "a", new_text: "b" })).rejects.toThrow(
    "not a regular",
  );
  await expect(call("code_search", { path: "pipe", pattern: "x" })).rejects.toThrow("no file or folder");
  await expect(call("read_file", { path: "image" })).rejects.toThrow("not UTF-8");
  expect(await call("code_search", { pattern: "x" })).toBe("a.txt:1:x");
});

test("following the offsets gives every line once", async () => {
  const call = toolsIn(
    new Project({ "work/long.txt": numbers(1000), "work/wide.txt": `${"a".repeat(2000)}end` }),
  );

  for (const name of ["read_file", "code_search"]) {
    const seen: string[] = [];
    for (let offset = 1; offset; ) {
      const text = await call(name, { path: "long.txt", pattern: "line", offset });
      expect(text.length).toBeLessThan(16_100);
      seen.push(...(text.match(/line \d+/g) ?? []));
      offset = Number(/with offset (\d+)/.exec(text)?.[1]);
    }
    expect(`${seen.join("\n")}\n`).toBe(numbers(1000));
  }
  expect(await call("read_file", { path: "wide.txt" })).toContain("column 2001");
  expect(await call("read_file", { path: "wide.txt", column: 2001 })).toBe("1\tend");
});

test("listing and search honour .gitignore, and a pattern is never a flag", async () => {
  const files = {
    ".gitignore": "built\n",
    "built/x": "--files",
    "src/a/b.ts": "--files",
    "src/a/c.ts": "f(",
  };
  const call = toolsIn(
    new Project(Object.fromEntries(Object.entries(files).map(([name, text]) => [`work/${name}`, text]))),
  );

  expect(await call("list_files", {})).toBe(".gitignore\nsrc/a/ (2 files)");
  expect(await call("list_files", { path: "src" })).toBe("src/a/b.ts\nsrc/a/c.ts");
  expect(await call("code_search", { pattern: "--files" })).toBe("src/a/b.ts:1:--files");
  expect(await call("code_search", { pattern: "f(", literal: true })).toBe("src/a/c.ts:1:f(");
  await expect(call("code_search", { pattern: "f(" })).rejects.toThrow("regex parse error");
});

test("a long output keeps its ends, and read_file has the middle without another run", async () => {
  const exec = vi.fn(async () => ({
    exitCode: 2,
    stdout: numbers(5000),
    stderr: "",
    timedOut: false,
    truncated: false,
  }));
  const call = toolsIn(new Project({ "work/a": "" }), exec);

  const text = await call("shell", { command: "make" }).catch((error) => error.message);
  expect(text).toMatch(/^the command exited with status 2\nline 1\n.*line 5000$/s);
  expect(text.length).toBeLessThan(16_300);

  const [, path] = /path "(.+)"/.exec(text) ?? [];
  expect(await call("read_file", { path, offset: 2500, limit: 1 })).toMatch(/^2500\tline 2500\n/);
  expect(exec).toHaveBeenCalledOnce();
});
