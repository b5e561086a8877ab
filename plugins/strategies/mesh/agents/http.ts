import { z } from "zod";
import { defineEffect, type Extension, requireSame } from "../contracts.ts";
import { allowance, checkedUrl } from "./http-guard.ts";

export const httpOptions = z.strictObject({
  allow: z
    .array(allowance)
    .default([])
    .describe("Private hosts, host:port pairs or ranges that may be fetched"),
  maxBytes: z.number().int().positive().max(20e6).default(2e6).describe("Of a body, once it is unpacked"),
  seconds: z.number().positive().max(600).default(30).describe("For a fetch, with its redirects"),
  requestsPerMinute: z.number().int().positive().default(30).describe("To one host"),
});

export type HttpOptions = z.output<typeof httpOptions>;

const params = z.strictObject({
  url: z.string().min(1).max(8192),
  raw: z.boolean().default(false).describe("keep a page's HTML"),
});

type Fetch = z.output<typeof params>;

/** A request may have an effect and its reply may vary, so the vote is on the address, and nothing is sent for it. */
export const http: Extension = (mesh) => {
  const { store, options } = mesh;
  const { allow, requestsPerMinute } = options.http;

  function admit({ hostname }: URL): void {
    store.transaction(() => {
      if (store.countLogged("fetch", hostname, 60_000) >= requestsPerMinute)
        throw new Error(
          `${hostname} has had ${requestsPerMinute} requests in a minute (http.requestsPerMinute)`,
        );
      store.log("fetch", hostname);
    });
  }

  const propose = ({ url, raw }: Fetch): Fetch => ({ url: checkedUrl(url, allow).href, raw });

  mesh.register(
    defineEffect({
      intent: "http_fetch",
      pool: "http",
      description: "GET the text at a web address",
      params,
      unconfined: true,
      risk: () => "network",
      propose,
      verify: (asked, proposal) => requireSame(propose(asked), proposal),

      async commit(proposal, { signal }) {
        const { fetchText } = await import("./http-fetch.ts");
        return fetchText(proposal, options.http, admit, signal);
      },
    }),
  );
  return undefined;
};
