/**
 * The server's half of the chat. Only `probe web` mounts it.
 *
 * - `addChatFlags` adds to `probe web`, whose parsed flags come back as `context.flags`. `probe view` loads this
 *   file too, so import what is heavy inside `mountChat`.
 * - `app.route({ method, path, summary, params, query, body, mostBytes, response, errors }, answer)` declares a
 *   route from zod schemas, behind every guard, and lists it in /openapi.yaml. `answer` returns JSON or a Response.
 * - Throw `HttpError(status, message, more)` of server/errors.ts, or any `ProbeError`, for the JSON error shape.
 * - `app.stream(context, ({ send, close, signal }) => ...)` answers with server-sent events, within their limits.
 * - `app.pages(paths, label)` serves the client at those addresses, and `app.onClose(hook)` runs at shutdown.
 * - A response that sets its own Content-Security-Policy keeps it. The usual one is in server/guards.ts.
 * - Tests use fixtures/web.ts.
 */
import type { Command } from "commander";
import type { WebApp } from "../server/web-app.ts";

export type ChatFlags = object;

export interface ChatContext {
  /** The real path of the code base. */
  folder: string;
  flags: ChatFlags;
  env: NodeJS.ProcessEnv;
}

export function addChatFlags(_command: Command): void {}

export async function mountChat(app: WebApp, _context: ChatContext): Promise<void> {
  app.pages(["/chat", "/chat/:sessionId"], "Chat");
}
