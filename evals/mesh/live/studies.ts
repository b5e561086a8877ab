import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import yaml from "yaml";
import type { JsonObject } from "../../../core/plugin/model.ts";
import type { Entry } from "../../../core/plugin/ref.ts";
import type { SuiteInput } from "../../../core/suite/schema.ts";
import { agentTasks } from "../../agent-tasks/tasks.ts";

/** The studies of the mesh on a real model. The primary metric of each is the pass rate of all its cases. */

/** files.yaml describes these fields. */
interface Task {
  requests: string[];
  answer?: string;
  exactly?: Record<string, string | null>;
  /** The agent's tasks bring their own workspace, and the files that may change. */
  files?: Record<string, string>;
  changes?: string[];
}

type Groups = Record<string, Task[]>;

interface LiveStudy {
  question: string;
  /** The strategy of each cell, by label. The first is the baseline. */
  cells: Record<string, Entry>;
  groups(): Groups;
}

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

const read = <Content>(name: string): Content => yaml.parse(readFileSync(here(`${name}.yaml`), "utf8"));

const limits = { contextTokens: 8192, maxTurns: 8 };

/** Like the agent, the mesh has files and commands to work with, and no way to the web. */
const mesh = {
  ...{ use: "mesh", turnsField: "more", ...limits },
  ...{ withhold: ["http_fetch"], utility: { builtIn: false }, design: { maxAgents: 0 } },
};

const withoutShell = { ...mesh, withhold: ["http_fetch", "run_command"] };
const designing = { ...withoutShell, design: { unattended: true } };

export const liveStudies = {
  agent: {
    question: "Does the mesh pass more tasks than the agent?",
    cells: { agent: { use: "agent", harnessProfile: "coding_bootstrap_small", ...limits }, mesh },
    groups: () => ({
      "known steps": read("known-steps"),
      "agent's tasks": agentTasks(2, 20).map(({ prompt, ...task }) => ({ requests: [prompt], ...task })),
    }),
  },

  // With no working memory, each request is as if it began a new conversation, so only recall can carry anything over.
  recall: {
    question: "Does recall help with a request that is like an earlier one?",
    cells: {
      off: { ...mesh, workingMemory: false, recall: false },
      on: { ...mesh, workingMemory: false, recall: true },
    },
    groups: () => read("recall"),
  },

  memory: {
    question: "Does working memory help with a later request of a conversation?",
    cells: {
      off: { ...mesh, recall: false, workingMemory: false },
      on: { ...mesh, recall: false, workingMemory: true },
    },
    groups: () => read("memory"),
  },

  // `on` designs only where the planner reports a gap. `told` always does, and so tries the designer by itself.
  design: {
    question: "Does designing an agent help with a request that no agent can serve?",
    cells: { off: withoutShell, on: designing, told: { ...designing, use: "mesh-told-to-design" } },
    groups: () => ({ needed: read("design") }),
  },
} satisfies Record<string, LiveStudy>;

export type LiveStudyName = keyof typeof liveStudies;

function casesOf(groups: Groups): JsonObject[] {
  const files = read<JsonObject>("files");
  return Object.entries(groups).flatMap(([group, tasks]) =>
    tasks.map(({ requests: [first = "", ...more], exactly = {}, ...task }, position) => ({
      ...{ id: `${group} ${position + 1}`, group, first, more },
      ...{ says: "", decoys: [], after: {}, removed: [] },
      ...{ files, answer: "^", exactly, changes: Object.keys(exactly), ...task },
    })),
  );
}

export function liveSuite(name: LiveStudyName, backend: Entry, tuning = false): SuiteInput {
  const study: LiveStudy = liveStudies[name];
  const groups = tuning ? { tuning: read<Groups>("tuning")[name] ?? [] } : study.groups();
  return {
    name: `mesh-live-${name}`,
    description: study.question,
    plugins: ["plugin.ts", "../../agent-tasks/plugin.ts"].map(here),
    cases: casesOf(groups),
    prompt: "{{ first }}",
    matrix: { backend, strategy: Object.entries(study.cells).map(([label, cell]) => ({ ...cell, label })) },
    workspace: { files: "{{ files }}" },
    ...(Object.keys(groups).length > 1 && { groupBy: "group" }),
    score: [
      { use: "regex", label: "answer", value: "{{ answer }}", flags: "s" },
      { use: "exactly", texts: "{{ exactly }}" },
      { use: "outcome" },
      { use: "files", absent: "{{ removed }}", only: "{{ changes }}" },
    ],
    // Calls limit a trial, so that a slow machine cannot change a result.
    limits: { trialSeconds: 86_400 },
  };
}
