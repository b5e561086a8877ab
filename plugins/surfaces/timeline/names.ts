import type { Entry, ToolCall } from "../../../core/index.ts";

export function backendName({ use, label, model }: Entry): string {
  return String(label ?? model ?? use);
}

const telling = ["command", "pattern", "query", "question", "url", "path"];

/** The argument that says most about a call, such as its command or its path. It may be long, or several lines. */
export function gistOf(call: ToolCall): string {
  try {
    const input = JSON.parse(call.arguments);
    const values: unknown[] = [...telling.map((name) => input[name]), ...Object.values(input)];
    return values.find((value) => typeof value === "string") ?? "";
  } catch {
    return call.arguments;
  }
}
