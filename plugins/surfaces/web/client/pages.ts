import type { ComponentType } from "preact";

/** A page is given the values of its address's `:names`. */
export type Page = ComponentType<Record<string, string>>;

export interface PageEntry {
  paths: string[];
  load(): Promise<{ default: ComponentType<never> }>;
}

/** The server names the same addresses, with `app.pages`. */
export const pages: PageEntry[] = [
  { paths: ["/chat", "/chat/:sessionId"], load: () => import("./chat/index.tsx") },
];
