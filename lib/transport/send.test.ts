import dns from "node:dns";
import { createRequire } from "node:module";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { afterEach, describe, expect, test, vi } from "vitest";
import { serve } from "../../fixtures/project.ts";
import { openClient } from "./send.ts";

const require = createRequire(import.meta.url);

const post = async (url, more = {}, send = openClient()) =>
  (await send({ url, method: "POST", headers: {}, body: "{}", ...more })).text();
const ok = (body) => ({ status: 200, body });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test.each(["headers", "body"])(
  "waits through 310 s without %s, where undici alone gives up",
  async (part) => {
    const held = [];
    const server = await serve((_body, { response }) => {
      if (part === "body") response.write(" ");
      held.push(response);
    });

    const ours = post(server.baseUrl);
    // The global dispatcher may be that of Node's own undici, which has another clock.
    const { Agent, request } = require("undici");
    const control = request(server.baseUrl, { method: "POST", body: "{}", dispatcher: new Agent() })
      .then(({ body }) => body.text())
      .catch((error) => error.code);
    await vi.waitUntil(() => held.length === 2, 60_000);
    await new Promise((resolve) => setTimeout(resolve, 50));

    // undici keeps a clock of its own, and this moves it on.
    const clock = require("undici/lib/util/timers.js");
    clock.tick(1000);
    clock.tick(310_000);
    expect(await control).toBe(`UND_ERR_${part.toUpperCase()}_TIMEOUT`);

    for (const response of held) response.end("late");
    expect((await ours).trim()).toBe("late");
  },
);

test("keeps connections alive", async () => {
  const server = await serve((_body, { response }) => ok(`${response.socket.remotePort}`));
  const send = openClient();

  const ports = new Set();
  for (let call = 0; call < 10; call++) ports.add(await post(server.baseUrl, {}, send));
  expect(ports.size).toBeLessThanOrEqual(2);
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("reads a reply in %s", async (encoding, compress) => {
  const server = await serve((_body, { response }) => {
    response.writeHead(200, { "content-encoding": encoding }).end(compress("Tromsø"));
  });
  expect(await post(server.baseUrl)).toBe("Tromsø");
});

test("reads a long reply whole, with characters that fall across its chunks", async () => {
  const text = "aø😀".repeat(300_000);
  const server = await serve(() => ok(text));
  expect((await post(server.baseUrl)) === text).toBe(true);
});

test("a signal ends a request with its own reason, before the headers or after them", async () => {
  const server = await serve((_body, { response }) => void response.write("half"));
  await expect(post(server.baseUrl, { signal: AbortSignal.abort("early") })).rejects.toBe("early");

  const controller = new AbortController();
  const reply = await openClient()({
    url: server.baseUrl,
    method: "GET",
    headers: {},
    signal: controller.signal,
  });
  await expect(reply.read(() => controller.abort("late"))).rejects.toBe("late");
  expect(server.requests).toHaveLength(1);
});

test("refuses a reply that expands past the limit", async () => {
  const mebibyte = gzipSync(Buffer.alloc(2 ** 20));
  const server = await serve((_body, { response }) => {
    response.writeHead(200, { "content-encoding": "gzip" }).end(Buffer.concat(Array(65).fill(mebibyte)));
  });
  await expect(post(server.baseUrl)).rejects.toThrow("limit of 64 MiB");
});

test("follows a redirect within the origin, and no other", async () => {
  const other = await serve(() => "stolen");
  const to = (location, status = 307) => ({ status, headers: { location } });
  const routes = { "/v1/near": to("/there"), "/v1/far": to(other.baseUrl), "/v1/loop": to("loop") };
  const server = await serve((body, { url }) => routes[url] ?? ok(body));

  expect(await post(`${server.baseUrl}/near`, { body: '{"a":1}' })).toBe('{"a":1}');
  await expect(post(`${server.baseUrl}/far`)).rejects.toThrow(
    `redirect to ${other.baseUrl} was not followed`,
  );
  await expect(post(`${server.baseUrl}/loop`)).rejects.toThrow("was not followed");
  expect(other.requests).toEqual([]);
});

test("says what to check when the server is down, or does not speak TLS", async () => {
  const server = await serve(() => "Hello");
  await expect(post(server.baseUrl.replace("http", "https"))).rejects.toThrow("try http://");

  await server.close();
  const error = await post(server.baseUrl).catch((thrown) => thrown);
  expect(error.fault).toBe("transient");
  expect(error.message).toContain("check that the server is running");
});

test("a body that is cut short is transient", async () => {
  const server = await serve((_body, { response }) => {
    response.write("half", () => response.destroy());
  });
  await expect(post(server.baseUrl)).rejects.toMatchObject({ fault: "transient" });
});

describe("with a proxy", () => {
  async function setUp() {
    const proxy = await serve((_body, { url }) => ok(`proxied ${url}`));
    const server = await serve(() => ok("direct"));

    // Every name leads to loopback, so that nothing leaves the machine.
    vi.spyOn(dns, "lookup").mockImplementation((_name, options, done) =>
      options.all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4),
    );

    for (const name of ["http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"]) {
      vi.stubEnv(name, undefined);
    }
    vi.stubEnv("HTTP_PROXY", new URL(proxy.baseUrl).host);
    return (host) => server.baseUrl.replace("127.0.0.1", host);
  }

  test("other hosts go through it, unless NO_PROXY names them", async () => {
    const at = await setUp();
    vi.stubEnv("NO_PROXY", ".inside.test");

    expect(await post(at("model.test"))).toBe(`proxied ${at("model.test")}`);
    expect(await post(at("model.inside.test"))).toBe("direct");
  });

  test("loopback never does", async () => {
    const at = await setUp();
    for (const host of ["127.0.0.1", "localhost"]) expect(await post(at(host))).toBe("direct");
  });
});
