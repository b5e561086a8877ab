import { existsSync } from "node:fs";
import { canonicalJson } from "../../core/digest.ts";
import { withSettings } from "../../core/gateway/gateway.ts";
import { replyKeys } from "../../core/gateway/model-call.ts";
import { defaults } from "../../core/plugin/catalogue.ts";
import type { Message } from "../../core/plugin/model.ts";
import type { StoredCase } from "../../core/record/case-index.ts";
import type { Cell } from "../../core/suite/schema.ts";
import { renderTemplate } from "../../core/suite/template.ts";
import { chatOf } from "../conversations/prompt.ts";
import { cacheOf } from "../sources/cache-keys.ts";
import { cacheFile } from "../sources/reply-cache.ts";
import type { Preflight } from "./preflight.ts";

/** What a dry run can tell of the cache. */
export interface CachedTrials {
  /** How many of the case's repeats the cache would answer. */
  count(cell: Cell, stored: StoredCase): number;
  close(): void;
}

/** Only a trial that sends its prompt as it is has a request that is known without running anything. */
function isPlain({ strategy: { label: _, ...strategy }, persona, user }: Cell): boolean {
  return !persona && !user && canonicalJson(strategy) === canonicalJson({ use: defaults().strategy });
}

function messagesOf({ prompt, system = "" }: Cell, { values }: StoredCase): Message[] {
  const asked = chatOf(prompt, values) ?? [{ role: "user", content: renderTemplate(prompt, values) }];
  const content = renderTemplate(system, values);
  return content ? [{ role: "system", content }, ...asked] : asked;
}

export async function cachedTrials(
  { loaded: { registry, cases }, placed: suite, check }: Preflight,
  notice: (text: string) => void,
): Promise<CachedTrials | undefined> {
  const { directory } = suite;
  const without = [suite.file, cases, ...(suite.reading?.files ?? [])].filter(
    (path) => typeof path === "string",
  );
  const { cacheKeys, openCache } = await cacheOf(
    { cache: true, check, suite, notice },
    { registry, directory, without },
  );
  // A dry run writes nothing, and opening the cache would make its file.
  const cache = existsSync(cacheFile()) ? openCache?.() : undefined;
  if (!cache) return undefined;

  const backends = new Map(
    suite.cells
      .filter((cell) => isPlain(cell) && !cell.revision)
      .map((cell) => [cell, check.backends.get(canonicalJson(cell.backend))]),
  );
  return {
    count(cell, stored) {
      const backend = backends.get(cell);
      const files = backend && cacheKeys[backend.id];
      if (!backend || typeof files !== "string") return 0;

      const messages = messagesOf(cell, stored);
      const { id, values } = stored;
      const own = backend.varying?.fill(values);
      return [...Array(suite.repeats).keys()].filter((repeat) => {
        const request = withSettings({ messages }, own?.settings ?? backend.settings, repeat);
        request.options = own?.filled;
        const trial = { case: { id, values }, repeat, directory };
        return cache.read(replyKeys(backend.identity + files, request, trial, new Map()));
      }).length;
    },
    close: () => cache.close(),
  };
}
