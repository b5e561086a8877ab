/**
 * The page at /chat and /chat/:sessionId. It is a chunk of its own, and stays mounted as the id changes.
 *
 * - Its styles go in chat.css, which is always loaded, so scope them. Colours and common parts are in
 *   html/client/styles/base.css. The page draws its own `<main>`, under a bar that is `var(--bar)` high.
 * - ../router.ts has `navigate` and `useTitle`. A plain `<a href="/...">` navigates without a reload.
 * - ../api.ts has `api(path, body?)` and `useApi(path)`. The cookie signs them, and any `EventSource`, in.
 * - What is reached through `import()` loads on demand.
 */
import type { JSX } from "preact";
import { useTitle } from "../router.ts";

export default function ChatPage({ sessionId }: { sessionId?: string }): JSX.Element {
  useTitle("Chat");
  return <main>{sessionId}</main>;
}
