import { fileURLToPath } from "node:url";
import type { SuiteInput } from "../../core/suite/schema.ts";
import { Dice } from "../dice.ts";
import { type Draw, kinds } from "./kinds.ts";

const words = (
  "amber basil cedar delta ember fennel garnet harbor indigo juniper kelp lotus maple nectar olive pepper " +
  "quartz raven saffron tulip umber violet walnut yarrow zephyr birch cobalt dahlia falcon ginger hazel lemon"
).split(" ");

function drawFrom(dice: Dice): Draw {
  const drawn = new Set<string | number>();
  const fresh = <Value extends string | number>(next: () => Value): Value => {
    const value = next();
    if (drawn.has(value)) return fresh(next);
    drawn.add(value);
    return value;
  };

  const number = (): number => fresh(() => dice.between(1000, 9999));
  const letter = (): string => dice.pick([..."abcdefghjkmnpqrstuvwxyz"]);
  return {
    number,
    word: () => fresh(() => dice.pick(words)),
    code: () => `${Array.from({ length: 4 }, letter).join("")}${number()}`,
  };
}

/** Every kind comes once in its first wording, then once in its second, and so on. Sixty tasks use each wording once. */
export function agentTasks(seed: number, count = 60) {
  const dice = new Dice(`agent tasks ${seed}`);
  const all = Object.entries(kinds);
  const rounds = Array.from({ length: Math.ceil(count / all.length) }, (_, round) =>
    all.map(([kind, make]) => {
      const { wordings, says, decoys = [], after = {}, removed = [], ...rest } = make(drawFrom(dice));
      return {
        id: `${kind}-${round + 1}`,
        kind,
        prompt: wordings[round % wordings.length] ?? "",
        ...rest,
        says: says === undefined ? "" : String(says),
        decoys: decoys.map(String),
        after,
        removed,
        changes: [...Object.keys(after), ...removed],
      };
    }),
  );
  return rounds.flat().slice(0, count);
}

/** A suite of the tasks that lacks only its name and matrix. It grades results, so any strategy can take it. */
export function taskSuite(seed: number, count?: number): Omit<SuiteInput, "name" | "matrix"> {
  return {
    cases: agentTasks(seed, count),
    prompt: "{{ prompt }}",
    plugins: [fileURLToPath(new URL("plugin.ts", import.meta.url))],
    workspace: { files: "{{ files }}" },
    // No clock may decide a trial, however busy the machine is.
    limits: { trialSeconds: 86_400 },
    score: [{ use: "outcome" }, { use: "files", absent: "{{ removed }}", only: "{{ changes }}" }],
  };
}
