import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sha256 } from "../../core/digest.ts";
import { ChainWriter } from "../../core/record/chain.ts";
import { numberedSuite, Project } from "../../fixtures/project.ts";
import { retainMeasurement } from "../retained/index.ts";
import { loadSuite } from "../suites/load.ts";
import type { AdmissionDecision } from "./admission.ts";
import { adoptCandidate, applyCandidate, withPromoted } from "./adoption.ts";
import { adopted, appendToLedger, beginTest, type DecisionEntry, readLedger } from "./ledger.ts";

function decide(root: string, candidate: string, [from, to]: string[], more: Partial<DecisionEntry> = {}) {
  const admission = { admitted: true } as AdmissionDecision;
  const changes = { system: { from, to: to ?? "" } };
  return appendToLedger(root, () => ({
    type: "decision",
    search: "s",
    candidate,
    target: "t",
    changes,
    admission,
    reports: [],
    ...more,
  }));
}

test("a test that shares one case with a begun test is a further use, also when two begin at once", async () => {
  const { root } = new Project();
  const use = async (search: string, keys: string) =>
    (await beginTest(root, search, "c", keys.split(""))).use;
  expect([await use("1", "abc"), await use("2", "xyz"), await use("3", "cd"), await use("1", "abc")]).toEqual(
    [1, 1, 2, 1],
  );
  expect((await Promise.all([use("4", "d"), use("5", "d")])).sort()).toEqual([2, 3]);
});

test("a ledger that git checked out with CRLF is read, and can be added to", async () => {
  const { root } = new Project();
  await beginTest(root, "s", "a", ["k"]);
  const path = `${root}/reports/ledger.jsonl`;
  writeFileSync(path, readFileSync(path, "utf8").replaceAll("\n", "\r\n"));

  expect((await beginTest(root, "s", "b", ["k"])).use).toBe(2);
  expect(await readLedger(root)).toHaveLength(2);
});

test("an altered ledger is refused, and so is one of a later format", async () => {
  const project = new Project();
  await decide(project.root, "a", ["old", "new"]);
  project.write("reports/ledger.jsonl", project.read("reports/ledger.jsonl").replace("new", "odd"));
  await expect(readLedger(project.root)).rejects.toThrow("line 1 was altered");

  project.write("reports/ledger.jsonl", "");
  const writer = new ChainWriter(project.path("reports/ledger.jsonl"), {
    count: 0,
    head: sha256("probe-ledger"),
    bytes: 0,
    torn: false,
  });
  writer.append({ format: 2 });
  writer.flush();
  writer.close();
  await expect(readLedger(project.root)).rejects.toMatchObject({ exitCode: 5 });
});

test("only an admitted candidate whose report is there moves up", async () => {
  const { root } = new Project();
  await decide(root, "a", ["old", "new"], {
    admission: { admitted: false, reason: "it is worse" } as AdmissionDecision,
  });
  await expect(adoptCandidate("a", "shadow", root)).rejects.toThrow("not admitted: it is worse");

  const { path, report } = await retainMeasurement("kept", { command: "", series: {} }, { root });
  await decide(root, "b", ["old", "new"], { reports: [{ name: "kept", digest: report.digest }] });
  await adoptCandidate("b", "shadow", root);
  rmSync(path);
  await expect(adoptCandidate("b", "promoted", root)).rejects.toThrow("kept");
  expect((await adoptCandidate("b", "not_adopted", root)).from).toBe("shadow");
});

test("promoted candidates stack on the one that each was tested against, and leave a step at a time", async () => {
  const { root } = new Project();
  for (const [name, change] of Object.entries({ a: ["0", "1"], b: ["1", "2"], rival: ["0", "9"] })) {
    await decide(root, name, change);
    await adoptCandidate(name, "shadow", root);
  }
  await adoptCandidate("a", "promoted", root);
  await expect(adoptCandidate("rival", "promoted", root)).rejects.toThrow("not tested against it");
  await adoptCandidate("b", "promoted", root);
  await expect(adoptCandidate("a", "shadow", root)).rejects.toThrow("came later");
  await expect(adoptCandidate("b", "not_adopted", root)).rejects.toThrow("no step can be skipped");

  const { promoted } = await adopted("t", root);
  expect(promoted.map((each) => applyCandidate({ system: "0" }, each, root))).toEqual([
    { system: "1" },
    undefined,
  ]);
  expect(await adopted("other", root)).toEqual({ promoted: [], shadow: [] });
});

test("in a suite, a shadow candidate is given to the agent to log, and changes nothing else", async () => {
  const [from, to] = ["coding_bootstrap_default", "coding_bootstrap_patch_guard"];
  const strategy = [{ use: "agent", harnessProfile: from }, "direct"];
  const matrix = { backend: { use: "recorded", field: "q" }, strategy };
  const project = new Project({ "suite.yaml": numberedSuite(1, undefined, { matrix }) });
  await decide(project.root, "a", [], {
    target: "suite.yaml",
    changes: { "strategy.harnessProfile": { from, to } },
  });
  await adoptCandidate("a", "shadow", project.root);

  const { cells, amendments } = await withPromoted(await loadSuite(project.path("suite.yaml")), project.root);

  expect(cells.map((cell) => cell.strategy)).toEqual([
    { use: "agent", harnessProfile: from, shadow: { a: { harnessProfile: to } } },
    { use: "direct" },
  ]);
  expect(amendments).toEqual([expect.stringContaining("has its decisions logged")]);
});

test("a misspelt `promoted` is refused, and not taken for an option of the optimizer", async () => {
  const project = new Project({ "suite.yaml": numberedSuite(1, "echo", { optimize: { promted: false } }) });
  const loaded = await loadSuite(project.path("suite.yaml"));
  await expect(withPromoted(loaded, project.root)).rejects.toThrow('unknown key "promted"');
});
