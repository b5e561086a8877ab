import { addAbortListener } from "node:events";
import { loadZeroMq, maxBytes, type Reply, type Request, reply, seal, unseal } from "./wire.ts";

const connectMs = 5000;

/** Sends one request, once, on a connection of its own. An error says whether the node may have got it. */
export async function call(
  address: string,
  key: Buffer,
  request: Request,
  seconds: number,
  signal: AbortSignal,
): Promise<Reply> {
  const frame = seal(key, request);
  if (frame.length > maxBytes)
    throw new Error(`the intent has over ${maxBytes / 2 ** 20} MiB, and was not sent`);

  const { Dealer } = await loadZeroMq();
  signal.throwIfAborted();
  const socket = new Dealer({
    ...{ linger: 0, ipv6: address.includes("["), maxMessageSize: maxBytes },
    // ZeroMQ's own thread answers these, so a node that is only busy is not taken for dead.
    ...{ heartbeatInterval: 2000, heartbeatTimeout: 10_000 },
  });
  const cleanUps: (() => void)[] = [() => socket.close()];

  const answered = await new Promise<Buffer[]>((resolve, reject) => {
    let sent = false;
    const fail = (why: string): void => {
      const doubt = sent ? ". The intent may or may not have been carried out" : ", so nothing was sent";
      reject(new Error(request.type === "intent" ? why + doubt : why));
    };
    const timers = [
      setTimeout(() => sent || fail("it cannot be reached"), Math.min(connectMs, seconds * 1000)),
      setTimeout(() => fail(`it gave no answer in ${seconds} s`), seconds * 1000),
    ];
    const listener = addAbortListener(signal, () => reject(signal.reason));
    cleanUps.push(() => timers.forEach(clearTimeout), listener[Symbol.dispose]);

    // A message that was queued before the handshake could still leave after we had given up.
    socket.events.on("handshake", () => {
      if (sent || socket.closed) return;
      sent = true;
      socket
        .send(frame)
        .then(() => socket.receive())
        .then(resolve, reject);
    });
    socket.events.on("connect:retry", () => sent || fail("it cannot be reached"));
    // A node that is stopping may have answered just before.
    socket.events.on("disconnect", () => timers.push(setTimeout(fail, 100, "the connection was lost")));
    socket.connect(address);
  }).finally(() => {
    for (const cleanUp of cleanUps) cleanUp();
  });

  const message = unseal(key, answered[0] as Buffer, reply);
  if (message.re !== request.id) throw new Error("its answer is to another request");
  return message;
}
