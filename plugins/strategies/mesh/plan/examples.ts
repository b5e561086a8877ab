import type { JsonObject, Message } from "../../../../core/plugin/model.ts";
import type { MeshPlan } from "./plan.ts";

/**
 * Worked plans, which the planner is shown as earlier exchanges. A small model follows those, and passes over rules.
 * Each has every key that the schema requires, since a model that is forced to write a key it has not seen guesses
 * the value.
 */

interface WorkedPlan {
  request: string;
  steps?: [intent: string, params: JsonObject, after?: string[]][];
  reflect?: true;
  missing?: string;
}

const workedPlans: WorkedPlan[] = [
  {
    request: "Keep what date prints in eg-target.md",
    steps: [
      ["run_command", { command: "date" }],
      ["write_file", { path: "eg-target.md", content: "{{t1}}", append: false }, ["t1"]],
    ],
  },
  {
    request: 'Add "The end" to eg-target.md',
    steps: [["write_file", { path: "eg-target.md", content: "The end\n", append: true }]],
  },
  {
    request: "Which files say deprecated?",
    steps: [["search_files", { glob: null, text: "deprecated", path: null }]],
  },
  { request: 'Spell "sample" in Morse code', missing: "turning a text into Morse code" },
  {
    request: "Copy eg-source.md to eg-target.md",
    steps: [
      ["read_file", { path: "eg-source.md" }],
      ["write_file", { path: "eg-target.md", content: "{{t1}}", append: false }, ["t1"]],
    ],
  },
  { request: "What is in the folder eg-folder?", steps: [["list_directory", { path: "eg-folder" }]] },
  { request: "Run uname -a", steps: [["run_command", { command: "uname -a" }]] },
  { request: "Who signed eg-source.md?", steps: [["read_file", { path: "eg-source.md" }]], reflect: true },
];

/** The examples that use only intents on offer. */
export function exampleMessages(offered: ReadonlyMap<string, unknown>, prioritized: boolean): Message[] {
  return workedPlans
    .filter(({ steps = [] }) => steps.every(([intent]) => offered.has(intent)))
    .flatMap(({ request, steps = [], reflect = false, missing = null }): Message[] => {
      const intents = steps.map(([intent, params, after = []], position) => ({
        ...{ id: `t${position + 1}`, intent, params, after },
        ...(prioritized && { priority: "normal" }),
      }));
      return [
        { role: "user", content: request },
        { role: "assistant", content: JSON.stringify({ intents, reflect, response: null, missing }) },
      ];
    });
}

const madeUpName = /\beg-(source|target|folder)\b/g;

/** Throws if a plan uses a file of the examples, as a small model's may. `asked` is all else that the model was told. */
export function refuseCopying({ nodes }: MeshPlan, asked: string): void {
  for (const { id, params } of nodes) {
    const copied = JSON.stringify(params)
      .match(madeUpName)
      ?.find((name) => !asked.includes(name));
    if (copied) throw new Error(`${id} uses a file that was only an example. Plan only what is asked`);
  }
}
