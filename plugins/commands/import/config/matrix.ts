import { canonicalJson } from "../../../../core/digest.ts";
import { InputError } from "../../../../core/errors.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { Registry } from "../../../../core/plugin/registry.ts";
import { withoutEmpty } from "./access.ts";
import { shown } from "./models.ts";
import type { PromptfooPrompt } from "./prompts.ts";
import type { Provider } from "./provider.ts";
import { backendOf } from "./providers.ts";
import { callShape } from "./tools.ts";

/** A provider with the settings that some prompts give it, as a backend, and those prompts by their positions. */
export interface ProviderCells {
  provider: Provider;
  backend: Entry;
  prompts: number[];
}

function takes({ prompts: names }: Provider, { label = "", id }: PromptfooPrompt): boolean {
  const fits = (name: string): boolean =>
    name === label || name === id || label.startsWith(name.endsWith("*") ? name.slice(0, -1) : `${name}:`);
  return names?.some(fits) ?? true;
}

/** A prompt's `config` changes its provider's, so a provider becomes one backend for each `config` that it meets. */
export async function pairUp(providers: Provider[], prompts: PromptfooPrompt[]): Promise<ProviderCells[]> {
  const http = await (await Registry.open()).find("backends", "http");
  const pairings: ProviderCells[] = [];

  for (const written of providers) {
    const { source, place } = written;
    const groups = new Map<string, number[]>();
    for (const [index, prompt] of prompts.entries()) {
      const settings = canonicalJson(prompt.config);
      if (takes(written, prompt)) groups.set(settings, [...(groups.get(settings) ?? []), index]);
    }
    if (written.prompts && groups.size === 0)
      source.refusals.add(place, "none of this provider's prompts is there");
    else if (groups.size === 0) groups.set("", []);

    for (const members of groups.values()) {
      const own = members.map((index) => prompts[index] as PromptfooPrompt);
      const settings = own[0]?.config ?? {};
      const config =
        Object.keys(settings).length > 0
          ? source.placed({ ...written.config, ...settings }, place)
          : written.config;
      const provider = { ...written, config };

      source.attempt(place, () => {
        const backend = backendOf(
          provider,
          own.map(({ isChat }) => isChat),
        );
        const [issue] = (backend.use === "http" && http.options?.safeParse(backend).error?.issues) || [];
        if (issue) throw new InputError(`as Probe's http: ${issue.path.join(".")}: ${issue.message}`);
        pairings.push({ provider, backend, prompts: members });
      });
    }
  }
  return pairings;
}

/** The suite's `system`, `prompt` and `matrix`. `fields` are the variables that every test has. */
export function matrixKeys(
  pairings: ProviderCells[],
  prompts: PromptfooPrompt[],
  settings: JsonObject,
  fields: string[],
): JsonObject {
  const shapes = pairings.map(({ backend, provider }) => callShape(backend, provider.config));
  const isOwnStrategy = shapes.some(Boolean) || prompts.some((prompt) => prompt.function || prompt.plan);
  const isPartial = pairings.some((pairing) => pairing.prompts.length < prompts.length);

  // The strategy's options and the exclusions name backends, which then need labels. A provider's own settings win.
  const backends = distinct(
    pairings.map(({ backend: { use, ...options }, provider }) => ({
      use,
      ...((isOwnStrategy || isPartial) && { label: options.model ?? shown(provider.id) }),
      ...options,
      ...settings,
      ...options,
    })),
  );
  const byLabel = (values: (string | undefined)[]): JsonObject =>
    withoutEmpty(Object.fromEntries(backends.map(({ label }, index) => [label, values[index]])));

  const optionsOf = ({ history, function: code, config, plan }: PromptfooPrompt): JsonObject =>
    withoutEmpty({
      history: history.length > 0 ? history : undefined,
      plan,
      ...(code && { function: code, config, fields }),
    });
  const isAlike = (part: (prompt: PromptfooPrompt) => unknown): boolean =>
    new Set(prompts.map((prompt) => JSON.stringify(part(prompt)))).size === 1;
  const [sharesSystem, sharesOptions] = [isAlike(({ system }) => system), isAlike(optionsOf)];
  const [first] = prompts as [PromptfooPrompt];

  const axis = distinct(
    prompts.map((prompt, index) =>
      withoutEmpty({
        label: prompt.label ?? `prompt ${index + 1}`,
        system: sharesSystem ? undefined : prompt.system,
        options: sharesOptions ? undefined : optionsOf(prompt),
        text: prompt.text,
      }),
    ),
  );
  const exclude = pairings.flatMap((pairing, at) =>
    axis.flatMap(({ label }, index) =>
      pairing.prompts.includes(index) ? [] : { backend: backends[at]?.label, prompt: label },
    ),
  );

  const { source } = (pairings[0] as ProviderCells).provider;
  const directory = source.fromSuite(source.directory);
  const strategy = withoutEmpty({
    ...(sharesOptions && optionsOf(first)),
    callsAs: byLabel(shapes),
    ...(prompts.some((prompt) => prompt.function) && {
      providers: byLabel(pairings.map(({ provider }) => provider.id)),
      directory: directory === "." ? undefined : directory,
    }),
  });

  return withoutEmpty({
    system: sharesSystem ? first.system : undefined,
    prompt: (prompts.length === 1 && first.text) || undefined,
    matrix: withoutEmpty({
      backend: backends,
      strategy:
        isOwnStrategy || Object.keys(strategy).length > 0
          ? [{ use: isOwnStrategy ? "promptfoo" : "direct", ...strategy }]
          : undefined,
      prompt: prompts.length > 1 ? axis : undefined,
      exclude: exclude.length > 0 ? exclude : undefined,
    }),
  });
}

/** Numbers a label that repeats, which promptfoo allows and Probe does not. */
export function distinct(items: JsonObject[]): JsonObject[] {
  const counts = new Map<Json | undefined, number>();
  return items.map((item) => {
    const count = (counts.get(item.label) ?? 0) + 1;
    counts.set(item.label, count);
    return item.label && count > 1 ? { ...item, label: `${item.label} #${count}` } : item;
  });
}
