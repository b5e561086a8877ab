import { InputError } from "../../../../core/errors.ts";
import { Masker } from "../../../../core/secrets/masker.ts";
import { counted } from "../../../../lib/wording.ts";

const placesShown = 4;

/** Something that Probe lacks. `subject` names it, as in "the provider x". */
export class NoCounterpart extends InputError {
  readonly subject: string;

  constructor(
    subject: string,
    remedy = "The promptfoo package can run it: install that here, or give --via-promptfoo",
  ) {
    super(`${subject} has no counterpart in Probe. ${remedy}`);
    this.subject = subject;
  }
}

/** Code that the import was not told to run. */
export class CodeNotRun extends InputError {}

/** Messages, each with the places that gave rise to it. */
class Messages {
  readonly #places = new Map<string, Set<string>>();
  /** Counts repeats too, so that a caller can tell whether a step added any. */
  added = 0;

  add(place: string, message: string): void {
    this.added++;
    this.#places.set(message, (this.#places.get(message) ?? new Set()).add(place));
  }

  lines(): string[] {
    const masker = new Masker();
    return Array.from(this.#places, ([message, all]) => {
      const [first, ...others] = all;
      const more = others.length > placesShown ? ` and ${others.length - placesShown} more` : "";
      const also = others.length > 0 ? ` (also at ${others.slice(0, placesShown).join(", ")}${more})` : "";
      return masker.text(`${first}: ${message}${also}`);
    });
  }
}

/** What an import cannot carry over, and what it carries with another meaning. */
export class Findings {
  readonly refusals = new Messages();
  readonly changes = new Messages();
  /** What the import decided where the configuration left it open. */
  readonly decisions = new Messages();
  /** Set while code is left for the suite's reader to run, which then refuses what cannot be carried over. */
  isDeferring = false;
  /** Set while the variables are not known, so that only a missing counterpart is sure to be a fault. */
  isGuessing = false;

  /** Notes a refusal and goes on, so that the user learns of them all at once. */
  attempt<Result>(place: string, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      return this.#refuse(place, error);
    }
  }

  attemptAsync<Result>(place: string, work: () => Promise<Result>): Promise<Result | undefined> {
    return work().catch((error) => this.#refuse(place, error));
  }

  throwIfRefused(remedy: string, result = "so nothing was written"): void {
    const lines = this.refusals.lines();
    if (lines.length === 0) return;

    const heading = `${counted(lines.length, "thing")} cannot be carried over, ${result}:`;
    throw new InputError([heading, ...lines.map((line) => `  ${line}`), remedy].join("\n"));
  }

  #refuse(place: string, error: unknown): undefined {
    if (!(error instanceof InputError)) throw error;
    const isLater =
      (this.isDeferring && error instanceof CodeNotRun) ||
      (this.isGuessing && !error.message.includes("has no counterpart"));
    if (!isLater) this.refusals.add(place, error.message);
  }
}
