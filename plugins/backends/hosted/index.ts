import type { Backend, BackendDefinition } from "../../../core/plugin/contracts.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { openAiCompatible } from "../../../lib/chat-completions/backend.ts";
import { providerAt } from "../../../lib/chat-completions/dialect.ts";
import { byListedModels } from "../../../lib/doctor/listing.ts";
import type { Connection } from "../../../lib/hosted/connection.ts";
import { refusingCutPrompts } from "../../../lib/hosted/ollama.ts";
import { connectionOf, type HostedOptions, optionsOf } from "../../../lib/hosted/options.ts";
import { checkTemperature, checkThinking } from "../../../lib/hosted/settings.ts";
import { type Vendor, vendors } from "../../../lib/hosted/vendors.ts";

/** The backend of a vendor that speaks Chat Completions. */
function hosted(vendor: Vendor): BackendDefinition<HostedOptions> {
  return {
    ...openAiCompatible,
    options: optionsOf(vendor),
    model: ({ model, baseUrl }) => ({ provider: providerAt(baseUrl) ?? vendor.provider, name: model }),
  };
}

/** The backend of a vendor with a format of its own. The vendor's provider loads only where it is needed. */
function native(
  vendor: Vendor,
  open: (connection: Connection) => Promise<Backend>,
): BackendDefinition<HostedOptions> {
  // An entry is checked again for each case, but the result cannot differ, so each set of settings is checked once.
  const checked = new WeakSet<object>();

  return {
    ...hosted(vendor),
    open: (options) => open(connectionOf(vendor, options)),
    async check(options, { settings }) {
      if (!settings || checked.has(settings)) return;
      checkThinking(options, settings);
      await checkTemperature(open, options, settings);
      checked.add(settings);
    },
  };
}

const ollama: BackendDefinition<HostedOptions> = {
  ...hosted(vendors.ollama),
  session: byListedModels,
  open: async (options, context) => refusingCutPrompts(await openAiCompatible.open(options, context)),
};

export default definePlugin({
  backends: {
    openai: {
      ...native(vendors.openai, async (connection) =>
        (await import("../../../lib/hosted/responses.ts")).open(connection),
      ),
      session: byListedModels,
    },
    anthropic: native(vendors.anthropic, async (connection) =>
      (await import("../../../lib/hosted/messages.ts")).open(connection),
    ),
    gemini: native(vendors.gemini, async (connection) =>
      (await import("../../../lib/hosted/gemini.ts")).open(connection),
    ),
    ollama,
    openrouter: hosted(vendors.openrouter),
  },
});
