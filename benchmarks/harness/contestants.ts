import { probeBin } from "../whole-process.ts";
import type { Arena } from "./arena.ts";

export const concurrency = 32;

export interface Workload {
  cases: number;
  streamed?: boolean;
  /** The thing under test is `answer` in `app.py`, and no model is called. */
  python?: boolean;
}

export const pythonApp = "def answer(prompt):\n    return prompt.split()[-1]\n";

/** How one program runs the workload, in a folder that has `cases.jsonl` with a `question` and an `answer`. */
export interface Entrant {
  files?: Record<string, string>;
  /** What a case is in `cases.jsonl`, if not its plain fields. */
  lineOf?(fields: object): object;
  /** Folders to link into `node_modules`. */
  packages?: string[];
  env?: NodeJS.ProcessEnv;
  /** The words that start the program. `--help` may follow them. */
  program: string[];
  words: string[];
  /** How many cases passed, by its own account. It is asked after the clock has stopped. */
  passed(stdout: string, folder: string): number | Promise<number>;
}

export interface Contestant {
  name: string;
  enter(arena: Arena, workload: Workload): Entrant;
}

export const bareClient: Contestant = {
  name: "Bare client",
  enter: ({ node, bareClient, baseUrl }, { streamed }) => ({
    program: [node, bareClient],
    words: [baseUrl, String(concurrency), streamed ? "streamed" : "whole"],
    passed: Number,
  }),
};

export const probe: Contestant = {
  name: "Probe",
  enter: ({ node, baseUrl }, { streamed = false, python }) => ({
    files: {
      "suite.yaml": JSON.stringify({
        cases: "cases.jsonl",
        prompt: "{{ question }}",
        matrix: {
          backend: python
            ? { use: "python", function: { module: "app.py", name: "answer" } }
            : { use: "openai-compatible", baseUrl, model: "stand-in", stream: streamed },
        },
        score: [{ use: "contains", value: "{{ answer }}" }],
      }),
    },
    program: [node, probeBin],
    words: ["eval", "suite.yaml", "--out", "run", "--concurrency", String(concurrency), "--json"],
    passed: (stdout) => JSON.parse(stdout).cells[0].passed,
  }),
};
