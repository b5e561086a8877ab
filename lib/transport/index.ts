/** What the backends that reach outside the process share. */

export {
  accessHeaders,
  accessOptions,
  accessVariables,
  endpointSchema,
  isCredential,
  isLoopback,
  settingSchema,
} from "./access.ts";
export { isUnreadable, unreadableCall, withBrokenCalls } from "./broken-calls.ts";
export type { Dispatch } from "./dispatch.ts";
export { readEvents } from "./events.ts";
export { type HttpReply, replyLimit } from "./exchange.ts";
export { classifyFailure, errorIn, type Failure, hasStatus, ServerError } from "./failure.ts";
export { caseBodies, createFetch, type FetchSettings, readDocument } from "./fetch.ts";
export { withOptionalSchema } from "./optional-schema.ts";
export { refusedReply, requestFault, setUpFault, withOutcomes } from "./outcomes.ts";
export { fewestTokens, lacksRoom } from "./room.ts";
export { type HttpRequest, loadDispatch, openClient, type Send } from "./send.ts";
export { parseJson, quote } from "./text.ts";
export { amountIn, costIn, usageFrom } from "./usage.ts";
export { fieldsRead, fillBody, needsMoreThanText, stringsIn, variablesOf } from "./variables.ts";
export { bodyOfCase, type WholeRequest, wholeBody } from "./whole.ts";

export const preloadTransport = (): Promise<unknown> => import("./dispatch.ts");
