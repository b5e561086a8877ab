/** The one protocol, host and client behind chat, the TUI, the web page and the Forge worker. */

export { Client, HostLost } from "./client.ts";
export { connectDaemon, connectInProcess, findDaemon } from "./connect.ts";
export { Host } from "./host.ts";
export type { Given, Started, Summary } from "./protocol.ts";
export { serve } from "./serve.ts";
export { daemonFile, listenAsDaemon } from "./socket.ts";
export type { WatchdogLimits } from "./watchdog.ts";
