import { ChainWriter } from "./chain.ts";
import { type RecordEntry, shortLinesFrom } from "./entries.ts";
import { runFiles } from "./folder.ts";
import { PatternFinder, type RecordLine } from "./patterns.ts";
import type { Run } from "./run.ts";

const syncEveryMs = 1000;

/** Appends to a run's record and keeps its tally up to date. Entries of one tick go out in one write. */
export class RecordWriter {
  readonly #run: Run;
  readonly #chain: ChainWriter<RecordLine>;
  readonly #finder: PatternFinder | undefined;
  readonly #onFailure: (error: unknown) => void;
  readonly #timer: NodeJS.Timeout;
  #flushing: Promise<void> | undefined;
  #durable = false;
  #usable = true;

  /** After a failure, such as a full disk, nothing more is written, and the tally may be ahead of the file. */
  constructor(run: Run, onFailure: (error: unknown) => void) {
    this.#run = run;
    this.#chain = new ChainWriter(runFiles(run.folder).trials, run.end);
    const define = (entry: RecordEntry): number => {
      this.#chain.append({ type: "pattern", entry });
      return run.patterns.push(entry) - 1;
    };
    const isShort = run.manifest.format >= 3 && run.tally.size >= shortLinesFrom;
    this.#finder = isShort ? new PatternFinder(define) : undefined;
    this.#onFailure = onFailure;
    this.#timer = setInterval(() => this.#guard(() => this.#chain.sync()), syncEveryMs).unref();
  }

  /**
   * Appends an entry. It takes a function, because making an entry may write a blob. Resolves once the line is in the
   * file or, if `durable` is set, once the disk has it.
   */
  append(make: () => RecordEntry, durable = false): Promise<void> {
    this.#durable ||= durable;
    this.#guard(() => {
      const entry = make();
      const short = this.#finder?.shorten(entry);
      this.#run.tally.add(entry, this.#chain.append(short ?? entry, short !== undefined));
    });

    this.#flushing ??= Promise.resolve().then(() => {
      this.#flushing = undefined;
      this.#guard(() => (this.#durable ? this.#chain.sync() : this.#chain.flush()));
      this.#durable = false;
    });
    return this.#flushing;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#guard(() => this.#chain.sync());
    this.#usable = false;
    this.#chain.close();
    this.#run.end = { ...this.#chain.end };
  }

  #guard(write: () => void): void {
    try {
      if (this.#usable) write();
    } catch (error) {
      this.#usable = false;
      this.#onFailure(error);
    }
  }
}
