import {
  closeSync,
  createReadStream,
  fdatasyncSync,
  openSync,
  readSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { InputError } from "../errors.ts";

export interface Line {
  /** The line's bytes, without the newline. */
  bytes: Buffer;
  offset: number;
  /** The file ends inside this line. */
  torn: boolean;
}

/** The lines of a file that Probe wrote, a batch at a time, with the offsets that lead back to them. */
export function readLines(path: string, offset = 0): AsyncGenerator<Line[]> {
  return splitLines(createReadStream(path, { start: offset }), { offset });
}

/** The lines of any bytes, which begin at `offset` of their file. Gives up on a line that outgrows `mostMiB`. */
export async function* splitLines(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  { offset = 0, mostMiB = Infinity } = {},
): AsyncGenerator<Line[]> {
  const pieces: Buffer[] = [];
  let position = offset;

  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      const last = chunk.subarray(start, end);
      const bytes = pieces.length > 0 ? Buffer.concat([...pieces.splice(0), last]) : last;
      lines.push({ bytes, offset, torn: false });
      offset += bytes.length + 1;
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
    yield lines;

    position += chunk.length;
    if (position - offset > mostMiB * 2 ** 20)
      throw new InputError(`the line at byte ${offset} is over the limit of ${mostMiB} MiB`);
  }
  if (pieces.length > 0) yield [{ bytes: Buffer.concat(pieces), offset, torn: true }];
}

/** The line that starts at an offset of an open file. */
export function readLineAt(descriptor: number, offset: number): string {
  const pieces: Buffer[] = [];
  for (let size = 2048, position = offset; ; position += size, size *= 4) {
    const buffer = Buffer.allocUnsafe(size);
    const piece = buffer.subarray(0, readSync(descriptor, buffer, 0, size, position));
    const end = piece.indexOf(10);
    pieces.push(end === -1 ? piece : piece.subarray(0, end));
    if (end !== -1 || piece.length < size) return Buffer.concat(pieces).toString();
  }
}

/** Appends lines to a file. Hold the file's lock for as long as the writer is open. */
export class LineWriter {
  readonly #descriptor: number;
  #unwritten = "";

  /** Where a crash left the file `torn`, all that follows its first `bytes` is dropped. */
  constructor(path: string, { bytes, torn }: { bytes: number; torn: boolean }) {
    if (torn) truncateSync(path, bytes);
    this.#descriptor = openSync(path, "a");
  }

  /** Buffers a line, which reaches the file at the next `flush`. */
  writeLine(line: string): void {
    this.#unwritten += `${line}\n`;
  }

  /** Writes the buffered lines. If this throws, as on a full disk, the last line may be torn: append nothing more. */
  flush(): void {
    const text = this.#unwritten;
    this.#unwritten = "";
    if (text) writeFileSync(this.#descriptor, text);
  }

  /** Flushes, and waits for the disk, so that the lines also survive a power cut. */
  sync(): void {
    this.flush();
    fdatasyncSync(this.#descriptor);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
