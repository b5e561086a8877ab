// The sampler's kernel, in AssemblyScript. ../kernel.ts is the host's side of these exports.

import { Chain } from "./chain";
import { GeneralChain, Moves } from "./general-chain";
import { Integers, Reals, spinField, workerLimit } from "./layout";
import { bits, seek, tell } from "./random";
import { RouterChain } from "./router-chain";
import { ScatterOutcome } from "./scatter";
import { SpinChain } from "./spin-chain";
import { SpinFlips } from "./spin-flips";

export * from "./layout";

let moves: Moves | null = null;
let flips: SpinFlips | null = null;

function sharedMoves(): Moves {
  if (!moves) moves = new Moves();
  return moves as Moves;
}

function sharedFlips(): SpinFlips {
  if (!flips) flips = new SpinFlips();
  return flips as SpinFlips;
}

/** An array's length is worked out from its size in bytes, so this serves for every type of element. */
export function allocate(bytes: i32): StaticArray<u8> {
  return new StaticArray<u8>(bytes);
}

function newChain(index: i32, replicas: i32): Chain {
  if (spinField.length > 0) return new SpinChain(sharedFlips());
  if (workerLimit.length > 0) return new RouterChain(replicas, index, sharedMoves());
  return new GeneralChain(replicas, index, sharedMoves());
}

export function createChain(seed: f64, index: i32, replicas: i32): Chain {
  const chain = newChain(index, replicas);

  // Mixed twice, so that no two chains of nearby seeds share a stream.
  seek(reinterpret<u64>(seed));
  seek(bits() + u64(index));
  chain.stream = bits();
  return chain;
}

export function begin(chain: Chain, replica: i32, start: Integers): void {
  seek(chain.stream);
  chain.begin(replica, start);
  chain.stream = tell();
}

export function warm(chain: Chain, progress: f64): void {
  seek(chain.stream);
  chain.warm(progress);
  chain.stream = tell();
}

export function advance(chain: Chain, sweeps: i32, stride: i32): void {
  seek(chain.stream);
  chain.advance(sweeps, stride);
  chain.stream = tell();
}

export function polish(chain: Chain, beta: f64): void {
  seek(chain.stream);
  chain.polish(beta);
  chain.stream = tell();
}

export function close(chain: Chain, level: i32): void {
  chain.close(level);
}

export function sumsOf(chain: Chain): Reals {
  return chain.tally.sums;
}

export function bestOf(chain: Chain): Integers {
  return chain.best;
}

export function bestWeightsOf(chain: Chain): Reals {
  return chain.bestWeight;
}

export function mobility(): Integers {
  return sharedMoves().mobile;
}

/** Whether a short search proves that no feasible plan holds this slot. */
export function isImpossible(slot: i32): bool {
  seek(u64(slot));
  return sharedMoves().scatter.search(slot, -1, 0) === ScatterOutcome.Impossible;
}
