import type { Catalogue, PluginLoader } from "../core/plugin/catalogue.ts";

const checks: PluginLoader = () => import("./scorers/checks/index.ts");
const code: PluginLoader = () => import("./scorers/code/index.ts");
const recorded: PluginLoader = () => import("./backends/recorded/index.ts");
const command: PluginLoader = () => import("./backends/command/index.ts");
const userFunction: PluginLoader = () => import("./backends/function/index.ts");
const evals: PluginLoader = () => import("./commands/eval/index.ts");
const reports: PluginLoader = () => import("./commands/report/index.ts");
const mesh: PluginLoader = () => import("./strategies/mesh/index.ts");
const documents: PluginLoader = () => import("./formats/documents/index.ts");
const init: PluginLoader = () => import("./commands/init/index.ts");
const local: PluginLoader = () => import("./backends/local/index.ts");
const coding: PluginLoader = () => import("./tools/coding/index.ts");
const rlm: PluginLoader = () => import("./strategies/rlm/index.ts");
const sandbox: PluginLoader = () => import("./workspaces/sandbox/index.ts");
const harbor: PluginLoader = () => import("./workspaces/harbor/index.ts");
const polyglot: PluginLoader = () => import("./workspaces/polyglot/index.ts");
const sweBench: PluginLoader = () => import("./workspaces/swe-bench/index.ts");
const reference: PluginLoader = () => import("./strategies/reference/index.ts");
const work: PluginLoader = () => import("./scorers/work/index.ts");
const grounding: PluginLoader = () => import("./scorers/grounding/index.ts");
const embeddings: PluginLoader = () => import("./backends/embeddings/index.ts");
const overlap: PluginLoader = () => import("./scorers/overlap/index.ts");
const claims: PluginLoader = () => import("./commands/claims/index.ts");
const optimizer: PluginLoader = () => import("./commands/optimize/index.ts");
const external: PluginLoader = () => import("./strategies/external/index.ts");
const hosted: PluginLoader = () => import("./backends/hosted/index.ts");
const clouds: PluginLoader = () => import("./backends/clouds/index.ts");
const codex: PluginLoader = () => import("./backends/codex/index.ts");
const psionic: PluginLoader = () => import("./backends/psionic/index.ts");
const web: PluginLoader = () => import("./commands/web/index.ts");
const daemon: PluginLoader = () => import("./commands/daemon/index.ts");
const redis: PluginLoader = () => import("./executors/redis/index.ts");
const table: PluginLoader = () => import("./readers/table/index.ts");
const json: PluginLoader = () => import("./readers/json/index.ts");
const yaml: PluginLoader = () => import("./readers/yaml/index.ts");
const rejudge: PluginLoader = () => import("./strategies/rejudge/index.ts");
const fixed: PluginLoader = () => import("./personas/fixed/index.ts");

/** Every built-in plugin. None is loaded until a suite or a command names it. */
export const catalogue: Catalogue = {
  grading: () => import("../lib/grading/index.ts"),
  toolbox: () => import("../lib/toolbox.ts"),
  defaults: {
    strategy: "direct",
    workspace: "sandbox",
    executor: "threads",
    optimizer: "evolution",
    summary: "text",
    page: "html",
    suiteReader: "yaml",
    command: "tui",
  },

  profiles: { saved: () => import("./profiles/saved/index.ts") },

  amendments: { promotion: () => import("./amendments/promotion/index.ts") },

  optimizers: { evolution: () => import("./optimizers/evolution/index.ts") },

  backends: {
    "openai-compatible": () => import("./backends/openai-compatible/index.ts"),
    local,
    recorded,
    echo: recorded,
    command,
    script: command,
    python: userFunction,
    javascript: userFunction,
    none: external,
    openai: hosted,
    anthropic: hosted,
    gemini: hosted,
    ollama: hosted,
    openrouter: hosted,
    bedrock: clouds,
    vertex: clouds,
    azure: clouds,
    codex,
    "psionic-mesh": psionic,
    "apple-fm": () => import("./backends/apple-fm/index.ts"),
    embeddings,
    "local-embeddings": embeddings,
    http: () => import("./backends/http/index.ts"),
  },

  strategies: {
    direct: () => import("./strategies/direct/index.ts"),
    promptfoo: () => import("./strategies/promptfoo/index.ts"),
    agent: () => import("./strategies/agent/index.ts"),
    "simulated-user": () => import("./strategies/simulated-user/index.ts"),
    external,
    oracle: reference,
    untouched: reference,
    rejudge,
    cheat: reference,
    rlm,
    mesh,
  },

  personas: { none: fixed, text: fixed, pbit: () => import("./personas/pbit/index.ts") },

  tools: {
    read_file: coding,
    list_files: coding,
    code_search: coding,
    shell: coding,
    process: coding,
    apply_patch: coding,
    query: coding,
    extract: coding,
    consult_oracle: coding,
    analyze_long_context: coding,
  },

  workspaces: {
    sandbox,
    folder: sandbox,
    harbor,
    polyglot,
    "swe-bench": sweBench,
    image: () => import("./workspaces/image/index.ts"),
  },

  scorers: {
    equals: checks,
    contains: checks,
    regex: checks,
    number: checks,
    choice: checks,
    latency: checks,
    cost: checks,
    not: checks,
    any: checks,
    all: checks,
    weighted: checks,
    rejudge,
    "per-case": checks,
    ungraded: checks,
    "starts-with": checks,
    levenshtein: checks,
    words: checks,
    javascript: code,
    python: code,
    transform: code,
    decide: code,
    json: () => import("./scorers/json/index.ts"),
    math: () => import("./scorers/math/index.ts"),
    judge: () => import("./scorers/judge/index.ts"),
    similar: () => import("./scorers/similar/index.ts"),
    trajectory: () => import("./scorers/trajectory/index.ts"),
    retrieval: () => import("./scorers/retrieval/index.ts"),
    faithfulness: grounding,
    "context-relevance": grounding,
    "answer-relevance": grounding,
    "token-f1": overlap,
    rouge: overlap,
    chrf: overlap,
    reward: harbor,
    "swe-bench": sweBench,
    tests: work,
    files: work,
    tools: work,
    "corpus-hidden": rlm,
    "sub-calls": rlm,
    evidence: rlm,
  },

  executors: {
    threads: () => import("./executors/threads/index.ts"),
    redis,
    rediss: redis,
  },

  comparers: { judge: () => import("./comparers/judge/index.ts") },
  sections: { derived: () => import("./sections/derived/index.ts") },

  readers: {
    xlsx: () => import("./readers/xlsx/index.ts"),
    parquet: () => import("./readers/parquet/index.ts"),
    csv: table,
    tsv: table,
    json,
    jsonl: json,
    ndjson: json,
    yaml,
    yml: yaml,
    harbor,
    polyglot,
    "swe-bench": sweBench,
    "promptfoo-tests": () => import("./commands/import/index.ts"),
    "whole-file": () => import("./readers/whole-file/index.ts"),
  },

  formats: {
    text: documents,
    json: documents,
    md: documents,
    csv: documents,
    junit: documents,
    atif: () => import("./formats/atif/index.ts"),
    predictions: sweBench,
    html: () => import("./formats/html/index.ts"),
  },

  commands: {
    init: {
      group: "Evals",
      description: "Write a starter suite that runs",
      examples: ["probe init demo && probe eval demo/suite.yaml", "probe init bot --starter retrieval"],
      load: init,
    },
    eval: {
      group: "Evals",
      description: "Run a suite, or finish a run, and print the verdict",
      examples: [
        "probe eval suite.yaml --dry-run",
        "probe eval suite.yaml --limit 20 --repeats 3 --out run",
        "probe eval --resume run",
      ],
      load: evals,
      async prepare(words) {
        if (words.some((word) => /^(-h|--help|--dry-run|--executor|--resume)/.test(word))) return;
        (await import("../lib/threads/pool.ts")).prepareThread();
      },
    },
    bisect: {
      group: "Evals",
      description: "Find the commit that made a suite worse",
      examples: [
        "probe bisect suite.yaml --good v1.2.0",
        "probe bisect suite.yaml --good main~20 --bad main --json",
      ],
      load: () => import("./commands/bisect/index.ts"),
    },
    "check-tasks": {
      group: "Evals",
      description: "Check that solutions pass, and that doing nothing and cheats fail",
      examples: ["probe check-tasks suite.yaml", "probe check-tasks tasks --case hello --repeats 5 --json"],
      load: () => import("./commands/check-tasks/index.ts"),
    },
    rescore: {
      group: "Evals",
      description: "Grade a run's saved outputs again",
      examples: ["probe rescore run", "probe rescore run --suite stricter.yaml"],
      load: evals,
    },
    report: {
      group: "Results",
      description: "Print a run's report in any format",
      examples: ["probe report run --format md > comment.md", "probe report run --format csv > trials.csv"],
      load: reports,
    },
    show: {
      group: "Results",
      description: "Print every trial of one case, whole",
      examples: ["probe show run CASE", "probe show run CASE --json"],
      load: reports,
    },
    compare: {
      group: "Results",
      description: "Give paired verdicts between two runs",
      examples: [
        "probe compare before after",
        "probe compare before after --json",
        "probe compare before after --suite judge.yaml --max-cost 2",
      ],
      load: reports,
    },
    verify: {
      group: "Results",
      description: "Check that a run's record and report are unaltered",
      load: reports,
    },
    import: {
      group: "Evals",
      description: "Bring in a promptfoo suite, results from elsewhere, or traces",
      examples: [
        "probe import promptfooconfig.yaml",
        "probe import results.json --out run",
        "probe import logs/before.eval logs/after.eval --out run",
        "probe import rewards.csv --case task_id --repeat trial --score reward --out run",
        "probe import traces.jsonl --cases cases.jsonl",
      ],
      load: () => import("./commands/import/index.ts"),
    },
    explain: {
      group: "Results",
      description: "Group a run's failed and lost trials by cause",
      examples: ["probe explain run", "probe explain run --json"],
      load: () => import("./commands/explain/index.ts"),
    },
    review: {
      group: "Results",
      description: "Label a few outputs blind, to correct the grader's verdict",
      examples: [
        "probe review run",
        "probe review run --next 50 --out sheet.csv",
        "probe review run --labels sheet.csv",
      ],
      load: () => import("./commands/review/index.ts"),
    },
    calibrate: {
      group: "Evals",
      description: "Measure a judge against reference labels, or those of a review",
      examples: [
        "probe calibrate suite.yaml --labels correct --out judged",
        "probe calibrate judged --labels correct --min-kappa 0.6",
        "probe calibrate reviewed-run",
      ],
      load: () => import("./commands/calibrate/index.ts"),
    },
    case: {
      group: "Evals",
      description: "Make cases from a session, from documents or from examples",
      examples: [
        "probe case add SESSION evals/regressions.yaml",
        "probe case add SESSION evals/regressions.yaml --expect src/auth.ts",
        "probe case generate docs/*.md --backend ollama:qwen3 --out drafts.jsonl",
      ],
      load: () => import("./commands/case/index.ts"),
    },
    worker: {
      group: "Evals",
      description: "Run trials from a Redis queue",
      examples: [
        "probe worker redis://HOST",
        "probe eval suite.yaml --executor redis://HOST --concurrency 64",
      ],
      load: redis,
    },
    view: {
      group: "Results",
      description: "Explore runs in the browser",
      examples: ["probe view", "probe view run --port 9000 --no-open"],
      load: web,
    },
    retain: {
      group: "Results",
      description: "Keep a run's outcomes as a small report under reports/",
      examples: ["probe retain run capitals", "probe retain run main --replace"],
      load: claims,
    },
    claims: {
      group: "Results",
      description: "Check or update the figures that cite retained reports",
      examples: ["probe claims check --strict", "probe claims update"],
      load: claims,
    },
    optimize: {
      group: "Optimizing",
      description: "Search for a better cell, and test it on held-out cases",
      examples: [
        "probe optimize suite.yaml --dry-run",
        "probe optimize suite.yaml --max-calls 2000 --out search",
        "probe optimize --resume search",
        "probe optimize suite.yaml --labels reviewed-run --max-calls 600",
      ],
      load: optimizer,
    },
    "adopt-candidate": {
      group: "Optimizing",
      description: "Shadow, promote or withdraw an admitted candidate",
      examples: ["probe adopt-candidate", "probe adopt-candidate c-1a2b3c4d --to shadow"],
      load: optimizer,
    },
    exec: {
      group: "Agents",
      description: "Run one turn of the coding agent",
      examples: [
        'probe exec --backend ollama:qwen3 "Why does the build fail?"',
        'probe exec --profile work --allow write "Fix it, and run the tests"',
        "probe exec --resume SESSION --approve",
      ],
      load: () => import("./commands/exec/index.ts"),
    },
    chat: {
      group: "Agents",
      description: "Talk with the agent, line by line",
      examples: ["probe chat --backend ollama:qwen3", "probe chat --resume SESSION"],
      load: () => import("./commands/chat/index.ts"),
    },
    tui: {
      group: "Agents",
      description: "Talk with the agent, on the whole screen",
      examples: ["probe tui --backend ollama:qwen3", "probe tui --resume SESSION"],
      load: () => import("./commands/tui/index.ts"),
    },
    web: {
      group: "Agents",
      description: "Chat with a code base in the browser",
      examples: [
        "probe web --backend ollama:qwen3 ./my-project",
        "probe web --profile work --allow-edit --enable-bash",
      ],
      load: web,
    },
    mcp: {
      group: "Agents",
      description: "Serve evals and p-bit tools to an MCP client",
      load: () => import("./commands/mcp/index.ts"),
    },
    forge: {
      group: "Agents",
      description: "Work for Forge, and analyze issue threads",
      examples: [
        "probe forge run-loop --profile work --worktree-root /srv/worktrees",
        "probe forge rlm execute --plan plan.json",
      ],
      load: () => import("./commands/forge/index.ts"),
    },
    pbit: {
      group: "Agents",
      description: "Decide with the p-bit engine, and run personas",
      examples: [
        "probe pbit demo | probe pbit decide --summary --pretty",
        "probe pbit run program.json --op exact",
        "probe pbit run --op sample --sweeps 2000 --polish-sweeps 200 --seed 7 < program.json",
      ],
      load: () => import("./commands/pbit/index.ts"),
    },
    "mesh-node": {
      group: "Agents",
      description: "Share the mesh strategy's agents with other nodes",
      load: mesh,
    },
    ps: { group: "Sessions", description: "List sessions, and what each is doing", load: daemon },
    attach: { group: "Sessions", description: "Watch a session, and answer its approvals", load: daemon },
    logs: { group: "Sessions", description: "Print a session's transcript", load: daemon },
    stop: { group: "Sessions", description: "Cancel a session's turn", load: daemon },
    daemon: { group: "Sessions", description: "Run or stop the daemon that hosts sessions", load: daemon },
    server: { group: "Sessions", description: "Host sessions over standard input and output", load: daemon },
    doctor: {
      group: "Set-up",
      description: "Check the backends, their keys and the sandbox",
      examples: ["probe doctor", "probe doctor work --call"],
      load: () => import("./commands/doctor/index.ts"),
    },
    codex: {
      group: "Set-up",
      description: "Sign in to a Codex subscription, or out",
      examples: ["probe codex login", "probe codex status"],
      load: codex,
    },
    model: {
      group: "Set-up",
      description: "Download and convert a local model",
      examples: ["probe model path", "probe model path HuggingFaceTB/SmolLM2-360M-Instruct --quantize"],
      load: local,
    },
    image: {
      group: "Set-up",
      description: "Register base images, and clear built ones",
      examples: ["probe image add debian:12 ./root", "probe image list", "probe image prune"],
      load: () => import("./commands/image/index.ts"),
    },
    schema: {
      group: "Set-up",
      description: "List a plugin's options, or print the JSON Schema of a suite",
      examples: ["probe schema judge", "probe schema suite", "probe schema > suite.schema.json"],
      load: init,
    },
    mesh: {
      group: "Set-up",
      description: "Show a Psionic mesh's models, messages and offers",
      load: psionic,
    },
    watch: { extends: ["eval"], load: () => import("./commands/watch/index.ts") },
    tracing: {
      extends: ["eval", "rescore", "optimize", "exec", "web", "server", "daemon", "forge"],
      load: () => import("./commands/tracing/index.ts"),
    },
  },
};
