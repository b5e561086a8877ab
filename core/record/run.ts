import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { exitCodes, ProbeError } from "../errors.ts";
import { CaseIndex, type StoredCase } from "./case-index.ts";
import { type ChainEnd, readChain } from "./chain.ts";
import type {
  GradeDetail,
  GradeEntry,
  Manifest,
  OutputDetail,
  OutputEntry,
  PairDetail,
  PairEntry,
  RecordEntry,
  Stored,
} from "./entries.ts";
import { loadDetail, readManifest, runFiles } from "./folder.ts";
import { readLineAt } from "./lines.ts";
import { entryOf, type RecordLine } from "./patterns.ts";
import { Tally } from "./tally.ts";

const blockBytes = 8192;

/** A run's record: its figures in memory, and its text read from disk on demand. Close it when done. */
export class Run {
  readonly folder: string;
  readonly manifest: Manifest;
  readonly cases: CaseIndex;
  readonly tally: Tally;
  /** The patterns that the record's short lines refer to. */
  readonly patterns: RecordEntry[] = [];
  end: ChainEnd;
  readonly #casesFile: number;
  /** The part of `cases.jsonl` that was read last. The file never changes, and most readers go through it in order. */
  #block = { start: 0, bytes: Buffer.alloc(0) };
  readonly #trialsFile: number;

  /** A run with no entries read yet. `root` is the manifest's digest. */
  constructor(folder: string, manifest: Manifest, root: string, cases: CaseIndex) {
    this.folder = folder;
    this.manifest = manifest;
    this.cases = cases;
    this.tally = new Tally(manifest);
    this.end = { count: 0, head: root, bytes: 0, torn: false };
    this.#casesFile = openSync(runFiles(folder).cases, "r");
    this.#trialsFile = openSync(runFiles(folder).trials, "r");
  }

  /** Reads a run, finished or not, and refuses one whose cases or chain were altered. */
  static open(folder: string, onEntry?: (entry: RecordEntry) => void): Promise<Run> {
    return Run.read(folder, (run) => run.catchUp(onEntry));
  }

  /** Checks the manifest and the cases, and leaves the entries to `readEntries`. */
  static async read(folder: string, readEntries: (run: Run) => Promise<void>): Promise<Run> {
    const files = runFiles(folder);
    const { content: manifest, digest } = readManifest(folder);
    const missing = [files.cases, files.trials].find((path) => !existsSync(path));
    if (missing) throw new ProbeError(`${missing} is missing`, exitCodes.failed);

    const cases = await CaseIndex.read(files.cases);
    if (cases.digest !== manifest.cases?.digest || cases.ids.length !== manifest.cases.count) {
      throw new ProbeError(
        `${files.cases} does not match the manifest: one of them was altered`,
        exitCodes.failed,
      );
    }

    // The first line vouches for the manifest, which must not be trusted to have the right shape before that.
    await readChain(files.trials, digest, () => {}, 1);
    const run = new Run(folder, manifest, digest, cases);
    try {
      await readEntries(run);
      return run;
    } catch (error) {
      run.close();
      throw error;
    }
  }

  /** Reads what another process has appended since. After it throws, only close the run. */
  async catchUp(onEntry?: (entry: RecordEntry) => void): Promise<void> {
    this.end = await readChain<RecordLine>(runFiles(this.folder).trials, this.end, (line, offset) => {
      const entry = entryOf(line, this.patterns);
      if (!entry) return;
      this.tally.add(entry, offset);
      onEntry?.(entry);
    });
  }

  caseAt(position: number): StoredCase {
    const [start = NaN, end] = [this.cases.offsets[position], this.cases.offsets[position + 1]];
    if (end === undefined || end - start > blockBytes) return JSON.parse(readLineAt(this.#casesFile, start));

    if (start < this.#block.start || end > this.#block.start + this.#block.bytes.length) {
      const bytes = Buffer.allocUnsafe(blockBytes);
      this.#block = {
        start,
        bytes: bytes.subarray(0, readSync(this.#casesFile, bytes, 0, blockBytes, start)),
      };
    }
    return JSON.parse(this.#block.bytes.toString("utf8", start - this.#block.start, end - this.#block.start));
  }

  /** The latest output of the trial at `tally.index(key)`. */
  outputAt(index: number): OutputEntry | undefined {
    return this.#entryAt(this.tally.outputOffsets[index]);
  }

  gradeAt(index: number): GradeEntry | undefined {
    return this.#entryAt(this.tally.gradeOffsets[index]);
  }

  /** A comparer's standing answer on the pair at `tally.pairIndex(key)`. */
  pairAt(comparer: string, index: number): PairEntry | undefined {
    return this.#entryAt(this.tally.pairs.get(comparer)?.offsets[index]);
  }

  /** An entry's text and events, which may be large. */
  detail<Detail extends OutputDetail | GradeDetail | PairDetail>(entry: Stored<Detail>): Detail {
    return loadDetail(this.folder, entry);
  }

  close(): void {
    closeSync(this.#casesFile);
    closeSync(this.#trialsFile);
  }

  #entryAt<Entry>(offset = NaN): Entry | undefined {
    if (Number.isNaN(offset)) return undefined;
    return entryOf(JSON.parse(readLineAt(this.#trialsFile, offset)), this.patterns) as Entry;
  }
}
