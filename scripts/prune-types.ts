import { readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { tsc } from "./tsc.ts";

/** Deletes the type declarations that no entry point of the package reaches. */

const { exports } = JSON.parse(readFileSync("package.json", "utf8")) as {
  exports: Record<string, { types?: string }>;
};
const entries = Object.values(exports).flatMap(({ types }) => types ?? []);

const flags = ["--ignoreConfig", "--listFilesOnly", "--module", "nodenext"];
const listed = tsc(...flags, ...entries);
const reached = new Set(listed.split(/\r?\n/).map((path) => resolve(path)));

for (const path of globSync("dist/**/*.d.ts")) if (!reached.has(resolve(path))) rmSync(path);
