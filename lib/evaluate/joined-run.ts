import { existsSync, writeFileSync } from "node:fs";
import { canonicalJson, sha256 } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { CaseIndex, type StoredCase } from "../../core/record/case-index.ts";
import { type GradeFigures, type Manifest, recordFormat, type TrialKey } from "../../core/record/entries.ts";
import { runFiles, storeDetail, writeAtomically } from "../../core/record/folder.ts";
import { Run } from "../../core/record/run.ts";
import { RecordWriter } from "../../core/record/writer.ts";
import type { Cell, Suite } from "../../core/suite/schema.ts";
import { version } from "../../core/version.ts";
import { shortPath } from "../suites/source.ts";
import { placeRun } from "./create.ts";

/** A run made of two runs' saved trials, so that comparers, review and reports can treat them as cells of one. */

export interface JoinedSources {
  runs: [baseline: Run, candidate: Run];
  /** The positions of the shared cases in each run. */
  positions: [number[], number[]];
  /** The cells that are compared, by their positions in each run. */
  contests: [number, number][];
  /** Set where the runs' grades cannot be compared, and so are not copied. */
  withoutGrades?: string;
}

type JoinedCell = Cell & { side: 0 | 1; source: number };

/** A cell has one baseline, so a candidate that meets several stands once for each. */
function cellsOf({ runs, contests }: JoinedSources): JoinedCell[] {
  const copy = (side: 0 | 1, source: number, role: string): JoinedCell => {
    const { baseline: _, revision: __, ...cell } = runs[side].manifest.suite.cells[source] as Cell;
    return { ...cell, label: `${cell.label} (${role})`, axes: {}, side, source };
  };
  const baselines = [...new Set(contests.map(([cell]) => cell))];
  const candidates = contests.map(([baseline, cell]) => {
    const isShared = contests.filter(([, other]) => other === cell).length > 1;
    const against = isShared ? `, against ${runs[0].manifest.suite.cells[baseline]?.label}` : "";
    return { ...copy(1, cell, `candidate${against}`), baseline: baselines.indexOf(baseline) };
  });
  return [...baselines.map((cell) => copy(0, cell, "baseline")), ...candidates];
}

/** The candidate's case, with the fields that only the baseline's has, since the baseline's prompt may need them. */
function caseAt({ runs, positions }: JoinedSources, at: number): StoredCase {
  const [before, after] = ([0, 1] as const).map((side) =>
    runs[side].caseAt(positions[side][at] as number),
  ) as [StoredCase, StoredCase];
  const kept = before.masks?.filter(({ path }) => !Object.hasOwn(after.values, path[1] ?? "")) ?? [];
  const masks = [...kept, ...(after.masks ?? [])];
  return { id: after.id, values: { ...before.values, ...after.values }, ...(masks.length > 0 && { masks }) };
}

function create(
  folder: string,
  sources: JoinedSources,
  judging: Suite,
  files: { name: string; digest: string }[],
): void {
  const [before, after] = sources.runs;
  const { id, createdAt } = placeRun(after.manifest.suite.name, folder);
  const index = new CaseIndex();
  writeFileSync(runFiles(folder).cases, "");
  for (const at of sources.positions[0].keys()) {
    const stored = caseAt(sources, at);
    const line = JSON.stringify(stored);
    index.add(stored, line);
    writeFileSync(runFiles(folder).cases, `${line}\n`, { flag: "a" });
  }

  const { scorers, metrics, primary, fields } = after.tally.scoring;
  const manifest: Manifest = {
    format: recordFormat,
    id,
    createdAt,
    seed: 0,
    imported: { from: "two runs by probe compare", files },
    suite: {
      name: after.manifest.suite.name,
      directory: judging.directory,
      cells: cellsOf(sources).map(({ side, source, ...cell }) => cell),
      repeats: Math.min(before.tally.repeats, after.tally.repeats),
      scoring: { scorers, metrics, primary, fields, comparers: judging.scoring.comparers },
      limits: judging.limits,
      plugins: judging.plugins,
    },
    secrets: [...new Set(sources.runs.flatMap((run) => run.manifest.secrets ?? []))],
    cases: {
      count: index.ids.length,
      digest: index.digest,
      selection: sources.runs.map((run) => run.manifest.cases.selection).find((each) => each?.failedIn),
    },
    settings: {},
    versions: { probe: version, node: process.versions.node },
  };
  writeFileSync(runFiles(folder).trials, "");
  writeAtomically(runFiles(folder).manifest, `${JSON.stringify(manifest, null, 2)}\n`);
}

/** What a joined run is made of. It leaves out the trials, so that a resume or a rescore of either run keeps the answers. */
export function joinedFiles(
  { runs, positions, contests }: JoinedSources,
  judges: unknown,
): { name: string; digest: string }[] {
  return [
    ...runs.map(({ manifest }) => ({ name: manifest.id, digest: sha256(canonicalJson(manifest)) })),
    { name: "comparers", digest: sha256(canonicalJson([judges, positions, contests])) },
  ];
}

/** Opens the joined run in a folder whose lock the caller holds, and makes it first if it is not there. */
export async function openJoined(
  folder: string,
  sources: JoinedSources,
  judging: Suite,
  files: ReturnType<typeof joinedFiles>,
): Promise<Run> {
  if (!existsSync(runFiles(folder).manifest)) create(folder, sources, judging, files);

  const run = await Run.open(folder);
  if (canonicalJson(run.manifest.imported?.files) === canonicalJson(files)) return run;
  run.close();
  throw new InputError(
    `${shortPath(folder)} holds another run, or another comparison. Choose another --out.`,
  );
}

function figuresOf(grade: GradeFigures | undefined): GradeFigures | undefined {
  if (!grade) return undefined;
  const { outcome, values, metrics, passes, classes, marks, problem } = grade;
  return { outcome, values, metrics, passes, classes, marks, problem };
}

/** Copies each output and grade that the joined run lacks. A new output voids its own pairs, and no others. */
export async function copyTrials(run: Run, sources: JoinedSources): Promise<void> {
  const { folder, tally } = run;
  const writer = new RecordWriter(run, (error) => {
    throw error;
  });

  async function copy(from: Run, source: number, key: TrialKey): Promise<void> {
    const index = tally.index(key);
    const [output, grade] = [from.outputAt(source), from.gradeAt(source)];
    const isNew = output !== undefined && output.attempt !== run.outputAt(index)?.attempt;
    if (isNew) {
      const { attempt, broke, marks, latencyMs, usage, cost } = output;
      const figures = { attempt, broke, marks, latencyMs, usage, cost };
      await writer.append(() => ({
        type: "output",
        ...key,
        ...figures,
        ...storeDetail(folder, from.detail(output)),
      }));
    }

    const message = output && !output.broke && sources.withoutGrades;
    const figures = figuresOf(
      message ? { outcome: "unsupported", problem: { source: "grader", message } } : grade,
    );
    if (!figures || (!isNew && JSON.stringify(figures) === JSON.stringify(figuresOf(run.gradeAt(index)))))
      return;
    const scores = grade && !message ? from.detail(grade).scores : [];
    const attempt = from.tally.attempts[source] ?? 1;
    await writer.append(() => ({
      type: "grade",
      ...key,
      attempt,
      ...figures,
      ...storeDetail(folder, { scores, events: [] }),
    }));
  }

  try {
    for (const [cell, { side, source }] of cellsOf(sources).entries()) {
      const from = sources.runs[side];
      for (const [at, position] of sources.positions[side].entries()) {
        for (let repeat = 0; repeat < tally.repeats; repeat++)
          await copy(from, from.tally.index({ cell: source, case: position, repeat }), {
            cell,
            case: at,
            repeat,
          });
      }
    }
  } finally {
    writer.close();
  }
}
