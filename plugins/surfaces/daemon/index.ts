import { definePlugin } from "../../../core/index.ts";
import { configureDaemon, configureServer } from "./hosting.ts";

export default definePlugin({
  commands: { server: { configure: configureServer }, daemon: { configure: configureDaemon } },
});
