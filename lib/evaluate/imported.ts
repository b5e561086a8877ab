import { mkdirSync, writeFileSync } from "node:fs";
import { sha256 } from "../../core/digest.ts";
import { Registry } from "../../core/plugin/registry.ts";
import { CaseIndex, type StoredCase } from "../../core/record/case-index.ts";
import {
  type GradeDetail,
  type GradeFigures,
  type Manifest,
  type OutputDetail,
  type OutputFigures,
  recordFormat,
  type TrialKey,
} from "../../core/record/entries.ts";
import { runFiles, storeDetail, writeAtomically } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { RecordWriter } from "../../core/record/writer.ts";
import { reportMethod } from "../../core/report/types.ts";
import { Masker } from "../../core/secrets/masker.ts";
import { type Suite, suiteSchema } from "../../core/suite/schema.ts";
import { figuresByName } from "../../core/trial/grade.ts";
import { version } from "../../core/version.ts";
import { takeLock } from "../lock.ts";
import { hideFromGit, placeRun } from "./create.ts";
import { type Result, writeReports } from "./result.ts";

export interface ImportedTrial extends TrialKey {
  /** A `latencyMs` of NaN is unknown. */
  output?: OutputFigures & OutputDetail & { broke?: true };
  grade: GradeFigures & Pick<GradeDetail, "scores">;
}

export interface ImportedRun {
  imported: NonNullable<Manifest["imported"]>;
  suite: Pick<Suite, "name" | "cells" | "repeats" | "scoring" | "groupBy">;
  cases: StoredCase[];
  trials: Iterable<ImportedTrial>;
}

/** Writes results that were made elsewhere as a run's folder. */
export async function recordImported(source: ImportedRun, out?: string): Promise<Result> {
  const { id, createdAt, folder } = placeRun(source.suite.name, out);
  const files = runFiles(folder);
  const masker = new Masker();
  const index = new CaseIndex();

  mkdirSync(folder, { recursive: true });
  hideFromGit(folder, out);
  const unlock = takeLock(files.lock, folder);
  let run: Run | undefined;
  try {
    writeFileSync(files.cases, "");
    for (const stored of source.cases.map((read) => masker.stored(read))) {
      const line = JSON.stringify(stored);
      index.add(stored, line);
      writeFileSync(files.cases, `${line}\n`, { flag: "a" });
    }

    const limits = suiteSchema.shape.limits.parse({});
    const manifest: Manifest = {
      format: recordFormat,
      id,
      createdAt,
      seed: 0,
      imported: source.imported,
      suite: { ...masker.data(source.suite), directory: process.cwd(), limits, plugins: [] },
      cases: { count: index.ids.length, digest: index.digest },
      settings: {},
      versions: { probe: version, node: process.versions.node },
    };
    const text = `${JSON.stringify(manifest, null, 2)}\n`;
    writeFileSync(files.trials, "");
    writeAtomically(files.manifest, text);

    run = new Run(folder, JSON.parse(text), sha256(text), index);
    await writeTrials(run, source.trials, masker);
    return await writeReports(run, await Registry.open());
  } finally {
    run?.close();
    unlock();
  }
}

async function writeTrials(run: Run, trials: Iterable<ImportedTrial>, masker: Masker): Promise<void> {
  const { folder, manifest } = run;
  const writer = new RecordWriter(run, (error) => {
    throw error;
  });

  try {
    await writer.append(() => ({ type: "start", at: manifest.createdAt, plugins: {}, method: reportMethod }));
    for (const trial of trials) {
      const { output: given, grade, ...position } = trial;
      const key = { ...position, attempt: 1 };
      if (given) {
        const { output, events, ...figures } = given;
        writer.append(() => ({
          type: "output",
          ...key,
          ...masker.data(figures),
          ...storeDetail(folder, masker.stored({ output, events })),
        }));
      }
      // Results do not list their calls, so a trial stands for one. With none, the run would seem to have been free.
      const failed = given?.broke;
      const spend = { backend: "imported", usage: given?.usage, cost: given?.cost, failed };
      writer.append(() => ({ type: "spend", ...key, phase: "output", ...spend }));

      const { scores, ...figures } = masker.data(grade);
      if (figures.problem)
        figures.problem = { ...figures.problem, message: masker.message(figures.problem.message) };
      await writer.append(() => ({
        type: "grade",
        ...key,
        ...figures,
        passes: figuresByName(scores).passes,
        ...storeDetail(folder, { scores, events: [] }),
      }));
    }
    await writer.append(() => ({ type: "seal", at: new Date().toISOString() }));
  } finally {
    writer.close();
  }
}
