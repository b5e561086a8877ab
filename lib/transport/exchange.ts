/// <reference lib="es2024.arraybuffer" />
import type { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { BackendError } from "../../core/errors.ts";

/** The most that a backend reads of one reply, after decompression. */
export const replyLimit = { bytes: 64 * 2 ** 20, message: "the reply is larger than the limit of 64 MiB" };

/** Read it once, with either `read` or `text`. */
export interface HttpReply {
  headers: Record<string, string>;
  /** Hands over the body as it arrives. What `onChunk` throws ends the request. */
  read(onChunk: (chunk: Buffer) => void): Promise<void>;
  text(): Promise<string>;
  cancel(): void;
}

type Controller = Dispatcher.DispatchController;
type Settler = { resolve(): void; reject(reason: unknown): void };

const decompressors = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);
/** A longer body goes in a buffer that grows in place, and whose memory is given back without waiting for the collector. */
const longBytes = 2 ** 20;
const utf8 = new TextDecoder();

/** One request and its reply. undici calls the `on` methods, which spares each call the cost of a Node stream. */
export class HttpExchange implements Dispatcher.DispatchHandler, HttpReply {
  status = 0;
  readonly headers: Record<string, string> = {};
  /** Settles when the status and the headers are known. */
  readonly started: Promise<void>;
  readonly #explain: (error: unknown) => unknown;
  #controller: Controller | undefined;
  #decompressor: Transform | undefined;
  /** Whoever waits: first for the headers, and then for the end of the body. */
  #waiting: Settler | undefined;
  #onChunk: ((chunk: Buffer) => void) | undefined;
  readonly #unread: Buffer[] = [];
  #bytes = 0;
  #unfollow: (() => void) | undefined;
  #ending: "whole" | { reason: unknown } | undefined;

  /** `explain` words a fault of the network. */
  constructor(explain: (error: unknown) => unknown) {
    this.#explain = explain;
    this.started = new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller;
    if (this.#ending) controller.abort(new Error("the request was cancelled"));
  }

  onResponseStart(_: Controller, status: number, headers: Record<string, unknown>): void {
    if (status < 200) return;
    this.status = status;
    for (const name in headers) this.headers[name] = String(headers[name]);

    this.#decompressor = decompressors.get(this.headers["content-encoding"]?.toLowerCase())?.();
    this.#decompressor
      ?.on("data", (chunk) => this.#take(chunk))
      .on("end", () => this.#end())
      .on("error", (error) => this.abort(this.#explain(error)));
    this.#waiting?.resolve();
    this.#waiting = undefined;
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (!this.#decompressor) this.#take(chunk);
    else if (!this.#decompressor.write(chunk)) {
      controller.pause();
      this.#decompressor.once("drain", () => controller.resume());
    }
  }

  onResponseEnd(): void {
    if (this.#decompressor) this.#decompressor.end();
    else this.#end();
  }

  onResponseError(_: Controller, error: Error): void {
    this.#controller = undefined;
    if (!this.#ending) this.abort(this.#explain(error));
  }

  /** Ends the request, unless the whole reply has come. Whoever waits is given the reason. */
  readonly abort = (reason: unknown): void => {
    if (this.#ending) return;
    this.#ending = { reason };
    this.#unfollow?.();
    this.#decompressor?.destroy();
    this.#controller?.abort(new Error("the request was cancelled"));
    this.#waiting?.reject(reason);
  };

  /** Aborts when the signal does. The listener is removed at the end, since a signal may outlive many requests. */
  follow(signal: AbortSignal): void {
    const abort = (): void => this.abort(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
    this.#unfollow = () => signal.removeEventListener("abort", abort);
  }

  readonly cancel = (): void => {
    if (!this.#ending) this.abort(this.#explain(new Error("the request was cancelled")));
  };

  read(onChunk: (chunk: Buffer) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#onChunk = onChunk;
      try {
        for (const chunk of this.#unread.splice(0)) onChunk(chunk);
      } catch (error) {
        this.abort(error);
        reject(error);
      }
      if (this.#ending === "whole") resolve();
      else if (this.#ending) reject(this.#ending.reason);
    });
  }

  async text(): Promise<string> {
    const chunks: Buffer[] = [];
    let store: ArrayBuffer | undefined;
    await this.read((chunk) => {
      chunks.push(chunk);
      if (this.#bytes < longBytes) return;
      store ??= new ArrayBuffer(0, { maxByteLength: replyLimit.bytes });
      for (const piece of chunks.splice(0)) {
        store.resize(store.byteLength + piece.length);
        new Uint8Array(store).set(piece, store.byteLength - piece.length);
      }
    });

    const text = utf8.decode(store ? new Uint8Array(store) : Buffer.concat(chunks));
    store?.resize(0);
    return text;
  }

  #take(chunk: Buffer): void {
    if (this.#ending) return;
    try {
      this.#bytes += chunk.length;
      if (this.#bytes > replyLimit.bytes) throw new BackendError("rejected", replyLimit.message);
      if (this.#onChunk) this.#onChunk(chunk);
      else this.#unread.push(chunk);
    } catch (error) {
      this.abort(error);
    }
  }

  #end(): void {
    this.#ending ??= "whole";
    this.#unfollow?.();
    this.#waiting?.resolve();
  }
}
