import { test } from "vitest";
import { inTurn, planOf } from "../../../../fixtures/mesh-session.ts";
import { Project, serve } from "../../../../fixtures/project.ts";
import { Terminal } from "../../../../fixtures/terminal.ts";

test("a reminder reaches a chat that is only waiting", async () => {
  const project = new Project();
  const { backend } = await serve(
    inTurn(planOf([["set_reminder", { text: "Tea is ready", inMinutes: 0.02 }]])),
  );
  const flags = ["--strategy", "mesh", "--backend", JSON.stringify(backend)];
  const terminal = new Terminal(project, ["chat", ...flags]);
  await terminal.waitFor("/help lists the commands");

  await project.probe("exec", ...flags, "--allow", "write", "remind me");
  await terminal.waitFor(/Reminder for .*: Tea is ready/);
});
