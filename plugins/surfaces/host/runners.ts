import { canonicalJson, environment, sha256, TurnRunner, type TurnSetup } from "../../../core/index.ts";

/** Long enough that a local model stays loaded between the turns of a conversation. */
const idleMs = 300_000;

interface Held {
  opening: Promise<TurnRunner>;
  users: number;
  timer?: NodeJS.Timeout;
}

export interface Loan {
  runner: TurnRunner;
  giveBack(): void;
}

/** Turns with the same set-up and variables share a runner, and so its backend's limits. */
export class Runners {
  readonly #held = new Map<string, Held>();

  async borrow(setup: TurnSetup, plugins?: string[]): Promise<Loan> {
    const key = sha256(canonicalJson([setup, plugins, { ...environment() }]));
    const held = this.#held.get(key) ?? { opening: TurnRunner.open(setup, plugins), users: 0 };
    this.#held.set(key, held);
    held.users += 1;
    clearTimeout(held.timer);

    const giveBack = (): void => {
      if (--held.users === 0) held.timer = setTimeout(() => this.#drop(key), idleMs).unref();
    };
    try {
      return { runner: await held.opening, giveBack };
    } catch (error) {
      if (this.#held.get(key) === held) this.#held.delete(key);
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#held.keys()].map((key) => this.#drop(key)));
  }

  async #drop(key: string): Promise<void> {
    const held = this.#held.get(key);
    this.#held.delete(key);
    clearTimeout(held?.timer);
    await Promise.allSettled([held?.opening.then((runner) => runner.close())]);
  }
}
