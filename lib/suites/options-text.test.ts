import { expect, test } from "vitest";
import { optionsText } from "./options-text.ts";

test("a plugin's options are listed with what is required, the choices and the defaults", async () => {
  const text = await optionsText("command");

  expect(text).toContain("  command (required)\n");
  expect(text).toContain('  input (text | json; default: "text")\n      Standard input is');
  expect(text).toContain("  retries (default: 4)\n");
});

test("an option that a template may fill shows its default too", async () => {
  expect(await optionsText("tests")).toContain("  timeoutSeconds (default: 60)\n");
});

test("a name that two kinds share lists both", async () => {
  expect(await optionsText("judge")).toMatch(/among the scorers\n.*among the comparers\n/s);
});

test("a suite's nested keys are listed by their paths", async () => {
  expect(await optionsText("suite")).toContain("  limits.trialSeconds (default: 900)\n");
});

test("an unknown name is refused with the known ones", async () => {
  await expect(optionsText("jugde")).rejects.toThrow(/no plugin is named "jugde".*scorers\n.*equals/s);
});
