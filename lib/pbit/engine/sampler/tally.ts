/** The sizes of batch into which each replica's samples are cut. */
export const Level = { short: 0, long: 1, half: 2, whole: 3 } as const;

const Row = { origin: 0, sum: 1, squares: 2, batchSquares: 3 } as const;
export const tallyRows = Row.batchSquares + Object.keys(Level).length;

/** What the replicas of one chain have counted. client/tally.ts fills it. */
export interface ChainTally {
  replicas: number;
  /** For each replica: its samples, and its batches at each level. */
  samples: number;
  batches: number[];
  sums: Float64Array;
}

/** The statistics of each column, over all the replicas of all the chains. */
export class PooledTallies {
  readonly samples: number;
  readonly replicas: number;
  readonly #batches: number[];
  readonly #width: number;
  readonly #indicators: number;
  readonly #sums: Float64Array;

  /**
   * The first `indicators` columns estimate the means of 0s and 1s. Tallies must come in a fixed order, as rounding follows
   * it.
   */
  constructor(tallies: ChainTally[], width: number, indicators: number) {
    const total = (each: (tally: ChainTally) => number): number =>
      tallies.reduce((sum, tally) => sum + tally.replicas * each(tally), 0);
    this.samples = total((tally) => tally.samples);
    this.replicas = total(() => 1);
    this.#batches = Object.values(Level).map((level) => total((tally) => tally.batches[level]!));
    this.#width = width;
    this.#indicators = indicators;
    this.#sums = new Float64Array(tallyRows * width);

    for (const { sums, samples, replicas } of tallies) {
      for (let column = 0; column < width; column++) {
        // Each chain measured from an origin of its own. This moves them all to the first chain's.
        const shift = sums[column]! - tallies[0]!.sums[column]!;
        const sum = sums[Row.sum * width + column]!;
        const moved = shift * samples * replicas;
        this.#sums[Row.sum * width + column]! += sum + moved;
        for (let row = Row.squares; row < tallyRows; row++) {
          this.#sums[row * width + column]! += sums[row * width + column]! + shift * (2 * sum + moved);
        }
      }
    }
  }

  mean(column: number): number {
    return this.#sums[Row.sum * this.#width + column]! / this.samples;
  }

  variance(column: number): number {
    return this.#spread(column < this.#indicators ? Row.sum : Row.squares, column) / this.samples;
  }

  /** The variance of the mean, from the batch means of one level. */
  error(level: number, column: number): number {
    return (
      this.#spread(Row.batchSquares + level, column) / Math.max(this.#batches[level]! - 1, 1) / this.samples
    );
  }

  /** The split Gelman-Rubin statistic. It is infinite if replicas differ and none varies. */
  rhat(column: number): number {
    const variance = this.variance(column);
    if (variance < 1e-10) return 1;

    const halves = this.#batches[Level.half]!;
    const between = this.#spread(Row.batchSquares + Level.half, column);
    const within = (variance * this.samples - between) / (this.samples - halves);
    if (!(within > 1e-12 * variance)) return Infinity;

    const length = this.samples / halves;
    return Math.sqrt((length - 1 + between / (halves - 1) / within) / length);
  }

  /** A row's sum of squares, taken about the mean. */
  #spread(row: number, column: number): number {
    return Math.max(this.#sums[row * this.#width + column]! - this.mean(column) ** 2 * this.samples, 0);
  }
}
