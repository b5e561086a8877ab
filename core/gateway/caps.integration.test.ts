import { rmSync, statSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { chunkEvent, startChatServer } from "../../fixtures/chat-server.ts";
import { inlinePlugin, numberedSuite, Project } from "../../fixtures/project.ts";
import { evaluate } from "../../lib/evaluate/evaluate.ts";
import { resume } from "../../lib/evaluate/resume.ts";

// A retry's wait changes nothing that is billed.
vi.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const price = { input: 2, output: 50 };
/** What the stand-in writes when it is sent no limit, and the most that it takes as one. */
const ceiling = 128_000;

const step = fc.record({
  kind: fc.constantFrom(
    ...["short", "short", "longest", "no usage", "states cost", "too many cached", "dies", "hangs up"],
    ...["throttles", "has little room", "needs to think"],
  ),
  kill: fc.nat(5).map((roll) => roll === 0),
});
const story = fc.record({
  steps: fc.array(step, { minLength: 8, maxLength: 30 }),
  maxCost: fc.constantFrom(0.05, 0.3, 0.5, 1, 3),
  maxCalls: fc.integer({ min: 3, max: 30 }),
  maxTokens: fc.constantFrom(undefined, undefined, 500, 3000),
  concurrency: fc.integer({ min: 1, max: 8 }),
});

/** Plays one step as a stand-in provider. Its bill is reckoned from the request alone, and not by Probe's code. */
function play(kind, body, response) {
  const allowed = body.max_tokens ?? ceiling;
  const input = Math.ceil(JSON.stringify(body.messages).length / 3);
  const bill = (output) => (input * price.input + output * price.output) / 1e6;
  const refusal = (status, message) => ({ billed: 0, reply: { status, body: { error: { message } } } });
  const usage = { input, output: Math.min(20, allowed) };

  if (kind === "throttles") return refusal(429, "slow down");
  if (kind === "has little room" && allowed > 900) return refusal(400, "max_tokens is too large");
  if (kind === "needs to think" && allowed <= 6000)
    return refusal(400, "`max_tokens` must be greater than `thinking.budget_tokens`");
  if (kind === "no usage") return { billed: bill(allowed), reply: { content: "ok", usage: null } };
  if (kind === "longest" || kind === "needs to think") {
    const reply = { content: "ok", finish: "length", usage: { input, output: allowed } };
    return { billed: bill(allowed), reply };
  }
  if (kind === "too many cached") usage.cachedInput = input + 1;
  if (kind === "states cost") {
    const choices = [{ index: 0, delta: { content: "ok" }, finish_reason: "stop" }];
    const stated = { prompt_tokens: input, completion_tokens: usage.output, cost: bill(usage.output) };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ choices, usage: stated })}\n\ndata: [DONE]\n\n`);
    return { billed: stated.cost };
  }
  if (kind !== "dies" && kind !== "hangs up")
    return { billed: bill(usage.output), reply: { content: "ok", usage } };

  if (kind === "hangs up") response.destroy();
  else {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(chunkEvent({ content: "so far" }), () => response.destroy());
  }
  return { billed: bill(allowed) };
}

test("no sequence of replies, faults and kills passes a cap or hides a call", async () => {
  const project = new Project();
  vi.stubEnv("PROBE_HOME", project.path("home"));
  const [out, record] = [project.path("run"), project.path("run/trials.jsonl")];
  const seen = { sittings: 0, kills: 0, capped: 0 };

  const property = fc.asyncProperty(story, async ({ steps, maxTokens, concurrency, ...caps }) => {
    const server = { calls: 0, billed: 0 };
    let sitting = new AbortController();
    let recordAtKill: number | undefined;
    const { baseUrl, close } = await startChatServer((body, { headers, response }) => {
      // A process that had been killed would not have sent this.
      if (recordAtKill !== undefined || headers.authorization !== `Bearer ${process.env.SITTING_KEY}`)
        return { status: 503 };

      const { kind, kill } = steps[server.calls++] ?? { kind: "short" };
      const { billed, reply } = play(kind, body, response);
      server.billed += billed;
      if (kill) {
        recordAtKill = statSync(record).size;
        sitting.abort();
      }
      return reply;
    });

    const backend = {
      use: "openai-compatible",
      baseUrl,
      model: "scripted",
      stream: true,
      apiKeyEnv: "SITTING_KEY",
      price,
      maxTokens,
    };
    project.write("suite.yaml", numberedSuite(25, backend, { plugins: [inlinePlugin] }));
    // Each sitting has a key of its own, by which the server knows a late request of the one before.
    const options = () => {
      vi.stubEnv("SITTING_KEY", `made-up-key-${++seen.sittings}-of-a-sitting`);
      return { executor: { use: "inline" }, concurrency, page: false, signal: sitting.signal };
    };
    try {
      let { report } = await evaluate(project.path("suite.yaml"), { ...options(), ...caps, out });
      for (let resumed = false; recordAtKill !== undefined || !resumed; resumed = true) {
        // A kill leaves the record as it was at that moment.
        if (recordAtKill !== undefined) truncateSync(record, recordAtKill);
        seen.kills += Number(recordAtKill !== undefined);
        [recordAtKill, sitting] = [undefined, new AbortController()];
        ({ report } = await resume(out, options()));
      }

      seen.capped += Number(report.stopped?.includes("--max-cost") ?? false);
      expect(server.billed).toBeLessThanOrEqual(caps.maxCost * (1 + 1e-9));
      expect(server.calls).toBeLessThanOrEqual(caps.maxCalls);
      expect(report.cells[0].spend.calls).toBeGreaterThanOrEqual(server.calls);
    } finally {
      await close();
      rmSync(out, { recursive: true, force: true });
    }
  });

  await fc.assert(property, { seed: 17, numRuns: 40, endOnFailure: true });
  expect(Math.min(seen.kills, seen.capped)).toBeGreaterThan(10);
});
