import { BackendError } from "../../../core/errors.ts";
import type { CallContext } from "../../../core/plugin/context.ts";
import type { Json, JsonObject, ModelRequest } from "../../../core/plugin/model.ts";
import { MissingField, OptionError } from "../../../core/plugin/options.ts";
import { foldName } from "../../../core/suite/field-names.ts";
import { templateFields, textOf, withDigitsAsText } from "../../../core/suite/template.ts";
import { inOpenAiShape } from "../../../lib/conversations/chat-messages.ts";
import { fillBody, stringsIn, variablesOf } from "../../../lib/transport/index.ts";
import type { FunctionSignature } from "../../../lib/user-code/messages.ts";

/** Fills a function's parameters by name: from `arguments`, then from what Probe supplies, then from the case. */

type Supplier = (request: ModelRequest, call: CallContext) => Json | undefined;

const systemOf = ({ messages }: ModelRequest): string =>
  messages.flatMap(({ role, content }) => (role === "system" ? content : [])).join("\n\n");

/** The suite has no prompt, so the function works from the case alone. */
const isBlank = ({ messages }: ModelRequest): boolean =>
  messages.every((one) => one.role === "system" || (!one.content && !("images" in one)));

/** By folded name, so that `conversation_id` is `conversationId`. */
const suppliers = new Map<string, Supplier>([
  ["prompt", ({ messages }) => messages.findLast(({ role }) => role === "user")?.content || undefined],
  ["messages", (request) => (isBlank(request) ? undefined : request.messages.map(inOpenAiShape))],
  ["system", (request) => systemOf(request) || undefined],
  ["tools", ({ tools }) => tools?.map((tool) => ({ type: "function", function: { ...tool } }))],
  ["conversationid", (_, { trial }) => trial?.id],
]);

/** What a parameter with no default gets where neither Probe nor the case has a value. */
const blanks: JsonObject = { system: "", tools: [] };

function fieldNamed(values: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(values, name)) return values[name];
  const spellings = Object.keys(values).filter((field) => foldName(field) === foldName(name));
  return spellings.length === 1 ? values[spellings[0] as string] : undefined;
}

export class FunctionArguments {
  readonly #signature: FunctionSignature;
  readonly #fixed: JsonObject;
  /** The folded names of all that the function takes, directly or through a template. */
  readonly #taken: Set<string>;
  /** It names no parameter that must be filled, so it gets the prompt and the messages unasked. */
  readonly #takesAll: boolean;
  readonly #fieldsOfPrompts = new Map<string, string[]>();

  constructor(signature: FunctionSignature, fixed: JsonObject) {
    this.#signature = signature;
    this.#fixed = fixed;
    this.#takesAll = signature.takesAny && !signature.parameters.some(({ isRequired }) => isRequired);

    const named = signature.parameters.flatMap(({ name }) => (Object.hasOwn(fixed, name) ? [] : name));
    const unasked = this.#takesAll ? ["prompt", "messages", "tools"] : [];
    this.#taken = new Set([...named, ...stringsIn(fixed).flatMap(templateFields), ...unasked].map(foldName));
  }

  get remembersConversation(): boolean {
    return this.#taken.has("conversationid");
  }

  /** Refuses an argument that the function does not take, and with `values` a parameter that nothing fills. */
  check(values: JsonObject | undefined): void {
    const { parameters, takesAny, place } = this.#signature;
    const names = parameters.map(({ name }) => name);
    const stray = takesAny ? undefined : Object.keys(this.#fixed).find((key) => !names.includes(key));
    if (stray !== undefined)
      throw new OptionError(["arguments", stray], `${place}: the function takes only (${names.join(", ")})`);

    if (names[0] === "self")
      throw new OptionError(
        ["function"],
        `${place}: this method needs an instance. Make one in the module, as in bot = Bot(), and name it, as in bot.answer`,
      );

    for (const { name, isRequired } of values ? parameters : []) {
      if (!isRequired || Object.hasOwn(this.#fixed, name) || suppliers.has(foldName(name))) continue;
      if (fieldNamed(values ?? {}, name) !== undefined) continue;
      throw new MissingField(
        ["function"],
        `${place}: nothing fills the parameter "${name}". Name it after a field of the case, prompt or messages, ` +
          `give it a default, or set arguments: { ${name}: "{{ FIELD }}" }`,
      );
    }
  }

  /** A parameter with a default may be named like the answer by chance, and the function would then be told it. */
  refuseAnswers(values: JsonObject, isAnswer: (name: string) => boolean): void {
    for (const { name, isRequired } of this.#signature.parameters) {
      if (isRequired || Object.hasOwn(this.#fixed, name) || !isAnswer(foldName(name))) continue;
      if (fieldNamed(values, name) === undefined) continue;
      throw new OptionError(
        ["function"],
        `${this.#signature.place}: the optional parameter "${name}" would get the case's field of that name, which ` +
          `holds the expected answer. Rename one of them, or if that is meant, set arguments: { ${name}: "{{ ${name} }}" }`,
      );
    }
  }

  /** The marks for what the function is not told. Throws where it would be graded on what it never heard. */
  unheard(request: ModelRequest, values: JsonObject): string[] {
    const takes = (name: string): boolean => this.#taken.has(name);
    const lacking = (what: string, name: string): BackendError =>
      new BackendError("unsupported", `the function takes no ${what}. Give it a parameter named ${name}`);
    if (request.tools?.length && !takes("tools")) throw lacking("tools", "tools");
    if (takes("messages")) return [];

    const turns = request.messages.filter(({ role }) => role !== "system");
    if (turns.some((turn) => "images" in turn && turn.images?.length)) throw lacking("images", "messages");
    if (turns.length > 1 && !(this.remembersConversation && takes("prompt")))
      throw lacking("earlier turns", "messages");

    // A prompt that only repeats a field has reached the function through that field.
    const prompt = turns.at(-1)?.content.trim();
    const isHeard =
      !prompt || takes("prompt") || this.#fieldsTaken(values).some(([, text]) => text.trim() === prompt);
    return [
      ...(turns.length < request.messages.length && !takes("system") ? ["system-unused"] : []),
      ...(isHeard ? [] : ["prompt-unused"]),
    ];
  }

  /** Where the suite has no prompt, the fields that the function takes are what it was asked. */
  askedBy(request: ModelRequest, values: JsonObject): string | undefined {
    const fields = isBlank(request) ? this.#fieldsTaken(values) : [];
    return fields.length > 1 ? fields.map((field) => field.join(": ")).join("\n") : fields[0]?.[1];
  }

  #fieldsTaken(values: JsonObject): [name: string, text: string][] {
    const names = Object.keys(values).filter((name) => this.#taken.has(foldName(name)));
    return names.map((name) => [name, textOf(values[name])]);
  }

  fill(request: ModelRequest, call: CallContext): JsonObject {
    const { values } = call.case;
    const given: JsonObject = {};
    const add = (name: string, isRequired = false): void => {
      const key = foldName(name);
      const field = fieldNamed(values, name);
      const blank = isRequired && Object.hasOwn(blanks, key) ? blanks[key] : undefined;
      const value = suppliers.get(key)?.(request, call) ?? (field === undefined ? blank : field);
      if (value === undefined && isRequired && suppliers.has(key) && !Object.hasOwn(this.#fixed, name))
        throw new BackendError(
          "misconfigured",
          `${this.#signature.place}: the function takes "${name}", but the suite has no prompt`,
        );
      if (value !== undefined)
        given[name] = value && typeof value === "object" ? withDigitsAsText(value) : value;
    };

    for (const { name, isRequired } of this.#signature.parameters) add(name, isRequired);
    // A case holds the expected answer too, so `**kwargs` gets only the fields that the prompt shows anyway.
    if (this.#signature.takesAny) for (const name of this.#shownBy(call.trial?.cell.prompt ?? "")) add(name);
    if (this.#takesAll)
      for (const name of ["prompt", "messages", ...(request.tools?.length ? ["tools"] : [])]) add(name);
    if (Object.keys(this.#fixed).length === 0) {
      if (!this.#takesAll || Object.keys(given).length > 0) return given;
      throw new BackendError(
        "misconfigured",
        `${this.#signature.place}: the function would be given nothing. Give the suite a prompt, or set arguments: { NAME: "{{ FIELD }}" }`,
      );
    }

    const messages = request.messages.map(inOpenAiShape);
    const id = call.trial?.id ?? "";
    const variables = { ...variablesOf(request, call), messages, conversationId: id, conversation_id: id };
    return { ...given, ...(fillBody(this.#fixed, variables) as JsonObject) };
  }

  #shownBy(prompt: string): string[] {
    const fields = this.#fieldsOfPrompts.get(prompt) ?? templateFields(prompt);
    this.#fieldsOfPrompts.set(prompt, fields);
    return fields;
  }
}
