import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ChatScript } from "../../fixtures/chat-server.ts";
import { repository } from "../../fixtures/project.ts";
import { readPage } from "./page.ts";

/** What the manual takes a reader to have already: a project, keys, a profile and a model. All are stand-ins. */

export const backend = { use: "openai-compatible", baseUrl: "http://127.0.0.1:8080/v1", model: "small" };

/** This suite also supplies the keys that a fragment of a suite leaves out. */
export const suite = {
  cases: "cases.json",
  prompt: "{{ question }}",
  system: "Be brief.",
  matrix: { backend: [{ ...backend, temperature: 0 }] },
  score: [{ use: "contains", value: "{{ capital }}" }],
};

const cases = Array.from({ length: 30 }, (_, index) => ({
  id: `c${index}`,
  question: `${index}. What is the capital of France?`,
  country: "France",
  capital: "Paris",
  answer: "Paris",
  reference: "Paris",
  expected: '"Paris"',
  old: { answer: "Lyon" },
  customer: "Ada",
  user: "ada",
}));

const tutorialCases = readPage("docs/tutorial.md").blocks.find(
  ({ file }) => file === "evals/cases.csv",
)?.text;

const fixture = (name: string): Buffer => readFileSync(join(repository, "fixtures", name));

/** Anything but text and bytes is written as JSON, which is YAML too. */
export const files: Record<string, unknown> = {
  "package.json": { type: "module" },
  "suite.yaml": suite,
  "cases.json": cases,
  "evals/suite.yaml": { ...suite, cases },
  "evals/cases.csv": tutorialCases,
  "capitals.csv": "country,capital\nFrance,Paris\n",
  "cases.csv": "country,capital\nFrance,Paris\n",
  "questions.csv": "question,answer\nWhat is the capital of France?,Paris\n",
  "questions.txt": "What is the capital of France?\n",
  "prompts/steps.txt": "{{ question }} Think in steps.",
  "logs/today.log": "All is well.\n",
  "tasks.yaml": [{ id: "add", task: "Mend add.py", files: { "add.py": "" } }],
  "tasks/add/start/add.py": "",
  "tasks/add/hidden/test_add.py": "",
  "mine/main.py": "",
  "promptfoo/promptfooconfig.yaml": {
    prompts: ["{{ q }}"],
    providers: ["echo"],
    tests: [{ vars: { q: "Hi" } }],
  },
  "results.json": fixture("imports/promptfoo-results.json"),
  "before.eval": fixture("imports/inspect-small.eval"),
  "after.json": fixture("imports/inspect-large.json"),
  "rewards.csv": "task_id,trial,reward\n1,0,1\n1,1,0\n",
  "~/.probe/profiles.yaml": { default: "work", profiles: { work: backend } },
};

export function variables(origin: string): Record<string, string> {
  const keys = ["MY_KEY", "WORK_KEY", "SERVICE_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GITHUB_TOKEN"];
  const otherSecrets = ["DATABASE_URL", "TRACKER_TOKEN", "DOCS_KEY"];
  return {
    ...Object.fromEntries([...keys, ...otherSecrets].map((name) => [name, "made-up"])),
    OLLAMA_HOST: origin,
    OPENAI_BASE_URL: `${origin}/v1`,
    GITHUB_API_URL: origin,
  };
}

/** A model that knows one answer and a judge that passes only that, beside one issue with no comments. */
export const script: ChatScript = (body, { url, prompt }) => {
  const json = (value: object): { status: number; body: string } => ({
    status: 200,
    body: JSON.stringify(value),
  });

  if (url.includes("/comments")) return json([]);
  if (url.startsWith("/repos/")) {
    const dates = { created_at: "2025-01-01T00:00:00Z", updated_at: "2025-01-01T00:00:00Z" };
    const issue = { id: 1, title: "Stuck", state: "open", body: "Blocked.", user: null, comments: 0 };
    return json({ ...issue, ...dates, html_url: "https://github.com/OWNER/REPO/issues/123" });
  }
  if (url === "/v1/models") return json({ data: [{ id: "small" }, { id: "qwen" }] });
  if (url === "/v1/completions") {
    const choices = [{ text: "Paris", finish_reason: "stop" }];
    return json({ choices, usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } });
  }
  return body.response_format
    ? JSON.stringify({ reason: "Scripted.", pass: prompt.includes("Paris") })
    : "Paris";
};
