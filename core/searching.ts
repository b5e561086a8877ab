/** The part of the public API for plugins that vary a suite and run it many times. */
export { dollars } from "./cli/flags.ts";
export { entryFields } from "./plugin/bind.ts";
export { parseOptions } from "./plugin/options.ts";
export { type ChainEnd, ChainWriter, readChain } from "./record/chain.ts";
export { hideFromGit, placeRun } from "./run/create.ts";
export { Preflight } from "./run/preflight.ts";
export { normalCdf } from "./stats/distributions.ts";
export { type LoadedSuite, loadSuite } from "./suite/load.ts";
export { located, shortPath } from "./suite/source.ts";
