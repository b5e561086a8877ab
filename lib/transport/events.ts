import { createParser } from "eventsource-parser";
import { BackendError } from "../../core/errors.ts";
import type { Json } from "../../core/plugin/model.ts";
import type { HttpReply } from "./exchange.ts";
import { classifyFailure, errorIn } from "./failure.ts";
import { parseJson, quote } from "./text.ts";

/** After the end marker, a server has this long to finish its reply, so that the connection can be reused. */
const lingerMs = 1000;

/**
 * Hands over the JSON payload of each server-sent event, and settles at `[DONE]` or the end of the body.
 * An error inside the stream is thrown, in whichever of its several forms it comes.
 */
export function readEvents(reply: HttpReply, onPayload: (payload: Json) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const decoder = new TextDecoder();
    let done = false;
    let events = 0;
    let stray = "";
    let linger: NodeJS.Timeout | undefined;

    const parser = createParser({
      onEvent({ event, data }) {
        if (done) return;
        events++;

        if (data.trim() === "[DONE]") {
          refuseStrayError();
          done = true;
          linger = setTimeout(reply.cancel, lingerMs).unref();
          resolve();
          return;
        }

        const payload = parseJson(data);
        if (event === "error" || errorIn(payload)) throw classifyFailure({ body: payload ?? data });

        if (payload !== undefined) onPayload(payload);
        // A broken chunk would leave a hole in the answer. An event of another kind may hold anything.
        else if (data.trim() && (event ?? "message") === "message") {
          throw new BackendError("transient", "the stream holds an event that is cut short or is not JSON");
        }
      },

      // Lines outside the format: an older llama.cpp's `error:`, or a document of bare JSON.
      onError({ field, value = "", line = "" }) {
        if (field === "error") throw classifyFailure({ body: value });
        stray += `${line}\n`;
      },
    });

    function refuseStrayError(): void {
      if (stray && errorIn(parseJson(stray))) throw classifyFailure({ body: stray });
    }

    function finish(): void {
      clearTimeout(linger);

      // The last event may lack its blank line.
      parser.feed(`${decoder.decode()}\n\n`);

      refuseStrayError();
      if (events === 0 && stray) {
        const remedy = "check the address, or set stream: false";
        throw new BackendError("rejected", `the reply is not a stream of events; ${remedy}: ${quote(stray)}`);
      }
    }

    reply
      .read((chunk) => parser.feed(decoder.decode(chunk, { stream: true })))
      .then(finish)
      .then(resolve, reject);
  });
}
