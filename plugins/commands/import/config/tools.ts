import { canonicalJson } from "../../../../core/digest.ts";
import { InputError } from "../../../../core/errors.ts";
import { mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { isTemplate } from "../../../../core/suite/template.ts";
import { withoutEmpty } from "./access.ts";
import { listOf, mapOf } from "./source.ts";

/** A provider's tools go into its backend's `body`, in the vendor's words, since each provider may have its own. */

/** The older `functions` are sent as the tools that replaced them. */
export function chatTools({ tools, tool_choice, functions, function_call: choice }: JsonObject): JsonObject {
  if (!functions) return withoutEmpty({ tools, tool_choice });
  if (tools) throw new InputError("give tools or functions, and not both");

  return withoutEmpty({
    tools: listOf(functions).map((declared) => ({ type: "function", function: declared })),
    tool_choice: typeof choice === "object" ? { type: "function", function: choice } : choice,
  });
}

export const geminiTools = (tools: Json): Json[] =>
  listOf(tools).map((tool) => {
    const { function_declarations: declarations, function: declared, ...rest } = mapOf(tool);
    if (declared) return { functionDeclarations: [declared] };
    return declarations ? { ...rest, functionDeclarations: declarations } : tool;
  });

export const bedrockTools = (tools: Json): JsonObject => ({
  tools: declarationsIn({ tools }).map(({ name, description, parameters }) => ({
    toolSpec: withoutEmpty({ name, description, inputSchema: { json: parameters } }),
  })),
});

/** The functions that a request's body declares, in any vendor's words. */
function declarationsIn({ tools, toolConfig }: JsonObject): JsonObject[] {
  return listOf(tools ?? mapOf(toolConfig).tools)
    .map(mapOf)
    .flatMap((tool) => listOf(tool.functionDeclarations ?? tool.function ?? tool.toolSpec ?? tool))
    .map(mapOf)
    .filter(({ name }) => name)
    .map(({ name, description, parameters, input_schema, inputSchema }) =>
      withoutEmpty({ name, description, parameters: parameters ?? input_schema ?? mapOf(inputSchema).json }),
    );
}

/** The shape in which promptfoo gives a backend's tool calls to assertions, if the backend has tools. */
export function callShape(backend: Entry, config: JsonObject): string | undefined {
  const body = mapOf(backend.body);
  if (!(config.tools ?? config.functions ?? config.toolConfig) || declarationsIn(body).length === 0)
    return undefined;
  if (config.functions) return "function_call";
  if (listOf(body.tools).some((tool) => mapOf(tool).functionDeclarations)) return "functionCall";
  return /^(anthropic|bedrock|vertex)$/.test(backend.use) ? "tool_use" : "tool_calls";
}

/** Passes a reply that calls at least one tool, and only declared ones with arguments that fit their schemas. */
export function validCalls(backends: Entry[]): Entry {
  // Google writes the names of types in capitals.
  const lowered = (text: string, path: readonly PropertyKey[]): string =>
    path.at(-1) === "type" ? text.toLowerCase() : text;
  const [declared = [], ...others] = backends.map((backend) =>
    declarationsIn(mapOf(backend.body)).map(({ name = "", parameters = {} }) => ({
      properties: {
        name: { const: name },
        arguments: { type: "object", ...mapStrings(mapOf(parameters), lowered) },
      },
    })),
  );
  if (declared.length === 0 || others.some((other) => canonicalJson(other) !== canonicalJson(declared)))
    throw new InputError("this assertion needs every provider to declare the same tools");
  if (isTemplate(JSON.stringify(declared, (key, value) => (key === "description" ? undefined : value))))
    throw new InputError("this assertion needs tools whose parameters are not templates");

  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    type: "array",
    minItems: 1,
    items: { anyOf: declared },
  };
  return {
    use: "transform",
    function: "context.toolCalls.map((call) => ({ name: call.name, arguments: call.arguments }))",
    scorer: { use: "json", where: "bare", schema },
  };
}
