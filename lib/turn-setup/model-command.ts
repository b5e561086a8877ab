import { InputError } from "../../core/errors.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { ambientDefinition } from "../ambient-registry.ts";
import { backendProfiles, resolveBackend } from "../profiles/index.ts";
import { backendName } from "../timeline/index.ts";
import { TurnRunner, type TurnSetup } from "../turn-runner.ts";
import { withBackend } from "./flags.ts";

/** A name is a profile's if there is one, then a backend's with its model, and else a model of the backend in use. */
export async function backendNamed(name: string, { label, ...current }: Entry): Promise<Entry> {
  if (backendProfiles().profiles.has(name)) return resolveBackend({ profile: name });

  const [, use = ""] = /^([\w-]+):/.exec(name) ?? [];
  if (name.startsWith("{") || (await ambientDefinition("backends", use)))
    return resolveBackend({ backend: name });
  if (/\s/.test(name)) throw new InputError("/model takes one name: a model, a profile or BACKEND:MODEL");
  return resolveBackend({ model: name }, current);
}

/** Answers `/model`: gives the set-up for the next turns, and what to tell the person. Refuses one that cannot run. */
export async function modelCommand(
  setup: TurnSetup,
  name: string,
): Promise<{ setup: TurnSetup; text: string }> {
  const about = (backend: Entry): string => `${backendName(backend)}, on ${backend.use}`;
  if (!name) {
    const profiles = [...backendProfiles().profiles.keys()].join(", ");
    return { setup, text: `The model is ${about(setup.backend)}.\nThe profiles are ${profiles}.` };
  }

  const entry = await backendNamed(name, setup.backend);
  const changed = await withBackend(setup, entry);
  await TurnRunner.check(changed);
  return { setup: changed, text: `From the next turn, the model is ${about(entry)}.` };
}
