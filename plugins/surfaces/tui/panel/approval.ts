import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import chalk from "chalk";
import { type ApprovalRequest, printable } from "../../../../core/index.ts";
import { describe } from "../../exec/index.ts";
import type { Key } from "../terminal/keys.ts";
import { plain } from "../transcript/parts.ts";
import { Overlay, type Prompt } from "./overlay.ts";

/** Keys that come sooner than this after a call is shown were typed without having seen it. */
const readingMs = 500;

const diffStyles: Record<string, (text: string) => string> = { "+": chalk.green, "-": chalk.red };

/** Characters of no width are spelled out too. */
function visible(text: string): string {
  return printable(text).replace(/\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** Asks about one call. Only the whole answer `y` or `yes` approves, and only once the call's end has been in view. */
export class Approval extends Overlay {
  readonly number: number;
  #answer = "";
  #arming: Promise<void> | undefined;
  #isArmed = false;
  #wasSeen = false;
  readonly #changed: () => void;

  constructor(pending: ApprovalRequest & { approval: number }, changed: () => void) {
    const [title = "", ...lines] = visible(describe(pending)).split("\n");
    const parts = lines.flatMap((line) =>
      plain(line, {
        first: " ",
        rest: chalk.dim("↪"),
        style: diffStyles[line.trimStart()[0] ?? ""],
        keepsSpaces: true,
      }),
    );
    super(title.replace(/:$/, ""), parts, "yellow");
    this.number = pending.approval;
    this.#changed = changed;
  }

  override lines(width: number, height: number): string[] {
    const lines = super.lines(width, height);
    this.#wasSeen ||= this.viewport.isAtEnd;
    this.#arming ??= this.#arm();
    return lines;
  }

  override get prompt(): Prompt {
    if (!this.#isArmed) return { hint: "" };
    const [question, hint] = this.#wasSeen
      ? ["Run it? [y/n]", "Enter confirms · Esc decides later"]
      : ["Scroll to the end to approve", "↓ PgDn End · n Enter rejects"];
    return { asking: `${chalk.bold(question)} › ${this.#answer}`, hint };
  }

  /** `typing` means that the key was meant for the draft. */
  read({ name, text }: Key): "approve" | "reject" | "typing" | undefined {
    if (this.viewport.press(name)) return undefined;
    if (name === "paste" || (!this.#isArmed && text)) return "typing";

    if (text) this.#answer = printable(this.#answer + text).slice(0, 12);
    else if (name === "backspace") this.#answer = this.#answer.slice(0, -1);
    else if (name === "enter") {
      const answer = this.#answer;
      this.#answer = "";
      if (/^y(es)?$/i.test(answer) && this.#wasSeen) return "approve";
      if (/^no?$/i.test(answer)) return "reject";
    }
    return undefined;
  }

  async #arm(): Promise<void> {
    await sleep(readingMs);
    // If this process was held up, keys from before may be waiting. They are read first.
    await setImmediate();
    this.#isArmed = true;
    this.#changed();
  }
}
