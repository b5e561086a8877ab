import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { loadDetail } from "../../core/record/folder.ts";
import { Project } from "../../fixtures/project.ts";
import { storingLargeOutputs } from "./large-outputs.ts";

// Pairs of surrogates fall across the cuts between pieces.
const text = 'a😀"\n\\'.repeat(200_000);
const detail = { output: text, events: [{ type: "model-reply", reply: { content: `${text}!` } }] };
const figures = { marks: ["truncated"], latencyMs: 5 };

test("a thread stores a large output itself, and sends only its digest", async () => {
  const [project, saveOutput] = [new Project({}), vi.fn()];
  await storingLargeOutputs({ saveOutput }, project.root).saveOutput(7, { ...figures, ...detail });

  const [[job, { blob, ...sent }]] = saveOutput.mock.calls;
  expect([job, sent]).toEqual([7, figures]);
  expect(loadDetail(project.root, { blob })).toEqual(detail);
  expect(readdirSync(project.path("blobs"))).toEqual([blob]);
});

test("an output that the thread cannot store is sent whole", async () => {
  const [project, saveOutput] = [new Project({ blobs: "a file in the way" }), vi.fn()];
  await storingLargeOutputs({ saveOutput }, project.root).saveOutput(7, { ...figures, ...detail });

  expect(saveOutput.mock.calls[0][1].output).toBe(text);
});
