import { realpathSync } from "node:fs";
import { symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { canonicalJson } from "../../../../core/digest.ts";
import type { Kind } from "../../../../core/plugin/kinds.ts";
import type { JsonObject } from "../../../../core/plugin/model.ts";
import { Registry } from "../../../../core/plugin/registry.ts";
import { ambientPlugins } from "../../../../core/plugin/user-plugins.ts";
import type { RunSetup } from "../../../../core/run/protocol.ts";
import { Masker, unmask } from "../../../../core/secrets/masker.ts";
import { SuiteCheck } from "../../../../lib/suites/check.ts";
import { findPackage, packageAround } from "../packages.ts";
import type { RunOffer } from "../protocol.ts";
import type { Mirror } from "./mirror.ts";

const isUnset = (name: string): boolean => !process.env[name]?.trim();

export interface AdmittedRun {
  /** The run's set-up as it is on this machine. */
  setup: RunSetup;
  /** The coordinator's id for each backend id of this machine. The two differ where an entry holds a secret. */
  backendIds: Map<string, string>;
  /** Throws if a case needs a key that this machine lacks, as one with a judge of its own may. */
  checkKeys(values: JsonObject): Promise<void>;
}

/** Throws the reason why this machine cannot take part. */
export async function admit(offer: RunOffer, mirror: Mirror): Promise<AdmittedRun> {
  const { setup, masked, rescore } = offer;
  const unset = masked.find(isUnset);
  if (unset) throw new Error(`the environment variable ${unset} is not set`);
  new Masker([...setup.secrets, ...masked]);

  await symlink(resolve("node_modules"), mirror.at("node_modules"));
  const directory = await mirror.makeFolder(setup.suite.directory);
  await mirror.fetch(offer.files);
  const registry = await openPlugins(offer, mirror);

  // The scorers stay as they were stored, since the trial's runner puts their secrets back.
  const suite = {
    ...unmask(setup.suite, masked),
    scoring: setup.suite.scoring,
    directory,
    plugins: registry.plugins.map(({ path }) => path),
  };
  const check = await SuiteCheck.open(rescore ? { ...suite, cells: [] } : suite, registry);
  await check.checkCase(offer.sample);

  const backendIds = new Map<string, string>();
  for (const [id, entry] of Object.entries(offer.backends)) {
    const here = check.backends.get(canonicalJson(unmask(entry, masked)));
    if (here) backendIds.set(here.id, id);
  }

  const cacheKeys: RunSetup["cacheKeys"] = {};
  for (const [here, there] of backendIds) cacheKeys[here] = setup.cacheKeys?.[there] ?? false;

  const secrets = [...new Set([...setup.secrets, ...masked, ...check.secrets])];
  new Masker(secrets);
  const [origin, concealed] = [setup.suite.directory, setup.concealed?.map(mirror.at)];
  return {
    setup: { ...setup, suite, secrets, origin, concealed, cacheKeys },
    backendIds,
    checkKeys: secrets.some(isUnset) ? (values) => check.checkCase(values) : async () => {},
  };
}

async function openPlugins({ plugins }: RunOffer, mirror: Mirror): Promise<Registry> {
  const registry = await Registry.open(Object.keys(plugins).map((path) => pathHere(path, mirror)));
  for (const [index, [path, digest]] of Object.entries(plugins).entries()) {
    if (registry.plugins[index]?.digest !== digest)
      throw new Error(`the plugin ${path} differs from the run's`);
  }

  for (const { path, digest, plugin } of (await Registry.open(await ambientPlugins())).plugins) {
    const rivals = Object.entries(plugin).flatMap(([kind, definitions]) =>
      Object.keys(definitions).flatMap((name) => registry.owner(kind as Kind, name) ?? []),
    );
    if (rivals.some((rival) => rival.digest !== digest)) {
      throw new Error(`the worker's plugin ${path} is another version than the run's`);
    }
  }
  return registry;
}

function pathHere(path: string, mirror: Mirror): string {
  const installed = packageAround(path);
  const found = installed && findPackage(installed.name, mirror.at(path));
  return found ? realpathSync(join(found.folder, installed.rest)) : mirror.at(path);
}
