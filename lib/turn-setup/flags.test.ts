import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Project } from "../../fixtures/project.ts";
import { setupOf, withBackend } from "./flags.ts";
import { modelCommand } from "./model-command.ts";

beforeEach(() => void vi.stubEnv("PROBE_HOME", new Project({}).root));
afterEach(() => void vi.unstubAllEnvs());

test("a backend's defaults for a strategy reach only that strategy, and go with the backend", async () => {
  const profile = "openai-codex-subscription";
  expect((await setupOf({ profile })).strategy).toEqual({
    use: "agent",
    harnessProfile: "coding_bootstrap_codex",
  });
  expect((await setupOf({ profile, strategy: "mesh" })).strategy).toEqual({ use: "mesh" });

  const local = await withBackend(await setupOf({}), { use: "local" });
  const harnessProfile = "coding_bootstrap_small";
  const backend = '{ use: openai-compatible, baseUrl: "http://127.0.0.1:1/v1", model: m }';
  const setups = [
    local,
    await setupOf({ profile }, local),
    await setupOf({ backend }, local),
    await setupOf({ backend, harnessProfile }, local),
    await withBackend(await setupOf({ harnessProfile: "coding_bootstrap_default" }), { use: "local" }),
  ];
  expect(setups.map(({ strategy }) => strategy.harnessProfile)).toEqual([
    harnessProfile,
    "coding_bootstrap_codex",
    undefined,
    harnessProfile,
    "coding_bootstrap_default",
  ]);
});

test("a backend's own defaults give way to its entry", async () => {
  const entry = { use: "openai-compatible", baseUrl: "http://127.0.0.1:1/v1", model: "m" };
  const streams = async (own) =>
    (await setupOf({ backend: JSON.stringify({ ...entry, ...own }) })).backend.stream;
  expect([await streams({}), await streams({ stream: false })]).toEqual([true, false]);
});

test("the context window follows the backend, unless the person gave one", async () => {
  const backend = '{ use: openai-compatible, baseUrl: "http://127.0.0.1:1/v1", model: m }';
  // Naming the local backend in a flag would download its model.
  const local = await withBackend(await setupOf({ backend }), { use: "local" });
  const chosen = await withBackend(await setupOf({ backend, contextTokens: 4000 }), { use: "local" });
  const setups = [
    local,
    (await modelCommand(local, backend)).setup,
    await setupOf({ backend }, local),
    (await modelCommand(chosen, backend)).setup,
    await setupOf({ backend, contextTokens: 8192 }, local),
  ];
  expect(setups.map(({ strategy }) => strategy.contextTokens)).toEqual([
    8192,
    undefined,
    undefined,
    4000,
    8192,
  ]);
});
