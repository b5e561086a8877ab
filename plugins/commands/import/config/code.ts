import { parse } from "acorn";
import { InputError } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import { compile } from "../../../../lib/user-code/functions.ts";
import { type ConfigSource, isFileReference } from "./source.ts";

/** Whether the providers give code an object, where Probe's outputs are always text. */
export type Structured = "always" | "maybe" | "never";

/** How promptfoo calls a piece of code. */
export interface Calling {
  structured: Structured;
  /** The keys of `context` that mean the same in Probe. */
  contextKeys: string[];
  place: string;
}

/** Under promptfoo's simulated user, the output is the whole conversation in this form. */
export const asTranscript = `context.messages
  .filter(({ role, content }) => content && (role === "user" || role === "assistant"))
  .map(({ role, content }) => (role === "user" ? "User: " : "Assistant: ") + content)
  .join("\\n---\\n")`;

/** Every key of promptfoo's context. */
const theirKeys = "vars prompt config test provider providerResponse logProbs trace metadata".split(" ");

const usesAsObject =
  /\b(Array\.isArray|Object\.\w+)\(output[,)]|typeof output [!=]==? ["']object|["'] in output\b|\} = output\s*(;|$)/m;

/** The options `function` and `parse`, for a promptfoo assertion's or transform's code. */
export function functionOptions(
  source: ConfigSource,
  written: string,
  language: string,
  { structured, contextKeys, place }: Calling,
): JsonObject {
  if (written.startsWith("package:"))
    throw new InputError("code from a package must be re-exported from a file");

  const module = isFileReference(written) ? source.module(written) : undefined;
  if (module && module.module.endsWith(".py") !== (language === "python")) {
    throw new InputError(`${written} is not ${language}`);
  }

  const code = module ? source.moduleText(module) : written.trim();
  const missing = theirKeys.find(
    (key) => !contextKeys.includes(key) && plainlyReads(code, key, module?.name),
  );
  if (missing)
    throw new InputError(
      `the code reads context.${missing}, and Probe gives it only ${contextKeys.join(", ")}`,
    );

  const inline = module || language === "python" ? code : withReturn(code);
  if (!module && language === "javascript") compile(inline, []);

  if (structured === "maybe") {
    source.changes.add(
      place,
      "code gets the output as text, or with parse: true as an object. Check which it needs",
    );
  }
  const parses = structured === "always" || (structured === "maybe" && readsFields(code, language));
  return { function: (module as Json | undefined) ?? inline, ...(parses && { parse: true }), contextKeys };
}

/**
 * Finds the usual ways to read a key of the context, so that they are refused before any call is paid for. The
 * scorer's `contextKeys` catches every other way when the code runs.
 */
function plainlyReads(code: string, key: string, entry = "get_assert"): boolean {
  const inPython = new RegExp(String.raw`\bdef ${entry}\(\s*\w+(?:\s*:[^,()]*)?,\s*(\w+)`).exec(code);
  const inJavaScript = /\(\s*output(?:\s*:[^,()]*)?,\s*(\w+)(?:\s*:[^,()]*)?\)\s*(?:=>|\{)/.exec(code);
  const name = (inPython ?? inJavaScript)?.[1] ?? "context";

  const access = String.raw`(?:\??\.|\[\s*["']|\.get\(\s*["'])`;
  return new RegExp(String.raw`(?<![\w.])${name}${access}${key}\b(?!\()`).test(code);
}

/** Where a `contextTransform` finds the context. Joining a list changes nothing for a judge, which reads the list itself. */
export function contextPath(code: string, given: { hasMetadata: boolean; firstTransform?: string }): string {
  const plain = code.trim().replace(/^JSON\.parse\(output\)/, "output");
  const [, root, path = ""] =
    /^(context\.metadata|output)((?:\??\.\w+)+?)(?:\.join\([^()]*\))?;?$/.exec(plain) ?? [];
  if (root && (root === "output" ? !given.firstTransform : given.hasMetadata))
    return root.replace("context.", "") + path.replaceAll("?", "");
  throw new InputError(
    "contextTransform must name a part of your own provider's reply, as output.documents and context.metadata.documents do",
  );
}

/** What a transform gives to the code after it. */
export function structureAfter(transform: string): Structured {
  return /^JSON\.parse\(output(\.trim\(\))?\);?$/.test(transform.trim()) ? "always" : "maybe";
}

/** On one line, promptfoo returns the last expression after any declarations. */
function withReturn(code: string): string {
  if (code.includes("\n") || !/^(const|let|var)\s/.test(code)) return code;
  try {
    const last = parse(code, { ecmaVersion: "latest", allowReturnOutsideFunction: true }).body.at(-1);
    return last?.type === "ExpressionStatement"
      ? `${code.slice(0, last.start)}return ${code.slice(last.start)}`
      : code;
  } catch {
    return code;
  }
}

function readsFields(code: string, language: string): boolean {
  if (/\boutput\[(["']|\d+\][.[])/.test(code)) return true;
  if (language === "python")
    return /\boutput\.(get|keys|items|values)\(|isinstance\(output, *\(?(dict|list)/.test(code);
  if (usesAsObject.test(code)) return true;
  return Array.from(code.matchAll(/\boutput\??\.(\w+)/g)).some(
    ([, name = ""]) => !(name in String.prototype),
  );
}
