import { BackendError, codeOf, messageOf } from "../../core/errors.ts";
import type { CallContext } from "../../core/plugin/context.ts";
import type { Dispatch, DispatchLimits, Router } from "./dispatch.ts";
import { HttpExchange, type HttpReply } from "./exchange.ts";
import { classifyFailure } from "./failure.ts";

export interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  signal?: AbortSignal | undefined;
  /** The model call that the request is for, in place of its signal. */
  call?: CallContext;
}

/** Resolves on a 2xx. Any other status, and any fault of the network, is thrown as a `BackendError`. */
export type Send = (request: HttpRequest) => Promise<HttpReply>;

const mostRedirects = 5;

/** For a caller that reads statuses and follows redirects itself. */
export async function loadDispatch(limits?: DispatchLimits): Promise<Dispatch> {
  return (await import("./dispatch.ts")).openDispatch(limits);
}

export function openClient(): Send {
  let opening: Promise<Router> | undefined;
  let route: Router | undefined;
  let latest: { address: string; url: URL } | undefined;

  return async ({ url: address, method, headers: sent, body, call, signal: given }) => {
    // The HTTP client is loaded on first use, since the coordinator reads a backend's options but makes no call.
    opening ??= import("./dispatch.ts").then(({ openRouter }) => openRouter());
    route ??= await opening;
    if (latest?.address !== address) latest = { address, url: new URL(address) };
    let { url } = latest;
    const signal = given ?? (call?.onCancel ? undefined : call?.signal);

    for (let redirects = 0; ; redirects++) {
      const reply = new HttpExchange((error) =>
        networkFault(error, url).costing(neverSent.test(codeOf(error) ?? "") ? "nothing" : "unknown"),
      );
      if (signal) reply.follow(signal);
      else call?.onCancel?.(reply.abort);

      const { dispatcher, origin, path } = route(url);
      // The timeouts are always given, because by default undici gives up after 300 s of silence.
      const options = { origin, path, method, headers: sent, body, headersTimeout: 0, bodyTimeout: 0 };
      dispatcher.dispatch(options, reply);
      await reply.started;

      const { status, headers } = reply;
      if (status < 300) return reply;

      const text = await reply.text();
      if (status >= 400 || !headers.location) throw classifyFailure({ status, headers, body: text });

      // Keys and prompts go only to the origin that the user named, and a POST never becomes a GET.
      const target = new URL(headers.location, url);
      const keepsRequest = status === 307 || status === 308 || method === "GET";
      if (target.origin !== url.origin || !keepsRequest || redirects === mostRedirects) {
        const where = target.origin + target.pathname;
        const remedy = "if that is the right address, give it in place of this one";
        throw new BackendError(
          "rejected",
          `HTTP ${status}: a redirect to ${where} was not followed; ${remedy}`,
        ).costing("nothing");
      }
      url = target;
    }
  };
}

/** The codes of a request that reached no server. */
const neverSent =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER)$|CERT|UNABLE_TO_VERIFY|INVALID_(ARG|URL)/;

function networkFault(error: unknown, { origin }: URL): BackendError {
  const code = codeOf(error) ?? "";
  // Where a name has several addresses, Node gives one error for each and no message of its own.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error).trim();
  const failed = `the request to ${origin} failed (${cause})`;

  if (code === "ECONNREFUSED") {
    return new BackendError(
      "transient",
      `${failed}; check that the server is running, and its host and port`,
    );
  }
  if (code === "ENOTFOUND") {
    return new BackendError("transient", `${failed}; check the host's name, the network and any proxy`);
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new BackendError("rejected", `${failed}; name a private authority's file in NODE_EXTRA_CA_CERTS`);
  }
  if (code === "ERR_SSL_WRONG_VERSION_NUMBER") {
    return new BackendError("rejected", `${origin} does not speak TLS; try http:// in place of https://`);
  }
  return new BackendError(/INVALID_(ARG|URL)/.test(code) ? "rejected" : "transient", failed);
}
