import { appendFileSync } from "node:fs";
import { Socket } from "node:net";

/** Preloaded into each example's Node processes, so that they reach the scripted server and no other address. */

const { DOCS_PORT, DOCS_REFUSED = "" } = process.env;
const connect = Socket.prototype.connect;

Socket.prototype.connect = function (this: Socket, ...given: unknown[]): Socket {
  const [first] = given.flat();
  const { host, port, path } = (typeof first === "object" ? first : { port: first }) as Record<
    string,
    unknown
  >;
  if (path || (host === "127.0.0.1" && String(port) === DOCS_PORT))
    return Reflect.apply(connect, this, given);

  appendFileSync(DOCS_REFUSED, `${host}:${port}\n`);
  throw new Error(`an example may not call ${host}:${port}`);
};
