import { statSync } from "node:fs";
import { excerpt, exitCodes, ProbeError } from "../../../core/index.ts";
import { noted } from "../../strategies/agent/index.ts";
import { readSession, Session, sessionFile, type Transcript } from "../sessions/index.ts";
import { backendName } from "../timeline/index.ts";
import type { SessionState, Summary } from "./protocol.ts";

/** Where a stored session stands. */

export function stateOf({ pending, unfinished }: Transcript): SessionState {
  return pending ? "paused" : unfinished ? "running" : "idle";
}

export function pendingOf({ pending, entries }: Transcript): Summary["pending"] {
  const place = entries.findLastIndex((entry) => entry.type === "note" && noted(entry, "approval"));
  return pending && { ...pending, approval: place + 1 };
}

/** Reads a session that this process does not hold. If its writer has died, the turn is first marked. */
export async function readStored(id: string): Promise<Transcript> {
  const { transcript } = await readSession(id);
  return (transcript.unfinished && (await markIfAbandoned(id))) || transcript;
}

export async function markIfAbandoned(id: string): Promise<Transcript | undefined> {
  try {
    const session = await Session.open(id);
    session.close();
    return session.transcript;
  } catch (error) {
    if (error instanceof ProbeError && error.exitCode === exitCodes.locked) return undefined;
    throw error;
  }
}

export function fileOf(id: string): { size: number; mtimeMs: number } {
  return statSync(sessionFile(id, "transcript.jsonl"), { throwIfNoEntry: false }) ?? { size: 0, mtimeMs: 0 };
}

export function summaryOf(id: string, transcript: Transcript): Summary {
  const { entries, events, setup, unfinished } = transcript;
  const prompts = events.filter((event) => event.type === "note").filter((note) => noted(note, "prompt"));
  const ends = entries.filter((entry) => entry.type === "turn-end");
  const lastActivity = new Date(fileOf(id).mtimeMs).toISOString();

  return {
    session: id,
    state: stateOf(transcript),
    ended: unfinished ? undefined : ends.at(-1)?.status,
    pending: pendingOf(transcript),
    preview: excerpt(prompts[0]?.text ?? "", 100),
    messages: prompts.length + ends.filter((end) => end.status === "finished" && end.output).length,
    createdAt: entries[0]?.type === "session" ? entries[0].createdAt : lastActivity,
    lastActivity,
    directory: setup?.directory,
    backend: setup && backendName(setup.backend),
  };
}
