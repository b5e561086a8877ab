import { InputError } from "../../../../core/errors.ts";
import { mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { isTemplate, textOf } from "../../../../core/suite/template.ts";
import { headerOptions, isLoopback, keyName, requireAddress, withoutEmpty } from "./access.ts";
import { apis, type VendorApi } from "./apis.ts";
import { type Environment, isWrittenKey } from "./environment.ts";
import { NoCounterpart } from "./findings.ts";
import { literal, toLiquid } from "./nunjucks.ts";
import type { Provider } from "./provider.ts";
import { mapOf } from "./source.ts";
import { otherKeys, otherNames } from "./vendors.ts";

/** Makes backends of the providers that are a vendor's API. */

const common = `temperature apiKey apiKeyEnvar apiKeyRequired apiBaseUrl apiHost headers passthrough maxRetries
cost inputCost outputCost showThinking stream`;

const otherKinds =
  /^(completion|assistant|realtime|image|video|audio|voice|transcription|moderation|live|agents?|agents-api|codex(-[a-z-]+)?|claude-agent-sdk|claude-code|foundry-agent|responses|kb|knowledge-base|embeddings?)(:|$)/;

/** The settings in which promptfoo fills in a test's variables. */
const rendered = /^(tools|toolConfig|response_format|format|responseSchema|systemInstruction)$/;

const placeholder = /^(none|ollama|dummy|empty|not-?needed|lm-studio|sk-no-key-required|n\/a)$/i;

/** An address may hold a key. */
export const shown = (id: string): string => id.replace(/(?<!^file):\/\/.*/s, "://…");

/** Adaline's gateway is a library that calls the vendor whom the rest of the id names. */
const respelt = (id: string): string =>
  id
    .replace(/^adaline:/, "")
    .replace(/^\w+(?=:)/, (name) => (Object.hasOwn(otherNames, name) && otherNames[name]) || name);

/** Splits an id such as `openai:chat:gpt-4o`. */
function apiOf(id: string): { api: VendorApi; vendor: string; model: string } {
  const [, prefix = "", rest = ""] =
    /^((?:openai|azure):responses|huggingface:chat|[^:]*):?(.*)$/s.exec(respelt(id)) ?? [];
  const model = rest.replace(
    /^(ollama|bedrock)$/.test(prefix) ? /^(chat|completion|converse):/ : /^(chat|messages):/,
    "",
  );
  const vendor = prefix === "vertex" && model.startsWith("claude") ? "vertex:claude" : prefix;
  const api = Object.hasOwn(apis, vendor) ? apis[vendor] : undefined;

  if (!api || otherKinds.test(model) || (vendor === "vertex" && !model.startsWith("gemini")))
    throw new NoCounterpart(`the provider ${shown(id)}`);
  if (!model) throw new InputError(`the provider ${id} names no model`);
  return { api, vendor, model };
}

const withScheme = (host: string): string => host.replace(/^(https:\/\/)*(?!http)/, "https://");

function addressIn(environment: Environment, variables: string[], place: string): string | undefined {
  const name = environment.firstSet(variables);
  const value = name && environment.setting(name, place);
  if (!value || !name.endsWith("_HOST")) return value;
  if (/^(OPENAI|MISTRAL|AZURE)_/.test(name)) return `${withScheme(value)}/v1`;
  throw new InputError(`${name} is set. Write the provider's whole address as apiBaseUrl`);
}

function addressOf(
  { config, environment, place }: Provider,
  { use, addresses = [] }: VendorApi,
): string | undefined {
  const fill = (text: string): string => environment.fill(text, place);
  const written = config.apiHost
    ? `${withScheme(fill(textOf(config.apiHost)))}/v1`
    : fill(textOf(config.apiBaseUrl));
  const url = written || addressIn(environment, addresses, place);
  if (url && [...new URL(requireAddress(url)).searchParams].some((pair) => isWrittenKey(...pair))) {
    throw new InputError("the address holds a key. Send it as a header");
  }
  if (use !== "azure") return url;

  if (!url) throw new InputError("an azure provider needs apiHost or apiBaseUrl");
  return url.replace(/\/?(\/openai)?(\/v1)?\/?$/, "");
}

function keyOf(
  { config, environment, place, source }: Provider,
  api: VendorApi,
  url?: string,
): string | undefined {
  if (config.apiKey) {
    if (url && placeholder.test(textOf(config.apiKey))) return undefined;
    return environment.variableFor(
      config.apiKey,
      url ? keyName(url) : (api.key ?? `${api.use}_api_key`),
      place,
    );
  }
  if (config.apiKeyEnvar) return environment.need(textOf(config.apiKeyEnvar));
  if (!api.key || config.apiKeyRequired === false) return undefined;

  const set = environment.firstSet([api.key, ...(otherKeys[api.key] ?? [])]);
  if (!set && api.needsNoKey) return undefined;

  const key = environment.need(set ?? api.key);
  if (url && !isLoopback(url))
    source.changes.add(place, `check the address: as in promptfoo, it gets ${key}`);
  // A hosted backend finds its vendor's key itself, under any of its usual names.
  return url || api.use === "openai-compatible" ? key : undefined;
}

/** What promptfoo takes from the environment for a cloud, or assumes, where Probe's default is another. */
function cloudDefaults(
  { config, environment, place, source }: Provider,
  { use }: VendorApi,
  vendor: string,
): object {
  const variable = (...names: string[]): string | undefined => {
    const name = environment.firstSet(names);
    return name && environment.setting(name, place);
  };

  if (vendor === "azure")
    return { apiVersion: environment.fill(textOf(config.apiVersion ?? "2024-12-01-preview"), place) };
  if (use === "vertex")
    return {
      project: variable("VERTEX_PROJECT_ID"),
      location: variable("VERTEX_REGION", "GOOGLE_CLOUD_LOCATION") ?? "us-central1",
    };
  if (use !== "bedrock") return {};

  source.changes.add(
    place,
    "Bedrock is asked through Converse, which wraps a prompt in the model's chat template",
  );
  return { region: variable("AWS_BEDROCK_REGION") ?? "us-east-1" };
}

export function modelBackend(provider: Provider): Entry {
  const { source, environment, place } = provider;
  const { api, vendor, model } = apiOf(environment.fill(provider.id, place));
  const known = `${common} ${api.passed} ${api.read}`.split(/\s/).concat(api.ignored ?? []);
  const [unknown] = Object.keys(provider.config).filter((key) => !known.includes(key));
  if (unknown && source.choices.viaPromptfoo) throw new NoCounterpart(`the ${vendor} setting "${unknown}"`);
  source.refuseOthers(provider.config, known, `the ${vendor} setting`);
  if (provider.id.startsWith("adaline:") && /"(definition|schema)"/.test(textOf(provider.config.tools)))
    throw new InputError("write the tools in the vendor's shape, and not in Adaline's");

  const url = addressOf(provider, api);
  const key = keyOf(provider, api, url);
  const { apiKey: _, headers: __, ...plain } = provider.config;
  const config = mapStrings(plain, (text, path) => {
    if (isWrittenKey(String(path.at(-1)), text))
      throw new InputError(`${path.join(".")} holds a key. Use apiKey`);
    return environment.fill(text, place);
  });

  const { body: extra, ...settings } = api.settings(config, model);
  const passed = Object.fromEntries(api.passed.split(/\s/).map((name) => [name, config[name]]));
  const body = mapStrings(
    withoutEmpty({ ...passed, ...(extra as object), ...mapOf(config.passthrough) }),
    (text, path) => (path.some((key) => rendered.test(String(key))) ? toLiquid(text) : literal(text)),
    (key) => key === "chat_template",
  );
  const [template] = Object.entries(settings).find(([, value]) => isTemplate(textOf(value as Json))) ?? [];
  if (template)
    throw new InputError(`promptfoo sends ${template} as it is written, so it cannot be a template`);
  for (const name of api.ignored?.filter((name) => name in config) ?? [])
    source.changes.add(place, `promptfoo ignores the ${vendor} setting "${name}", so it was left out`);
  if (settings.seed !== undefined)
    source.changes.add(place, "each repeat after the first adds one to the seed");

  const perMillion = (cost: unknown): number => Number((Number(cost) * 1e6).toPrecision(12));
  const [input, output] = [config.inputCost ?? config.cost, config.outputCost ?? config.cost];

  return {
    use: api.use,
    ...withoutEmpty({
      model,
      baseUrl: url ?? api.baseUrl,
      apiKeyEnv: key,
      ...headerOptions(provider, url ?? api.baseUrl ?? "", (text) => text),
      ...cloudDefaults(provider, api, vendor),
      ...withoutEmpty(settings),
      stream: api.use === "bedrock" ? undefined : config.stream,
      body,
      retries: config.maxRetries,
      price:
        input === undefined || output === undefined
          ? undefined
          : { input: perMillion(input), output: perMillion(output) },
    }),
  };
}

/** The options of the `similar` scorer that say where embeddings come from. */
export function embeddingOptions(provider: Provider): JsonObject {
  const { id, config, source } = provider;
  const [, vendor = "", model] =
    /^(\w+):embeddings?:(.+)$/.exec(respelt(id)) ?? /^(voyage):(.+)$/.exec(id) ?? [];
  const api = Object.hasOwn(apis, vendor) ? apis[vendor] : undefined;
  if (!api || !/^(openai-compatible|ollama|azure|gemini)$/.test(api.use))
    throw new NoCounterpart(
      `the embedder ${shown(id)}`,
      "Name one such as ollama:embedding:MODEL or openai:embedding:MODEL",
    );

  const settings = [
    "apiKey",
    "apiKeyEnvar",
    "apiKeyRequired",
    "apiBaseUrl",
    "apiHost",
    "apiVersion",
    "headers",
  ];
  source.refuseOthers(config, settings, "the embedding setting");

  const url = addressOf(provider, api);
  const key = keyOf(provider, { ...api, use: "openai-compatible" }, url);
  const roots: Record<string, string> = {
    ollama: `${url ?? "http://127.0.0.1:11434"}/v1`,
    google: `${url ?? "https://generativelanguage.googleapis.com"}/v1beta/openai`,
    azure: `${url}/openai/deployments/${model}?api-version=${textOf(config.apiVersion ?? "2024-12-01-preview")}`,
  };
  const baseUrl = roots[vendor] ?? url ?? api.baseUrl;
  const access = headerOptions(provider, baseUrl ?? "", (text) => text);
  if (vendor === "azure" && key) access.headersEnv = { "api-key": key, ...mapOf(access.headersEnv) };

  const options = withoutEmpty({
    model,
    baseUrl,
    apiKeyEnv: vendor === "azure" ? undefined : key,
    ...access,
  });
  return options.headers || options.headersEnv ? { backend: { use: "embeddings", ...options } } : options;
}
