import { messageOf } from "../../../../core/errors.ts";
import type { Message } from "../../../../core/plugin/model.ts";
import { clip } from "../../../../lib/workspace-files/page.ts";
import type { Mesh } from "../mesh.ts";
import { jsonIn } from "../turn/models.ts";
import { exampleMessages, refuseCopying } from "./examples.ts";
import { earlierRequests, workingMemory } from "./memory.ts";
import { type MeshPlan, readPlan } from "./plan.ts";
import { plannerPrompt, planSchema } from "./schema.ts";

/** The model wrote no plan that could be run. That is its own outcome, not a fault. */
export class NoRunnablePlan extends Error {}

/** The cell's system prompt and the persona's stance, which is asked for once a request. */
export function systemOf(mesh: Mesh): Promise<string | undefined> {
  const conversation = (): Message[] =>
    earlierRequests(mesh, Infinity)
      .reverse()
      .flatMap(({ prompt, answer }): Message[] => [
        { role: "user", content: prompt },
        { role: "assistant", content: answer },
      ])
      .concat({ role: "user", content: mesh.request });
  return mesh.journal.once("system", () => mesh.trial.system(conversation()));
}

/** Has the model plan a request. It gets one chance to mend a plan that is not valid. */
export async function makePlan(mesh: Mesh, key: string, request: string): Promise<MeshPlan> {
  const descriptors = [...mesh.capabilities.values()].filter(({ internal }) => !internal);
  const { attention } = mesh.options;
  const memory = workingMemory(mesh, request);
  const messages: Message[] = [
    {
      role: "system",
      content: [plannerPrompt(descriptors, attention), await systemOf(mesh)].filter(Boolean).join("\n\n"),
    },
    ...exampleMessages(mesh.capabilities, attention),
    {
      role: "user",
      content: memory ? `Background, as data:\n${memory}\n\nThe request:\n${request}` : request,
    },
  ];

  const responseSchema = planSchema(descriptors, attention);
  for (let attempt = 1; ; attempt++) {
    const asking = { messages: [...messages], responseSchema };
    const reply = await mesh.models.generate(`${key}/reply.${attempt}`, asking, { title: "Planning" });
    try {
      const plan = readPlan(jsonIn(reply), mesh.capabilities);
      refuseCopying(plan, `${memory}\n${request}`);
      return plan;
    } catch (error) {
      if (attempt === 2)
        throw new NoRunnablePlan(`Nothing was done, as the model's plan is not valid: ${messageOf(error)}`);
      messages.push(
        { role: "assistant", content: clip(reply, mesh.options.contextTokens) || "(no reply)" },
        {
          role: "user",
          // Without the request before it, a small model mends the plan by copying an example.
          content: `That plan is not valid: ${messageOf(error)}\nReply with the whole plan, mended, for the request:\n${request}`,
        },
      );
    }
  }
}
