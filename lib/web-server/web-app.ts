import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { except } from "hono/combine";
import { cors } from "hono/cors";
import { matchedRoutes } from "hono/route";
import type { Access } from "./access.ts";
import { type NavLink, serveAsset, shell } from "./assets.ts";
import { answerError, HttpError } from "./errors.ts";
import { headers, knownHost, knownOrigin, matches, signedIn, tradeTicket } from "./guards.ts";
import { openApiOf } from "./openapi.ts";
import { inputOf, type RouteInput, type RouteSpec } from "./route.ts";
import { type EventStream, Streams } from "./streams.ts";

/** The server's routes, behind its guards. Whatever is added to it needs the token, except the empty `pages`. */
export class WebApp {
  readonly hono = new Hono();
  readonly access: Access;
  readonly #routes: RouteSpec[] = [];
  readonly #links: NavLink[] = [];
  readonly #streams = new Streams();
  readonly #closers: (() => unknown)[] = [];
  readonly #page = (context: Context): Response => context.html(shell(this.#links));

  /** `client` is the `#dist/` folder of the bundle that draws the pages. */
  constructor(access: Access, client: string) {
    this.access = access;
    const isPage = (context: Context): boolean =>
      matchedRoutes(context).some(({ handler }) => handler === this.#page);

    this.hono
      .onError(answerError)
      .notFound((context) => answerError(new HttpError(404, "there is no such route"), context))
      .use(headers, knownHost(access))
      .get("/assets/:name", (context) => serveAsset(context, client))
      .use(knownOrigin(access), cors({ origin: access.origins }), except(isPage, signedIn(access)));

    this.route(
      { method: "get", path: "/openapi.yaml", summary: "This description", response: "application/yaml" },
      (_, context) => context.body(openApiOf(this.#routes), 200, { "Content-Type": "application/yaml" }),
    );
  }

  /** `answer` returns a `Response`, or else what to send as JSON. */
  route<Params = undefined, Query = undefined, Body = undefined>(
    spec: RouteSpec<Params, Query, Body>,
    answer: (input: RouteInput<Params, Query, Body>, context: Context) => object | Promise<object>,
  ): void {
    const { mostBytes: maxSize = 2 ** 20 } = spec;
    const onError = (): never => {
      throw new HttpError(413, `the body is over the limit of ${maxSize / 2 ** 20} MiB`);
    };

    this.#routes.push(spec);
    this.hono.on(spec.method, spec.path, bodyLimit({ maxSize, onError }), async (context) => {
      const result = await answer(await inputOf(spec, context), context);
      return result instanceof Response ? result : context.json(result);
    });
  }

  /**
   * Addresses that the client draws. With a label, the first is linked from the top of every page. `prepare` begins
   * the work that a page will ask for, while the browser loads its script. Only an address with the token sets it off.
   */
  pages(
    paths: [string, ...string[]],
    label?: string,
    prepare?: (context: Context) => Promise<unknown>,
  ): void {
    if (label) this.#links.push({ label, path: paths[0] });
    const begin: MiddlewareHandler = (context, next) => {
      // A failure is left for the page's own request to report.
      if (matches(context.req.query("token"), this.access.token)) prepare?.(context).catch(() => {});
      return next();
    };
    this.hono.on("GET", paths, tradeTicket(this.access), begin, this.#page);
  }

  /** A route's answer as server-sent events. */
  stream(context: Context, start: (stream: EventStream) => void): Response {
    return this.#streams.open(context, start);
  }

  onClose(closer: () => unknown): void {
    this.#closers.push(closer);
  }

  /** Closes everything, in the reverse of the order in which it was opened. */
  async close(): Promise<void> {
    this.#streams.close();
    for (const closer of this.#closers.splice(0).reverse()) await closer();
  }
}
