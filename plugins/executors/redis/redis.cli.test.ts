import { fork } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import {
  bin,
  numberedSuite,
  Project,
  repository,
  serve,
  concurrentTest as test,
  whenFinished,
} from "../../../fixtures/project.ts";
import { heard, RedisServer } from "../../../fixtures/redis.ts";

// The tests share the processor with each other, so on a busy machine each may take as long as all of them.
vi.setConfig({ testTimeout: 400_000 });

const until = (check) => vi.waitFor(check, { timeout: 300_000, interval: 100 });
/** Much quicker to load than a plugin. */
const scoredBy = (code) => ({ score: [{ use: "javascript", label: "code", function: code }] });
const slowly = (reply, ms = 20) => new Promise((resolve) => setTimeout(resolve, ms, reply));
const impatient = ({ url }, seconds) => JSON.stringify({ use: "redis", url, patienceSeconds: seconds });

async function startRedis(password?: string) {
  const redis = await RedisServer.start(password);
  whenFinished(() => redis.kill());
  return redis;
}

/** On a machine of its own: another folder, PROBE_HOME and environment. `command` starts Probe. */
async function startWorker(
  redis,
  { files = {}, env = {}, runs = 1, flags = [], command = [process.execPath, bin] } = {},
) {
  const machine = new Project(files);
  Object.assign(machine.env, env, { TMPDIR: machine.root });
  const worker = machine.spawn(command[0], [
    ...command.slice(1),
    "worker",
    redis.url,
    "--runs",
    `${runs}`,
    ...flags,
  ]);
  await heard(worker.child.stderr, /is listening/);
  return { ...worker, machine };
}

const grades = (project, run) => project.entries(run).filter(({ type }) => type === "grade");
const emptied = (redis) => {
  const client = redis.client();
  return until(async () => expect(await client.keys("*")).toEqual([]));
};

test("after a worker, the coordinator and Redis are killed in turn, each trial is recorded once, as in a local run", async () => {
  let allowed = Infinity;
  const server = await serve(async ({ model }, { prompt, number }) => {
    await until(() => expect(number).toBeLessThanOrEqual(allowed));
    return Number(prompt.slice(1)) % (model === "a" ? 3 : 7) ? "ok" : "no";
  });
  const backends = ["a", "b"].map((model) => ({ ...server.backend, model }));
  const project = new Project({ "suite.yaml": numberedSuite(30, backends) });
  const local = JSON.parse((await project.probe("eval", "suite.yaml", "--json")).stdout);
  /** Lets some calls through, and waits until others are in flight. */
  const advance = () => {
    allowed = server.requests.length + 4;
    return until(() => expect(server.requests.length).toBeGreaterThan(allowed));
  };

  const redis = await startRedis();
  const doomed = await startWorker(redis, { flags: ["--concurrency", "4"] });
  const first = project.start("eval", "suite.yaml", "--out", "run", "--executor", impatient(redis, 8));
  await advance();
  await startWorker(redis, { flags: ["--concurrency", "4"] });
  doomed.child.kill("SIGKILL");
  await heard(first.child.stderr, /The worker \S+ was lost with \d trials?/);
  await advance();

  first.child.kill("SIGKILL");
  await first.exit;
  const second = project.start("eval", "--resume", "run", "--executor", impatient(redis, 4));
  await advance();

  await redis.kill();
  expect(await second.exit).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("did not answer for 4 s"),
  });
  await redis.restart();
  const third = project.start("eval", "--resume", "run", "--executor", redis.url, "--json");
  await advance();

  // This time it comes back soon enough for the run to go on.
  await redis.kill();
  await redis.restart();
  allowed = Infinity;
  const { code, stdout } = await third.exit;

  expect(code).toBe(0);
  const keys = grades(project, "run").map((grade) => `${grade.cell} ${grade.case} ${grade.repeat}`);
  expect([keys.length, new Set(keys).size]).toEqual([60, 60]);
  const verdicts = ({ status, cells, comparisons }) => ({
    status,
    cells: cells.map(({ label, trials, passed, failed, errors, interval }) => [
      label,
      trials,
      passed,
      failed,
      errors,
      interval,
    ]),
    comparisons: comparisons.map(({ difference, interval, p, verdict }) => [
      difference,
      interval,
      p,
      verdict,
    ]),
  });
  expect(verdicts(JSON.parse(stdout))).toEqual(verdicts(local));
  expect(local.cells.map(({ passed }) => passed)).toEqual([20, 25]);
  expect((await project.probe("verify", "run")).code).toBe(0);
  await emptied(redis);
});

test("keys are each worker's own, and neither they nor the password are sent, stored or printed", async () => {
  const [password, workerKey, pasted] = [
    "pass/w0rd-of-the-queue",
    "sk-worker-0123456789",
    "pasted-0123456789",
  ];
  const redis = await startRedis(password);
  const traffic = await redis.watch();
  const server = await serve(
    ({ messages }, { headers }) => `ok ${headers.authorization} ${messages[0].content}`,
  );
  const project = new Project({
    "suite.yaml": numberedSuite(
      4,
      { ...server.backend, apiKeyEnv: "MODEL_KEY", headers: { "x-team": pasted } },
      { system: `Use ${pasted}.` },
    ),
  });
  project.env.SERVICE_TOKEN = pasted;
  const worker = await startWorker(redis, {
    env: { MODEL_KEY: workerKey, SERVICE_TOKEN: "other-0123456789" },
  });

  const ran = await project.probe("eval", "suite.yaml", "--out", "run", "--executor", redis.url);
  worker.child.kill("SIGTERM");

  expect(ran.code).toBe(0);
  expect(
    server.requests.map(({ headers, body }) => [
      headers.authorization,
      headers["x-team"],
      body.messages[0].content,
    ]),
  ).toEqual(Array(4).fill([`Bearer ${workerKey}`, "other-0123456789", "Use other-0123456789."]));
  await until(() => expect(traffic.join()).toContain('"ended":true'));
  expect(traffic.join()).toContain("ok Bearer [secret:MODEL_KEY] Use [secret:SERVICE_TOKEN].");
  const stored = readdirSync(project.path("run"), { withFileTypes: true, recursive: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  const everything = JSON.stringify([traffic, stored, ran, await worker.exit]);
  expect(everything).not.toMatch(/0123456789|w0rd/);

  const refused = await project.probe(
    "eval",
    "suite.yaml",
    "--out",
    "no",
    "--executor",
    redis.url.replace("queue", "q"),
  );
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("WRONGPASS") });
  expect(refused.stderr).not.toContain("w0rd");
  expect(readdirSync(project.root)).not.toContain("no");
});

test("a worker that cannot see the suite's folder is sent its files, once, and no others", async () => {
  const server = await serve(() => "ok");
  const project = new Project({
    ".env": "unrelated-env",
    "notes.txt": "unrelated-notes",
    "tasks/a/check.sh": 'test "$(cat link)" = "$(cat hidden/expected)"',
    "tasks/a/.input": "task-a",
    "tasks/a/.secrets/key": "unrelated-secret",
    "tasks/unused/file": "unrelated-task",
    "graders/a/hidden/expected": "task-a",
    "corpus/one.txt": "corpus-text",
    "corpus/.hidden": "unrelated-hidden",
    "picture.png": "picture-bytes",
    "persona.yaml": readFileSync(join(repository, "docs/personas/tutor.yaml"), "utf8"),
    "agent/run.sh": '. agent/lib.sh; echo "$WORD"',
    "agent/lib.sh": "WORD=ok",
    "provider.mjs": 'export default () => ({ output: "ok" });',
    "words.txt": "ok",
    "weights.txt": "ok, and unrelated-weights",
    "lib/read.ts": 'export { readFileSync as read } from "node:fs";',
    "plugin.ts": `import { read } from "./lib/read.ts";
      export default {
        scorers: { listed: {
          files: () => ["words.txt"],
          score: ({ directory, output }) => ({ pass: output === read(directory + "/words.txt", "utf8") }),
        } },
        backends: { resident: {
          shared: true,
          open: (_, { directory }) => ({
            generate: () => ({ content: read(directory + "/weights.txt", "utf8").slice(0, 2) }),
          }),
        } },
      };`,
  });
  symlinkSync(".input", project.path("tasks/a/link"));
  chmodSync(project.path("tasks/a/check.sh"), 0o755);
  const suite = {
    cases: [{ id: "c", task: "a" }],
    prompt: "Go.",
    plugins: ["./plugin.ts"],
    workspace: { folder: "tasks/{{ task }}", hiddenFolder: "graders/{{ task }}" },
    score: ["listed", { use: "tests", command: "./check.sh" }],
  };
  const strategy = [
    { use: "direct", images: ["picture.png"] },
    { use: "rlm", mode: "direct", corpus: { path: "corpus" } },
  ];
  const persona = { use: "pbit", file: "persona.yaml" };
  project.write("models.yaml", { ...suite, matrix: { backend: server.backend, strategy, persona } });
  project.write("program.yaml", {
    ...suite,
    matrix: {
      backend: [
        { use: "command", command: "sh agent/run.sh" },
        { use: "script", module: "provider.mjs" },
        { use: "resident" },
      ],
    },
  });

  const redis = await startRedis();
  const traffic = await redis.watch();
  const blind = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", project.root, "--die-with-parent"];
  const { machine } = await startWorker(redis, { command: [...blind, process.execPath, bin] });
  const passed = async (...words) => {
    const { stdout, stderr } = await project.probe(...words, "--executor", redis.url, "--json");
    return JSON.parse(stdout).cells?.map((cell) => cell.passed) ?? stderr;
  };

  expect(await passed("eval", "models.yaml", "--out", "run")).toEqual([1, 1]);
  expect(JSON.stringify(server.requests.map(({ body }) => body))).toContain("corpus-text");
  expect(JSON.stringify(server.requests.map(({ body }) => body))).toContain(btoa("picture-bytes"));
  expect(await passed("eval", "program.yaml", "--send", "agent", "--out", "agent/run")).toEqual([1, 1, 1]);
  expect(traffic.join()).not.toContain("agent/run/trials.jsonl");
  expect(traffic.join().split("\ntask-a")).toHaveLength(3);

  project.write("words.txt", "another");
  expect(await passed("rescore", "run")).toEqual([0, 0]);
  expect(server.requests).toHaveLength(2);
  expect(traffic.join()).not.toContain("unrelated");
  await until(() =>
    expect(readdirSync(machine.root).filter((name) => name.startsWith("probe-worker"))).toEqual([]),
  );
});

test("workers with another Probe or plugin, or without a key, refuse, and the run stops with the reason", async () => {
  const server = await serve(() => "ok");
  const plugin = (note) => `import "words"; // ${note}
    export default { scorers: { any: { score: () => ({ pass: true }) } } };`;
  const files = {
    "node_modules/words/package.json": { version: "1.0.0" },
    "node_modules/words/index.js": "",
  };
  const project = new Project({
    ...files,
    "plugin.ts": plugin("new"),
    "suite.yaml": numberedSuite(
      2,
      { ...server.backend, apiKeyEnv: "MODEL_KEY" },
      { plugins: ["./plugin.ts"], score: ["any"] },
    ),
  });
  const manifest = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));
  const older = new Project({ "package.json": { ...manifest, version: "0.0.1" } });
  cpSync(join(repository, "dist"), older.path("dist"), { recursive: true });
  symlinkSync(join(repository, "node_modules"), older.path("node_modules"));

  const redis = await startRedis();
  const env = { MODEL_KEY: "key" };
  await Promise.all([
    startWorker(redis, { files, env, command: [process.execPath, older.path("dist/cli/bin.js")] }),
    startWorker(redis, {
      files: { ...files, "own.ts": plugin("old") },
      env: { ...env, PROBE_PLUGINS: "own.ts" },
    }),
    startWorker(redis, { files }),
  ]);
  const { code, stdout, stderr } = await project.probe(
    "eval",
    "suite.yaml",
    "--out",
    "run",
    "--executor",
    redis.url,
  );

  expect(stderr).toContain(`the run uses Probe ${manifest.version}, and the worker has 0.0.1`);
  expect(stderr).toMatch(/own\.ts is another version than the run's/);
  expect(stderr).toContain("MODEL_KEY is not set");
  expect([code, server.requests.length]).toEqual([3, 0]);
  expect(stdout).toContain("every worker refuses it");

  await startWorker(redis, { files, env });
  expect((await project.probe("eval", "--resume", "run", "--executor", redis.url)).code).toBe(0);
});

test("limits and caps hold across workers, which serve several runs at once", async () => {
  const arrivals = [];
  const [narrow, paced] = await Promise.all([
    // Each worker has room for two trials, so a third call shows that both have joined.
    serve(() => until(() => expect(narrow.requests.length).toBeGreaterThan(2)).then(() => slowly("ok"))),
    serve(() => arrivals.push(performance.now()) && "ok"),
  ]);
  const project = new Project({
    "narrow.yaml": numberedSuite(30, { ...narrow.backend, concurrency: 3 }, scoredBy("process.ppid")),
    "paced.yaml": numberedSuite(40, { ...paced.backend, requestsPerMinute: 120 }),
  });
  const redis = await startRedis();
  const workers = await Promise.all(
    [1, 2].map(() => startWorker(redis, { runs: 2, flags: ["--concurrency", "2"] })),
  );

  const began = performance.now();
  const exits = await Promise.all(
    [["narrow"], ["paced", "--max-calls", "11"]].map(([name, ...flags]) =>
      project.probe("eval", `${name}.yaml`, "--out", name, "--executor", redis.url, ...flags),
    ),
  );

  expect(exits.map(({ code }) => code)).toEqual([0, 3]);
  const pids = new Set(grades(project, "narrow").map(({ values }) => values.code));
  expect(pids).toEqual(new Set(workers.map(({ child }) => child.pid)));
  expect(narrow.peakInFlight).toBe(3);
  expect(arrivals.filter((at, index) => at - began < 500 * index)).toEqual([]);
  expect(paced.requests).toHaveLength(11);
  await emptied(redis);
});

test("with no worker the run says so and queues only its window, which expires if it is abandoned", async () => {
  const server = await serve(() => "ok");
  const project = new Project({ "suite.yaml": numberedSuite(500, { ...server.backend, concurrency: 5 }) });
  const redis = await startRedis();
  const client = redis.client();

  const { child } = project.start("eval", "suite.yaml", "--executor", impatient(redis, 3));
  await heard(child.stderr, new RegExp(`No worker is listening.*probe worker ${redis.url}`));
  const [waiting] = await client.keys("*:wait");
  expect(await client.llen(waiting)).toBe(10);

  child.kill("SIGKILL");
  await emptied(redis);
});

test("on SIGTERM a worker finishes the trials that it has, and takes no more", async () => {
  let release = (_reply) => {};
  const released = new Promise((resolve) => (release = resolve));
  const server = await serve(() => released);
  const project = new Project({ "suite.yaml": numberedSuite(20, server.backend) });
  const redis = await startRedis();
  const worker = await startWorker(redis, { flags: ["--concurrency", "3"] });
  const run = project.start("eval", "suite.yaml", "--out", "run", "--executor", redis.url);
  await until(() => expect(server.requests).toHaveLength(3));

  worker.child.kill("SIGTERM");
  await heard(worker.child.stderr, /Finishing the trials/);
  release("ok");

  expect((await worker.exit).code).toBe(0);
  await until(() => expect(grades(project, "run")).toHaveLength(3));
  await startWorker(redis);
  expect((await run.exit).code).toBe(0);
  expect(server.requests).toHaveLength(20);
});

test("a trial that blocks its thread or kills its process is an error, and costs no other trial", async () => {
  const server = await serve(() => "ok");
  const project = new Project({
    "suite.yaml": numberedSuite(12, server.backend, {
      ...scoredBy(`
        if (context.vars.id === "c3") process.kill(process.pid, "SIGKILL");
        if (context.vars.id === "c10") for (;;);
        return true;`),
      limits: { stallSeconds: 2 },
    }),
  });
  const redis = await startRedis();
  const worker = await startWorker(redis, { flags: ["--concurrency", "4"] });

  const { stdout } = await project.probe(
    "eval",
    "suite.yaml",
    "--out",
    "run",
    "--executor",
    redis.url,
    "--json",
  );

  expect(JSON.parse(stdout).cells[0]).toMatchObject({ passed: 10, errors: 2, pending: 0 });
  expect(
    Object.fromEntries(
      grades(project, "run").flatMap((grade) => (grade.problem ? [[grade.case, grade.problem.message]] : [])),
    ),
  ).toEqual({
    3: expect.stringMatching(/lost 3 times.*SIGKILL/),
    10: expect.stringContaining("blocked its thread"),
  });
  expect(server.requests.filter(({ prompt }) => prompt === "q3")).toHaveLength(1);
  expect(worker.child.exitCode).toBeNull();
});

test("a worker that falls silent loses its trials to another, which only grades a saved output", async () => {
  const server = await serve(() => "ok");
  const freezing = scoredBy(`
    if (process.env.FREEZE) for (const pid of [process.ppid, process.pid]) process.kill(pid, "SIGSTOP");
    return !process.env.FREEZE;`);
  const project = new Project({ "suite.yaml": numberedSuite(1, server.backend, freezing) });
  const redis = await startRedis();
  const frozen = await startWorker(redis, { env: { FREEZE: "1" } });
  const run = project.start("eval", "suite.yaml", "--out", "run", "--executor", impatient(redis, 4));
  await heard(run.child.stderr, /was lost with 1 trial: it was silent for 4 s/);

  const { pid } = frozen.child;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g);
  frozen.child.kill("SIGKILL");
  for (const child of children) process.kill(Number(child), "SIGCONT");
  await startWorker(redis);

  expect((await run.exit).code).toBe(0);
  expect(grades(project, "run")).toMatchObject([{ outcome: "passed" }]);
  expect(server.requests).toHaveLength(1);
});

test("the trials that a worker breaks off, while the coordinator is suspended, run again", async () => {
  const project = new Project({
    "held.ts": `import { existsSync } from "node:fs";
      const calls = [];
      export default { backends: { held: { open: () => ({
        generate: () => existsSync("open") ? { content: "ok" } : new Promise((_, reject) => {
          calls.push(reject);
          console.error("A call is held");
        }),
        close() {
          for (const reject of calls) reject(new Error("the backend was closed"));
          return new Promise(() => {});
        },
      }) } } };`,
    "suite.yaml": numberedSuite(1, { use: "held" }, { plugins: ["./held.ts"] }),
  });
  const redis = await startRedis();
  const worker = await startWorker(redis);
  const run = project.start("eval", "suite.yaml", "--out", "run", "--executor", impatient(redis, 4));
  await heard(worker.child.stderr, /A call is held/);

  run.child.kill("SIGSTOP");
  await heard(worker.child.stderr, /Left the run/);
  worker.machine.write("open", "");
  run.child.kill("SIGCONT");

  await run.exit;
  expect(grades(project, "run")).toMatchObject([{ outcome: "passed" }]);
});

test("a run's process ends if its worker is gone before it has loaded", async () => {
  const child = fork(join(repository, "dist/cli/workers/queue.worker.js"), { execArgv: [] });
  whenFinished(() => void child.kill("SIGKILL"));

  child.disconnect();

  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a search runs on workers, with keys that only they hold", async () => {
  const server = await serve(({ model, messages }) => {
    if (model === "reflector") return "```\nShout.\n```";
    return String(messages[0].content).includes("Shout") ? "ok" : "no";
  });
  const backend = { ...server.backend, apiKeyEnv: "MODEL_KEY" };
  const optimize = {
    modules: ["system"],
    reflector: { ...backend, model: "reflector" },
    budget: { calls: 120, proposals: 1 },
  };
  const project = new Project({ "suite.yaml": numberedSuite(40, backend, { system: "Answer.", optimize }) });
  const redis = await startRedis();

  const search = project.start("optimize", "suite.yaml", "--executor", redis.url, "--json");
  await heard(search.child.stderr, /No worker is listening/);
  await startWorker(redis, { env: { MODEL_KEY: "key" } });

  const report = JSON.parse((await search.exit).stdout);
  expect(report).toMatchObject({ status: "admitted", winner: { changes: { system: { to: "Shout." } } } });
  expect(report.spent.search.calls + report.spent.test.calls).toBe(server.requests.length);
  await emptied(redis);
});

/** A copy of Probe whose packages are links, as pnpm lays them out. */
function linkedInstall(without?: string) {
  const installed = new Project({ "package.json": readFileSync(join(repository, "package.json"), "utf8") });
  cpSync(join(repository, "dist"), installed.path("dist"), { recursive: true });
  mkdirSync(installed.path("node_modules"));
  for (const name of readdirSync(join(repository, "node_modules")).filter((name) => name !== without))
    symlinkSync(join(repository, "node_modules", name), installed.path(`node_modules/${name}`));
  return installed;
}

test("with linked packages and its output in a pipe, a run reaches the queue", async () => {
  const project = new Project({
    "mine.js": "export default { backends: { mine: { open: () => ({}) } } };",
    "suite.yaml": numberedSuite(1, "mine", { plugins: ["./mine.js"] }),
  });
  const words = ["eval", "suite.yaml", "--executor", impatient(await startRedis(), 3)];

  const { child } = project.spawn(process.execPath, [linkedInstall().path("dist/cli/bin.js"), ...words]);

  await expect(heard(child.stderr, /No worker is listening/)).resolves.toBeUndefined();
});

test("without its packages, the plugin names the command that installs them", async () => {
  const installed = linkedInstall("bullmq");
  const redis = await startRedis();

  const { code, stderr } = await installed.spawn(process.execPath, ["dist/cli/bin.js", "worker", redis.url])
    .exit;

  expect([code, stderr]).toEqual([2, expect.stringContaining("npm install bullmq@6 ioredis@5")]);
});
