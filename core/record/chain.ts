import { sha256 } from "../digest.ts";
import { exitCodes, ProbeError } from "../errors.ts";
import type { Head } from "./entries.ts";
import { LineWriter, readLines } from "./lines.ts";

/**
 * An append-only file of JSON lines, `{"n":1,...,"hash":"..."}`. A line's hash is the SHA-256 of the hash
 * before it followed by the line's own bytes up to `,"hash"`, so an altered line gives itself away. A line may
 * show only the start of its hash, which is enough to find it: the next line follows from the whole hash.
 */

const ending = (hash: string): string => `,"hash":"${hash}"}`;
const [wholeDigits, briefDigits] = [64, 12];
const frameLength = ending("").length;

export interface ChainEnd extends Head {
  /** Where the last whole line ends. */
  bytes: number;
  /** Whether an unfinished line follows, such as a crash leaves. */
  torn: boolean;
}

class BrokenChain extends ProbeError {
  readonly line: number;

  constructor(path: string, line: number, what: string) {
    super(`${path}: line ${line} ${what}`, exitCodes.failed);
    this.line = line;
  }
}

/**
 * Checks each line and gives it to `visit`. Throws `BrokenChain` at the first that is altered or missing.
 * `from` is the chain's root, or where an earlier reading ended.
 */
export async function readChain<Entry>(
  path: string,
  from: string | ChainEnd,
  visit: (entry: Entry, offset: number) => void,
  mostLines = Infinity,
): Promise<ChainEnd> {
  const end: ChainEnd =
    typeof from === "string" ? { count: 0, head: from, bytes: 0, torn: false } : { ...from, torn: false };

  for await (const lines of readLines(path, end.bytes)) {
    for (const { bytes, offset, torn } of lines) {
      if (torn || end.count === mostLines) return { ...end, torn };

      // A ledger is committed, and git may check it out with CRLF.
      const line = bytes.at(-1) === 13 ? bytes.subarray(0, -1) : bytes;
      const text = line.toString();
      const digits = text.at(-frameLength - briefDigits) === "," ? briefDigits : wholeDigits;
      const hash = sha256(Buffer.concat([Buffer.from(end.head), line.subarray(0, -frameLength - digits)]));
      if (!text.endsWith(ending(hash.slice(0, digits))))
        throw new BrokenChain(path, end.count + 1, diagnose(text, end.count + 1));

      end.count += 1;
      end.head = hash;
      end.bytes = offset + bytes.length + 1;
      visit(JSON.parse(text) as Entry, offset);
    }
  }
  return end;
}

function diagnose(text: string, expected: number): string {
  const found = Number(/^\{"n":(\d+),/.exec(text)?.[1] ?? expected);
  if (found > expected) return `is missing: entry ${found} stands in its place`;
  if (found < expected) return `repeats entry ${found}`;
  return expected === 1 ? "was altered, or the manifest that it follows was" : "was altered";
}

/** Appends entries to a chain. Hold the folder's lock for as long as the writer is open. */
export class ChainWriter<Entry extends object> extends LineWriter {
  readonly #end: ChainEnd;

  /** Continues after `end`, dropping a torn line. */
  constructor(path: string, end: ChainEnd) {
    super(path, end);
    this.#end = { ...end, torn: false };
  }

  get end(): Readonly<ChainEnd> {
    return this.#end;
  }

  /** Returns the line's offset. The line reaches the file at the next `flush`. */
  append(entry: Entry, isBrief = false): number {
    const end = this.#end;
    const offset = end.bytes;
    const body = `{"n":${++end.count},${JSON.stringify(entry).slice(1, -1)}`;
    end.head = sha256(end.head + body);
    const tail = ending(isBrief ? end.head.slice(0, briefDigits) : end.head);
    end.bytes += Buffer.byteLength(body) + tail.length + 1;
    this.writeLine(body + tail);
    return offset;
  }
}
