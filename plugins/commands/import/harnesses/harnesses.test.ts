import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Project } from "../../../../fixtures/project.ts";
import { estimate } from "../../../../lib/evaluate/estimate.ts";
import { importHarness, kindOfHarness } from "./import.ts";

/** The lines have the shapes that lm-eval 0.4.13 and evals 3.0.1 write. */

beforeEach(() => void vi.spyOn(process.stdout, "write").mockReturnValue(true));
afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
});

async function imported(files, flags = {}) {
  const texts = Object.entries(files).map(([name, lines]) => [
    name,
    lines.map((line) => JSON.stringify(line)).join("\n"),
  ]);
  const project = new Project(Object.fromEntries(texts));
  const paths = Object.keys(files).map((name) => project.path(name));
  const target = flags.cases ? { cases: project.path(flags.cases) } : { out: project.path("out") };
  const notes = await importHarness(await kindOfHarness(paths[0]), paths, {
    json: true,
    ...flags,
    ...target,
  });
  return { project, notes, report: () => JSON.parse(project.read("out/report.json")) };
}

const generated = (id, filter, match, prompt = "Q") => ({
  doc_id: id,
  doc: { question: `Sum ${id}` },
  target: "4",
  arguments: { gen_args_0: { arg_0: prompt, arg_1: { until: ["\n"] } } },
  resps: [["It is 4"]],
  filtered_resps: ["4"],
  filter,
  metrics: ["exact_match"],
  exact_match: match,
});
const chosen = {
  ...generated(0, "none"),
  arguments: { gen_args_0: { arg_0: "Q", arg_1: " x" }, gen_args_1: { arg_0: "Q", arg_1: " y" } },
  resps: [[["-10.5", "False"]], [["-2.5", "True"]]],
  metrics: ["acc"],
  acc: 1,
};

test("lm-eval's logs of two models and two tasks are two cells, and a document counts once for all its filters", async () => {
  const sums = (strict, prompt) =>
    [0, 1].flatMap((id) => [generated(id, "strict", strict[id], prompt), generated(id, "loose", 1, prompt)]);
  const { report, notes } = await imported({
    "small/samples_sums_2026-01-01T00.jsonl": sums([0, 0], "Q"),
    "small/samples_pick_2026-01-01T00.jsonl": [chosen],
    "large/samples_sums_2026-01-02T00.jsonl": sums([1, null], "<user>Q"),
    "large/samples_pick_2026-01-02T00.jsonl": [chosen],
  });

  expect(report().cells).toMatchObject([
    { label: "small", passed: 1, failed: 2, errors: 0 },
    { label: "large", passed: 2, failed: 0, errors: 1 },
  ]);
  expect(report().metrics.map(({ name }) => name)).toContain("exact_match,loose");
  expect(notes[0]).toMatch("passes by exact_match,strict");
});

test("a rate of errors passes when it is low", async () => {
  const passed = async (rates, flags) => {
    const lines = rates.map((wer, id) => ({ ...generated(id, "none"), metrics: ["wer"], wer }));
    return (await imported({ "samples_speech_2026-01-01T00.jsonl": lines }, flags)).report().cells[0].passed;
  };
  expect([await passed([0, 1, 1]), await passed([0.1, 0.5, 0.9], { threshold: 0.2 })]).toEqual([1, 1]);
});

test("as cases, a task of likelihoods keeps its choices and the likeliest", async () => {
  const { project } = await imported(
    { "samples_pick_2026-01-01T00.jsonl": [chosen] },
    { cases: "new.jsonl" },
  );
  expect(JSON.parse(project.read("new.jsonl"))).toMatchObject({
    id: "pick/0",
    prompt: "Q",
    choices: ["x", "y"],
    logged: { output: "y" },
  });
});

test("in a log of OpenAI's evals, a sample that broke, has no grade or was not understood is an error", async () => {
  const event = (index, type, data) => ({ run_id: "1", sample_id: `sums.dev.${index}`, type, data });
  const { report, notes } = await imported({
    "log.jsonl": [
      { spec: { completion_fns: ["small"], eval_name: "sums.dev.v0" } },
      ...[0, 1, 2, 3, 4].map((index) => event(index, "sampling", { prompt: "Q", sampled: ["4"] })),
      event(1, "match", { correct: false, expected: "5" }),
      event(0, "match", { correct: true, expected: "4" }),
      event(2, "error", { type: "Timeout", message: "late" }),
      event(3, "metrics", { choice: "__invalid__", score: 0 }),
    ],
  });

  expect(report().cells).toMatchObject([{ label: "small", passed: 1, failed: 1, errors: 3 }]);
  expect(notes).toEqual([expect.stringContaining("no final report")]);
});

test("samples with examples in their input get a suite, and are not taken for chat logs", async () => {
  const input = ["user", "assistant", "user"].map((role) => ({ role, content: "2 + 2" }));
  const { project } = await imported({
    "samples.jsonl": [
      { input, ideal: ["4", "four"] },
      { input: "1 + 1", ideal: "2" },
    ],
  });
  expect(await estimate(project.path("out/suite.yaml"), { backends: ["echo"] })).toMatchObject({ cases: 2 });
});
