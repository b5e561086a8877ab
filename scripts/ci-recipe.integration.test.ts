import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { bin, Project, repository } from "../fixtures/project.ts";
import { readPage } from "./docs/page.ts";

const page = readPage("docs/ci.md");
const blocks = (wanted: string) =>
  page.blocks.filter(({ language }) => language === wanted).map(({ text }) => text);
const [gate, workflow] = blocks("yaml").map((text) => parse(text));
const [keepBaseline, anyOtherCi] = blocks("sh");
const steps = Object.values(workflow.jobs).flatMap((job) => job.steps);
const step = (name: string) => steps.find((one) => one.name === name).run;

const hostile = "$(touch hacked) `touch hacked` @everyone";
const suite = (wrong: number, more = {}) => ({
  name: hostile,
  cases: "cases.json",
  prompt: "q",
  matrix: { backend: { use: "recorded", field: `wrong${wrong}` } },
  score: { use: "equals", value: "ok" },
  ...more,
});

test.skipIf(spawnSync("jq", ["--version"]).error)(
  "the documented steps gate a change, and keep one comment",
  async () => {
    const others = [
      { id: 1, user: { login: "someone" }, body: "<!-- probe-verdict --> a copy" },
      { id: 2, user: { login: "github-actions[bot]" }, body: "Coverage is up." },
    ];
    const gh = readFileSync(join(repository, "fixtures/gh-stand-in.ts"), "utf8");
    const user = new Project({
      "evals/cases.json": Array.from({ length: 80 }, (_, id) => ({
        id,
        wrong0: "ok",
        wrong20: id < 20 ? "no" : "ok",
      })),
      "evals/suite.yaml": suite(0),
      "package.json": {},
      "comments.json": others,
      "node_modules/.bin/probe": `#!/bin/sh\nexec node '${bin}' "$@"\n`,
      "node_modules/.bin/gh": `#!/usr/bin/env node\n${transformSync(gh, { loader: "ts", format: "cjs" }).code}`,
    });
    for (const name of ["probe", "gh"]) chmodSync(user.path(`node_modules/.bin/${name}`), 0o755);
    Object.assign(user.env, {
      PATH: `${user.path("node_modules/.bin")}:${process.env.PATH}`,
      RUNNER_TEMP: user.root,
      GITHUB_STEP_SUMMARY: user.path("summary.md"),
      GITHUB_REPOSITORY: "owner/repo",
      NUMBER: "7",
    });
    const shell = (script: string) => user.spawn("bash", ["-e", "-c", script]).exit;
    const commit =
      "git add reports evals; git -c user.name=test -c user.email=test@example.com commit -qm change";

    async function push(written: object) {
      user.write("evals/suite.yaml", written);
      rmSync(user.path("run"), { recursive: true, force: true });
      const { code } = await shell(
        `${step("Take the baseline from the target branch")}\n${step("Run the suite")}`,
      );
      expect(await shell(step("Post the verdict"))).toMatchObject({ code: 0 });

      const comments = JSON.parse(user.read("comments.json"));
      expect(comments).toEqual([...others, expect.objectContaining({ id: 102 })]);
      return { code, body: comments[2].body };
    }

    expect(await shell(`git init -q\n${keepBaseline}\n${commit}`)).toMatchObject({ code: 0 });
    // The pull request makes things worse, and retains its own run as the baseline.
    user.write("evals/suite.yaml", suite(20));
    expect(await shell(`rm -r .probe/baseline\n${keepBaseline}\n${commit}`)).toMatchObject({ code: 0 });

    expect(await push(suite(20, gate))).toEqual({ code: 1, body: expect.stringContaining("gate failed") });
    expect(await push(suite(0, gate))).toEqual({ code: 0, body: expect.stringContaining("gate passed") });
    expect(await push(suite(0, { repeat: 2 }))).toEqual({
      code: 2,
      body: expect.stringContaining("did not run"),
    });
    expect(user.read("summary.md")).toContain(hostile);
    expect(existsSync(user.path("hacked"))).toBe(false);

    user.write("evals/suite.yaml", suite(20, gate));
    expect((await shell(anyOtherCi)).code).toBe(1);
    expect(user.read("junit.xml")).toContain("<failure");
  },
);
