import { z } from "zod";
import { secret } from "../../../core/plugin/ref.ts";
import { clashWithBridge } from "../../../lib/bridge/variables.ts";
import { mounts, variableName, variables } from "../../../lib/sandbox/options.ts";

const words = z.array(z.union([z.string(), z.number()]).transform(String), {
  error: "expected a list of words, since no shell reads them",
});

export const options = z
  .object({
    preset: z.enum(["claude-code", "codex"]).optional(),
    command: words.min(1).optional().describe("The program and its arguments; with a preset, the program"),
    args: words.default([]).describe("Added to the command"),
    model: z
      .string()
      .min(1)
      .optional()
      .describe(
        "The preset's --model. With a bridge, it changes what the agent believes and not who answers",
      ),
    promptAs: z
      .enum(["stdin", "argument"])
      .default("stdin")
      .describe("Whether the prompt is standard input or the last argument"),
    bridge: z.boolean().default(false).describe("Serve the agent's model calls from the cell's backend"),
    network: z
      .boolean()
      .optional()
      .describe("Gives the agent alone the network. A preset with no bridge must state it"),
    env: variables.default({}).describe("Variables for the agent alone"),
    secrets: z
      .preprocess(
        (names) => (Array.isArray(names) ? Object.fromEntries(names.map((name) => [name, name])) : names),
        z.record(variableName, secret()),
      )
      .default({})
      .describe("Variables to pass on: their names, or a map from the agent's name for each to yours"),
    mounts: mounts
      .default([])
      .describe("Paths of this machine for the agent alone, each PATH or { from, to }"),
    timeoutSeconds: z
      .number()
      .positive()
      .max(604_800)
      .optional()
      .describe("By default, the task's own limit, or 600. Keep it under limits.trialSeconds"),
    maxCost: z.number().positive().optional().describe("The most that one trial costs, in dollars"),
    exitCodes: z
      .array(z.number().int())
      .min(1)
      .default([0])
      .describe("Without a preset, any other is an error"),
  })
  .superRefine(({ preset, command, model, network, promptAs, bridge, env, secrets }, context) => {
    const clash = bridge && clashWithBridge(Object.keys({ ...env, ...secrets }));
    if (clash) context.addIssue(clash);
    if (!preset && !command) context.addIssue("give a `preset` or a `command`");
    if (!preset && model) context.addIssue("`model` is for presets: put the agent's own flag in `command`");
    if (preset && promptAs !== "stdin") context.addIssue("a preset reads its prompt from standard input");
    if (preset && !bridge && network === undefined) {
      context.addIssue(
        `${preset} needs a model. Give it the cell's backend with \`bridge: true\`, or let it reach its own with \`network: true\`.`,
      );
    }
  });

export type ExternalOptions = z.output<typeof options>;
