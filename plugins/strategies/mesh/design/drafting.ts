import { z } from "zod";
import { messageOf } from "../../../../core/errors.ts";
import type { JsonObject, Message } from "../../../../core/plugin/model.ts";
import type { Capability } from "../contracts.ts";
import type { Mesh } from "../mesh.ts";
import { closedObject, lineOf, orNull } from "../plan/schema.ts";
import { jsonIn } from "../turn/models.ts";
import { type Blueprint, blueprint, type Example, example, poolPrefix, shown } from "./blueprint.ts";
import { checkCode, tryExample } from "./check.ts";

/** What the model is asked for: an agent, and then tests of it. */

const attempts = 3;
const smokeTests = 5;

const text = { type: "string" };
const listOf = (items: JsonObject): JsonObject => ({ type: "array", items });
const exampleSchema = closedObject({
  params: listOf(
    closedObject({ name: text, value: { anyOf: [text, { type: "number" }, { type: "boolean" }] } }),
  ),
  replies: listOf(closedObject({ tool: text, text })),
  expect: text,
});

/** A small model names a tool that would do the whole job, unless the schema holds it to those that exist. */
const agentSchema = (tools: string[]): JsonObject =>
  closedObject({
    intent: text,
    description: text,
    params: listOf(
      closedObject({
        name: text,
        type: { type: "string", enum: ["string", "number", "boolean"] },
        description: text,
      }),
    ),
    tools: listOf(tools.length > 0 ? { ...text, enum: tools } : text),
    code: text,
    example: exampleSchema,
  });

const exampleHelp = `"replies" are made-up results for the tools that it calls, and "expect" is a short text that the right result must contain.`;

const roleFor = (
  tools: Capability[],
): string => `You write a small agent, in plain JavaScript. Reply with JSON alone, like this:
{"agent":{"intent":"count_lines","description":"Count the lines of a file","params":[{"name":"path","type":"string","description":"the file"}],"tools":["read_file"],"code":"function run(params, tools) {\\n  const text = tools.read_file({ path: params.path });\\n  return text.trimEnd().split('\\\\n').length + ' lines';\\n}","example":{"params":[{"name":"path","value":"a.txt"}],"replies":[{"tool":"read_file","text":"x\\ny\\n"}],"expect":"2 lines"}}}
Or, where it needs no tool, like this:
{"agent":{"intent":"first_word","description":"Give the first word of a text","params":[{"name":"text","type":"string","description":"the text"}],"tools":[],"code":"function run(params, tools) {\\n  return params.text.split(' ')[0];\\n}","example":{"params":[{"name":"text","value":"a b"}],"replies":[],"expect":"a"}}}

- The code declares function run(params, tools), which returns the result, or throws an Error.
- It has the standard objects, such as JSON, Math and RegExp, and nothing else: no import, eval, fetch, Intl or Node.
- A tool takes one object, and returns text or throws. In "tools", name only those that it needs.
- Make it general: what would differ between requests is a parameter.
- Keep the example tiny, so that its result is plain to see. In it, ${exampleHelp}
- Reply {"agent":null} if no such code would help.

The tools:
${tools.map(lineOf).join("\n")}`;

export type DesignDraft = { design: Blueprint; tried: string } | { problem: string } | { declined: true };

/** Has the model write an agent until one passes the checks and its own example. `patched` is the one it replaces. */
export async function draft(
  mesh: Mesh,
  key: string,
  task: string,
  patched?: Blueprint,
): Promise<DesignDraft> {
  const tools = [...mesh.capabilities.values()].filter(({ pool }) => !pool.startsWith(poolPrefix));
  const messages: Message[] = [
    { role: "system", content: roleFor(tools) },
    { role: "user", content: task },
  ];

  async function examine(reply: string): Promise<DesignDraft> {
    const json = jsonIn(reply);
    const { data, error } = z.object({ agent: blueprint.nullable() }).safeParse(json);
    if (error) throw new Error(json ? z.prettifyError(error) : "it is not JSON");
    if (!data.agent) return { declined: true };

    const design = { ...data.agent, intent: patched?.intent ?? data.agent.intent };
    const { intent } = design;
    if (!patched && (mesh.capabilities.has(intent) || mesh.options.withhold.includes(intent)))
      throw new Error(`the name ${intent} is taken`);
    const unknown = design.tools.find((name) => !tools.some((tool) => tool.intent === name));
    if (unknown !== undefined) throw new Error(`there is no tool ${unknown}. Do that work in the code`);
    checkCode(design);

    const { ok, text: tried } = await tryExample(design, design.example, mesh.signal);
    if (!ok) throw new Error(`in its example, ${tried}`);
    return { design, tried };
  }

  const responseSchema = closedObject({ agent: orNull(agentSchema(tools.map(({ intent }) => intent))) });
  for (let attempt = 1; ; attempt++) {
    const request = { messages: [...messages], responseSchema };
    const asking = { title: "Designing an agent", tier: "deep" } as const;
    const reply = await mesh.models.generate(`${key}/reply.${attempt}`, request, asking);
    try {
      return await examine(reply);
    } catch (error) {
      mesh.signal.throwIfAborted();
      // A model that has repeated itself will only do so again.
      const isRepeat = messages.some(({ content }) => content === reply);
      if (attempt === attempts || isRepeat) return { problem: messageOf(error) };
      messages.push(
        { role: "assistant", content: reply || "(no reply)" },
        {
          role: "user",
          content: `That will not do: ${messageOf(error)}\nReply with the whole agent, mended.`,
        },
      );
    }
  }
}

/** The writer of the tests does not see the code, so that they do not repeat its mistakes. */
export async function writeSmokeTests(mesh: Mesh, key: string, design: Blueprint): Promise<Example[]> {
  const { code: _, ...outline } = shown(design);
  const role = `You write ${smokeTests} different tests of an agent, each shaped like its example: ${exampleHelp} Reply with JSON alone: {"tests":[...]}`;
  const messages: Message[] = [
    { role: "system", content: role },
    { role: "user", content: JSON.stringify({ ...outline, example: design.example }) },
  ];
  const request = { messages, responseSchema: closedObject({ tests: listOf(exampleSchema) }) };
  const reply = await mesh.models.generate(key, request, { title: `Testing ${design.intent}` });
  return (
    z
      .object({ tests: z.array(example) })
      .safeParse(jsonIn(reply))
      .data?.tests.slice(0, smokeTests) ?? []
  );
}
