import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { keepProbeWarm, Project, repository } from "../../fixtures/project.ts";

keepProbeWarm();

vi.setConfig({ testTimeout: 120_000 });

const plugin = readFileSync(join(repository, "fixtures/plugins/pairwise.ts"), "utf8");
const hostile = "<b>@team</b> | \u001b[31m `x`";
const suite = {
  cases: [
    { id: "short", answer: "ok" },
    { id: "long", answer: hostile },
  ],
  prompt: "Say it",
  matrix: { backend: { use: "recorded", field: "answer" } },
  score: { use: "contains", value: "ok" },
};
const reportOf = (project) => JSON.parse(project.read("run/report.json"));

test("a suite's section is stored, and is shown as text and verified without its plugin", async () => {
  const project = new Project({
    "suite.yaml": { ...suite, plugins: ["./pairwise.ts"], sections: [{ use: "longest", rows: 1 }] },
    "pairwise.ts": plugin,
  });

  const { stdout } = await project.probe("eval", "suite.yaml", "--out", "run");

  expect(stdout).toMatch(/Longest outputs\s+The run has 2 cases/);
  expect(stdout).not.toContain("\u001b");
  expect(reportOf(project).sections[0].tables[0].rows).toEqual([["long", "answer", hostile, hostile.length]]);

  rmSync(project.path("pairwise.ts"));
  const record = project.read("run/trials.jsonl");
  expect((await project.probe("report", "run", "--format", "md")).stdout).toContain("| `` <b>@team</b> \\| ");
  expect((await project.probe("eval", "--resume", "run")).stdout).toContain("Longest outputs");
  expect(project.read("run/trials.jsonl")).toBe(record);
  expect((await project.probe("retain", "run", "kept")).code).toBe(0);
  expect(project.read("reports/kept.json")).not.toContain("@team");

  project.write("run/report.json", project.read("run/report.json").replace("2 cases", "3 cases"));
  expect((await project.probe("verify", "run")).stderr).toContain("disagrees with the record at sections");
});

test("--section prints one for a finished run, and a rescore stores it", async () => {
  const project = new Project({ "suite.yaml": suite, "pairwise.ts": plugin });
  await project.probe("eval", "suite.yaml", "--out", "run");
  const added = (section) =>
    project.probe("--plugin", "./pairwise.ts", "report", "run", "--json", "--section", section);

  expect(JSON.parse((await added("longest")).stdout).sections[0].tables[0].rows).toHaveLength(2);
  expect(await added("{ use: longest, rows: 0 }")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("rows"),
  });
  expect((await project.probe("report", "run", "--section", "longest")).stderr).toContain("--plugin FILE");
  expect(reportOf(project)).not.toHaveProperty("sections");

  project.write("suite.yaml", {
    ...suite,
    plugins: ["./pairwise.ts"],
    sections: { use: "longest", rowz: 1 },
  });
  expect(await project.probe("eval", "suite.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/suite\.yaml:\d+.*rowz/),
  });

  project.write("suite.yaml", { ...suite, plugins: ["./pairwise.ts"], sections: "longest" });
  await project.probe("rescore", "run");
  expect(reportOf(project).sections).toMatchObject([{ name: "longest" }]);
  expect((await project.probe("verify", "run")).code).toBe(0);
});

test("a section that fails says why and loses no run, and a resume builds it once it is mended", async () => {
  const faults = {
    throws: ['{ throw new Error("no luck"); }', "no luck"],
    nothing: ["{}", "it must return { title"],
    ragged: ['({ title: "T", tables: [{ columns: ["a"], rows: [[1, 2]] }] })', "one value for each column"],
    infinite: ['({ title: "T", tables: [{ columns: ["a"], rows: [[0 / 0]] }] })', "a finite number"],
    huge: ['({ title: "T", sentences: Array(1e5).fill("x") })', "over 64 KiB"],
    hangs: ["new Promise(() => {})", "did not finish within 2 s"],
  };
  const pluginOf = (bodyOf) => {
    const sections = Object.keys(faults).map((name) => `${name}: { build: ({ report }) => ${bodyOf(name)} }`);
    return `export default { sections: { ${sections} } }`;
  };
  const project = new Project({
    "suite.yaml": {
      ...suite,
      plugins: ["./faulty.js"],
      sections: Object.keys(faults),
      limits: { gradeSeconds: 2 },
    },
    "faulty.js": pluginOf(() => "process.exit(9)"),
  });
  expect((await project.probe("eval", "suite.yaml", "--out", "run")).code).toBe(9);
  expect((await project.probe("verify", "run")).code).toBe(0);

  project.write(
    "faulty.js",
    pluginOf((name) => faults[name][0]),
  );
  const { code, stdout } = await project.probe("eval", "--resume", "run");

  expect([code, stdout]).toEqual([0, expect.stringContaining("This section failed: no luck")]);
  expect(reportOf(project).sections.map(({ error }) => error)).toEqual(
    Object.values(faults).map(([, message]) => expect.stringContaining(message)),
  );

  project.write(
    "faulty.js",
    pluginOf(() => "({ title: report.cells.pop().label })"),
  );
  await project.probe("eval", "--resume", "run");
  expect(reportOf(project).sections.map(({ title }) => title)).toEqual(Array(6).fill("answer"));
  expect((await project.probe("verify", "run")).code).toBe(0);
});
