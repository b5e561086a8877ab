import { afterAll, expect, test, vi } from "vitest";

/** Loads modules afresh, as if on Windows: with its paths, and its name for the platform. */
async function onWindows<Loaded>(load: () => Promise<Loaded>): Promise<Loaded> {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  const { win32 } = await import("node:path");
  vi.resetModules();
  vi.doMock("node:path", () => ({ ...win32 }));
  return load().finally(() => platform.mockRestore());
}

afterAll(() => {
  vi.doUnmock("node:path");
  vi.resetModules();
});

test("a baseline that was graded on Linux has the same grading on Windows", async () => {
  const scorer = (module: string) => [{ use: "python", function: { module }, pattern: "\\d" }];
  const linux = await import("./sources/grading.ts");
  const windows = await onWindows(() => import("./sources/grading.ts"));

  expect(windows.gradingOf(scorer("C:\\bot\\checks\\a.py"), "C:\\bot")).toEqual(
    linux.gradingOf(scorer("/srv/bot/checks/a.py"), "/srv/bot"),
  );
});

test("on Windows, stored paths have slashes, and a folder joins the search path that is there", async () => {
  const { slashedPath, withSearchPath } = await onWindows(() => import("./systems.ts"));

  expect(slashedPath("C:\\bot", "C:\\bot\\checks\\a.py")).toBe("checks/a.py");
  expect(withSearchPath({ Path: "C:\\a;C:\\b" }, (folders) => ["C:\\venv", ...folders])).toEqual({
    Path: "C:\\venv;C:\\a;C:\\b",
  });
});
