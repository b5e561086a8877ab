import { fileURLToPath } from "node:url";
import type { SuiteInput } from "../../core/suite/schema.ts";
import type { RlmOptionsInput } from "../../lib/rlm/options.ts";
import { Dice } from "../dice.ts";
import { chain } from "./chain.ts";
import { count } from "./count.ts";
import { type Labelled, shopMessages } from "./messages.ts";
import { needle } from "./needle.ts";
import { pairs } from "./pairs.ts";
import { tally } from "./tally.ts";
import type { Task } from "./task.ts";
import { thread } from "./thread.ts";

export const taskNames = ["needle", "tally", "chain", "thread", "count", "pairs"] as const;
export type TaskName = (typeof taskNames)[number];

export const armNames = ["direct", "depth 0", "rlm", "retrieval"] as const;
export type ArmName = (typeof armNames)[number];

export interface Design {
  tasks: readonly TaskName[];
  sizes: readonly number[];
  /** The number of cases for each task at each size. */
  cases: number;
  seed: number;
  labelled?: Labelled;
}

export type GeneratedCase = Task & { id: string; task: TaskName; size: number };

/** A case depends on the seed and its id alone, so adding a size or a task changes no other. */
export function generateCases({
  tasks,
  sizes,
  cases,
  seed,
  labelled = shopMessages,
}: Design): GeneratedCase[] {
  const generators = { needle, tally, chain, count: count(labelled), pairs, thread };

  return sizes.flatMap((size) =>
    tasks.flatMap((task) =>
      Array.from({ length: cases }, (_, index) => {
        const id = `${task}-${size}-${index + 1}`;
        const dice = new Dice(`${seed}/${id}`);
        return { id, task, size, ...generators[task](size, dice) };
      }),
    ),
  );
}

/** The arms read the corpus from the case, so they meet one snapshot. The first arm is the baseline. */
export function comparisonSuite(
  design: Design & { arms: readonly ArmName[] },
  backend: NonNullable<SuiteInput["matrix"]>["backend"],
  options: Omit<RlmOptionsInput, "corpus">,
): SuiteInput {
  const corpus = { field: "corpus" };
  const shared = { use: "rlm", corpus, ...options };
  const arms = {
    direct: { ...shared, mode: "direct" },
    "depth 0": { ...shared, depth: 0 },
    rlm: shared,
    retrieval: { use: "retrieval", replyTokens: options.replyTokens },
  };
  const observed = (scorer: { use: string; min?: string; corpus?: object }): object => ({
    use: "observed",
    label: scorer.use,
    scorer,
  });

  return {
    name: "rlm-compare",
    description: `Tasks: ${design.tasks.join(", ")}. Seed ${design.seed}. Sizes are in characters.`,
    cases: generateCases(design).map(({ needsReading, cites, ...values }) => ({
      ...values,
      minSubCalls: Number(needsReading),
      minCitations: Number(cites ?? false),
    })),
    prompt: "{{ question }}",
    matrix: {
      backend,
      strategy: design.arms.map((label) => ({ ...arms[label], label })),
    },
    score: [
      { use: "answer", task: "{{ task }}", value: "{{ answer }}" },
      observed({ use: "corpus-hidden", corpus }),
      observed({ use: "sub-calls", min: "{{ minSubCalls }}" }),
      observed({ use: "evidence", corpus, min: "{{ minCitations }}" }),
    ],
    groupBy: design.sizes.length > 1 ? "size" : "task",
    plugins: [fileURLToPath(new URL("plugin.ts", import.meta.url))],
  };
}
