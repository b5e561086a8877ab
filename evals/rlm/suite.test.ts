import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Project } from "../../fixtures/project.ts";
import { corpusOf } from "../../lib/rlm/corpus.ts";
import { readLabelled, shopMessages } from "./messages.ts";
import { bestPassages } from "./retrieval.ts";
import { generateCases, taskNames } from "./suite.ts";

const design = { tasks: taskNames, sizes: [500, 2000, 30_000], cases: 5, seed: 7 };
const labelOf = (text) => [...shopMessages].find(([, texts]) => texts.includes(text))[0];

/** Each works the answer out again from the text that a model is given. */
const solvers = {
  needle: ({ corpus, question }) =>
    new RegExp(`${/the \w+ \w+(?=\?)/.exec(question)} is (\\d+)`).exec(corpus)[1],
  tally({ corpus, question }) {
    const [, town, team, state] = /(?:to (\w+) |the (\w+) team )?(?:were|have the status) (\w+)\?/.exec(
      question,
    );
    const words = [town, team, state].filter(Boolean);
    const lines = corpus.split("\n").map((line) => line.split(/\W/));
    return String(lines.filter((line) => words.every((word) => line.includes(word))).length);
  },
  chain({ corpus, question }) {
    const [, manager] = new RegExp(`${/AC-\d+/.exec(question)} is managed by (.*)\\.`).exec(corpus);
    return new RegExp(`^${manager} is on extension (\\d+)`, "m").exec(corpus)[1];
  },
  count({ corpus, question }) {
    const asked = /about (\w+)\?/.exec(question)[1];
    return String(corpus.split("\n").filter((line) => labelOf(line) === asked).length);
  },
  pairs({ corpus, question }) {
    const asked = /both (\w+) and (\w+)/.exec(question).slice(1);
    const rows = [...corpus.matchAll(/^user (\d+): (.*)$/gm)];
    const said = new Set(rows.map(([, user, text]) => `${user} ${labelOf(text)}`));
    const users = [...new Set(rows.map(([, user]) => user))].sort();
    const both = users.filter((user) => asked.every((label) => said.has(`${user} ${label}`)));
    return both.flatMap((a) => both.filter((b) => a < b).map((b) => `(${a}, ${b})`)).join(" ");
  },
  thread: ({ corpus }) =>
    corpus.flatMap(({ text }) => /(?:blocked by|up now is) (BUG-\d+)/.exec(text)?.[1] ?? []).at(-1),
};

test("every answer follows from its corpus, which is about the size that was asked for", () => {
  for (const each of generateCases(design)) {
    expect(each.answer, each.id).toBe(solvers[each.task](each));
    const { length } = typeof each.corpus === "string" ? each.corpus : corpusOf(each.corpus).text;
    expect(Math.abs(length - each.size), each.id).toBeLessThan(200 + each.size / 10);
  }
});

test("retrieval finds the needle, and ranks a rare word above common ones and a short line above a long one", () => {
  for (const { corpus, question, answer } of generateCases({ ...design, tasks: ["needle"], sizes: [30_000] }))
    expect(bestPassages(corpus.split("\n"), question.split("?")[0], 1)[0]).toContain(answer);

  const passages = ["red door", "red hat", "none", "red kites", "red cup"];
  expect(bestPassages(passages, "red kite", 2)).toEqual(["red kites", "red hat"]);
});

test("a case depends on the seed and its id alone", () => {
  const one = { ...design, tasks: ["pairs"], sizes: [2000], cases: 1 };
  expect(generateCases(design)).toContainEqual(generateCases(one)[0]);
  expect(generateCases({ ...one, seed: 8 })).not.toEqual(generateCases(one));
});

test("a labelled CSV gives one line for each text, and its columns are checked", () => {
  const path = new Project({ "a.csv": 'text;kind\n"two\nlines";x\nother;y\n' }).path("a.csv");
  expect(Object.fromEntries(readLabelled(path, "text", "kind"))).toEqual({ x: ["two lines"], y: ["other"] });
  expect(() => readLabelled(path, "text", "label")).toThrow(/Its columns are text, kind/);
});

const banking = "../shared/data/banking77/test.csv";
test.skipIf(!existsSync(banking))("BANKING77 has its 77 labels, and gives counts", () => {
  const labelled = readLabelled(banking, "text", "category");
  const [{ corpus, question, answer }] = generateCases({
    ...design,
    tasks: ["count"],
    sizes: [5000],
    labelled,
  });
  const texts = labelled.get(/about (\S+)\? Count/.exec(question)[1]);

  expect(labelled.size).toBe(77);
  expect(Number(answer)).toBe(corpus.split("\n").filter((line) => texts.includes(line)).length);
});
