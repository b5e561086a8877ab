import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasEnded } from "../../../fixtures/processes.ts";
import plugin from "./index.ts";

const user = (content) => ({ role: "user", content });

function project(files) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "probe-function-")));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  return directory;
}

/** The first file is the module, and its function is `answer`. */
function app(files, given = {}, directory = project(files)) {
  const [module] = Object.keys(files);
  const definition = plugin.backends[module.endsWith(".py") ? "python" : "javascript"];
  const options = definition.options.parse({ function: { module, name: "answer" }, ...given });
  const backend = definition.open(options, { directory });
  onTestFinished(() => backend.close());

  return {
    backend,
    ask: (values = {}, { messages = [user("Hi")], signal = new AbortController().signal, id = "t" } = {}) =>
      backend.generate(
        { messages },
        { case: { id: "a", values }, signal, trial: { id, cell: { prompt: "{{ question }}" } } },
      ),
    async check(values, scorers) {
      await definition.check(options, { directory, scorers });
      await definition.check(options, { directory, values });
    },
  };
}

describe("arguments", () => {
  const values = { question: "Why?", "Top K": "3", expected: "Because" };

  test.each([
    [
      "app.py",
      "def answer(top_k: int, /, question, prompt, *, tone='dry'): return [top_k, question, prompt, tone]",
    ],
    [
      "app.ts",
      "export const answer = (topK: string, { question, prompt, tone = 'dry' }: Record<string, string>) => [+topK, question, prompt, tone]",
    ],
  ])("%s is filled by name", async (module, code) => {
    expect((await app({ [module]: code }).ask(values)).content).toBe('[3,"Why?","Hi","dry"]');
  });

  test.each([
    ["app.py", "def answer(**given): return sorted(given)"],
    ["app.cjs", "exports.answer = (input) => Object.keys(input).sort()"],
  ])("%s that takes everything is not shown the expected answer", async (module, code) => {
    const { ask } = app({ [module]: code }, { arguments: { k: 2 } });
    expect(JSON.parse((await ask(values)).content)).toEqual(["k", "messages", "prompt", "question"]);
  });

  test("what a function cannot hear is never dropped in silence", async () => {
    const { ask } = app({ "app.py": "def answer(prompt): return prompt" });
    const system = { role: "system", content: "Be brief" };

    expect((await ask({}, { messages: [system, user("a")] })).marks).toEqual(["system-unused"]);
    const messages = [user("a"), { role: "assistant", content: "b" }, user("c")];
    await expect(ask({}, { messages })).rejects.toMatchObject({ fault: "unsupported" });
  });
});

test("Python's own kinds of value come back as JSON, beside whatever is printed", async () => {
  const code = `
import array, dataclasses, datetime, os, subprocess
@dataclasses.dataclass
class Hit:
    id: int
    score: float
class Reply:
    def model_dump(self):
        return {"output": "Oslo", "contexts": (Hit(2**60, float("nan")),), "vector": array.array("f", [0.5]),
                "day": datetime.date(2024, 2, 29), "cost": 0.25, "toolCalls": [],
                "usage": {"input_tokens": 5, "cache_read_input_tokens": 10, "output_tokens": 2}}
async def answer():
    print('{"id": 2}', end="")
    os.write(1, b"\\xff")
    subprocess.run(["printf", "child"])
    return Reply()`;

  expect(await app({ "app.py": code }).ask()).toEqual({
    content: "Oslo",
    marks: ["prompt-unused"],
    toolCalls: [],
    cost: 0.25,
    usage: { input: 15, output: 2, cachedInput: 10 },
    data: { contexts: [{ id: "1152921504606846976", score: null }], vector: [0.5], day: "2024-02-29" },
  });
});

test("a result with no answer in it is an error, and never an empty output", async () => {
  const { ask } = app({ "app.py": "def answer(result): return result" });

  await expect(ask({ result: null })).rejects.toThrow("returned nothing");
  await expect(ask({ result: { output: null } })).rejects.toThrow('no "output"');
  await expect(ask({ result: { text: "a" } })).rejects.toThrow("Its keys are text");
  await expect(ask({ result: { output: "", error: "down" } })).rejects.toThrow("down");
  await expect(ask({ result: { output: "a", usage: 7 } })).rejects.toThrow('"usage" in a shape');
});

describe.each([
  [
    "app.py",
    `import os, time
def answer(do):
    if do == "raise": raise ValueError("no")
    if do == "crash": os.abort()
    while do == "hang": time.sleep(0.01)
    return os.getpid()`,
    {
      raise: /ValueError: no\n.*"app.py", line 3/s,
      crash: /SIGABRT.*app.py", line 4/s,
      hang: /^late\n.*"app.py", line 5/s,
    },
  ],
  [
    "app.mjs",
    `export function answer({ do: what }) {
  if (what === "raise") throw new RangeError("no");
  if (what === "crash") process.exit(7);
  while (what === "hang");
  return process.pid;
}`,
    { raise: /RangeError: no\n.*app.mjs:2/s, crash: /code 7.*app.mjs:3/s, hang: /^late\n.*app.mjs:\d/s },
  ],
])("%s", (module, code, messages) => {
  test("a fault costs one call and gives its traceback, and the interpreter lasts until then", async () => {
    const { ask, backend } = app({ [module]: code });
    const { content: first } = await ask({ do: "" });
    await expect(ask({ do: "raise" })).rejects.toThrow(messages.raise);
    expect((await ask({ do: "" })).content).toBe(first);

    const controller = new AbortController();
    const hung = ask({ do: "hang" }, { signal: controller.signal });
    // The hang holds the first interpreter, so these are answered only if others start.
    const [crashed, next] = await Promise.allSettled([ask({ do: "crash" }), ask({ do: "" })]);
    expect(crashed.reason.message).toMatch(messages.crash);

    controller.abort(new Error("late"));
    await expect(hung).rejects.toThrow(messages.hang);
    await backend.close();
    expect([first, next.value.content].map((id) => hasEnded(Number(id)))).toEqual([true, true]);
  });
});

test.each([
  [
    "app.py",
    "import os, time\ndef answer(n):\n    os.mkdir(str(n))\n    while n == 52 and not os.path.exists('59'): time.sleep(0.01)\n    return os._exit(1) if n == 56 else n",
  ],
  [
    "app.cjs",
    "const fs = require('fs'); exports.answer = async (n) => { fs.mkdirSync(String(n)); while (n === 52 && !fs.existsSync('59')) await new Promise(setImmediate); return n === 56 ? process.exit(1) : n }",
  ],
])("in %s, quick calls that wait behind a slow one or a crash run once each", async (module, code) => {
  const { ask } = app({ [module]: code });
  for (let n = 0; n < 50; n++) await ask({ n });

  const settled = await Promise.allSettled(Array.from({ length: 10 }, (_, n) => ask({ n: 50 + n })));
  expect(settled.map(({ value }) => value?.content ?? "lost").join()).toBe("50,51,52,53,54,55,lost,57,58,59");
});

test("a leak is stopped at the limit, with its traceback", async () => {
  const code =
    "import time\nkept = []\ndef answer(leaks):\n    while leaks: kept.append(b'x' * 2**20); time.sleep(0.002)\n    return 'ok'";
  const { ask } = app({ "app.py": code }, { maxMemoryMb: 60 });

  await expect(ask({ leaks: true })).rejects.toThrow(/over 60 MiB.*"app.py", line 4/s);
  expect((await ask({ leaks: false })).content).toBe("ok");
});

test("many async calls overlap in a few interpreters, and a crash among them costs one call", async () => {
  const code = `
import asyncio, os
async def answer(n):
    open(f"began/{n}", "w").close()
    while len(os.listdir("began")) < 11: await asyncio.sleep(0.02)
    if n == 9: os._exit(1)
    return n`;
  const { ask } = app({ "app.py": code, "began/start": "" });

  const settled = await Promise.allSettled(Array.from({ length: 10 }, (_, n) => ask({ n })));
  expect(settled.map(({ value }) => value?.content)).toEqual([..."012345678", undefined]);
});

test("the turns of one conversation reach the interpreter that remembers them", async () => {
  const code = `import time
heard = {}
def answer(prompt, conversation_id):
    time.sleep(0.1)
    heard[conversation_id] = heard.get(conversation_id, "") + prompt
    return heard[conversation_id]`;
  const { ask } = app({ "app.py": code });
  const talk = async (id) => {
    for (const turn of "ab") await ask({}, { id, messages: [user(turn)] });
    return (await ask({}, { id, messages: [user("c")] })).content;
  };

  expect(await Promise.all([..."xyz"].map(talk))).toEqual(["abc", "abc", "abc"]);
});

test("a module of a package runs in the project's virtual environment, and imports from its own copy", async () => {
  const files = {
    "src/shop/app.py": "import sys\nfrom .name import name\ndef answer(): return [name, sys.executable]",
    "src/shop/__init__.py": "",
    "src/shop/name.py": "name = 'mine'",
    ".venv/pyvenv.cfg": "",
  };
  const directory = project(files);
  const { content } = await app({ "app.py": "import sys\ndef answer(): return sys._base_executable" }).ask();
  mkdirSync(join(directory, ".venv/bin"));
  symlinkSync(content, join(directory, ".venv/bin/python"));

  const reply = await app(files, {}, directory).ask();
  expect(JSON.parse(reply.content)).toEqual(["mine", join(directory, ".venv/bin/python")]);
});

test.each([
  ["app.py", "\ndef answer(questoin): pass", /^app.py:2: nothing fills the parameter "questoin"/],
  ["app.py", "\nimport absent_module", /^app.py:2: .*No module named 'absent_module'. Install it/],
  ["app.py", "\n\ndef answer(:", /^app.py:3: .*SyntaxError/],
  ["app.py", "def reply(): pass", /no function "answer". It defines: reply/],
  ["app.mjs", "\nexport function answer({ questoin }) {}", /^app.mjs:2: nothing fills/],
  ["app.mjs", "\nimport 'absent-module';", /^app.mjs:2: .*absent-module/],
])("%s is refused with its line: %j", async (module, code, message) => {
  await expect(app({ [module]: code }).check({ question: "Why?" })).rejects.toThrow(message);
});

describe("a function is not graded on the wrong text", () => {
  const blank = { messages: [user("")] };

  test("with no prompt, graders see the fields that it took as the question", async () => {
    const code =
      "def answer(question, k=1): return {'output': 'a', 'toolCalls': [{'name': 'f', 'result': 'r'}]}";
    const { ask } = app({ "app.py": code }, { arguments: { k: 2 } });
    const values = { question: "Why?", expected: "Because" };

    const { messages } = await ask(values, blank);
    expect(messages.map(({ content }) => content)).toEqual(["Why?", "", "r", "a"]);
    expect((await ask(values, { messages: [user("Why?")] })).marks).toBeUndefined();
    expect((await ask(values, { messages: [user("Be brief. Why?")] })).marks).toEqual(["prompt-unused"]);
  });

  test("a tuple needs the place of its answer, and an empty cell leaves a default", async () => {
    const files = { "app.py": "def answer(k: int = 3): return str(k), ['passage']" };
    await expect(app(files).ask()).rejects.toThrow("returned a tuple");
    const reply = await app(files, { output: "0" }).ask({ k: "" });
    expect(reply).toMatchObject({ content: "3", data: { 1: ["passage"] } });
  });

  test.each([
    ["exports.answer = ((question) => 'You asked ' + question).bind(null)", "used it as text"],
    ["exports.answer = () => ({ output: Promise.resolve('a') })", '"output" is a promise'],
  ])("%s is an error", (code, message) => expect(app({ "app.cjs": code }).ask()).rejects.toThrow(message));

  test("one that would be given nothing, or that lacks its instance, is refused", async () => {
    const files = { "app.py": "def answer(**given): return 'a'\nclass Bot:\n  def answer(self): pass" };
    await expect(app(files).ask({}, blank)).rejects.toThrow("given nothing");
    const method = app(files, { function: { module: "app.py", name: "Bot.answer" } });
    await expect(method.check({})).rejects.toThrow("app.py:3: this method needs an instance");
  });

  test("LangChain's messages and the AI SDK's calls are read", async () => {
    const { ask } = app({ "app.cjs": "exports.answer = (result) => ({ output: 'a', ...result })" });
    const messages = [
      { type: "human", content: "q" },
      { type: "ai", content: "", tool_calls: [{ id: "1", name: "f", args: { n: 1 } }] },
      { type: "tool", content: "no", tool_call_id: "1", status: "error" },
    ];
    const toolCalls = [{ toolCallId: "1", toolName: "f", input: { n: 1 }, output: "no" }];

    const call = { id: "1", name: "f", arguments: '{"n":1}', result: "no" };
    expect((await ask({ result: { messages } })).toolsRun).toMatchObject([{ ...call, isError: true }]);
    expect((await ask({ result: { toolCalls } })).toolsRun).toMatchObject([call]);
  });
});

test("an error that nothing catches fails the call that caused it, and no other", async () => {
  const { ask } = app({
    "app.mjs": `export async function answer({ question }) {
  if (question === "now") Promise.reject(new Error("stray"));
  if (question === "later") setTimeout(() => globalThis.release = () => reject(new Error("late")));
  if (question === "next") await new Promise((go) => setTimeout(() => setTimeout(go, 1, release()), 5));
  let reject;
  new Promise((_, given) => (reject = given));
  return question;
}`,
  });
  await expect(ask({ question: "now" })).rejects.toThrow("stray");
  expect((await ask({ question: "later" })).content).toBe("later");
  expect((await ask({ question: "next" })).content).toBe("next");
});

test("an optional parameter is not told the expected answer by chance", async () => {
  const files = { "app.mjs": "export const answer = ({ question, city = '', k = 3 }) => city + k;" };
  const scorers = [
    { use: "contains", value: "{{ city }}" },
    { use: "retrieval", k: "{{ k }}" },
  ];
  const values = { question: "Where?", city: "Oslo", k: 5 };
  await expect(app(files).check(values, scorers)).rejects.toThrow(/app.mjs:1: the optional parameter "city"/);
  await app(files, { arguments: { city: "{{ city }}" } }).check(values, scorers);
});
