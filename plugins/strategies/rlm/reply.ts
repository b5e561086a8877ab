/** Reading what a model wrote: its blocks of code, and a FINAL outside them. */

export interface FencedBlock {
  language: string;
  code: string;
  closed: boolean;
}

export interface ProseFinal {
  /** What stood between the brackets, without its quotes. */
  text: string;
  /** `maybe` for a bare word, which is a variable if there is one of that name. */
  variable: "yes" | "maybe" | "no";
}

function isJavaScript({ language }: FencedBlock): boolean {
  return ["", "js", "javascript", "repl", "node", "ts", "typescript"].includes(language);
}

/**
 * A closing fence and what usually follows it. The fence alone would also stop a reply at a block that opens with no
 * language.
 */
export const endsOfBlock: string[] = ["\n```\n\n", "\n```\nOutput"];

export interface ReadReply {
  /** The code to run. */
  blocks: FencedBlock[];
  final: ProseFinal | undefined;
  /** The reply as the history keeps it: up to the end of its code, with that code's fence closed. */
  kept: string;
  /** Whether there was more after the code. */
  hasRest: boolean;
}

/**
 * Whatever follows a model's code was written before the code's output was seen, and is often that output imagined.
 * So the reply ends there, but for more code that follows at once, and a FINAL that names a variable.
 */
export function readReply(reply: string): ReadReply {
  const lines = reply.split("\n");
  const blocks: FencedBlock[] = [];
  const prose: string[] = [];
  let open: { fence: string; block: FencedBlock } | undefined;

  for (const [position, line] of lines.entries()) {
    const trimmed = line.trim();
    if (open) {
      open.block.closed = trimmed.startsWith(open.fence) && /^`+$/.test(trimmed);
      if (open.block.closed) open = undefined;
      else open.block.code += `${line}\n`;
      continue;
    }

    const [, fence, tag = ""] = /^(`{3,})\s*([\w+-]*)$/.exec(trimmed) ?? [];
    const block = { language: tag.toLowerCase(), code: "", closed: false };
    if (blocks.length > 0 && trimmed && !(tag && isJavaScript(block))) {
      const [kept, rest] = [lines.slice(0, position).join("\n").trimEnd(), lines.slice(position).join("\n")];
      const final = rest.trim() === trimmed ? finalIn(trimmed) : undefined;
      return final && final.variable !== "no"
        ? { blocks, final, kept: reply, hasRest: false }
        : { blocks, final: undefined, kept, hasRest: true };
    }

    if (!fence) prose.push(line);
    else open = { fence, block };
    if (fence && isJavaScript(block)) blocks.push(block);
  }

  // An answer in words that holds a block may have been stopped there, and so is not whole.
  const final = open ? undefined : finalIn(prose.join("\n"));
  return { blocks, final, kept: open ? `${reply.trimEnd()}\n${open.fence}` : reply, hasRest: false };
}

/** A FINAL must begin a line, or end the reply, so that "I will call FINAL(x) later" is not an answer. */
function finalIn(prose: string): ProseFinal | undefined {
  const start =
    /^[ \t*`]{0,8}FINAL(_VAR)? ?\(/m.exec(prose) ??
    (/\)[;.*`]{0,4}$/.test(prose.trimEnd()) ? /\bFINAL(_VAR)? ?\(/.exec(prose) : null);
  if (!start) return undefined;

  const rest = prose.slice(start.index + start[0].length);
  const inside = rest.slice(0, closingBracket(rest)).trim();
  const quoted = /^(["'`])(.*)\1$/s.exec(inside)?.[2];
  const text = quoted === undefined ? inside : unescaped(quoted);
  if (!text) return undefined;

  if (start[1]) return { text, variable: "yes" };
  return { text, variable: quoted === undefined && /^[A-Za-z_$][\w$]*$/.test(text) ? "maybe" : "no" };
}

/** The position that closes the bracket opened just before the text. Brackets inside an opening quote do not count. */
function closingBracket(text: string): number {
  const quoted = /^\s*(["'`]).*?(?<!\\)\1\)/s.exec(text);
  if (quoted) return quoted[0].length - 1;

  let depth = 1;
  for (const { 0: bracket, index } of text.matchAll(/[()]/g)) {
    depth += bracket === "(" ? 1 : -1;
    if (depth === 0) return index;
  }
  return Math.max(text.lastIndexOf(")"), 0);
}

function unescaped(quoted: string): string {
  return quoted.replace(/\\(["'`\\n])/g, (_, character: string) => (character === "n" ? "\n" : character));
}
