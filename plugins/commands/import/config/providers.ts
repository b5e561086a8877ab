import { InputError } from "../../../../core/errors.ts";
import { isObject, mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { textOf } from "../../../../core/suite/template.ts";
import { isCredential } from "../../../../lib/transport/index.ts";
import { isKey } from "./access.ts";
import { isWrittenKey } from "./environment.ts";
import { NoCounterpart } from "./findings.ts";
import { httpBackend, presetRequest } from "./http.ts";
import { modelBackend, shown } from "./models.ts";
import type { Provider, ProviderContext } from "./provider.ts";
import { isCode, isFileReference, listOf, mapOf } from "./source.ts";

export async function readProviders(
  written: Json | undefined,
  place: string,
  context: ProviderContext,
): Promise<Provider[]> {
  const { source } = context;
  const providers: Provider[] = [];

  for (const [index, item] of listOf(written).entries()) {
    const at = Array.isArray(written) ? source.at(written, index) : place;
    await source.attemptAsync(at, async () => {
      if (isFileReference(item) && !isCode(item)) {
        for (const path of source.find(item)) {
          providers.push(...(await readProviders(await source.document(path), at, context)));
        }
        return;
      }

      // `{ "openai:gpt-4o": { config } }` is a provider too.
      const [[key, inner] = []] = Object.entries(mapOf(item));
      const isKeyed = isObject(item) && !item.id && isObject(inner);
      const given = isKeyed ? mapOf(inner) : mapOf(item);
      const id = textOf(isKeyed ? key : isObject(item) ? item.id : item);
      source.refuseOthers(
        given,
        ["id", "label", "config", "delay", "prompts", "transform"],
        "the provider's key",
      );
      if (isKeyed && Object.keys(item).length > 1)
        throw new InputError("this entry names several providers. Make each an item of the list");

      const config = isFileReference(given.config) ? await source.content(given.config) : given.config;
      if (config && !isObject(config)) throw new InputError("a provider's config must be a map of settings");

      const label = textOf(given.label ?? (isKeyed ? given.id : "")) || undefined;
      const prompts = given.prompts ? listOf(given.prompts).map(textOf) : undefined;
      const { delay, transform } = given;
      const provider = { ...context, id, label, config: mapOf(config), delay, prompts, transform, place: at };
      await readSettings(provider);
      providers.push(provider);
    });
  }
  return providers;
}

export const isHttp = ({ id }: Provider): boolean => /^https?(:\/\/|$)|^\{\{\s*env/.test(id);
export const isScript = ({ id }: Provider): boolean => /^(exec:|python:|file:\/\/)/.test(id) || isCode(id);

/** Reads in the files that settings name. Those of an HTTP provider's functions stay references. */
async function readSettings(provider: Provider): Promise<void> {
  const { id, config, source } = provider;
  if (/^adaline:(?!google)/.test(id)) respellAdaline(config);

  for (const [name, value] of Object.entries(config)) {
    if (isHttp(provider) && name !== "body") continue;
    const content = await source.withContents(value);
    // Each file of a list of tools may itself hold a list.
    config[name] = /^(tools|functions)$/.test(name) ? [content].flat(2) : content;
  }
}

/** Adaline's gateway has names of its own for OpenAI's settings. */
function respellAdaline(config: JsonObject): void {
  for (const name of ["maxTokens", "topP", "frequencyPenalty", "presencePenalty", "responseFormat"]) {
    if (config[name] !== undefined) config[name.replace(/[A-Z]/, "_$&").toLowerCase()] = config[name];
    delete config[name];
  }

  const { response_format: type, responseSchema: schema } = config;
  if (typeof type !== "string") return;
  config.response_format = { type, ...(schema && { json_schema: schema }) };
  delete config.responseSchema;
}

/** `chats` says of each prompt whether it is a list of messages. */
export function backendOf(provider: Provider, chats: boolean[] = []): Entry {
  const { label, source, delegates } = provider;
  let entry: Entry;
  try {
    entry = ownBackend(provider, chats);
  } catch (error) {
    if (!(error instanceof NoCounterpart) || !source.choices.viaPromptfoo) throw error;
    entry = delegates.backend(provider, error.subject);
  }

  const { use, ...options } = entry;
  return { use, ...(label && { label }), ...options, ...(label && { label }), ...pacing(provider.delay) };
}

function ownBackend(provider: Provider, chats: boolean[]): Entry {
  const { id, source, place } = provider;
  if (id === "echo") {
    if (chats.includes(true)) source.changes.add(place, "echo gives a chat's last message, and not its JSON");
    return { use: "echo" };
  }

  const request = isHttp(provider) ? provider : presetRequest(provider);
  if (request) return httpBackend(request, chats);
  return isScript(provider) ? scriptBackend(provider) : modelBackend(provider);
}

/** The settings of a backend that stand for a pause between calls, in milliseconds. */
export function pacing(delay: Json | undefined): JsonObject {
  return Number(delay) > 0 ? { concurrency: 1, requestsPerMinute: 60_000 / Number(delay) } : {};
}

function scriptBackend(provider: Provider): Entry {
  const { id, config: written, source, environment, place } = provider;
  const config: JsonObject = {};
  const configEnv: JsonObject = {};
  for (const [key, value] of Object.entries(written)) {
    if (typeof value === "string" && isKey(provider, key, value)) {
      configEnv[key] = environment.variableFor(
        value,
        `provider_${key.replace(/(?<=[a-z])(?=[A-Z])/g, "_")}`,
        place,
      );
      continue;
    }
    config[key] = mapStrings(value, (text, path) => {
      if (!isWrittenKey(String(path.at(-1)), text)) return environment.fill(text, place);
      throw new InputError(
        `config.${key} holds a key. Move it to the top of config, where it can be a variable`,
      );
    });
  }
  if (config.pythonExecutable) source.changes.add(place, "Probe runs the Python that PROBE_PYTHON names");

  const directory = source.fromSuite(source.directory);
  const settings = {
    ...(directory !== "." && { directory }),
    ...(Object.keys(config).length > 0 && { config }),
    ...(Object.keys(configEnv).length > 0 && { configEnv }),
  };
  source.changes.add(place, "the provider's context holds only vars and repeatIndex");

  if (id.startsWith("exec:")) {
    const words = environment.fill(id.slice("exec:".length), place).matchAll(/"([^"]*)"|'([^']*)'|\S+/g);
    const exec = Array.from(words, ([bare, double, single]) => double ?? single ?? bare);
    if (
      exec.some(
        (word, at) =>
          /^-|=/.test(word) &&
          isCredential(word.split("=")[0] ?? "", word.split("=")[1] ?? exec[at + 1] ?? ""),
      )
    ) {
      throw new InputError("the command line holds a key. Have the program read it from a variable");
    }
    return { use: "script", exec, ...settings };
  }

  const target = source.module(id.replace(/^python:/, ""));
  if (!/\.([cm]?[jt]s|py)$/.test(target.module)) throw new NoCounterpart(`the provider ${shown(id)}`);
  return { use: "script", ...target, ...settings };
}
