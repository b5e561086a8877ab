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
