/// <reference path="./undici-parts.d.ts" />
import type * as undici from "undici";
import request from "undici/lib/api/api-request.js";
import Agent from "undici/lib/dispatcher/agent.js";
import EnvHttpProxyAgent from "undici/lib/dispatcher/env-http-proxy-agent.js";
import { isLoopback } from "./access.ts";

/*
 * undici's public entry point also loads its fetch, WebSocket and caches, and each thread waits for that before its
 * first call. In CPU time, the entry point takes 84 ms as installed and 44 ms inlined, and these three files take 18 ms
 * inlined (medians of 7 alternating runs on Node 20). The build copies them, so a user's version of undici cannot break
 * the imports, and dispatch.test.ts checks that they are what the entry point exports.
 */

export type Dispatch = (
  url: URL,
  options: Pick<undici.Dispatcher.RequestOptions, "method" | "headers" | "body" | "signal">,
) => Promise<undici.Dispatcher.ResponseData<unknown>>;

export interface DispatchLimits {
  /** The longest wait for the headers, or for more of the body. By default only the caller's signal ends it. */
  silenceMs?: number;
  /** The largest body, as it is on the wire. */
  bytes?: number;
}

export type Router = (url: URL) => { dispatcher: undici.Dispatcher; origin: string; path: string };

/** Chooses among connections that are kept alive, through the environment's proxy where it has one. */
export function openRouter(bytes?: number): Router {
  const settings = { maxResponseSize: bytes };
  const direct = new Agent(settings);
  let remote: undici.Dispatcher | undefined;

  function dispatcherFor(url: URL): undici.Dispatcher {
    if (isLoopback(url)) return direct;
    remote ??= proxyAgent(settings) ?? direct;
    return remote;
  }

  return (url) => ({ dispatcher: dispatcherFor(url), origin: url.origin, path: url.pathname + url.search });
}

/** undici's `request`, on a router of its own. */
export function openDispatch({ silenceMs = 0, bytes }: DispatchLimits = {}): Dispatch {
  const route = openRouter(bytes);

  // The timeouts are always given, because by default undici gives up after 300 s of silence.
  return (url, options) => {
    const { dispatcher, ...target } = route(url);
    return request.call(dispatcher, {
      ...target,
      headersTimeout: silenceMs,
      bodyTimeout: silenceMs,
      ...options,
    });
  };
}

function proxyAgent(settings: undici.Agent.Options): undici.Dispatcher | undefined {
  const httpProxy = proxyAddress("http_proxy");
  const httpsProxy = proxyAddress("https_proxy");
  if (!httpProxy && !httpsProxy) return undefined;

  // Plain HTTP is forwarded and not tunnelled, as curl does it: many proxies allow CONNECT to port 443 only.
  return new EnvHttpProxyAgent({ ...settings, httpProxy, httpsProxy, proxyTunnel: false });
}

function proxyAddress(variable: string): string {
  const address = process.env[variable] || process.env[variable.toUpperCase()] || "";
  return address === "" || address.includes("://") ? address : `http://${address}`;
}
