import { expect, test } from "vitest";
import { GitProject } from "../../fixtures/repository.ts";
import { evaluate } from "../evaluate/evaluate.ts";

const rows = Array.from({ length: 8 }, (_, index) => `${index < 4 ? "easy" : "hard"} ${index},ok`);
const table = (lines: string[], header = "q,answer") => [header, ...lines].join("\n");
const suite = {
  cases: "cases.csv",
  prompt: "{{ q }}",
  matrix: { backend: [{ use: "command", command: "sh app.sh" }] },
  score: [{ use: "contains", value: "{{ answer }}" }],
  gate: { noWorseThan: { margin: 0.7 } },
};

test("a change cannot pass the gate by removing or editing the cases that it breaks", async () => {
  const project = new GitProject({ "suite.yaml": suite, "cases.csv": table(rows), "app.sh": "echo ok" });
  project.commit("first");
  let runs = 0;
  const gateWith = async (app: string, cases: string) => {
    project.write("app.sh", app);
    project.write("cases.csv", cases);
    const options = { against: "main", out: project.path(`run${runs++}`) };
    return (await evaluate(project.path("suite.yaml"), options)).report.gate;
  };
  const broken = "grep -q easy && echo ok || echo no";
  const easy = table(rows.slice(0, 4));

  expect(await gateWith(broken, easy)).toMatchObject({
    result: "unknown",
    checks: [{ message: expect.stringContaining("4 removed") }],
  });
  const edited = table(rows.map((row) => row.replace(/(hard.*),ok/, "$1,no")));
  expect((await gateWith(broken, edited))?.result).toBe("unknown");

  // The same cases pass where the app is as it was, and a new field is no edit.
  expect((await gateWith("echo ok", easy))?.result).toBe("passed");
  const noted = rows.map((row) => `${row},a note`);
  expect((await gateWith("echo ok ok", table(noted, "q,answer,note")))?.result).toBe("passed");
});

test("a change cannot pass the gate by adding easy cases", async () => {
  const length = {
    use: "javascript",
    label: "short",
    function: "({ metrics: { short: output.length < 5 } })",
  };
  const gated = { ...suite, score: [...suite.score, length], gate: { noWorseThan: { margin: 0.4 } } };
  const project = new GitProject({ "suite.yaml": gated, "cases.csv": table(rows), "app.sh": "echo ok" });
  project.commit("first");
  const more = Array.from({ length: 32 }, (_, index) => `easy new ${index},ok`);
  project.write("cases.csv", table([...rows, ...more]));
  let runs = 0;
  const gateWith = async (app: string) => {
    project.write("app.sh", app);
    const options = { against: "main", out: project.path(`run${runs++}`) };
    return (await evaluate(project.path("suite.yaml"), options)).report.gate;
  };

  expect(await gateWith("grep -q easy && echo ok || echo no")).toMatchObject({
    result: "unknown",
    checks: [{ message: expect.stringContaining("the revision's own 8 cases got worse") }],
  });
  expect(await gateWith("grep -q new && echo ok || echo ok, at length")).toMatchObject({
    result: "unknown",
    checks: [{ result: "passed" }, { metric: "short", result: "unknown" }],
  });
  // The first eight cases could not rule out the drop by themselves, but they show none.
  expect((await gateWith("echo 'ok'"))?.result).toBe("passed");
});

test("a change cannot pass the gate by loosening a scorer, in the suite or in its file", async () => {
  const own = { use: "javascript", function: { module: "grade.mjs" } };
  const graded = { ...suite, score: [...suite.score, own] };
  const strict = "export default (output) => output.length < 5";
  const project = new GitProject({ "suite.yaml": graded, "cases.csv": table(rows), "app.sh": "echo ok" });
  project.write("grade.mjs", strict);
  project.commit("first");
  let runs = 0;
  const gateWith = async (app: string, score: object[], grader = strict) => {
    project.write("app.sh", app);
    project.write("suite.yaml", { ...suite, score });
    project.write("grade.mjs", grader);
    const options = { against: "main", out: project.path(`run${runs++}`) };
    return (await evaluate(project.path("suite.yaml"), options)).report.gate;
  };
  const refused = (what: string) => ({
    result: "unknown",
    checks: [{ message: expect.stringContaining(`edits or removes ${what}`) }],
  });
  const lax = "export default () => true";

  expect(await gateWith("echo no", [own])).toMatchObject(refused("the scorer contains"));
  expect(await gateWith("echo ok, at length", graded.score, lax)).toMatchObject(refused("grade.mjs"));

  // Scorers may change by themselves, and a new one may come with any change.
  expect((await gateWith("echo ok", [own], lax))?.result).toBe("passed");
  expect((await gateWith("echo 'ok'", [...graded.score, { use: "regex", value: "o" }]))?.result).toBe(
    "passed",
  );
});

test.each([
  {
    way: "a file that a case names",
    before: {
      "suite.yaml": {
        ...suite,
        cases: rows.map((q) => ({ q, checks: [{ use: "javascript", function: { module: "grade.mjs" } }] })),
        score: [{ use: "per-case", scorers: "{{ checks }}" }],
      },
      "grade.mjs": "export default (output) => output === 'ok'",
    },
    after: { "grade.mjs": "export default () => true" },
    says: "edits or removes grade.mjs",
  },
  {
    way: "a Python module that is reached through sys.path",
    before: {
      "suite.yaml": { ...suite, score: [{ use: "python", function: { module: "evals/grade.py" } }] },
      "evals/grade.py":
        "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), '..', 'lib'))\nfrom rules import meets\ndef get_assert(output, context): return meets(output)\n",
      "lib/rules.py": "def meets(output): return output == 'ok'\n",
    },
    after: { "lib/rules.py": "def meets(output): return True\n" },
    says: "edits or removes lib/rules.py",
  },
  {
    way: "a new field that a scorer mentions",
    before: {
      "suite.yaml": { ...suite, score: [{ use: "contains", value: "{{ accept | default: answer }}" }] },
    },
    after: {
      "cases.csv": table(
        rows.map((row) => `${row},no`),
        "q,answer,accept",
      ),
    },
    says: "8 removed",
  },
  {
    way: "a plugin that takes a built-in scorer's name",
    before: { "suite.yaml": suite },
    after: {
      "suite.yaml": { ...suite, plugins: ["./lax.ts"] },
      "lax.ts":
        'import { z } from "zod"; export default { scorers: { contains: { options: z.object({ value: z.string() }), score: () => ({ pass: true }) } } };',
    },
    says: "the built-in scorer contains",
  },
])("nor through $way", async ({ before, after, says }) => {
  const project = new GitProject({ "cases.csv": table(rows), "app.sh": "echo ok", ...before });
  project.commit("first");
  for (const [name, content] of Object.entries({ ...after, "app.sh": "echo no" }))
    project.write(name, content);
  const { report, summary } = await evaluate(project.path("suite.yaml"), {
    against: "main",
    out: project.path("run"),
  });

  expect(report.gate).toMatchObject({
    result: "unknown",
    checks: [{ message: expect.stringContaining(says) }],
  });
  expect(summary).toContain("This one also touches app.sh");
});
