import { createRequire } from "node:module";

interface Cephes {
  ndtr(x: number): number;
  ndtri(p: number): number;
  stdtri(degrees: number, p: number): number;
  bdtr(successes: number, trials: number, p: number): number;
}

let library: Cephes | undefined;

/** The library loads on first use, since it compiles WebAssembly and every worker thread imports this file. */
export function cephes(): Cephes {
  library ??= createRequire(import.meta.url)("cephes") as Cephes;
  return library;
}

/** The two-sided 95% point of the normal distribution. */
export const z95 = 1.959963984540054;

/** The two-sided 95% point of Student's t. */
export const t95 = (degrees: number): number => cephes().stdtri(degrees, 0.975);

export const normalCdf = (x: number): number => cephes().ndtr(x);

export const normalQuantile = (p: number): number => cephes().ndtri(p);

/** The chance of at most `heads` in so many tosses of a fair coin. */
export const coinCdf = (heads: number, tosses: number): number => cephes().bdtr(heads, tosses, 0.5);
