import { expect, onTestFinished, test } from "vitest";
import { Project } from "../../fixtures/project.ts";
import { chatWire } from "../../fixtures/wires/chat.ts";
import { messagesWire } from "../../fixtures/wires/messages.ts";
import { startStandIn } from "../conformance/index.ts";
import { estimate } from "../evaluate/estimate.ts";
import { evaluate } from "../evaluate/evaluate.ts";

const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];
const suiteWith = (backend, cases) => ({
  cases,
  prompt: "Hi",
  matrix: { backend: [backend].flat() },
  score: [{ use: "contains", value: "ok" }],
});

test("each call has its own case's settings and body, as their fields' types", async () => {
  const server = await startStandIn((request) =>
    (request.url.endsWith("/messages") ? messagesWire : chatWire).reply({ text: "ok" }, request),
  );
  onTestFinished(server.close);
  const shared = { baseUrl: server.origin, model: "m", temperature: "{{ t }}", maxTokens: "{{ most }}" };
  const body = { top_p: "{{ p | default: 0.5 }}", tools: "{{ tools }}", user: "{{ id }}" };
  const project = new Project({
    "c.csv": `id,t,most,p,tools\n1,0.25,7,0.9,"${JSON.stringify(tools).replaceAll('"', '""')}"\n2,,9,,\n`,
    "suite.yaml": suiteWith(
      ["openai-compatible", "anthropic"].map((use) => ({ use, label: use, ...shared, body })),
      "c.csv",
    ),
  });
  await evaluate(project.path("suite.yaml"), { out: project.path("run"), page: false });

  const sent = server.requests
    .map(({ body }) => [body.user, body.temperature, body.max_tokens, body.top_p, body.tools])
    .sort();
  const [first, second] = [
    ["1", 0.25, 7, 0.9, tools],
    ["2", undefined, 9, 0.5, undefined],
  ];
  expect(sent).toEqual([first, first, second, second]);
});

test.each([
  [{ baseUrl: "http://127.0.0.1:1/{{ v }}" }, "a", "baseUrl: a case cannot choose this"],
  [{ model: "{{ v }}" }, "a", "model: a case cannot choose this"],
  [{ apiKeyEnv: "{{ v }}" }, "HOME", "apiKeyEnv: a case cannot choose this"],
  [{ body: "{{ v }}" }, { top_p: 1 }, "body: a case cannot choose this"],
  [{ body: { tools: "{{ v }}" } }, [{ type: "mcp" }], "cannot have the server run a tool"],
  [{ body: { best_of: "{{ v }}" } }, 5, "changes how a call is billed"],
  [{ temperature: "{{ v }}" }, "warm", "temperature: expected number"],
  [{ temperature: "{{ absent }}" }, 1, "no value for {{ absent }}"],
])("%j is refused before any call", async (options, v, message) => {
  const backend = { use: "openai-compatible", baseUrl: "http://127.0.0.1:1", model: "m", ...options };
  const project = new Project({ "suite.yaml": suiteWith(backend, [{ v }]) });
  await expect(estimate(project.path("suite.yaml"))).rejects.toThrow(message);
});
