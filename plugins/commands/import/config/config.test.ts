import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { renderTemplate } from "../../../../core/suite/template.ts";
import { Project, repository } from "../../../../fixtures/project.ts";
import { toLiquid } from "./nunjucks.ts";
import { importConfiguration } from "./write.ts";

afterEach(() => vi.unstubAllEnvs());

const key = "made-up-0123456789abcdef";
const posting = (config) => ({ providers: [{ id: "http://127.0.0.1:1", config: { body: {}, ...config } }] });
const asserting = (assertion, more = {}) => ({ tests: [{ vars: { q: "a" }, assert: [assertion], ...more }] });
const afterStoring = (test) => ({ tests: [{ vars: { q: "a" }, options: { storeOutputAs: "kept" } }, test] });
const base = { prompts: ["{{ q }}"], providers: ["echo"], tests: [{ vars: { q: "hi" } }] };

async function imported(config, files = {}, graders = {}) {
  const project = new Project({
    "c.yaml": typeof config === "string" ? config : { ...base, ...config },
    ...files,
  });
  const written = await importConfiguration(project.path("c.yaml"), undefined, graders);
  const text = project.read("suite.yaml") + project.read("suite.cases.yaml");
  return {
    ...written,
    text,
    suite: parse(project.read("suite.yaml")),
    cases: parse(project.read("suite.cases.yaml")),
  };
}

test("shared assertions stand in the suite, and a test's own in its case, with the judge named once", async () => {
  const { suite, cases } = await imported({
    defaultTest: {
      assert: [{ type: "icontains", value: "{{city}}" }],
      options: { provider: "ollama:chat:qwen3:4b" },
    },
    tests: [
      { vars: { q: "a", city: "Oslo" }, assert: [{ type: "llm-rubric", value: "Names {{city}}" }] },
      { vars: { q: "b", city: "Bern" } },
    ],
  });

  expect(suite.score).toEqual([
    { use: "contains", value: "{{ city }}", ignoreCase: true },
    {
      use: "per-case",
      label: "checks",
      scorers: "{{ checks }}",
      optional: true,
      defaults: { judge: { backend: { use: "ollama", model: "qwen3:4b" } } },
    },
  ]);
  expect(cases.map(({ checks }) => checks)).toEqual([[{ use: "judge", rubric: "Names Oslo" }], []]);
});

test("all that cannot be carried over is named at once, with its line, and nothing is written", async () => {
  const project = new Project({
    "c.yaml": `prompts:
  - "{% include 'other.txt' %}"
providers:
  - replicate:small
  - { id: "openai:gpt-4o", config: { modalities: [] } }
tests:
  - vars: { q: a }
    assert:
      - { type: not-perplexity, value: a }
      - { type: regex, value: "(" }
      - { type: javascript, value: context.providerResponse.cached }
  - file://t.csv
extensions: [file://hooks.js]
`,
    "t.csv": "q,__expected\nfine,fine\nb,bleu: a\n",
  });
  const { message, exitCode } = await importConfiguration(project.path("c.yaml")).catch((error) => error);

  expect(exitCode).toBe(2);
  for (const line of [
    /c\.yaml:2: {% include %}/,
    /c\.yaml:4: the provider replicate:small .*--via-promptfoo/,
    /c\.yaml:5: the openai setting "modalities"/,
    /c\.yaml:9: the assertion "not-perplexity"/,
    /c\.yaml:10: .*Unterminated group/,
    /c\.yaml:11: .*context\.providerResponse/,
    /c\.yaml:13: "extensions"/,
    /t\.csv:3: the assertion "bleu"/,
  ]) {
    expect(message).toMatch(line);
  }
  expect(existsSync(project.path("suite.yaml"))).toBe(false);
});

test.each([
  [{ tests: "file://t.js", defaultTest: { assert: [{ type: "perplexity" }] } }, /"perplexity" has no/],
  [{ providers: [{ id: "openai:a", config: { tools: "file://t.js" } }] }, /t.js is code.*--run-code/],
  [{ providers: [{ id: "openai:a", config: { temperature: "{{ q }}" } }] }, /cannot be a template/],
  [afterStoring({ vars: { q: "{{ kept | upper }}" } }), /only be printed as it is/],
  [
    afterStoring({ vars: { q: "b" }, assert: [{ type: "equals", value: "{{ kept }}" }] }),
    /cannot read "kept"/,
  ],
  [asserting({ type: "is-valid-openai-tools-call" }), /every provider to declare the same tools/],
  [{ providers: ["echo", { id: "echo", transform: "output" }] }, /only if every provider has the same/],
  [{ prompts: ["{{ env.SOME_API_KEY }}"] }, /SOME_API_KEY is a secret/],
  [{ prompts: ["{{ env.NEVER_SET }}"] }, /NEVER_SET }} is not set/],
  [{ prompts: ['[{"role":"assistant","content":"a"}]'] }, /must end with the user/],
  [{ tests: [{ vars: { id: "a", q: ["x", "y"] } }] }, /"id" names a case/],
  [{ tests: "https://example.invalid/tests.csv" }, /not fetched/],
  [{ tests: [{ $ref: "#/tests/0" }] }, /in a circle/],
  [{ providers: [{ "openai:a": {}, "openai:b": {} }] }, /names several providers/],
  [
    asserting({ type: "assert-set", assert: [{ type: "is-json" }, "file://more.yaml"] }),
    /each assertion of a set/,
  ],
  [{ tests: [{ vars: { q: "a" }, asserts: [] }] }, /"asserts" has no counterpart/],
  [asserting({ type: "javascript", value: "true", config: { apiKey: key } }), /config.apiKey holds a key/],
  [posting({ body: { app_key: key } }), /body.app_key holds a key/],
  [posting({ body: `q={{ prompt }}&api_key=${key}` }), /body holds a key/],
  [posting({ body: `{"token": "${key}", "n": {{ n }}}` }), /body holds a key/],
  [{ env: { APP_KEY: key }, ...posting({ body: { a: "{{ env.APP_KEY }}" } }) }, /APP_KEY is a secret/],
  [
    asserting({ type: "similar", value: "a", provider: "bedrock:embeddings:a" }),
    /embedder bedrock:embeddings:a has no/,
  ],
  [asserting({ type: "similar", value: "a", provider: "file://e.py" }), /embedder file:..e.py has no/],
  [
    asserting({ type: "similar", value: "a" }, { options: { provider: "ollama:chat:a" } }),
    /embedder ollama:chat:a/,
  ],
  [
    asserting({ type: "llm-rubric", value: "a", provider: "ollama:embedding:a" }),
    /ollama:embedding:a has no/,
  ],
  [asserting({ type: "llm-rubric", value: "a", provider: ["echo", "echo"] }), /must be one provider/],
  [
    { providers: [{ id: "openai:a", config: [{ apiBaseUrl: "http://127.0.0.1:1" }] }] },
    /config must be a map/,
  ],
  [{ env: { GOOGLE_API_HOST: "127.0.0.1:1" }, providers: ["google:a"] }, /GOOGLE_API_HOST is set/],
  [asserting({ type: "javascript", value: "(output, c) => !c?.metadata" }), /reads context.metadata/],
  [asserting({ type: "contains", value: "a", transform: "context.prompt.label" }), /reads context.prompt/],
  [{ tests: [{ vars: { q: "a", assert: [{ type: "equals", value: "b" }] } }] }, /"assert" is under vars/],
  [{ defaultTest: { vars: { asserts: { type: "is-json" } } } }, /"asserts" is under vars/],
  [{ tests: [{ vars: { q: "a", __expected: "b" } }] }, /"__expected" is under vars/],
  [{ tests: [{ vars: { q: "a", options: { transform: "output" } } }] }, /"options" is under vars/],
  [{ tests: [{ vars: { q: "a" }, metadata: { assert: [] } }] }, /"assert" is under metadata/],
  [{ assert: [{ type: "is-json" }] }, /ignores "assert" at the top/],
  [{ defaultTests: { assert: [{ type: "is-json" }] } }, /ignores "defaultTests" at the top/],
  [{ defaultTest: [{ vars: {} }, { assert: [{ type: "is-json" }] }] }, /defaultTest must be one map/],
  [{ scenarios: [{ config: [{}], assert: [{ type: "is-json" }] }] }, /scenario's key "assert"/],
  [{ scenarios: [{ tests: [{ vars: { q: "a" } }] }] }, /runs none of its tests/],
  [{ tests: [{ $ref: "#/nowhere" }] }, /nothing at the \$ref/],
  [
    { tests: [{ vars: Object.fromEntries([..."abc"].map((name) => [name, Array(101).fill("x")])) }] },
    /over 1000000 cases/,
  ],
])("%j is refused", async (config, message) => {
  await expect(imported(config, { "t.js": "process.exit(9)" })).rejects.toThrow(message);
});

test.each([
  [[], "gpt-6-sol", "no vendor's key"],
  [["MISTRAL_API_KEY", "ANTHROPIC_API_KEY"], "claude-sonnet-5", "ANTHROPIC_API_KEY"],
])("with the keys %j the judge is promptfoo's %s, and the import says so", async (set, model, reason) => {
  for (const name of Object.keys(process.env).filter((name) => name.endsWith("_API_KEY")))
    vi.stubEnv(name, "");
  for (const name of set) vi.stubEnv(name, key);

  const { suite, decisions } = await imported(asserting({ type: "llm-rubric", value: "a" }));
  expect(suite.score[0].backend.model).toBe(model);
  expect(decisions).toEqual([expect.stringMatching(`${model}, promptfoo's choice since ${reason} is set`)]);
});

test("the flags name a judge and an embedder only where the configuration has none", async () => {
  const assert = [
    { type: "llm-rubric", value: "a" },
    { type: "llm-rubric", value: "b", provider: "ollama:chat:own" },
    { type: "similar", value: "c" },
  ];
  const graders = { grader: "ollama:chat:flag", embedder: "ollama:embedding:vectors" };
  const { suite } = await imported({ tests: [{ vars: { q: "a" }, assert }] }, {}, graders);

  expect(suite.score).toMatchObject([
    { backend: { model: "flag" } },
    { backend: { model: "own" } },
    { model: "vectors" },
  ]);
});

test.each([
  [{ env: { OPENAI_API_HOST: "127.0.0.1:1" } }, {}],
  [{ env: { OPENAI_BASE_URL: "{{ env.MINE }}" } }, { ".env": "MINE=https://127.0.0.1:1/v1" }],
  [{}, { ".env": "  \rOPENAI_BASE_URL=https://127.0.0.1:1/v1" }],
  [
    { commandLineOptions: { envPath: "own.env" } },
    { "own.env": "OPENAI_BASE_URL=https://127.0.0.1:1/v1", ".env": "OPENAI_BASE_URL=https://127.0.0.1:2" },
  ],
])("the address that %j and %j give is kept, and is not replaced by the vendor's", async (config, files) => {
  for (const name of ["OPENAI_API_HOST", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL"]) vi.stubEnv(name, "");
  const { suite } = await imported({ ...config, providers: ["openai:a"] }, files);
  expect(suite.matrix.backend[0].baseUrl).toBe("https://127.0.0.1:1/v1");
});

test("variables that only look like a test's keys are data", async () => {
  const vars = { q: "a", options: { a: "yes" }, expected: { type: "city" }, description: "b" };
  expect((await imported({ tests: [{ vars }] })).cases).toEqual([vars]);
});

test("literal keys become variables, and are in no file and no message", async () => {
  const keys = Array.from({ length: 7 }, (_, index) => `made-up-secret-${index}-0123456789`);
  const url = "http://127.0.0.1:1";
  const written = await imported(
    {
      env: { OPENROUTER_API_KEY: keys[0] },
      providers: [
        { id: "openai:a", config: { apiKey: keys[1] } },
        { id: "openai:b", config: { apiKey: keys[2], apiBaseUrl: url } },
        {
          id: `${url}/?key=${keys[3]}`,
          config: { headers: { Authorization: `Bearer ${keys[4]}`, "X-Key": keys[5] }, body: {} },
        },
        { id: "file://p.py", config: { apiKey: keys[6] } },
      ],
      tests: [{ vars: { q: `my key is ${keys[1]}` } }],
    },
    { "p.py": "" },
  );

  expect(JSON.stringify(written)).not.toContain("made-up-secret");
  // The key for a local server must not take the name of OpenAI's.
  expect(written.suite.matrix.backend).toMatchObject([
    { apiKeyEnv: "OPENAI_API_KEY" },
    { apiKeyEnv: "LOCAL_API_KEY" },
    { apiKeyEnv: "LOCAL_API_KEY_2", headersEnv: { "X-Key": "LOCAL_X_KEY" }, queryEnv: { key: "LOCAL_KEY" } },
    { configEnv: { apiKey: "PROVIDER_API_KEY" } },
  ]);
});

test("a header that holds a variable's key among other words is a variable as a whole", async () => {
  const { suite, variables } = await imported(
    posting({ headers: { Authorization: "Token {{ env.MINE }}" } }),
  );

  expect(suite.matrix.backend[0].headersEnv).toEqual({ Authorization: "LOCAL_AUTHORIZATION" });
  expect(variables).toEqual(["LOCAL_AUTHORIZATION"]);
});

test("a provider's delay paces it alone, and a test's name is passed over", async () => {
  const { suite, changes } = await imported({
    providers: [{ id: "http://127.0.0.1:1", delay: 500 }, "echo"],
    evaluateOptions: { maxConcurrency: 3 },
    tests: [{ name: "first", vars: { q: "a" } }],
  });

  expect(suite.matrix.backend).toMatchObject([
    { concurrency: 1, requestsPerMinute: 120 },
    { concurrency: 3 },
  ]);
  expect(changes).toContainEqual(expect.stringContaining('"name" was left out'));
});

test.each([
  ["JSON.parse(output)", { type: "javascript", value: "output.length === 3" }],
  ["JSON.parse(output).list", { type: "javascript", value: "Array.isArray(output)" }],
  ["JSON.parse(output).a", { type: "equals", value: "x", transform: "output.b" }],
])("after the transform %s, the code of %j gets an object", async (transform, assertion) => {
  const { suite } = await imported(asserting(assertion, { options: { transform } }));
  expect(suite.score[0].scorer.parse).toBe(true);
});

// promptfoo takes the first sheet unless told, and digits for a position. The second sheet here is named "1".
test.each([
  ["", ["Oslo", "42"], ["contains", "equals"]],
  ["#1", ["Oslo", "42"], ["contains", "equals"]],
  ["#2", ["second"], ["not"]],
  ["#Prices", ["pens", "ink"], ["ungraded"]],
])("tests come from tests.xlsx%s", async (sheet, questions, scorers) => {
  const { suite, cases } = await imported({
    tests: `file://${join(repository, "fixtures/tables/tests.xlsx")}${sheet}`,
  });

  expect(cases.map(({ q }) => q)).toEqual(questions);
  expect(
    (cases[0].checks ? cases.flatMap(({ checks }) => checks) : suite.score).map(({ use }) => use),
  ).toEqual(scorers);
});

test.each(["suite.yaml", "suite.cases.yaml"])(
  "an existing %s is kept, and nothing is written beside it",
  async (name) => {
    const project = new Project({ "c.yaml": base, [name]: "mine" });

    await expect(importConfiguration(project.path("c.yaml"))).rejects.toThrow(/already exists/);
    expect(project.read(name)).toBe("mine");
    expect(["suite.yaml", "suite.cases.yaml"].filter((file) => existsSync(project.path(file)))).toEqual([
      name,
    ]);
  },
);

test("a prompt that Liquid would read otherwise is rendered into each case", async () => {
  const prompts = ["{% if n %}some{% else %}none{% endif %}"];
  const { suite, cases } = await imported({ prompts, tests: [{ vars: { n: 0 } }, { vars: { n: 1 } }] });
  expect([suite.prompt, ...cases.map(({ prompt }) => prompt)]).toEqual(["{{ prompt }}", "none", "some"]);
});

test("the clouds' providers become their backends, with each setting in the API's own words", async () => {
  const thinking = { type: "enabled", budget_tokens: 1024 };
  const { suite } = await imported({
    providers: [
      { id: "bedrock:us.anthropic.claude-x", config: { region: "us-west-2", max_tokens: 4000, thinking } },
      {
        id: "bedrock:amazon.nova",
        config: { region: "eu-west-1", interfaceConfig: { max_new_tokens: 9, top_p: 0.5 } },
      },
      {
        id: "vertex:gemini-x",
        config: { projectId: "shop", region: "global", systemInstruction: "Be brief" },
      },
      {
        id: "azure:responses:mine",
        config: { apiHost: "shop.localhost", response_format: { type: "json_object" } },
      },
    ],
  });

  expect(suite.matrix.backend).toMatchObject([
    {
      use: "bedrock",
      region: "us-west-2",
      maxTokens: 4000,
      body: { additionalModelRequestFields: { thinking } },
    },
    { use: "bedrock", maxTokens: 9, body: { inferenceConfig: { topP: 0.5 } } },
    {
      use: "vertex",
      project: "shop",
      location: "global",
      body: { systemInstruction: { parts: [{ text: "Be brief" }] } },
    },
    {
      use: "azure",
      api: "responses",
      baseUrl: "https://shop.localhost",
      body: { text: { format: { type: "json_object" } } },
    },
  ]);
});

test("the checks of a retrieval application become the scorers that mean the same", async () => {
  const assert = [
    { type: "context-faithfulness", threshold: 0.8 },
    { type: "context-recall", value: "Oslo", threshold: 0.9 },
    { type: "trajectory:tool-sequence", value: ["search", "read"] },
  ];
  const vars = { q: "a", query: "Where?", context: "In Oslo" };
  const { suite } = await imported({ tests: [{ vars, assert }] }, {}, { grader: "ollama:chat:a" });

  expect(suite.score).toMatchObject([
    { use: "faithfulness", question: "{{ query }}", contexts: "{{ context }}", threshold: 0.8 },
    { use: "transform", config: { reference: "Oslo" }, scorer: { use: "faithfulness", threshold: 0.9 } },
    { use: "trajectory", value: ["search", "read"], match: "in-order" },
  ]);
});

test("the module for the promptfoo package holds no key, and takes no assertion that could pass unseen", async () => {
  const providers = [{ id: "replicate:small", config: { apiKey: key } }];
  const project = new Project({
    "c.yaml": { ...base, providers },
    "d.yaml": { ...base, ...asserting({ type: "guardrails" }) },
  });
  const importing = (name) => importConfiguration(project.path(name), undefined, { viaPromptfoo: true });

  await expect(importing("d.yaml")).rejects.toThrow('"guardrails" has no counterpart');
  expect((await importing("c.yaml")).variables).toEqual(["PROVIDER_APIKEY"]);
  expect(project.read("suite.promptfoo.mjs")).toMatch('"apiKey": "{{ env.PROVIDER_APIKEY }}"');
});

test("meanings that change are reported", async () => {
  const { changes } = await imported({
    mine: 1,
    tests: [{ vars: { q: { a: 1 } } }, { vars: { q: ["a", "b"] } }],
  });

  for (const change of [/"mine" was left out/, /printed as JSON/, /a case for each/, /no assertion/]) {
    expect(changes).toContainEqual(expect.stringMatching(change));
  }
});

test.each([
  ["{% raw %}{{ x }}{% endraw %} {{ a ~ b }}", "{{ x }} AB"],
  ["{% set c = a | lower %}{{ c }}{{ list | join }}{{ list[1] }}", "a122"],
  ["{% if unset or a == 'A' %}yes{% endif %}{% if 'B' in b and not unset %}!{% endif %}", "yes!"],
  ["{{ unset or 'other' }}", "other"],
])("%s renders in Liquid as it does in Nunjucks", (template, expected) => {
  const liquid = toLiquid(template);
  expect(renderTemplate(liquid, { a: "A", b: "B", list: [1, 2], unset: "" })).toBe(expected);
});
