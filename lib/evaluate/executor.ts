import { bind } from "../../core/plugin/bind.ts";
import { defaults } from "../../core/plugin/catalogue.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import { Registry } from "../../core/plugin/registry.ts";
import type { RunSetup } from "../../core/run/protocol.ts";

/** A built-in executor gets ready while the suite is read, and loads the suite's plugins while its cases are. */
export async function prepareExecutor(
  { use }: Entry = { use: defaults().executor },
  uses?: RunSetup["uses"],
): Promise<void> {
  const builtIn = await Registry.open();
  if (builtIn.names("executors").includes(use)) (await builtIn.find("executors", use)).prepare?.(uses);
}

/** Refuses an executor that cannot be used, before a run is begun. Returns whether its trials run elsewhere. */
export async function checkExecutor(
  registry: Registry,
  entry: Entry | undefined,
  directory: string,
): Promise<boolean> {
  if (!entry) return false;

  const { definition, options } = await bind(registry, "executors", entry);
  await definition.check?.(options, { directory });
  return definition.remote ?? false;
}
