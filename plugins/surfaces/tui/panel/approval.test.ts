import { expect, test, vi } from "vitest";
import { Approval } from "./approval.ts";

const call = { id: "a", name: "shell", arguments: JSON.stringify({ command: "echo hi\rrm\u200b x" }) };

test("only a yes that is typed whole, after the call was shown, approves", async () => {
  const armed = vi.fn();
  const approval = new Approval({ call, risk: "write", approval: 1 }, armed);
  const answer = (text) => approval.read({ name: "text", text }) ?? approval.read({ name: "enter" });

  expect(answer("y")).toBe("typing");
  expect(approval.lines(60, 10).join()).toContain("echo hi\\u000drm\\u{200b} x");
  expect(answer("y")).toBe("typing");
  expect(approval.read({ name: "enter" })).toBeUndefined();

  await vi.waitUntil(() => armed.mock.calls.length > 0, 60_000);
  expect(approval.read({ name: "paste", text: "y\n" })).toBe("typing");
  expect(["okay", "yes, but", "n", "y"].map(answer)).toEqual([undefined, undefined, "reject", "approve"]);
});
