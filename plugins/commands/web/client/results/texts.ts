import type {
  Passage,
  RunAnalyses,
  RunTexts,
  SliceChoice,
  TrialDetail,
} from "../../../../../lib/run-view/data.ts";
import { api } from "../../../../../lib/web-server/client/api.ts";
import { pathTo, queryOf } from "./parts.tsx";

const typingMs = 200;

export const flag = (on: boolean | undefined): string => (on ? "true" : "");

/** A run's text, from the server. With `cell`, a search looks at no other cell's outputs. */
export function textsOf(run: string, cell?: number): Required<RunTexts> {
  const base = `/api${pathTo("runs", run)}`;

  return {
    unclips: true,
    has: () => true,
    values: (position, whole) =>
      api<Passage[]>(`${base}/cases/${position}${queryOf({ whole: flag(whole) })}`),
    async trial(key, { transcript, whole }) {
      const query = queryOf({ transcript: flag(transcript), whole: flag(whole) });
      const path = `${base}/trials/${key.cell}/${key.case}/${key.repeat}${query}`;
      return (await api<{ trial?: TrialDetail }>(path)).trial;
    },
    async search(text, signal) {
      await new Promise((resolve) => setTimeout(resolve, typingMs));
      return api(`${base}/find${queryOf({ text, cell })}`, undefined, { signal });
    },
  };
}

const sliceQuery = ({ by, metric, errorsAsFailures }: SliceChoice) => ({
  by: by.join("\n"),
  metric,
  errorsAsFailures: flag(errorsAsFailures),
});

export function analysesOf(run: string): Required<RunAnalyses> {
  const base = `/api${pathTo("runs", run)}`;
  return {
    async fields() {
      // The server reads thousands of cases for this, so the text of those in view is asked for first.
      await new Promise((resolve) => setTimeout(resolve));
      return api(`${base}/fields`);
    },
    slices: (choice, signal) => api(`${base}/slices${queryOf(sliceQuery(choice))}`, undefined, { signal }),
    members: (by, group) => api(`${base}/slice${queryOf({ by: by.join("\n"), group })}`),
    explanation: () => api(`${base}/explanation`),
  };
}

export interface PairSide {
  run: string;
  cell: number;
  /** The positions of the paired cases in this side's run, if they differ from their positions in the pair. */
  positions?: number[];
}

/** Turns positions in a side's run into positions in the pair. */
function inPair({ positions }: PairSide, own: number[]): number[] {
  const wanted = new Set(own);
  return positions?.flatMap((position, at) => (wanted.has(position) ? [at] : [])) ?? own;
}

/** The fields of a pair's cases are those of the candidate's run. */
export function pairAnalyses(baseline: PairSide, candidate: PairSide): RunAnalyses {
  const { fields, members } = analysesOf(candidate.run);
  const sides = { a: baseline.run, aCell: baseline.cell, b: candidate.run, bCell: candidate.cell };
  return {
    fields,
    slices: (choice, signal) =>
      api(`/api/pair/slices${queryOf({ ...sides, ...sliceQuery(choice) })}`, undefined, { signal }),
    members: async (by, group) => inPair(candidate, await members(by, group)),
  };
}

/** Two cells' text, as that of one run. */
export function pairTexts(baseline: PairSide, candidate: PairSide): RunTexts {
  const a = { ...baseline, texts: textsOf(baseline.run, baseline.cell) };
  const b = { ...candidate, texts: textsOf(candidate.run, candidate.cell) };

  return {
    ...a.texts,
    values: (position, whole) => a.texts.values(a.positions?.[position] ?? position, whole),
    async trial(key, extent) {
      const { cell, positions, texts } = key.cell === 0 ? a : b;
      const trial = await texts.trial({ ...key, cell, case: positions?.[key.case] ?? key.case }, extent);
      return trial && { ...trial, cell: key.cell };
    },
    async search(text, signal) {
      const found = [a, b].map(async (side) => inPair(side, await side.texts.search(text, signal)));
      return (await Promise.all(found)).flat();
    },
  };
}
