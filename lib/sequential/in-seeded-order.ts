import type { TrialKey } from "../../core/record/entries.ts";
import type { Schedule } from "../../core/run/plan.ts";
import { shuffledOrder } from "../../core/stats/random.ts";

/** Whatever decides, a case at a time, when a run may stop. Cases are named by their positions. */
export interface CaseTaker {
  isOver(): boolean;
  /** The trials of a case that are still wanted. */
  due(position: number): TrialKey[];
  take(position: number): void;
  /** How far it is from dropping a cell or stopping, from 0 to 1. By default, 1. */
  distance?(): number;
}

/** So many cases may always be under way. */
const leastLead = 3;

/**
 * Begins cases in the seed's order, and hands each over only once all before it have finished: the order of
 * completion can depend on the outcome.
 */
export class InSeededOrder implements Schedule {
  readonly #taker: CaseTaker;
  readonly #order: number[];
  /** The trials of each begun case that have yet to finish, by position. */
  readonly #unfinished = new Map<number, number>();
  #queue: TrialKey[] = [];
  #begun = 0;
  #taken = 0;

  constructor(cases: number, seed: number, taker: CaseTaker) {
    this.#taker = taker;
    this.#order = shuffledOrder(cases, seed);
  }

  next(): TrialKey | "wait" | "done" {
    while (this.#queue.length === 0) {
      const position = this.#order[this.#begun];
      if (position === undefined || this.#taker.isOver()) return "done";
      if (this.#begun >= this.#taken + this.#lead()) return "wait";

      this.#begun += 1;
      this.#queue = this.#taker.due(position);
      this.#unfinished.set(position, this.#queue.length);
      this.#handOver();
    }
    return this.#queue.shift() as TrialKey;
  }

  finished(key: TrialKey): void {
    this.#unfinished.set(key.case, (this.#unfinished.get(key.case) ?? 0) - 1);
    this.#handOver();
  }

  /**
   * Whatever runs ahead of the tests may be wasted. So the lead is kept small next to the work so far, and shrinks as
   * a verdict nears.
   */
  #lead(): number {
    const most = 8 + this.#taken / 4;
    return leastLead + (most - leastLead) * (this.#taker.distance?.() ?? 1);
  }

  #handOver(): void {
    for (; this.#taken < this.#begun; this.#taken++) {
      const position = this.#order[this.#taken] as number;
      if (this.#unfinished.get(position) !== 0) return;
      this.#unfinished.delete(position);
      this.#taker.take(position);
    }
  }
}
