import { resolve } from "node:path";
import yaml from "yaml";
import { type Entry, literally, type TurnSetup } from "../../../core/index.ts";
import { asWritten } from "../exec/index.ts";

/** A suite with no cases yet, whose one cell is the session's set-up. */
export function newSuite(setup: TurnSetup, cases: string, isExact: boolean): string {
  const { backend, persona, system, ...rest } = literally(setup);
  // A trial has a throwaway workspace, and nobody to ask.
  const { allow, approvals, ...strategy } = asWritten(rest.strategy);
  const scorer: Entry = isExact
    ? { use: "contains", value: "{{ expected }}" }
    : { use: "judge", backend, rubric: "Agrees in substance with this answer:\n{{ expected }}" };

  return yaml.stringify(
    {
      cases,
      prompt: "{{ prompt }}",
      system,
      matrix: {
        backend: [backend],
        strategy: [{ ...strategy, turnsField: "turns" }],
        persona: persona && [withAbsoluteFile(persona, setup.directory)],
      },
      workspace: { folder: "{{ folder }}" },
      score: [scorer],
    },
    { aliasDuplicateObjects: false },
  );
}

function withAbsoluteFile(entry: Entry, directory: string): Entry {
  return typeof entry.file === "string" ? { ...entry, file: resolve(directory, entry.file) } : entry;
}
