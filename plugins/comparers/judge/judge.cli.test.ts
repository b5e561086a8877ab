import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Run } from "../../../core/record/run.ts";
import { keepProbeWarm, Project, repository, serve } from "../../../fixtures/project.ts";
import { saveAnswers } from "../../../lib/review/answers.ts";
import { RunLabels } from "../../../lib/review/labels.ts";
import { openQuestions } from "../../../lib/review/questions.ts";
import { nextCases } from "../../../lib/review/sample.ts";

keepProbeWarm();

const llmbar = join(repository, "../shared/data/llmbar/natural.jsonl");

const replayFile = (name: string): string =>
  readFileSync(join(repository, "fixtures/llmbar-replay", name), "utf8");

// The counts are those of the judges' published choices (Zeng et al., arXiv:2310.07641).
test.skipIf(!existsSync(llmbar)).each([
  ["chatgpt", [0.8, 0.83, 0.71], { toward: 25, away: 4 }],
  ["gpt4", [0.95, 0.96, 0.95], { pairs: 100 }],
])("a replay of %s on LLMBar gives its published counts", async (judge, shares, first) => {
  const user = new Project({
    "pairs.jsonl": readFileSync(llmbar, "utf8"),
    "replay.mjs": replayFile("replay.mjs"),
    "replay.suite.yaml": replayFile("suite.yaml").replaceAll("chatgpt", judge),
  });
  const { stdout } = await user.probe(
    "calibrate",
    "replay.suite.yaml",
    "--comparer",
    "--labels",
    "label",
    "--json",
    "--out",
    "run",
  );
  const { orders, lean } = JSON.parse(stdout);

  expect([orders.asGiven, orders.swapped, orders.consistent].map(({ agreement }) => agreement)).toEqual(
    shares,
  );
  expect(lean.first).toMatchObject(first);
  expect(JSON.parse(user.read("run/report.json")).pairwise[0].ties).toBe(100 - Math.round(100 * shares[2]));
});

test("two runs are judged within a cap, no pair is paid for twice, and people's preferences overturn the judge", async () => {
  const judge = await serve((_, { prompt }) =>
    JSON.stringify({ winner: /<first-output-\w+>\nLong/.test(prompt) ? "first" : "second" }),
  );
  const cases = Array.from({ length: 30 }, (_, at) => ({
    id: `c${at}`,
    q: `q${at}`,
    old: `ok ${at}`,
    new: `Long and ok ${at}`,
  }));
  const suiteOf = (field: string, chosen: object[]) => ({
    cases: chosen,
    prompt: "{{ q }}",
    matrix: { backend: { use: "recorded", label: "app", field } },
    score: { use: "contains", value: "ok" },
  });
  const user = new Project({
    "old.yaml": suiteOf("old", cases),
    "new.yaml": suiteOf("new", cases.toReversed()),
    "judge.yaml": { compare: { use: "judge", backend: { ...judge.backend, concurrency: 1 } } },
  });
  await Promise.all(["old", "new"].map((name) => user.probe("eval", `${name}.yaml`, "--out", name)));
  const compare = (...flags: string[]) =>
    user.probe("compare", "old", "new", "--suite", "judge.yaml", ...flags);

  const capped = await compare("--max-calls", "20", "--json");
  expect([capped.code, judge.requests.length]).toEqual([3, 20]);
  const { folder, pairwise } = JSON.parse(capped.stdout);
  expect(pairwise[0].verdict).toBe("undecided");

  const whole = JSON.parse((await compare("--max-calls", "100", "--json")).stdout);
  expect(whole).toMatchObject({
    status: "complete",
    unreviewedJudge: "pairs",
    pairwise: [{ wins: 30, verdict: "better" }],
  });
  expect(whole.comparers[0].lean).toMatchObject({ first: { share: 0.5 }, longer: { share: 1 } });
  expect(judge.requests.length).toBe(2 * 30 + 20 - 2 * pairwise[0].wins);
  const paid = judge.requests.length;

  const run = await Run.open(folder);
  const positions = await nextCases(run, 30, { question: "preference" });
  const questions = positions.flatMap((position) =>
    openQuestions(new RunLabels(run), position, { question: "preference" }).map((question) => ({
      position,
      question,
    })),
  );
  await saveAnswers(
    run,
    questions.map((each) => ({ ...each, by: "scripted", value: Number(each.question[1].cell === 0) })),
  );
  run.close();

  const { stdout } = await compare();
  expect(stdout).toContain("By people's preferences, app (candidate) is worse than app (baseline)");
  expect(stdout).toContain("It leans to the longer output");
  expect(judge.requests.length).toBe(paid);
  expect((await user.probe("verify", folder)).code).toBe(0);
  expect(JSON.parse((await user.probe("calibrate", folder, "--json")).stdout)).toMatchObject({
    agreement: 0,
    lengthExcess: { difference: 1 },
  });
});
