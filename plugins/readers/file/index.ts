/** What the readers share. */
export { inBatches } from "./batches.ts";
export { checkCaseSize, checkNesting, limits } from "./limits.ts";
export { staysANumber } from "./numbers.ts";
export { countLineBreaks, notUtf8, readText, unreadable } from "./text.ts";
