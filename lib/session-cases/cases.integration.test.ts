import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { rgPath } from "@vscode/ripgrep";
import { afterEach, expect, test, vi } from "vitest";
import yaml from "yaml";
import { Project, serve } from "../../fixtures/project.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { Session } from "../sessions/index.ts";
import { readCases } from "../suites/cases/read.ts";
import { TurnRunner } from "../turn-runner.ts";
import { addCase } from "./add.ts";

afterEach(() => vi.unstubAllEnvs());

const awkward = 'Is {{ 7*7 }}, "007";\nright?';

async function talked(prompts, { files = {}, script = () => "It is 42.", before = () => {} } = {}) {
  const project = new Project({ "code/a.txt": "old", "code/.env": "X=1", ...files });
  vi.stubEnv("PROBE_HOME", project.env.PROBE_HOME);
  before(project);
  const server = await serve(script);
  const runner = await TurnRunner.open({
    backend: server.backend,
    strategy: { use: "agent", allow: ["write"] },
    workspace: { use: "folder" },
    directory: project.path("code"),
  });
  const session = Session.create();
  for (const prompt of prompts) await session.run(runner, { prompt });
  session.close();
  await runner.close();
  const add = (more) => addCase({ session: session.id, suite: project.path("suite.yaml"), ...more });
  return { project, server, add, id: session.id };
}

const tar = (project, id, flag, ...names) =>
  execFileSync("tar", [flag, project.path(`${id}.tar.gz`), ...names], { encoding: "utf8" });
const packed = (project, id) =>
  tar(project, id, "-tzf")
    .match(/(?<=^\.\/).*[^/\n]$/gm)
    .sort();

const suiteOn = (cases) =>
  `# Mine\ncases: ${cases}\nprompt: "{{ question }}"\nmatrix: { backend: [echo] }\nscore: [{ use: contains, value: "{{ answer }}" }]\n`;

const edits = (body) => {
  if (body.messages.at(-1).role === "tool") return "Done.";
  return {
    toolCalls: [{ name: "apply_patch", arguments: { path: "a.txt", old_text: "old", new_text: "new" } }],
  };
};

test("a new suite asks what the session asked, turn by turn", async () => {
  const { project, server, add } = await talked([awkward, "Sure?"]);
  await add({ expect: "42" });
  await expect(add()).rejects.toThrow("already");

  const asked = server.requests.splice(0).map(({ body }) => body.messages);
  const { report } = await evaluate(project.path("suite.yaml"), { out: project.path("run") });
  expect(report.cells[0]).toMatchObject({ trials: 1, passed: 1 });
  expect(server.requests.map(({ body }) => body.messages)).toEqual(asked);
});

test.each([
  ["cases.csv", "My title\r\nQuestion;Answer\r\nq;007"],
  ["cases.csv", "id,question,answer\nfirst,q,007\n"],
  ["cases.tsv", "question\tanswer\nq\t007\n"],
  ["cases.jsonl", '{"question":"q","answer":"007"}'],
  ["cases.json", '[{"question":"q","answer":"007"}]'],
  ["cases.yaml", "# Kept\n- question: q\n  answer: 007\n"],
])("a case joins %s, and reads back as it was said", async (name, text) => {
  const { project, add } = await talked([awkward], { files: { "suite.yaml": suiteOn(name), [name]: text } });
  await add();

  const cases = [];
  for await (const batch of readCases(project.path(name), ["question", "answer"])) cases.push(...batch);
  expect(cases.map(({ values }) => [values.question, values.answer])).toEqual([
    ["q", "007"],
    [awkward, "It is 42."],
  ]);
  expect(project.read(name).startsWith(text.replace(/]$/, ""))).toBe(true);
});

test("inline cases keep the suite's comments and spellings", async () => {
  const files = { "suite.yaml": suiteOn("\n  - { question: q, answer: 007 }") };
  const { project, add } = await talked(["Why?"], { files });
  await add();
  expect(project.read("suite.yaml")).toMatch(/^# Mine\n[\s\S]*answer: 007[\s\S]*question: "Why\?"/);
});

test.each([
  ["\n-   question:   'q'   # Why\n    answer: >-\n        two\n        lines\n\n# Next"],
  ["[ {question: q,  answer: 007}, ]  # Few"],
  ["\n    - {question: q,  answer: 007}  # One"],
])("inline cases gain one, and no other character changes: %j", async (cases) => {
  const text = suiteOn(cases).replaceAll("\n", "\r\n");
  const { project, add } = await talked([awkward], { files: { "suite.yaml": text } });
  await add();

  const after = project.read("suite.yaml");
  const same = [...text].findIndex((character, place) => character !== after[place]);
  expect(after.endsWith(text.slice(same))).toBe(true);
  expect(yaml.parse(after).cases).toMatchObject([{ question: "q" }, { question: awkward }]);
});

test("the suite's answers stay out of the workspace, though it is named through a link", async () => {
  const { project, add, id } = await talked(["Why?"]);
  symlinkSync(project.path("code"), project.path("link"));
  await add({ suite: project.path("link/suite.yaml") });
  await add({ suite: project.path("link/suite.yaml"), folder: project.path("code"), values: { id: "b" } });
  expect(packed(project, `code/suite.workspaces/${id}`)).toEqual(["a.txt"]);
});

test("no suite's answers or copies enter a case, and one that was saved unpacked still runs beside it", async () => {
  const old = "suite.workspaces/20260101-120000-0123abcd";
  const script = ({ messages }) =>
    messages.at(-1).role === "tool"
      ? `Saw ${messages.at(-1).content}`
      : { toolCalls: [{ name: "list_files", arguments: {} }] };
  const files = {
    [`code/${old}/then.txt`]: "",
    "code/suite.cases.jsonl": `${JSON.stringify({ id: "old", prompt: "List", turns: [], folder: old, expected: "Saw then.txt" })}\n`,
    "code/other.yaml": suiteOn("my answers[1].csv"),
    "code/my answers[1].csv": "question,answer\nq,a\n",
    "code/earlier.cases.jsonl": '{"id":"20260101-120000-0123abcd"}',
  };
  const { project, server, add, id } = await talked(["List"], { files, script });
  project.write("code/suite.yaml", {
    cases: "suite.cases.jsonl",
    prompt: "{{ prompt }}",
    matrix: { backend: [server.backend], strategy: [{ use: "agent", turnsField: "turns" }] },
    workspace: { folder: "{{ folder }}" },
    score: [{ use: "contains", value: "{{ expected }}" }],
  });
  expect(server.requests.at(-1).prompt).not.toMatch(/workspaces|earlier/);

  await add({ suite: project.path("code/other.yaml") });
  const suite = project.path("code/suite.yaml");
  expect((await add({ suite })).grading).toContain("word for word");
  await add({ suite, expect: "Saw a.txt", replace: true });
  expect(packed(project, `code/suite.workspaces/${id}`)).toEqual(["a.txt", "other.yaml"]);

  const { report } = await evaluate(suite, { out: project.path("run") });
  expect(report.cells[0]).toMatchObject({ trials: 2, passed: 2 });
  const listed = execFileSync(rgPath, ["--files"], { cwd: project.path("code"), encoding: "utf8" });
  expect(listed).toContain("a.txt");
  expect(listed).not.toMatch(/answers|suite\.cases/);
});

test("an expected answer that looks like a template is looked for as it is", async () => {
  const script = (_, { number }) => (number < 3 ? "It is {{ 7*7 }}." : "It is 49.");
  const { project, add } = await talked(["Why?"], { script });
  await add({ expect: "{{ 7*7 }}" });
  const passed = async (out) =>
    (await evaluate(project.path("suite.yaml"), { out: project.path(out), cache: false })).report.cells[0]
      .passed;
  expect([await passed("first"), await passed("second")]).toEqual([1, 0]);
});

test("a suite that cannot take the case is left as it was", async () => {
  const files = { "suite.yaml": suiteOn("cases.csv"), "cases.csv": "question,other\nq,a\n" };
  const { project, add } = await talked(["One", "Two"], { files });
  await expect(add()).rejects.toThrow("--turns 1");
  await expect(add({ turns: 1, folder: project.root })).rejects.toThrow("--folder needs");
  await expect(add({ turns: 1 })).rejects.toThrow("unchanged");
  expect(project.read("cases.csv")).toBe(files["cases.csv"]);
  expect(readdirSync(project.root).sort()).toEqual(["cases.csv", "code", "home", "suite.yaml"]);
});

test("a session that edited its folder starts from the commit before it", async () => {
  const before = ({ root }) => {
    const git = (...words) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...words], { cwd: root });
    git("init", "-q");
    git("add", "code");
    git("commit", "-qm", "Start");
  };
  const { project, add, id } = await talked(["Edit"], { script: edits, before });
  await add();

  expect(project.read("code/a.txt")).toBe("new");
  expect(tar(project, `suite.workspaces/${id}`, "-xzOf", "./a.txt")).toBe("old");
  expect(packed(project, `suite.workspaces/${id}`)).toEqual(["a.txt"]);
});

test("with no such commit it asks for the files, and writes nothing", async () => {
  const { project, add, id } = await talked(["Edit"], { script: edits, files: { "first/a.txt": "old" } });
  await expect(add()).rejects.toThrow("--folder");
  expect(["suite.yaml", "suite.workspaces"].filter((name) => existsSync(project.path(name)))).toEqual([]);

  await add({ folder: project.path("first") });
  expect(tar(project, `suite.workspaces/${id}`, "-xzOf", "./a.txt")).toBe("old");
});
