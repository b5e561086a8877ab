/** The user's files behind a suite or a set-up, so that a change to one is noticed. */

export { withImports } from "./imports.ts";
export { namedFiles } from "./named.ts";
export { changedBetween, stampsOf } from "./stamps.ts";
