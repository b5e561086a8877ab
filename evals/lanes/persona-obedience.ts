import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** `probe eval` on the personas' suite, so it takes that command's flags. */

process.argv.splice(2, 0, "eval", fileURLToPath(new URL("../persona/suite.ts", import.meta.url)));
await import(createRequire(import.meta.url).resolve("#dist/cli/bin.js"));
