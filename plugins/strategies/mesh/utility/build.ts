import { cpSync } from "node:fs";

const from = new URL("agents", import.meta.url);
cpSync(from, new URL("../../../../dist/plugins/strategies/mesh/utility/agents", import.meta.url), {
  recursive: true,
});
