import pLimit from "p-limit";
import { isObject } from "../../../core/json.ts";
import type { ApprovalRequest } from "../../../core/plugin/context.ts";
import type { ToolCall } from "../../../core/plugin/model.ts";
import type { Workspace } from "../../../core/plugin/workspace.ts";
import { decideApproval, failCall, interruption } from "../../../lib/agent/approval.ts";
import type { ApprovalDecision } from "../../../lib/agent/notes.ts";
import { isUnreadable, parseJson } from "../../../lib/transport/index.ts";
import { diffOfPatch } from "../../../lib/workspace-files/apply-patch.ts";
import type { ToolStep } from "./conversation.ts";
import { objection } from "./guards.ts";
import { recordingChanges } from "./undo/record.ts";
import type { AgentWork } from "./work.ts";

const readsAtOnce = 8;

/**
 * Settles the calls of the last reply. Read-only calls that stand together run at once; any other runs alone, in
 * its place. Stops at a call that must wait for approval, and returns it.
 */
export async function runCalls(work: AgentWork): Promise<ApprovalRequest | undefined> {
  const { toolbox } = work.equipment;
  const { signal } = work.limits;
  const limit = pLimit(readsAtOnce);
  const reads: ToolCall[] = [];
  const runReads = (): Promise<unknown> =>
    Promise.all(reads.splice(0).map((call) => limit(() => toolbox.call(call, signal))));

  for (const step of work.conversation.pending) {
    const { call } = step;
    if (step.started) {
      abandon(work, step);
      continue;
    }

    if (work.options.harnessProfile.guards.oneCall && step !== work.conversation.steps[0]) {
      failCall(
        work.trial,
        call,
        "only the first call of a reply runs. Make this one again if you still need it",
      );
      continue;
    }

    if (isUnreadable(call)) {
      work.trial.emit({ type: "tool-call", ...call });
      failCall(
        work.trial,
        call,
        "your tool call could not be read, so nothing ran. Make it as a call, with valid JSON",
      );
      continue;
    }

    // A call with no risk is one that cannot run, and the toolbox records why.
    const risk = await toolbox.riskOf(call);
    const isRead = risk === undefined || risk === "read-only";
    if (!isRead) await runReads();
    signal.throwIfAborted();

    const decision = risk && (await decide(work, { call, risk }));
    if (risk && decision === "paused") return { call, risk };
    if (decision === "refused") continue;
    if (isRead) reads.push(call);
    else await recordingChanges(work, call, () => toolbox.call(call, signal));
  }

  await runReads();
  return undefined;
}

/** Closes a call that an earlier turn left open. A call that had started never runs again. */
export function abandon({ trial }: AgentWork, { call, started }: ToolStep): void {
  failCall(trial, call, started ? interruption : "the call did not run, because the turn ended first");
}

function decide(work: AgentWork, request: ApprovalRequest): Promise<ApprovalDecision> {
  const { workspace, unconfined, declared, relabelled } = work.equipment;
  return decideApproval(work.trial, work.options, request, {
    objection: objection(work, request),
    confined: declared.has(request.call.name) || (workspace?.throwaway && !unconfined.has(request.call.name)),
    details: async () => (relabelled.includes(request.call.name) ? {} : detailsOf(request.call, workspace)),
  });
}

async function detailsOf(
  call: ToolCall,
  workspace: Workspace | undefined,
): Promise<Pick<ApprovalRequest, "diff" | "always">> {
  const input = parseJson(call.arguments);
  if (call.name === "apply_patch" && workspace) return { diff: await diffOfPatch(input, workspace) };
  if (call.name !== "shell" || !isObject(input)) return {};

  const { grantFor } = await import("../../../lib/sandbox/shell-grant.ts");
  return { always: grantFor(String(input.command)) };
}
