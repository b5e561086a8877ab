import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Project } from "../../../../fixtures/project.ts";
import { chatWire } from "../../../../fixtures/wires/chat.ts";
import { startStandIn } from "../../../../lib/conformance/index.ts";
import { evaluate } from "../../../../lib/evaluate/evaluate.ts";
import { importConfiguration } from "./write.ts";

/** What imported suites report when they run. */

const echoing = { prompts: ["{{ q }}"], providers: ["echo"] };
const has = (value, more = {}) => ({ type: "contains", value, ...more });

async function importing(config, choices = {}) {
  const project = new Project({ "c.yaml": config });
  const { suite, unsettled } = await importConfiguration(project.path("c.yaml"), undefined, choices);
  let runs = 0;
  const run = async (changes = {}) => {
    project.write("suite.yaml", { ...parse(project.read("suite.yaml")), ...changes });
    return (await evaluate(suite, { out: project.path(`run-${runs++}`), page: false })).report;
  };
  return { run, unsettled };
}

test("a partial suite passes no gate until it is settled, and a case with a missing check never passes", async () => {
  const tests = [
    { vars: { q: "a" }, assert: [has("a")] },
    { vars: { q: "ab" }, assert: [has("a"), { type: "perplexity" }] },
    "file://absent.csv",
  ];
  const { run, unsettled } = await importing(
    { ...echoing, providers: ["echo", "replicate:small"], tests },
    { partial: true },
  );
  expect(unsettled.join()).toMatch(/absent\.csv.*replicate:small.*"perplexity"/);

  const partial = await run({ gate: { minPassRate: 0.1 } });
  expect(partial.gate.result).toBe("unknown");
  expect(partial.cells).toMatchObject([{ passed: 1, failed: 0, unsupported: 1 }]);
  expect((await run({ unsettled: [] })).gate.result).toBe("passed");
});

test("under --partial, a test that lost a check, a threshold or its provider is not passed by what is left", async () => {
  const whole = { vars: { q: "a" }, assert: [has("a")] };
  const tests = [
    {},
    { asserts: [has("b")] },
    { vars: { q: "a", assert: [has("b")] } },
    { assert: [has("a"), "file://absent.yaml"] },
    { assert: [{ type: "javascript", value: "0.2", treshold: 0.5 }] },
    { provider: "replicate:small" },
  ].map((change, index) => ({ ...whole, description: `test ${index}`, ...change }));

  const { run } = await importing({ ...echoing, tests }, { partial: true });
  expect((await run()).cells).toMatchObject([{ passed: 1, failed: 0, unsupported: 5 }]);
});

test("a named metric counts every test that names it, once or twice, in a set or by a variable", async () => {
  const wrong = has("z", { metric: "tone" });
  const tests = [
    [has("a", { metric: "tone" }), has("a", { metric: "tone" })],
    [wrong],
    [{ type: "assert-set", assert: [wrong] }],
    [has("z", { metric: "{{ kind }}" })],
  ].map((assert, index) => ({ vars: { q: `a${index}`, kind: "tone" }, assert }));

  const { metrics } = await (await importing({ ...echoing, tests })).run();
  expect(metrics.find(({ name }) => name === "tone").cells[0].value).toBe(0.25);
});

test("named metrics are the means that promptfoo shows, and derived ones are formulas over their totals", async () => {
  const { run } = await importing({
    ...echoing,
    derivedMetrics: [
      { name: "twice", value: "tone * 2 / __count" },
      { name: "misspelt", value: "tune + 1" },
    ],
    tests: [
      { vars: { q: "a" }, assert: [has("a", { metric: "tone" }), has("b", { metric: "tone" })] },
      {
        vars: { q: "b" },
        assert: [
          { type: "javascript", value: "0.25", metric: "tone" },
          has("z", { metric: "rare", weight: 0 }),
        ],
      },
      { vars: { q: "c" }, assert: [has("c", { metric: "tone" })] },
    ],
  });
  const { metrics, sections } = await run();

  const figure = (wanted) => metrics.find(({ name }) => name === wanted)?.cells[0].value;
  expect([figure("tone"), figure("rare")]).toEqual([expect.closeTo(1.75 / 3), 0]);
  expect(sections[0].tables[0].rows).toEqual([["echo", 1.167, "unknown"]]);
});

test("promptfoo's simulated user becomes the suite's, and checks see the whole conversation", async () => {
  const { origin, requests, close } = await startStandIn((request) =>
    chatWire.reply({ text: request.body.model === "seller" ? "Booked" : "A ticket" }, request),
  );
  onTestFinished(close);
  const model = (name) => ({
    id: `openai:chat:${name}`,
    config: { apiBaseUrl: origin, apiKeyRequired: false },
  });

  const { run } = await importing({
    prompts: ["You sell tickets"],
    providers: [model("seller")],
    defaultTest: {
      provider: { id: "promptfoo:simulated-user", config: { maxTurns: 1 } },
      options: { provider: model("user") },
    },
    tests: [
      {
        vars: { instructions: "Fly to Oslo" },
        assert: [{ type: "equals", value: "User: A ticket\n---\nAssistant: Booked" }],
      },
    ],
  });

  expect((await run()).cells).toMatchObject([{ passed: 1 }]);
  expect(requests.find(({ body }) => body.model === "seller").body.messages[0].content).toBe(
    "You sell tickets",
  );
});

test("code that makes tests is run by the suite, and never by the import", async () => {
  const project = new Project({
    "c.yaml": {
      prompts: ["{{ q }}{{ range(1) | join }}", "{{ q }}"],
      providers: ["echo"],
      defaultTest: { options: { transformVars: "({ q: require('fs').readFileSync(vars.path, 'utf8') })" } },
      tests: "file://t.jsonl",
    },
  });
  const write = (...assert) =>
    project.write("t.jsonl", JSON.stringify({ vars: { path: project.path("q") }, assert }));
  write(has("a0"));
  const { suite } = await importConfiguration(project.path("c.yaml"), project.path("out"));
  const run = async (q) => {
    project.write("q", q);
    return (await evaluate(suite, { out: project.path(`run-${q}`), page: false })).report.cells[0].passed;
  };
  expect([await run("a"), await run("b")]).toEqual([1, 0]);

  write(has("c"), { type: "perplexity" });
  await expect(run("c")).rejects.toThrow(/t\.jsonl:1: the assertion "perplexity"/);
});

test("an image's URL is downloaded for the trial, and what is no image is an error", async () => {
  const server = await startStandIn((request) => {
    if (request.method === "POST") return chatWire.reply({ text: "ok" }, request);
    return { headers: { "content-type": request.url.slice(1) }, pieces: ["GIF89a"] };
  });
  onTestFinished(server.close);
  const content = [{ type: "image_url", image_url: { url: "{{ url }}" } }];
  const { run } = await importing({
    prompts: [JSON.stringify([{ role: "user", content }])],
    providers: [{ id: "openai:m", config: { apiBaseUrl: server.origin, apiKey: "none" } }],
    tests: [
      {
        vars: { url: ["image/gif", "text/plain"].map((type) => `${server.origin}/${type}`) },
        assert: [has("ok")],
      },
    ],
  });
  expect(server.requests).toEqual([]);

  expect((await run()).cells).toMatchObject([{ passed: 1, errors: 1 }]);
  const posted = server.requests.filter(({ method }) => method === "POST");
  expect(posted.map(({ body }) => body.messages[0].content.at(-1).image_url.url)).toEqual([
    `data:image/gif;base64,${btoa("GIF89a")}`,
  ]);
});
