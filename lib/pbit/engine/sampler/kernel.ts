import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** Node's types leave WebAssembly to the browser's library. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Exports & Record<string, { value: number }> };
};

/** The exports of client/index.ts. Chains and arrays are addresses in the kernel's memory. */
interface Exports {
  memory: { buffer: ArrayBuffer };
  allocate(bytes: number): number;
  createChain(seed: number, index: number, replicas: number): number;
  begin(chain: number, replica: number, start: number): void;
  warm(chain: number, progress: number): void;
  advance(chain: number, sweeps: number, stride: number): void;
  close(chain: number, level: number): void;
  polish(chain: number, beta: number): void;
  sumsOf(chain: number): number;
  bestOf(chain: number): number;
  bestWeightsOf(chain: number): number;
  mobility(): number;
  isImpossible(slot: number): number;
}

type Numbers = Int32Array | Uint32Array | Float32Array | Float64Array | Uint8Array;
export type Globals = Record<string, Numbers | number | boolean>;

let compiled: object | undefined;

/** Threads are handed the module, and so share its optimized code. */
export function kernelModule(): object {
  compiled ??= new WebAssembly.Module(
    readFileSync(createRequire(import.meta.url).resolve("#dist/lib/pbit/engine/sampler/kernel.wasm")),
  );
  return compiled;
}

/** An instance of the kernel, loaded with one program. It never frees memory, so it serves one call. */
export class Kernel {
  readonly call: Exports;

  constructor(module: object, globals: Globals) {
    const abort = (): never => {
      throw new RangeError("The program does not fit in the sampler's memory.");
    };
    const { exports } = new WebAssembly.Instance(module, { env: { abort } });
    this.call = exports;
    for (const [name, value] of Object.entries(globals)) {
      exports[name]!.value = typeof value === "object" ? this.write(value) : Number(value);
    }
  }

  write(numbers: Numbers): number {
    const address = this.call.allocate(numbers.byteLength);
    const bytes = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);
    new Uint8Array(this.call.memory.buffer).set(bytes, address >>> 0);
    return address;
  }

  integers(address: number, length: number): Int32Array {
    return new Int32Array(this.call.memory.buffer, address >>> 0, length).slice();
  }

  reals(address: number, length: number): Float64Array {
    return new Float64Array(this.call.memory.buffer, address >>> 0, length).slice();
  }
}
