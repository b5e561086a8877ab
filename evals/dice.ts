import { sha256 } from "../core/digest.ts";
import { seededRandom } from "../core/stats/random.ts";

/** Random choices for generated cases. */
export class Dice {
  readonly #random: () => number;

  /** The same `key` always gives the same throws. */
  constructor(key: string) {
    this.#random = seededRandom(Number.parseInt(sha256(key).slice(0, 8), 16));
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.#random() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  /** Up to `count` different items, in random order. */
  some<Item>(items: readonly Item[], count: number): Item[] {
    const left = [...items];
    return Array.from({ length: Math.min(count, left.length) }).flatMap(() =>
      left.splice(this.between(0, left.length - 1), 1),
    );
  }
}
