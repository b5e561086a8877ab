import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import yaml from "yaml";
import { z } from "zod";
import { InputError } from "../../../core/errors.ts";
import { addressOf, call, webApp } from "../../../fixtures/web.ts";
import { listen } from "../../../lib/web-server/listen.ts";
import { mostStreams, mostUnreadBytes } from "../../../lib/web-server/streams.ts";
import { mountResults, Shelf } from "./results/index.ts";

const password = { AUTH_ENABLED: "1", AUTH_USERNAME: "admin", AUTH_PASSWORD: "pass:wörd" };
const basic = (pair) => ({ Authorization: `Basic ${Buffer.from(pair).toString("base64")}` });

function echoing(flags?, env?) {
  const app = webApp(flags, env);
  app.pages(["/page"], "Page");
  app.route(
    {
      method: "post",
      path: "/echo/:id",
      summary: "Echo",
      params: z.object({ id: z.string() }),
      body: z.object({ text: z.string() }),
      response: z.object({ text: z.string() }),
    },
    ({ body }) => {
      if (body.text === "refuse") throw new InputError("refused");
      return body;
    },
  );

  const streams = [];
  app.hono.get("/events", (context) => app.stream(context, (stream) => streams.push(stream)));
  const bare = async (path, headers = {}, method = "GET") => app.hono.request(path, { headers, method });
  return { app, streams, bare };
}

test("a page sets off its preparation only for an address with the token", async () => {
  const [app, asked] = [webApp(), []];
  app.pages(["/page/:name"], undefined, async ({ req }) => asked.push(req.param("name")));

  for (const query of ["none", "wrong?token=wrong", `right?token=${app.access.token}`])
    await app.hono.request(`/page/${query}`);
  expect(asked).toEqual(["right"]);
});

test("every route that /openapi.yaml lists needs the token, and a wrong one will not do", async () => {
  const { app, bare } = echoing();
  mountResults(app, new Shelf("."));
  const { paths } = yaml.parse(await (await call(app, "/openapi.yaml")).text());
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/api/runs", "/api/strands/{strand}/events"]));

  const wrong = [{}, { Authorization: "Bearer wrong" }, { "Probe-Token": "" }, basic("admin:password")];
  for (const [path, methods] of Object.entries(paths)) {
    for (const headers of wrong) {
      const response = await bare(`${path}?token=wrong`, headers, Object.keys(methods)[0].toUpperCase());
      expect(await response.json(), path).toMatchObject({
        status: 401,
        error: expect.stringContaining("token"),
      });
    }
  }
});

test("a ticket becomes the token once, and a wrong token never reaches the page", async () => {
  const { app, bare } = echoing();
  app.access.tickets.add("ticket");
  const leadsTo = async () => (await bare("/page?find=x&token=ticket")).headers.get("Location");

  expect([await leadsTo(), await leadsTo()]).toEqual([
    `/page?find=x&token=${app.access.token}`,
    "/page?find=x",
  ]);
});

test("Basic auth takes only the user's own name and password, and asks a browser for them", async () => {
  const { bare } = echoing({}, password);
  expect((await bare("/openapi.yaml", basic("admin:pass:wörd"))).status).toBe(200);

  for (const headers of [{ Accept: "text/html" }, basic("admin:pass"), basic("other:pass:wörd")]) {
    const refused = await bare("/openapi.yaml", headers);
    expect([refused.status, refused.headers.get("WWW-Authenticate")]).toEqual([
      401,
      expect.stringMatching(/^Basic/),
    ]);
  }
});

test.each([
  [{}, { AUTH_ENABLED: "1", AUTH_USERNAME: "admin" }, "neither has a default"],
  [{}, { ...password, AUTH_ENABLED: "yes" }, "1 or 0"],
  [{ host: "0.0.0.0" }, {}, "lets other machines in"],
  [{ host: "" }, {}, "lets other machines in"],
  [{ allowOrigin: ["*"] }, {}, "takes one site"],
  [{ allowOrigin: ["null"] }, {}, "takes one site"],
  [{ allowHost: ["https://probe.test"] }, {}, "takes one site"],
])("%j with %j is refused", (flags, env, message) => {
  expect(() => webApp(flags, env)).toThrow(message);
});

test("it binds loopback, checks the Host that is sent, and says when a port is taken", async () => {
  const { app } = echoing({ allowHost: ["probe.test"] });
  const url = new URL(await addressOf(app, "/page"));
  const statusAs = async (Host) =>
    (await once(get(url, { headers: { Host } }), "response"))[0].resume().statusCode;

  expect(url.hostname).toBe("127.0.0.1");
  expect(await Promise.all([url.host, "probe.test", "other.test", "127.0.0.1.test"].map(statusAs))).toEqual([
    200, 200, 403, 403,
  ]);
  await expect(listen(webApp(), Number(url.port))).rejects.toThrow("it is taken");
});

test("only its own pages and the named origins may call it, and only the named get CORS", async () => {
  const { app, bare } = echoing({ allowOrigin: ["https://named.test"], allowHost: ["proxy.test"] });
  const from = async (Origin) => {
    const { status, headers } = await call(app, "/echo/1", { text: "" }, { headers: { Origin } });
    return [status, headers.get("Access-Control-Allow-Origin")];
  };

  expect(await from("http://localhost")).toEqual([200, null]);
  expect(await from("https://proxy.test")).toEqual([200, null]);
  expect(await from("https://named.test")).toEqual([200, "https://named.test"]);
  for (const other of ["http://localhost:3000", "http://named.test", "null"])
    expect(await from(other)).toEqual([403, null]);

  const preflight = await bare("/echo/1", { Origin: "https://named.test" }, "OPTIONS");
  expect(preflight.headers.get("Access-Control-Allow-Origin")).toBe("https://named.test");
});

test("pages and errors carry a strict content security policy", async () => {
  const { app, bare } = echoing();
  for (const { headers } of [await call(app, "/page"), await call(app, "/nowhere"), await bare("/events")]) {
    expect(headers.get("Content-Security-Policy")).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
    expect(headers.get("Content-Security-Policy")).not.toMatch(/unsafe|\*|http/);
    expect(headers.get("X-Content-Type-Options")).toBe("nosniff");
  }
});

test.each([
  [{ text: 1 }, {}, 400, /^text: .*expected string/],
  [{}, { body: "{" }, 400, /not JSON/],
  [{ text: "" }, { headers: { "Content-Type": "text/plain" } }, 415, /send JSON/],
  [{ text: "x".repeat(2 ** 20) }, {}, 413, /limit of 1 MiB/],
  [{ text: "refuse" }, {}, 400, /^refused$/],
])("bad body %# gets a clear error", async (body, init, status, error) => {
  const response = await call(echoing().app, "/echo/1", body, init);
  expect(response.status).toBe(status);
  expect(await response.json()).toEqual({
    status,
    error: expect.stringMatching(error),
    timestamp: expect.any(String),
  });
});

test("/openapi.yaml is made from a route's schemas", async () => {
  const { paths } = yaml.parse(await (await call(echoing().app, "/openapi.yaml")).text());
  expect(paths["/echo/{id}"].post).toMatchObject({
    parameters: [{ name: "id", in: "path", required: true }],
    requestBody: { content: { "application/json": { schema: { required: ["text"] } } } },
  });
});

test("open streams are limited, and one that closes makes room", async () => {
  const { app } = echoing();
  const open = await Promise.all(Array.from({ length: mostStreams }, () => call(app, "/events")));
  expect((await call(app, "/events")).status).toBe(429);

  await open[0].body.cancel();
  expect((await call(app, "/events")).status).toBe(200);
});

test("an event stays one event, and a reader that falls far behind is dropped", async () => {
  const { app, streams } = echoing();
  const [read] = [await call(app, "/events"), await call(app, "/events")];

  streams[0].send("note", "a\n\nevent: other", 7);
  streams[0].close();
  expect(await read.text()).toContain('event: note\nid: 7\ndata: "a\\n\\nevent: other"\n\n');

  streams[1].send("note", "x".repeat(mostUnreadBytes));
  expect(streams[1].signal.aborted).toBe(false);
  streams[1].send("note", "more");
  expect(streams[1].signal.aborted).toBe(true);
});

test("a stream ends when its connection does", async () => {
  const { app, streams } = echoing();
  const request = get(`${await listen(app, 0)}/events`, {
    headers: { Authorization: `Bearer ${app.access.token}` },
  });
  await once(request, "response");

  request.destroy();
  await expect.poll(() => streams[0].signal.aborted, { timeout: 10_000 }).toBe(true);
});
