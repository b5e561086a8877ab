import { afterEach, expect, test, vi } from "vitest";
import { Project } from "../../../fixtures/project.ts";
import { Timeline } from "../timeline/index.ts";
import { detectProfile, standingOf } from "./backend.ts";
import { footerOf } from "./panel/footer.ts";

// A stand-in, so that this file can call no address at all.
const examine = vi.hoisted(() => vi.fn());
vi.mock("../doctor/examine.ts", () => ({ examine }));

afterEach(() => {
  vi.unstubAllEnvs();
  examine.mockReset();
});

function home(files = {}, key = "") {
  vi.stubEnv("PROBE_HOME", new Project(files).root);
  vi.stubEnv("PROBE_OPENAI_API_KEY", key);
}

const codex = "openai-codex-subscription";
const signedIn = {
  "auth/openai-codex.json": { refresh: "made-up-refresh", access: "made-up-access", expires: 1 },
};
const key = "sk-made-up-0123456789abcdef";

test.each([
  ["a sign-in", signedIn, "", "ready", codex],
  ["a key and no local server", {}, key, "problem", codex],
  ["a key and a local server", {}, key, "ready", undefined],
  ["nothing", {}, "", "problem", undefined],
  [
    "a default of the user's",
    { ...signedIn, "profiles.yaml": { default: "own" } },
    key,
    "problem",
    undefined,
  ],
])("the backend that is chosen with %s", async (_, files, key, state, profile) => {
  home(files, key);
  examine.mockResolvedValue({ state });
  expect(await detectProfile({})).toBe(profile);
  expect(await detectProfile({ serverPort: "1" })).toBeUndefined();
});

test("a hosted backend is not called until a check is asked for, and a key shows as a badge", async () => {
  home({}, key);
  const hosted = { use: "openai-compatible", baseUrl: "https://10.models.invalid/v1", model: "m" };
  expect(await standingOf(hosted)).toMatchObject({ state: "unchecked" });
  const { route } = await standingOf({ use: "codex" });
  expect(examine).not.toHaveBeenCalled();

  const setup = { backend: { use: "codex" }, strategy: { use: "agent" }, directory: "/app" };
  expect(footerOf({ setup, route, usage: new Timeline().usage, rlm: "auto" }, 80)).toContain("api key");

  await standingOf(hosted, true);
  await standingOf({ ...hosted, baseUrl: "http://100.88.7.9:8080/v1" });
  expect(examine).toHaveBeenCalledTimes(2);
});
