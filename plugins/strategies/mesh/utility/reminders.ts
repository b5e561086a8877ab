import { existsSync } from "node:fs";
import { z } from "zod";
import { type Capability, defineEffect, requireSame } from "../contracts.ts";
import { Artifacts } from "../state/artifacts.ts";
import { Store, stateFile } from "../state/store.ts";
import { addItem, type Item, itemText, localTime, readList } from "./lists.ts";

const params = z
  .strictObject({
    text: itemText,
    inMinutes: z.number().positive().max(5_000_000).optional(),
    at: z.iso
      .datetime({ local: true, offset: true })
      .optional()
      .describe("a local time, as in 2030-01-31T09:30"),
  })
  .refine(({ inMinutes, at }) => !inMinutes !== !at, "give either inMinutes or at");

export function reminderTool(store: Store): Capability {
  function dueOf({ inMinutes = 0, at }: z.output<typeof params>): number {
    const now = store.now();
    const due = at ? Date.parse(at) : now + Math.ceil(inMinutes * 60_000);
    if (due <= now) throw new Error(`${at} has passed: it is ${localTime(now)}`);
    return due;
  }

  return defineEffect({
    intent: "set_reminder",
    pool: "lists",
    internal: true,
    description: "Remind the user of something, once",
    params,
    risk: () => "write",
    propose(asked) {
      dueOf(asked);
      return asked;
    },
    verify: requireSame,
    commit: (proposal) =>
      store.transaction(() =>
        addItem(new Artifacts(store), "reminders", { text: proposal.text, due: dueOf(proposal) }),
      ),
  });
}

const dueBetween = (store: Store, from: number, until: number): Item[] =>
  readList(new Artifacts(store), "reminders").items.filter(({ due = 0 }) => from < due && due <= until);

const announce = ({ text, due = 0 }: Item): string => `Reminder for ${localTime(due)}: ${text}`;

/** The reminders that have come due and that nobody has been told of. Whoever takes one must show it. */
export function takeDue(store: Store): string[] {
  return store.transaction(() => {
    const now = store.now();
    const due = dueBetween(store, store.setting<number>("remindedUntil") ?? 0, now);
    if (due.length > 0) store.set("remindedUntil", now);
    for (const { number, text } of due) store.log("reminder", `#${number}`, text.slice(0, 300));
    return due.map(announce);
  });
}

function withStore(folder: string, read: (store: Store) => string[]): string[] {
  if (!existsSync(stateFile(folder))) return [];
  const store = new Store(stateFile(folder));
  try {
    return read(store);
  } finally {
    store.close();
  }
}

/** For a surface that waits between turns. */
export const takeDueIn = (folder: string): string[] => withStore(folder, takeDue);

/** Those of the last hour, told or not. For a page, which nobody may be looking at. */
export const recentlyDueIn = (folder: string): string[] =>
  withStore(folder, (store) => dueBetween(store, store.now() - 3_600_000, store.now()).map(announce));
