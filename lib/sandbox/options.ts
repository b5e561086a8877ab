import { posix } from "node:path";
import { z } from "zod";
import { numeric, orJsonText } from "../scoring/options.ts";
import { checkSandbox, defaultImage, type EngineName } from "./check.ts";
import { pathFault } from "./paths.ts";

const count = numeric(z.number().int().positive());

export const innerPath = z.string().superRefine((path, context) => {
  const fault = pathFault(path);
  if (fault) context.addIssue(fault);
});

/** The text of each file, by its path. A case's own map arrives as JSON, through a template such as `{{ files }}`. */
export const fileMap = orJsonText(
  z.record(z.string(), z.string({ error: "expected the file's text" })).superRefine((files, context) => {
    for (const fault of Object.keys(files).map(pathFault)) if (fault) context.addIssue(fault);
  }),
);

/** Gives a program and its arguments. Text is for the shell; a list is never read by one. */
export const commandLine = z
  .union([z.string(), z.array(z.string()).min(1)], { error: "expected a shell command, or a list of words" })
  .transform((command) => (typeof command === "string" ? ["sh", "-c", command] : command));

/** Blank text is no command, so that a template can give one to some cases only. */
const optionalCommand = z.preprocess(
  (command) => (typeof command === "string" && !command.trim() ? undefined : command),
  commandLine.optional(),
);

export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "expected the name of a variable");
export const variables = z.record(variableName, z.union([z.string(), z.number()]).transform(String));

const target = z.string().startsWith("/", "expected an absolute path").transform(posix.normalize);
export const mounts = z.array(
  z.union(
    [
      z
        .string()
        .min(1)
        .transform((from) => ({ from })),
      z.strictObject({ from: z.string().min(1), to: target.optional() }),
    ],
    { error: "expected a path, or { from, to } where `to` is absolute" },
  ),
);

const shared = {
  engine: z.enum(["bubblewrap", "docker"]).optional().describe("By default, bubblewrap on Linux"),
  image: z
    .string()
    .regex(/^\w\S*$/, "expected the name of an image")
    .optional()
    .describe(`Needs Docker, whose default is ${defaultImage}`),
  network: z
    .boolean()
    .default(false)
    .describe("Opens all of the network. Under bubblewrap, that includes this machine's own ports"),
  env: variables
    .default({})
    .describe("Variables for every command. They are stored with the run, so they are not for secrets"),
  mounts: mounts
    .default([])
    .describe(
      "Paths of this machine that commands may read, each PATH or { from, to }. /opt/bin is on the PATH",
    ),
  hide: z.array(z.string().min(1)).default([]).describe("Further paths that no mount may show"),
  limits: z
    .strictObject({
      memoryMb: count.default(4096),
      processes: count.default(512),
      diskMb: count.default(4096),
    })
    .prefault({}),
};

/** Options are parsed before the first model call, so nothing is paid for work that could not be run. */
export function requireSandbox(
  options: { engine?: EngineName; image?: string },
  context: z.RefinementCtx,
): void {
  const { problem } = checkSandbox(options.engine, options.image);
  if (problem) context.addIssue(problem);
}

export const folderOptions = z
  .object({
    path: z.string().min(1).default("."),
    readOnly: z.boolean().default(false).describe("Commands cannot write to the folder"),
    ...shared,
  })
  // Tools that run no command need no sandbox, so only an image that was asked for is checked this early.
  .superRefine((options, context) => {
    if (options.image) requireSandbox(options, context);
  });

export const sandboxOptions = z
  .object({
    files: fileMap.default({}).describe("Text by path, or a case's own map such as {{ files }}"),
    folder: z
      .string()
      .optional()
      .describe(
        "A folder or a .tar.gz file, copied in before `files`. Links stay links, and .secrets is left out",
      ),
    hiddenFiles: fileMap
      .default({})
      .describe("Text by path, present only for grading. It replaces whatever the agent left there"),
    hiddenFolder: z.string().optional().describe("A folder that is laid over the workspace only for grading"),
    solutionFiles: fileMap.default({}).describe("Laid over the workspace for the `oracle` strategy alone"),
    solutionFolder: z.string().optional().describe("Laid over the workspace for the `oracle` strategy alone"),
    solution: optionalCommand.describe("Run by the `oracle` strategy, after the solution's files are laid"),
    base: z
      .string()
      .default(".")
      .describe(
        "The folder that holds `folder`, `hiddenFolder` and `solutionFolder`, which cannot lead out of it",
      ),
    needs: z.array(z.string().min(1)).default([]).describe("Programs without which a trial is an error"),
    prepare: optionalCommand.describe(
      "A command that is run once in /prepared, which trials can read. PROBE_HOME/cache/prepared-1 keeps the result until you delete it",
    ),
    setup: optionalCommand.describe(
      "A command that is run in each fresh copy, so twice a trial. It should give the same files each time",
    ),
    setupSeconds: count
      .default(600)
      .describe("The time for `setup` and `prepare`. If either fails, the trial is an error"),
    setupNetwork: z.boolean().default(false).describe("Grants the network to `prepare` and `setup` only"),
    ignore: z
      .array(z.string().min(1))
      .default([
        "**/{.git,node_modules,__pycache__,.venv,.pytest_cache,.mypy_cache,.ruff_cache}",
        "**/target/{debug,release,tmp,.rustc_info.json,CACHEDIR.TAG}",
      ])
      .describe("Globs of paths whose changes are neither saved nor graded"),
    ...shared,
  })
  .superRefine(requireSandbox);

export type FolderOptions = z.output<typeof folderOptions>;
export type SandboxOptions = z.output<typeof sandboxOptions>;
/** A plugin that builds on the sandbox may give `prepare` files to start from, and variables of its own. */
export type ThrowawayOptions = SandboxOptions & {
  prepareFiles?: Record<string, string>;
  prepareEnv?: Record<string, string>;
};
export type SharedOptions = Omit<FolderOptions, "path" | "readOnly">;
