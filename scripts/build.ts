import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { tsc } from "./tsc.ts";

/** Builds the package into dist/, from the repository's root. An install from git runs this, so it needs nothing but Node. */

rmSync("dist", { recursive: true, force: true });
tsc("-p", "tsconfig.build.json", "--noCheck");
await import("./bundle.ts");
chmodSync("dist/cli/bin.js", 0o755);

writeFileSync(
  "dist/suite.schema.json",
  execFileSync(process.execPath, ["dist/cli/bin.js", "schema"], { maxBuffer: Infinity }),
);
await import("./suite-types.ts");
await import("./prune-types.ts");

// In this order a folder comes after all that it holds.
for (const folder of globSync("dist/**", { onlyDirectories: true }).sort().reverse())
  if (readdirSync(folder).length === 0) rmdirSync(folder);

writeFileSync("dist/.built", "");
