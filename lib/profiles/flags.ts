import { type Command, Option } from "commander";
import { repeated } from "../command-line/flags.ts";

const naming = {
  "--profile <name>": "a built-in backend profile, or one in PROBE_HOME/profiles.yaml",
  "--backend <backend>": "in place of a profile: NAME:MODEL, or an entry in braces",
};

const amending = {
  "--base-url <url>": "replaces the profile's address",
  "--server-host <host>": "replaces only its host",
  "--server-port <port>": "replaces only its port",
  "--model <name>": "replaces the profile's model",
  "--api-key-env <variable>": "the variable that holds the key",
};

/** Adds the flags that `resolveBackend` reads. */
export function addBackendFlags<Own extends Command>(
  command: Own,
  { amendOnly = false, repeatable = false } = {},
): Own {
  for (const [flag, description] of Object.entries(amendOnly ? amending : { ...naming, ...amending })) {
    const option = new Option(flag, repeatable ? `${description}; repeatable` : description);
    command.addOption(repeatable ? option.argParser<string[]>(repeated) : option);
  }
  return command;
}
