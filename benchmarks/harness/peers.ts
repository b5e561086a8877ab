import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { openDatabase } from "../../core/database.ts";
import type { Sitting } from "../benchmark.ts";
import { type Arena, inArena } from "./arena.ts";
import { harnessSources } from "./contest.ts";
import { type Contestant, concurrency, type Entrant, type Workload } from "./contestants.ts";
import { npmPeer, peersNode, pythonPeer } from "./install.ts";

/** Other harnesses. Each keeps its default storage, and has its display, telemetry and cache turned off. */

export interface Peer extends Contestant {
  version: string;
  /** Installs it if need be, and gives the folder of all its packages. */
  folder(): string;
}

function definePeer(
  name: string,
  version: string,
  install: (version: string) => string,
  enter: (folder: string, arena: Arena, workload: Workload) => Entrant,
): Peer {
  return {
    name,
    version,
    folder: () => install(version),
    enter(arena, workload) {
      if (!arena.isolated) throw new Error(`${name} may run only in a network that has nothing but loopback`);
      return enter(install(version), arena, workload);
    },
  };
}

const promptfooProvider = `from app import answer

def call_api(prompt, options, context):
    return {"output": answer(prompt)}
`;

export const promptfoo = definePeer(
  "promptfoo",
  "0.126.0",
  (version) => join(npmPeer(`promptfoo-${version}`, [`promptfoo@${version}`]), "node_modules"),
  (folder, { node, baseUrl }, { python }) => ({
    files: {
      "provider.py": promptfooProvider,
      "promptfooconfig.json": JSON.stringify({
        prompts: ["{{question}}"],
        providers: [
          python
            ? "file://provider.py"
            : { id: "openai:chat:stand-in", config: { apiBaseUrl: baseUrl, apiKey: "none" } },
        ],
        defaultTest: { assert: [{ type: "contains", value: "{{answer}}" }] },
        tests: "file://cases.jsonl",
      }),
    },
    lineOf: (vars) => ({ vars }),
    env: { PROMPTFOO_DISABLE_TELEMETRY: "1", PROMPTFOO_DISABLE_UPDATE: "1" },
    program: [node, join(folder, "promptfoo/dist/src/entrypoint.js")],
    words: `eval --max-concurrency ${concurrency} --no-cache --no-table --no-progress-bar --no-share`.split(
      " ",
    ),
    passed: (stdout) => Number(/([\d,]+) passed/.exec(stdout)?.[1]?.replaceAll(",", "")),
  }),
);

const inspectTask = (solver: "generate" | "call_app"): string => `from app import answer
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver

@solver
def call_app():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("app", answer(state.input_text))
        return state
    return solve

@task
def workload():
    dataset = json_dataset("cases.jsonl", FieldSpec(input="question", target="answer"))
    return Task(dataset=dataset, solver=${solver}(), scorer=includes())
`;

const inspectCount = `from inspect_ai.log import list_eval_logs, read_eval_log
results = read_eval_log(list_eval_logs("logs")[0], header_only=True).results
print(round(results.scores[0].metrics["accuracy"].value * results.completed_samples))
`;

export const inspect = definePeer(
  "Inspect",
  "0.3.299",
  (version) => pythonPeer(`inspect-${version}`, [`inspect-ai==${version}`, "openai"]),
  (folder, arena, { python }) => ({
    files: { "workload.py": inspectTask(python ? "call_app" : "generate") },
    env: { LOCAL_BASE_URL: arena.baseUrl, LOCAL_API_KEY: "none" },
    program: [join(folder, "bin/inspect")],
    words: [
      ...`eval workload.py --model openai-api/local/stand-in --max-connections ${concurrency}`.split(" "),
      ...["--display", "none", "--no-score-display"],
    ],
    passed: async (_, cwd) =>
      Number((await arena.time([join(folder, "bin/python"), "-c", inspectCount], cwd)).stdout),
  }),
);

/** evalite leaves the model call to its user. `fetch` is the lightest way to make it. */
const evaliteFile = (baseUrl: string): string => `import { readFileSync } from "node:fs";
import { evalite } from "evalite";

evalite("workload", {
  data: () =>
    readFileSync("cases.jsonl", "utf8").trimEnd().split("\\n").map((line) => {
      const { question, answer } = JSON.parse(line);
      return { input: question, expected: answer };
    }),
  async task(content) {
    const body = JSON.stringify({ model: "stand-in", messages: [{ role: "user", content }] });
    const headers = { "content-type": "application/json" };
    const response = await fetch("${baseUrl}/chat/completions", { method: "POST", headers, body });
    return (await response.json()).choices[0].message.content;
  },
  scorers: [{ name: "contains", scorer: ({ output, expected }) => Number(output.includes(expected)) }],
});
`;

export const evalite = definePeer(
  "evalite",
  "0.19.0",
  (version) =>
    join(
      npmPeer(`evalite-${version}`, [`evalite@${version}`, "vitest@4"], ["better-sqlite3"]),
      "node_modules",
    ),
  (folder, { node, baseUrl }) => ({
    files: {
      "package.json": '{ "type": "module" }',
      "workload.eval.ts": evaliteFile(baseUrl),
      "evalite.config.ts": `export default { maxConcurrency: ${concurrency}, testTimeout: 600_000 };`,
    },
    packages: [join(folder, "evalite"), join(folder, "vitest")],
    program: [node, join(folder, "evalite/dist/bin.js")],
    words: ["run", "--hideTable"],
    async passed(_, cwd) {
      const database = await openDatabase(join(cwd, "node_modules/.evalite/cache.sqlite"));
      const passes = database.prepare("SELECT id FROM scores WHERE score = 1").all();
      database.close();
      return passes.length;
    },
  }),
);

export const peers = [promptfoo, inspect, evalite];

export const peerSources = [...harnessSources, "benchmarks/harness/peers.ts"];

/** Installs whatever is missing, notes the versions, and opens an arena with only loopback. */
export function withPeers<Result>(
  { versions }: Sitting,
  delayMs: number,
  work: (arena: Arena) => Promise<Result>,
): Promise<Result> {
  const versionOf = (program: string): string =>
    execFileSync(program, ["--version"], { encoding: "utf8" }).replace(/[^\d.]/g, "");

  for (const peer of peers) {
    peer.folder();
    versions[peer.name] = peer.version;
  }
  versions.node = versionOf(join(peersNode(), "bin/node"));
  versions.python = versionOf(join(inspect.folder(), "bin/python"));
  // All get the same Python, with no version manager's shim to slow each start of it.
  return inArena({ delayMs, isolated: true, programs: join(inspect.folder(), "bin") }, work);
}

/** For each peer, the ratio of its series to Probe's. `nameOf` gives a contestant's series. */
export function peerRatios(what: string, nameOf: (name: string) => string): Record<string, [string, string]> {
  return Object.fromEntries(
    peers.map(({ name }) => [`${name}'s ${what} over Probe's`, [nameOf(name), nameOf("Probe")]]),
  );
}

export function peerRivals(nameOf: (name: string) => string): [string, string][] {
  return peers.map(({ name }) => [nameOf("Probe"), nameOf(name)]);
}
