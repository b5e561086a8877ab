import type { Rollout } from "../../../core/plugin/optimizer.ts";
import { chooseParent } from "./front.ts";
import { type Contender, differences, type Population, sum } from "./population.ts";
import { proposedText, reflectionRequest, type TextModule } from "./proposal.ts";

/** In looking for failures to show, a parent is run on up to this many minibatches. */
const mostLooks = 4;
const mostShowings = 3;
const mostSilences = 3;

interface Example {
  position: number;
  rollout: Rollout;
}

const failed = ({ rollout }: Example): boolean => (rollout.score ?? 1) < 1;

/** A graded metric seldom reaches its best, so there any gain is a mend. */
function isMended(before: Rollout | undefined, { score = 1, trace }: Partial<Rollout> = {}): boolean {
  return score === 1 || (trace?.aim !== undefined && score > (before?.score ?? 1));
}

/** Reflective evolution: a model reads a parent's failures, and rewrites one of its texts. */
export class Reflective {
  /** Set once the reflector has been given up on. */
  silence: string | undefined;
  readonly #pool: Population;
  readonly #modules: TextModule[];
  readonly #size: number;
  #queue: number[] = [];
  /** Failed cases that were not shown, or not mended. They are the likeliest to fail again, so they are drawn first. */
  #spare: number[] = [];
  /** How often each case was shown. One that no rewrite mends may have a wrong answer, so it stops being drawn first. */
  readonly #shown = new Map<number, number>();
  #turn = 0;
  #silences = 0;
  /** Whether the reflector has ever been cut off or passed the limit, after which it is asked to be brief. */
  #wasTooLong = false;
  /** Training cases that have been run since one last failed. */
  #passedInARow = 0;

  constructor(pool: Population, modules: TextModule[], minibatch: number) {
    this.#pool = pool;
    this.#modules = modules;
    this.#size = Math.min(minibatch, pool.context.size.train);
  }

  /** Gives the candidates to race, which are one or none. Gives `undefined` once no case fails, or the reflector does. */
  async propose(): Promise<Contender[] | undefined> {
    const pool = this.#pool;
    const parent = chooseParent(pool);
    const examples = await this.#minibatch(parent);
    if (!examples.some(failed)) return this.#passedInARow >= 2 * pool.context.size.train ? undefined : [];

    const child = await this.#rewrite(parent, examples);
    if (this.silence) return undefined;
    if (!child || child.fate === "refused") return [];

    const positions = examples.map(({ position }) => position);
    const [after = []] = await pool.context.evaluate([child], "train", positions);
    for (const [index, position] of positions.entries()) {
      const showings = (this.#shown.get(position) ?? 0) + 1;
      this.#shown.set(position, showings);
      if (!isMended(examples[index]?.rollout, after[index]) && showings < mostShowings)
        this.#spare.push(position);
    }
    if (
      sum(
        differences(
          examples.map(({ rollout }) => rollout),
          after,
        ),
      ) > 0
    )
      return [child];

    pool.settle(child, "filtered", "no better than its parent on the minibatch");
    return [];
  }

  /** Failures teach more than passes, so the parent runs more cases until a minibatch of them has failed. */
  async #minibatch(parent: Contender): Promise<Example[]> {
    const seen: Example[] = [];
    for (let look = 0; look < mostLooks && seen.filter(failed).length < this.#size; look++) {
      const positions = this.#draw().filter((position) => !seen.some((each) => each.position === position));
      const [rollouts = []] = await this.#pool.context.evaluate([parent], "train", positions);
      seen.push(...rollouts.map((rollout, index) => ({ rollout, position: positions[index] ?? 0 })));
    }

    const failures = seen.filter(failed);
    this.#passedInARow = failures.length > 0 ? 0 : this.#passedInARow + seen.length;
    this.#spare.push(...failures.slice(this.#size).map(({ position }) => position));
    return [...failures, ...seen.filter(({ rollout }) => rollout.score === 1)].slice(0, this.#size);
  }

  #draw(): number[] {
    const drawn = new Set(this.#spare.splice(0, this.#size));
    while (drawn.size < this.#size) {
      if (this.#queue.length === 0) this.#queue = this.#pool.shuffled(this.#pool.context.size.train);
      drawn.add(this.#queue.pop() ?? 0);
    }
    return [...drawn];
  }

  /** Gives nothing if the reflector failed or was cut off: a part of a text is never proposed. */
  async #rewrite(parent: Contender, examples: Example[]): Promise<Contender | undefined> {
    const pool = this.#pool;
    const module = this.#modules[this.#turn++ % this.#modules.length] as TextModule;
    const start = String(pool.baseline.values[module.path]);
    const current = String(parent.values[module.path]);
    const rollouts = examples.map(({ rollout }) => rollout);

    const reply = await pool.context.reflect(
      reflectionRequest(module, start, current, rollouts, this.#wasTooLong),
    );
    this.#silences = reply === undefined ? this.#silences + 1 : 0;
    if (reply === undefined) {
      this.#wasTooLong = true;
      if (this.#silences === mostSilences)
        this.silence = `the reflection model failed or was cut off ${mostSilences} times in a row`;
      return undefined;
    }

    const text = `${proposedText(reply)}${module.isFile ? "\n" : ""}`;
    this.#wasTooLong ||= text.length > module.maxLength;
    const shown = examples.map(({ position }) => position);
    return pool.add({ ...parent.values, [module.path]: text }, "reflection", [parent], shown);
  }
}
