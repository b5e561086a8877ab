import { existsSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { keepProbeWarm, numberedSuite, Project } from "../../fixtures/project.ts";

keepProbeWarm();

const cellOf = ({ stdout }) => JSON.parse(stdout).cells[0];
const backendOf = (imports, answer, more = "") => `${imports}
  export default { backends: { mine: { ${more} open: () => ({ generate: () => ({ content: ${answer} }) }) } } };`;

describe("--cache", () => {
  const suite = numberedSuite(6, "mine", { plugins: ["./mine.ts"] });
  const read = 'readFileSync(new URL("./answer" + ".txt", import.meta.url), "utf8")';
  const fs = 'import { readFileSync } from "node:fs";';
  const packaged = (version, answer) => ({
    "node_modules/answers/package.json": { name: "answers", version, type: "module", main: "index.js" },
    "node_modules/answers/index.js": 'export { answer } from "./inner.js";',
    "node_modules/answers/inner.js": `export const answer = "${answer}";`,
  });

  test.each([
    [
      "a file that its plugin imports",
      {
        "mine.ts": backendOf('import { answer } from "./lib/index.ts";', "answer"),
        "lib/index.ts": 'export * from "./answer.js";',
        "lib/answer.ts": 'export const answer = "ok";',
      },
      { "lib/answer.ts": 'export const answer = "no";' },
      0,
    ],
    [
      "a package",
      { "mine.ts": backendOf('import { answer } from "answers";', "answer"), ...packaged("1.0.0", "ok") },
      packaged("1.0.1", "no"),
      0,
    ],
    [
      "a file that it declares",
      { "mine.ts": backendOf(fs, read, 'files: () => ["answer.txt"],'), "answer.txt": "ok" },
      { "answer.txt": "no" },
      0,
    ],
    [
      "a file that it reads unannounced",
      { "mine.ts": backendOf(fs, read), "answer.txt": "ok" },
      { "answer.txt": "no" },
      6,
    ],
  ])("serves no reply of a backend after a change to %s", async (_, files, changes, callsWhenUnchanged) => {
    const project = new Project({ "suite.yaml": suite, ...files });
    const run = async () => cellOf(await project.probe("eval", "suite.yaml", "--cache", "--json"));

    await run();
    expect(await run()).toMatchObject({ passed: 6, spend: { calls: callsWhenUnchanged } });
    for (const [name, content] of Object.entries(changes)) project.write(name, content);
    expect(await run()).toMatchObject({ passed: 0, failed: 6 });
  });

  test.each([
    ["ANSWER", "", "(({ ANSWER }) => ANSWER)(process.env)"],
    ["ANSWER", "", 'process.env["ANS" + "WER"]'],
    ["ANSWER", 'import { env } from "node:process";', "env.ANSWER"],
    ["KEYWORD", "", "process.env.KEYWORD"],
  ])("misses after a change to %s, read by %s %s", async (name, imports, answer) => {
    const project = new Project({ "suite.yaml": suite, "mine.ts": backendOf(imports, answer) });
    const run = async (value) => {
      project.env[name] = value;
      return cellOf(await project.probe("eval", "suite.yaml", "--cache", "--json"));
    };

    await run("ok");
    expect(await run("ok")).toMatchObject({ passed: 6, spend: { calls: 0 } });
    expect(await run("no")).toMatchObject({ passed: 0, failed: 6 });
  });
});

describe("--resume", () => {
  const stop = (project) => project.probe("eval", "suite.yaml", "--out", "run", "--max-calls", "2");
  const resume = (project) => project.probe("eval", "--resume", "run", "--max-calls", "99", "--json");
  const app = {
    "run.sh": 'echo called >> calls.txt; exec python3 "$(dirname "$0")/app/main.py" state.txt',
    "app/main.py": `import sys, words
with open(sys.argv[1], "a") as state: state.write("x")
print(words.first + open("prompt.txt").read())`,
    "app/words.py": 'first = "o"',
    "prompt.txt": "k",
    "state.txt": "",
    "calls.txt": "",
  };

  test("names each changed file behind a command, and takes no notice of what the command writes", async () => {
    const project = new Project({
      "suite.yaml": numberedSuite(4, { use: "command", command: "sh run.sh" }),
      ...app,
    });
    await stop(project);

    for (const name of ["run.sh", "app/words.py", "prompt.txt"]) {
      project.write(name, `${app[name]}\n# edited`);
      const { code, stdout } = await resume(project);
      expect([code, JSON.parse(stdout).error]).toEqual([2, expect.stringContaining(`${name} has changed`)]);
      project.write(name, app[name]);
    }
    expect((await project.probe("verify", "run")).code).toBe(0);
    expect(cellOf(await resume(project))).toMatchObject({ passed: 4 });
  });

  test.each(["git", "no git"])("compares the suite's whole folder, with %s", async (kind) => {
    const files = { "src/app.py": "", "words/a.txt": "ok", "seen/count": "0", "notes.md": "notes" };
    files["src/app.py"] = `import glob
print(open(glob.glob("words/*")[0]).read())
print(1, file=open(glob.glob("seen/*")[0], "a"))`;
    const command = ["python3", "-c", "import sys; sys.path.insert(0, 'src'); import app"];
    const project = new Project({ "suite.yaml": numberedSuite(4, { use: "command", command }), ...files });
    if (kind === "git") await project.spawn("git", ["init"]).exit;
    await project.probe("eval", "suite.yaml", "--out", "other", "--max-calls", "1");
    await stop(project);

    for (const name of ["src/app.py", "words/a.txt", "notes.md"]) {
      project.write(name, `${files[name]}\n# edited`);
      expect((await resume(project)).stdout).toContain(`${name} has changed`);
      if (name === "notes.md" && kind === "git") project.write(".gitignore", name);
      else project.write(name, files[name]);
    }
    await project.probe("rescore", "other");
    expect(cellOf(await resume(project))).toMatchObject({ passed: 4 });
  });

  test("takes no notice of what a command wrote before its run was killed", async () => {
    const project = new Project({
      "suite.yaml": numberedSuite(3, { use: "command", command: "sh app.sh", concurrency: 1 }),
      "app.sh":
        'for f in seen/*; do echo 1 >> $f; done; test "$(cat)" = q2 && mkdir held && sleep 5; echo ok',
      "seen/count": "0",
    });
    const { child, exit } = project.start("eval", "suite.yaml", "--out", "run");
    await expect.poll(() => existsSync(project.path("held")), { timeout: 30_000 }).toBe(true);
    child.kill("SIGKILL");
    await exit;

    expect(cellOf(await resume(project))).toMatchObject({ passed: 3 });
  });

  test("says when the folder is too large to compare", async () => {
    const project = new Project({
      "suite.yaml": numberedSuite(4, { use: "command", command: "echo ok" }),
      "model.bin": "",
    });
    truncateSync(project.path("model.bin"), 101e6);
    await stop(project);

    expect(await resume(project)).toMatchObject({ code: 0, stderr: expect.stringContaining("100 MB") });
  });

  test("takes no notice of what a command builds", async () => {
    const command = 'mkdir -p dist; echo "echo ok # $$" > dist/app.sh; sh dist/app.sh';
    const project = new Project({
      "suite.yaml": numberedSuite(4, { use: "command", command, concurrency: 1 }),
    });
    await stop(project);
    await project.probe("eval", "--resume", "run", "--max-calls", "3");

    expect(cellOf(await resume(project))).toMatchObject({ passed: 4, marks: {} });
  });

  test("takes up a mended script that had given no output, beside a cell that had", async () => {
    const backends = ["a", "b"].map((name) => ({ use: "command", command: ["sh", `${name}.sh`] }));
    const project = new Project({
      "suite.yaml": numberedSuite(2, backends),
      "a.sh": "exit 1",
      "b.sh": "echo ok",
    });
    await project.probe("eval", "suite.yaml", "--out", "run");

    project.write("a.sh", "echo ok");

    expect(cellOf(await resume(project))).toMatchObject({ passed: 2 });
  });

  test("is refused after a scorer has changed, until a rescore has graded all outputs by it", async () => {
    const score = [{ use: "javascript", function: { module: "check.mjs" } }];
    const project = new Project({
      "suite.yaml": numberedSuite(4, { use: "recorded", field: "q" }, { score }),
      "check.mjs": 'import { verdict } from "./verdict.mjs"; export default () => verdict;',
      "verdict.mjs": "export const verdict = false;",
    });
    await stop(project);
    project.write("verdict.mjs", "export const verdict = true;");

    expect((await resume(project)).stdout).toMatch(/verdict\.mjs has changed.*probe rescore run/);
    await project.probe("rescore", "run");
    expect(cellOf(await resume(project))).toMatchObject({ passed: 4 });
  });

  test("is refused after a file has been added to a case's workspace", async () => {
    const workspace = { use: "sandbox", folder: "tasks/{{ q }}" };
    const project = new Project({
      "suite.yaml": numberedSuite(3, { use: "recorded", field: "q" }, { workspace }),
      ...Object.fromEntries([0, 1, 2].map((index) => [`tasks/q${index}/start.txt`, "start"])),
    });
    await stop(project);
    project.write("tasks/q2/hint.txt", "the answer");

    expect((await resume(project)).stdout).toContain("tasks/q2/hint.txt has changed");
  });
});

test("the trials that follow an edit to a command's script, in one sitting, are marked", async () => {
  const project = new Project({
    "suite.yaml": numberedSuite(4, { use: "command", command: "sh app.sh", concurrency: 1 }),
    // In place of a user's editor, the script edits itself at the third case.
    "app.sh": 'if [ "$(cat)" = q2 ]; then sleep 1; echo "# edited" >> app.sh; fi; echo ok\n',
  });

  const cell = cellOf(await project.probe("eval", "suite.yaml", "--json"));

  expect(cell.marks).toEqual({ "edited-mid-run": 2 });
});
