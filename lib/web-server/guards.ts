import { hash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import { type Access, isLoopback } from "./access.ts";
import { HttpError } from "./errors.ts";

const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const safeHeaders = {
  "Content-Security-Policy": policy,
  "Cache-Control": "no-store",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

/** Sets the default headers, any of which a route may set for itself. */
export const headers: MiddlewareHandler = async (context, next) => {
  await next();
  for (const [name, value] of Object.entries(safeHeaders)) {
    if (!context.res.headers.has(name)) context.res.headers.set(name, value);
  }
};

/** A site can point its own name at this machine, and would then count as the same origin. An IP address cannot. */
export function knownHost({ host, proxies }: Access): MiddlewareHandler {
  const names = new Set([host.toLowerCase(), ...proxies.map((proxy) => proxy.hostname)]);

  return (context, next) => {
    const { hostname } = new URL(context.req.url);
    const isOwnAddress = !isLoopback(host) && isIP(hostname.replace(/^\[|\]$/g, ""));
    if (isLoopback(hostname) || names.has(hostname) || isOwnAddress) return next();
    throw new HttpError(403, `this server is not ${hostname}: to serve that name, give --allow-host`);
  };
}

/** A browser that has been given the password sends it with any page's requests. */
export function knownOrigin({ proxies, origins }: Access): MiddlewareHandler {
  return (context, next) => {
    const origin = context.req.header("Origin");
    if (origin === undefined || origins.includes(origin)) return next();

    const host = URL.parse(origin)?.host;
    if (host === new URL(context.req.url).host || proxies.some((proxy) => proxy.host === host)) return next();
    throw new HttpError(403, `pages of ${origin} may not call this server: to let them, give --allow-origin`);
  };
}

/** Compares a secret in the same time wherever the two texts differ. */
export function matches(given: string | undefined, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given ?? "", "buffer"), hash("sha256", secret, "buffer"));
}

/** A page keeps the token that its address brings. So a ticket there becomes the token, and a wrong one is dropped. */
export function tradeTicket({ token, tickets }: Access): MiddlewareHandler {
  return async (context, next) => {
    const given = context.req.query("token");
    if (given === undefined || matches(given, token)) return next();

    const url = new URL(context.req.url);
    if (tickets.delete(given)) url.searchParams.set("token", token);
    else url.searchParams.delete("token");
    return context.redirect(url.pathname + url.search, 303);
  };
}

/** No cookie is accepted, since a browser would send it to every other port of this machine too. */
export function signedIn({ token, basic }: Access): MiddlewareHandler {
  return (context, next) => {
    const bearer = /^Bearer (.+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
    const shown = bearer ?? context.req.header("Probe-Token") ?? context.req.query("token");
    if (matches(shown, token)) return next();
    if (!basic)
      throw new HttpError(401, "this needs the token: open the address that Probe printed at start");

    const given = basicCredentials(context.req.raw);
    if (given && matches(`${given.username}:${given.password}`, `${basic.username}:${basic.password}`))
      return next();

    context.header("WWW-Authenticate", 'Basic realm="Probe", charset="UTF-8"');
    throw new HttpError(401, "this needs the user name and password, or the token printed at start");
  };
}
