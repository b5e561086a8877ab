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
export type { Dispatch } from "./dispatch.ts";
export { readEvents } from "./events.ts";
export { classifyFailure, errorIn, type Failure, ServerError } from "./failure.ts";
export { createFetch, type FetchSettings, readDocument } from "./fetch.ts";
export { withOptionalSchema } from "./optional-schema.ts";
export { type HttpReply, type HttpRequest, loadDispatch, openClient, replyLimit, type Send } from "./send.ts";
export { parseJson, quote } from "./text.ts";
export { fieldsRead, needsMoreThanText, variablesOf } from "./variables.ts";

export const preloadTransport = (): Promise<unknown> => import("./dispatch.ts");
