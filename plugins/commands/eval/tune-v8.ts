import { setFlagsFromString } from "node:v8";

const flags = [
  // A long run would let the young generation grow to 128 MiB, and the old one to four times what is alive in it.
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=30",
  // By default the first reply has the WebAssembly of undici's parser optimized, which is a fifth of a short run's work.
  "--wasm-tiering-budget=200000000",
];

/** Call this only once the run has loaded: after any change of flags, V8 refuses Node's ready-compiled modules. */
export function tuneV8(): void {
  setFlagsFromString(flags.join(" "));
}
