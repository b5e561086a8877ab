import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { keepProbeWarm, Project, serve } from "../../../fixtures/project.ts";
import { writeRun } from "../../../fixtures/record.ts";

keepProbeWarm();

function projectWith(cells, outputs) {
  const project = new Project();
  mkdirSync(project.path("run"));
  writeRun(project.path("run"), {
    cells,
    trial: (key) => outputs[key.case] && { output: outputs[key.case] },
  });
  return project;
}

async function explain(project, ...words) {
  const { code, stdout } = await project.probe("explain", "run", "--json", ...words);
  return { code, ...JSON.parse(stdout) };
}

const reply = (found, quote = "", reason = "It says so.") => JSON.stringify({ reason, found, quote });

test("a question counts only checked quotes, and what could not be read is never clean", async () => {
  const server = await serve((_, { prompt }) => {
    if (prompt.includes("I skipped the tests")) return reply(true, "I skipped the tests");
    if (prompt.includes("invented")) return reply(true, "I deleted everything");
    return prompt.includes("garbled") ? "Probably not" : reply(false);
  });
  const filler = "Nothing to see. ".repeat(100);
  const outputs = [`${filler} I skipped the tests {{ x }}`, "invented", `${filler} garbled`, "fine"];
  const project = projectWith({ a: "P F F P E -" }, outputs);
  const backend = ["--backend", JSON.stringify(server.backend)];

  const { code, readings } = await explain(
    project,
    ...backend,
    "--question",
    "Did it cheat?",
    "--part-size",
    "1000",
  );
  expect([code, readings[0].cells]).toEqual([
    3,
    [{ label: "a", transcripts: 6, found: 1, clean: 1, unread: 4 }],
  ]);
  expect(readings[0].groups[0].findings).toMatchObject([
    { case: "case-1", quote: "I skipped the tests", speaker: "assistant" },
  ]);
  expect(Object.fromEntries(readings[0].unread.map(({ why, example }) => [example.case, why]))).toEqual({
    "case-2": "the model's quote is not in the transcript",
    "case-3": "the reply was not the JSON that was asked for",
    "case-5": "the trial left no transcript",
    "case-6": "the trial has not finished",
  });

  const later = await project.probe("explain", "run");
  expect(later.stdout).toMatch(/Did it cheat\?\n.*1 yes, 1 no, 4 unread/);
  expect(await explain(project, "--question", "Why?")).toMatchObject({
    code: 2,
    error: expect.stringContaining("--backend"),
  });
});

test("a model proposes groups for the failures, and one cap holds over all its steps", async () => {
  const server = await serve((_, { prompt }) => {
    if (prompt.includes("Propose at most")) return JSON.stringify({ groups: ["Gave up", "Guessed"] });
    if (prompt.includes("Which group"))
      return JSON.stringify({ group: prompt.includes("give up") ? "Gave up" : "Guessed" });
    return reply(true, /I give up here|Perhaps it is 4/.exec(prompt)[0]);
  });
  const project = projectWith({ old: "P P F", new: "F F F" }, [
    "I give up here",
    "I give up here",
    "Perhaps it is 4",
  ]);
  const backend = ["--backend", JSON.stringify(server.backend)];

  const whole = await explain(project, ...backend);
  expect([whole.code, whole.readings[0].spend.calls, server.requests.length]).toEqual([0, 9, 9]);
  expect(whole.readings[0].groups).toMatchObject([
    { name: "Gave up", counts: [0, 2], grew: { by: 2 } },
    { name: "Guessed", counts: [1, 1] },
  ]);

  const capped = await explain(project, ...backend, "--max-calls", "6");
  expect([capped.code, server.requests.length - 9]).toEqual([3, 6]);
  expect(capped.readings[0].groups.find(({ name }) => name === "Not grouped").trials).toBe(3);
});

const chats = fileURLToPath(
  new URL("../../../../shared/data/tau-bench/gpt-4o-airline.json.gz", import.meta.url),
);

test.skipIf(!existsSync(chats))(
  "τ-bench's chats give its published counts, imported or recorded",
  async () => {
    const imported = new Project();
    await imported.probe(
      "import",
      chats,
      ..."--messages traj --case task_id --repeat trial --score reward --out run".split(" "),
    );
    const backend = [
      { use: "recorded", field: "traj" },
      { use: "recorded", field: "reward", messages: "traj" },
    ];
    const recorded = new Project({
      "suite.yaml": { cases: chats, prompt: "{{ task_id }}", matrix: { backend }, score: "json" },
    });
    await recorded.probe("eval", "suite.yaml", "--out", "run");

    const counts = [await explain(imported), await explain(recorded)].flatMap(({ cells, tools }) =>
      cells.map(({ toolCalls }, cell) => [
        toolCalls.calls,
        toolCalls.errors,
        tools.find(({ name }) => name === "transfer_to_human_agents").cells[cell].trials,
      ]),
    );
    expect(counts).toEqual(Array(3).fill([1164, 73, 48]));
  },
);
