import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256 } from "../../../../core/digest.ts";
import { InputError } from "../../../../core/errors.ts";
import { mapStrings } from "../../../../core/json.ts";
import type { Json, JsonObject } from "../../../../core/plugin/model.ts";
import type { Entry } from "../../../../core/plugin/ref.ts";
import { withoutEmpty } from "./access.ts";
import { isWrittenKey } from "./environment.ts";
import { shown } from "./models.ts";
import type { Provider } from "./provider.ts";

/**
 * Where it is installed, the promptfoo package goes on running the providers and assertions that Probe lacks, by way of
 * a module that is written beside the suite. So Probe needs no code for a rare vendor.
 */

/** The assertions that need only the output and the variables. Others, such as guardrails, pass when they lack a part. */
export const mayDelegate =
  /^((is|contains)-(sql|xml|html)|bleu|gleu|meteor|is-refusal|webhook|ruby|classifier|moderation|similar(:\w+)?)$/;

const opening = (
  directory: string,
): string => `// Written by probe import. The suite runs these through the promptfoo package.
import { fileURLToPath } from "node:url";

process.env.PROMPTFOO_DISABLE_TELEMETRY ??= "1";
const promptfoo = await import("promptfoo");
// A cached reply would make every repeat the same.
promptfoo.cache.disableCache();

const basePath = fileURLToPath(new URL(${JSON.stringify(`${directory}/`)}, import.meta.url));
const load = (options) => promptfoo.loadApiProvider(options.id, { options, basePath });

async function provider(options) {
  const loaded = await load(options);
  return (prompt, { vars }) => loaded.callApi(prompt, { vars, prompt: { raw: prompt, label: prompt } });
}

async function assertion(grader) {
  const provider = grader && (await load(grader));

  // promptfoo takes a grader's error for a failed assertion, where Probe wants an error.
  const watched = provider && new Proxy(provider, {
    get: (target, key) => !String(key).startsWith("call") || !target[key] ? target[key] : async (...given) => {
      const reply = await target[key](...given);
      if (reply.error) throw new Error(reply.error);
      return reply;
    },
  });

  return async (output, { vars, prompt, config }) => {
    const { pass, score, reason } = await promptfoo.assertions.runAssertion({
      prompt,
      assertion: { ...config, provider: watched },
      test: { vars },
      providerResponse: { output },
    });
    return { pass, score, reason };
  };
}
`;

export class Delegates {
  /** The module's path, as the suite spells it. */
  readonly module: string;
  /** The name of each export, by the expression that makes it. */
  readonly #exports = new Map<string, string>();

  constructor(module: string) {
    this.module = module;
  }

  backend(provider: Provider, lacking: string): Entry {
    const { source, place, id } = provider;
    source.decisions.add(
      place,
      `Probe lacks ${lacking}, so the promptfoo package runs ${shown(id)}. Keep it installed`,
    );
    const name = this.#export("provider", optionsOf(provider));
    return { use: "script", label: shown(id), module: this.module, name };
  }

  scorer(assertion: JsonObject, grader?: Provider): Entry {
    const name = this.#export("assertion", grader && optionsOf(grader));
    return { use: "javascript", function: { module: this.module, name }, config: assertion };
  }

  /** The module, if anything uses it. `directory` leads from it to the configuration's folder. */
  text(directory: string): string | undefined {
    const lines = Array.from(this.#exports, ([call, name]) => `export const ${name} = await ${call};\n`);
    return lines.length > 0 ? `${opening(directory)}\n${lines.join("")}` : undefined;
  }

  #export(maker: string, options: Json | undefined): string {
    const call = `${maker}(${JSON.stringify(options, null, 2) ?? ""})`;
    // A suite that reads its tests from the configuration works the name out again.
    const name = `${maker}_${sha256(call).slice(0, 8)}`;
    this.#exports.set(call, name);
    return name;
  }
}

export const delegatesBeside = (suite: string): Delegates =>
  new Delegates(basename(suite).replace(/\.ya?ml$/, ".promptfoo.mjs"));

/** Whether a module in this folder could import promptfoo. */
export function hasPromptfoo(folder: string): boolean {
  if (existsSync(join(folder, "node_modules/promptfoo/package.json"))) return true;
  return dirname(folder) !== folder && hasPromptfoo(dirname(folder));
}

/** promptfoo fills in `{{ env.NAME }}` as it loads a provider, so a key that was written out becomes one. */
function optionsOf({ id, config, environment, place }: Provider): JsonObject {
  const address = URL.canParse(id) ? new URL(id) : undefined;
  if (address?.password || [...(address?.searchParams ?? [])].some((pair) => isWrittenKey(...pair)))
    throw new InputError("the address holds a key. Write {{ env.NAME }} in its place");

  const withoutKeys = mapStrings(config, (text, path) => {
    const name = String(path.at(-1));
    if (!isWrittenKey(name, text) && !text.includes("PRIVATE KEY")) return text;
    return `{{ env.${environment.variableFor(text, `provider_${name}`, place)} }}`;
  });
  return withoutEmpty({ id, config: withoutKeys });
}
