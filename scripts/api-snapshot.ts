import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";

/** Compares the built types of each entry point with its snapshot under api/. `--update` rewrites the snapshots. */

const update = process.argv.includes("--update");
const { exports } = JSON.parse(readFileSync("package.json", "utf8")) as {
  exports: Record<string, { types?: string }>;
};
const ignored = { default: { logLevel: ExtractorLogLevel.None } };
const entryFiles = Object.values(exports).flatMap(({ types }) => types ?? []);

// The entry points share most of their declarations, which are therefore compiled once.
let compilerState: CompilerState | undefined;

for (const [entry, { types }] of Object.entries(exports)) {
  if (!types) continue;

  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve("package.json"),
    configObject: {
      projectFolder: resolve("."),
      mainEntryPointFilePath: resolve(types),
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          compilerOptions: { module: "nodenext", target: "es2023", types: ["node"], skipLibCheck: true },
          files: entryFiles,
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: entry === "." ? "index" : entry.slice(2),
        reportFolder: resolve("api"),
        reportTempFolder: resolve(".probe/api"),
        // A type that a public name takes or returns is part of the API, whether or not it is exported.
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: ignored, tsdocMessageReporting: ignored },
    },
  });

  compilerState ??= CompilerState.create(config);
  const { succeeded } = Extractor.invoke(config, {
    compilerState,
    localBuild: update,
    printApiReportDiff: !update,
    messageCallback: (message) => {
      message.handled = !["error", "warning"].includes(message.logLevel);
    },
  });
  if (!succeeded) process.exitCode = 1;
}

if (process.exitCode)
  console.error("The public API has changed. If that is meant, run: ./probe-dev api --update");
