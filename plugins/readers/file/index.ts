/** What the readers share. */
export { checkCaseSize, checkNesting, limits } from "./limits.ts";
export { staysANumber } from "./numbers.ts";
export { countLineBreaks, notUtf8, readText } from "./text.ts";
