import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { GitProject } from "../../fixtures/repository.ts";
import { evaluate } from "./evaluate.ts";

test("git ignores a run that is put under .probe, and nothing else there or elsewhere", async () => {
  const suite = {
    cases: [{ q: "a" }],
    prompt: "{{ q }}",
    matrix: { backend: "echo" },
    score: [{ use: "equals", value: "a" }],
  };
  const project = new GitProject({ "suite.yaml": suite, ".probe/ledger/kept.jsonl": "" });
  for (const out of [".probe/first", "chosen"])
    await evaluate(project.path("suite.yaml"), { out: project.path(out), page: false });

  const listed = execFileSync("git", ["ls-files", "--others", "--exclude-standard"], {
    cwd: project.path(""),
  });
  const untracked = String(listed).split("\n");
  expect(untracked.filter((path) => path.startsWith(".probe"))).toEqual([".probe/ledger/kept.jsonl"]);
  expect(untracked).toContain("chosen/trials.jsonl");
});
