import { mkdtemp } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../../../core/errors.ts";
import type { WorkspaceContext } from "../../../core/plugin/context.ts";
import { defineWorkspace, type OpenLiveWorkspace } from "../../../core/plugin/contracts.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { imageName } from "../../../lib/images/add.ts";
import { LiveEnvironment } from "../../../lib/images/environment.ts";
import { LiveWorkspace } from "../../../lib/images/live-workspace.ts";
import { obtainImage } from "../../../lib/images/obtain.ts";
import { containerPath, liveOptions, requireContainers } from "../../../lib/images/options.ts";
import { inSlot } from "../../../lib/images/slots.ts";
import { sandboxOptions } from "../../../lib/sandbox/options.ts";
import { hiddenFolders, lay, requirePrograms, solve, sourceFolder } from "../../../lib/sandbox/throwaway.ts";
import { throwawayFiles } from "../../../lib/sandbox/travel.ts";
import { numeric } from "../../../lib/scoring/options.ts";

/** A template gives blank text to the cases that have no value. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess(
    (value) => (typeof value === "string" && !value.trim() ? undefined : value),
    schema.optional(),
  );

const { engine, image, prepare, network, ...asInSandbox } = sandboxOptions.shape;
const seconds = numeric(z.number().positive().max(604_800));

const options = z
  .object({
    ...asInSandbox,
    ...liveOptions,
    image: optional(z.string().regex(imageName, "expected the name of an image")),
    dockerfile: optional(z.string()).describe(
      "A Dockerfile, or the folder that holds one. That folder is its context",
    ),
    buildSeconds: seconds.default(1800).describe("The time for a pull or a build"),
    workdir: optional(containerPath).describe("By default, the image's, or else /workspace"),
    user: optional(z.coerce.string()).describe("Who the agent is. By default, the image's user"),
    network: z.union([z.boolean(), z.stringbool()]).default(false),
    agentSeconds: optional(seconds).describe(
      "The agent's time, after which it is stopped, marked time-limit and graded",
    ),
  })
  .superRefine((given, context) => {
    if (Boolean(given.image) === Boolean(given.dockerfile))
      context.addIssue("give either `image` or `dockerfile`");
    if (given.workdir === "/") context.addIssue("`workdir` must be a folder of its own, and not /");
    requireContainers(given, context);
  });

type Options = z.output<typeof options>;

async function open(given: Options, context: WorkspaceContext): Promise<OpenLiveWorkspace> {
  const { directory } = context;
  const folder = await sourceFolder("folder", given, context);
  const hiddenFolder = await sourceFolder("hiddenFolder", given, context);
  const hide = [
    ...given.hide.map((path) => resolve(directory, path)),
    ...(await hiddenFolders(given, context)),
  ];

  const source = given.image
    ? { name: given.image }
    : { dockerfile: resolve(directory, given.dockerfile ?? "") };
  const image = await obtainImage(source, given.buildSeconds);
  const workdir =
    given.workdir ?? (resolve("/", image.config.WorkingDir ?? "").replace(/^\/$/, "") || "/workspace");
  const environment = await LiveEnvironment.open({ ...given, image, workdir, hide }, context);
  const { container } = environment;
  const live = new LiveWorkspace(
    environment,
    context,
    (await import("picomatch")).default(given.ignore, { dot: true }),
  );

  /** Copies into the working folder what `layIn` writes, and says whether there was anything. */
  async function place(layIn: (root: string) => Promise<string[]>): Promise<boolean> {
    const staged = await mkdtemp(join(container.folder, "files-"));
    const isLaid = (await layIn(staged)).length > 0;
    const { uid, gid } = await environment.userOf(given.user);
    if (isLaid) await container.copyIn(staged, workdir, `${uid}:${gid}`);
    return isLaid;
  }

  try {
    await environment.setNetwork(given.network);
    await environment.start(given.user);
    await requirePrograms(environment, given.needs);

    const isLaid = await place((root) => lay(root, folder, { ...given.files, ...context.files }, hide));

    const { setup: argv, setupSeconds: timeoutSeconds, setupNetwork } = given;
    if (argv) await environment.require("`setup`", { argv, timeoutSeconds, network: setupNetwork }, given);
    await live.markStart(isLaid || argv !== undefined);
  } catch (error) {
    await environment.close();
    throw error;
  }

  return {
    ...live.forAgent,
    solve: () => solve(given, context, (command) => live.exec(command), place),
    conduct: (conducting) => live.work({ seconds: given.agentSeconds, user: given.user }, conducting),
    async finish() {
      container.network.requireNothingMissed();
      await live.markEnd();
      return live.changes();
    },
    forGrading: (grading) =>
      live.forGrading(grading, (root) => lay(root, hiddenFolder, given.hiddenFiles, [])),
    close: () => environment.close(),
  };
}

export default definePlugin({
  workspaces: {
    image: defineWorkspace({
      options,
      live: true,
      takesFiles: true,
      async files(given, context) {
        const path = given.dockerfile?.replace(/[^/]*Dockerfile[^/]*$/, (file) => dirname(file));
        return [
          ...(await throwawayFiles(given, context)),
          ...(path ? [{ path, folder: "whole" as const }] : []),
        ];
      },
      open: (given, context) =>
        inSlot(given.atOnce, context.signal, () => open(given, context)).catch((error) => {
          throw new Error(`${context.case.id}: ${messageOf(error)}`);
        }),
    }),
  },
});
