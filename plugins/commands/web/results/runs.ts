import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Run } from "../../../../core/record/run.ts";
import { compareRuns } from "../../../../lib/reports/compare.ts";
import { caseValues, storedTrial, trialDetail } from "../../../../lib/run-view/detail.ts";
import { HttpError } from "../../../../lib/web-server/errors.ts";
import type { WebApp } from "../../../../lib/web-server/web-app.ts";
import { mountAnalyses } from "./analyses.ts";
import type { Followed, RunName, ServedComparison, ServedPair, ServedRun } from "./data.ts";
import { pairOf, pairSlices, type Side } from "./pair.ts";
import { errors, flag, named, place, sliceChoice, some } from "./queries.ts";
import type { OpenedRun, RunReader } from "./reader.ts";
import { Readers } from "./readers.ts";
import { RunIndex } from "./run-index.ts";
import { listOf } from "./run-list.ts";
import type { Shelf } from "./shelf.ts";
import { searchTexts } from "./text-search.ts";

/** How many characters of each text are sent, unless the whole is asked for. */
const allowances = { values: 50_000, result: 400_000, transcript: 10_000_000 };

const twoRuns = z.object({ a: z.string(), b: z.string(), errorsAsFailures: flag });
const twoCells = twoRuns.extend({ aCell: place, bCell: place });

function within(what: string, position: number, count: number): number {
  if (position < count) return position;
  throw new HttpError(404, `the run has no ${what} ${position}: they count from 0 to ${count - 1}`);
}

const cellOf = (run: Run, cell: number): number => within("cell", cell, run.tally.cells);

const sideOf = (reading: OpenedRun, cell: number): Side => ({ reading, cell: cellOf(reading.run, cell) });

export function mountRuns(app: WebApp, shelf: Shelf): void {
  const readers = new Readers();
  const index = new RunIndex(shelf, readers);
  const pairs = new LRUCache<string, ReturnType<typeof pairOf>>({ max: 4 });
  app.onClose(() => readers.close());
  app.onClose(() => index.close());

  const readerOf = async (name: string): Promise<RunReader> => readers.of(await shelf.pathOf("runs", name));
  const soonest = async (name: string): Promise<OpenedRun> => (await readerOf(name)).soonest();

  /** A first look has only outcomes, so it serves only where the pass rate is all that is asked for. */
  async function both(
    query: z.infer<typeof twoRuns>,
    needsAll = query.errorsAsFailures,
  ): Promise<{ a: OpenedRun; b: OpenedRun; followed: Followed }> {
    const [first, second] = await Promise.all([readerOf(query.a), readerOf(query.b)]);
    const when = needsAll ? "checked" : "soonest";
    const [a, b] = await Promise.all([first[when](), second[when]()]);
    if (!needsAll && [a, b].some(({ run, checked }) => !checked && run.tally.scoring.primary))
      return both(query, true);

    const progress = [first.progressOf(a.run), second.progressOf(b.run)];
    return { a, b, followed: { checked: a.checked && b.checked, progress } };
  }

  async function pairFor(query: z.infer<typeof twoCells>): Promise<ServedPair> {
    const { a, b, followed } = await both(query);
    const key = JSON.stringify([query, followed.checked, a.run.end.head, b.run.end.head]);
    const pair =
      pairs.get(key) ?? pairOf(sideOf(a, query.aCell), sideOf(b, query.bCell), query.errorsAsFailures);
    pairs.set(key, pair);
    return { ...pair, ...followed };
  }

  mountAnalyses(app, readerOf);
  app.pages(["/runs", "/runs/:run", "/compare"], "Runs", ({ req }) => {
    const { data: cells } = twoCells.safeParse(req.query());
    const names = [req.param("run"), req.query("a"), req.query("b")];
    return cells ? pairFor(cells) : Promise.all(names.map((name) => name && soonest(name)));
  });

  app.route(
    {
      method: "get",
      path: "/api/runs",
      summary: "A page of runs, newest first, and the trends of their suites",
      query: z.object({
        find: z.string().max(1000).optional(),
        suite: z.string().optional(),
        page: place.min(1).default(1),
        locale: z.string().max(100).optional(),
        timeZone: z.string().max(100).optional(),
      }),
      response: z.looseObject({ rows: z.array(some), total: z.int(), trends: z.array(some) }),
    },
    async ({ query }) => listOf(await index.rows(), query),
  );

  app.route(
    {
      method: "get",
      path: "/api/runs/:run",
      summary: "A run's report, and every trial's outcome",
      params: named,
      query: z.object({ errorsAsFailures: flag }),
      response: z.looseObject({ overview: some, checked: z.boolean(), progress: some }),
      errors,
    },
    async ({ params, query: { errorsAsFailures } }): Promise<ServedRun> => {
      const reader = await readerOf(params.run);
      const { run, overview, checked } = await (errorsAsFailures ? reader.checked() : reader.soonest());
      return { overview: overview(errorsAsFailures), checked, progress: reader.progressOf(run) };
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/runs/:run/progress",
      summary: "How far a run has come, once its record has been checked",
      params: named,
      response: z.looseObject({ head: z.string(), trials: z.int(), done: z.int(), running: z.boolean() }),
      errors,
    },
    async ({ params }) => {
      const reader = await readerOf(params.run);
      return reader.progressOf((await reader.checked()).run);
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/runs/:run/cases/:case",
      summary: "A case's values, by its position",
      params: named.extend({ case: place }),
      query: z.object({ whole: flag }),
      response: z.array(z.looseObject({ label: z.string(), text: z.string() })),
      errors,
    },
    async ({ params, query }) => {
      const { run } = await soonest(params.run);
      const position = within("case", params.case, run.tally.cases);
      return caseValues(run, position, query.whole ? Infinity : allowances.values);
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/runs/:run/trials/:cell/:case/:repeat",
      summary: "A trial's result and scores, and on request its transcript",
      params: named.extend({ cell: place, case: place, repeat: place }),
      query: z.object({ transcript: flag, whole: flag }),
      response: z.object({ trial: some.optional() }),
      errors,
    },
    async ({ params, query: { transcript, whole } }) => {
      const { run } = await soonest(params.run);
      const stored = storedTrial(run, {
        cell: cellOf(run, params.cell),
        case: within("case", params.case, run.tally.cases),
        repeat: within("repeat", params.repeat, run.tally.repeats),
      });
      const allowance = whole ? Infinity : allowances[transcript ? "transcript" : "result"];
      return { trial: (stored.entry ?? stored.grade) && trialDetail(run, stored, allowance, transcript) };
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/runs/:run/find",
      summary: "The positions of the cases whose values, outputs, reasons or errors hold a text",
      params: named,
      query: z.object({ text: z.string().min(1).max(1000), cell: place.optional() }),
      response: z.array(z.int()),
      errors,
    },
    async ({ params, query }, { req: { raw } }) =>
      searchTexts((await soonest(params.run)).run, query.text, raw.signal, query.cell).catch((error) => {
        throw raw.signal.aborted ? new HttpError(499, "the request was closed") : error;
      }),
  );

  app.route(
    {
      method: "get",
      path: "/api/compare",
      summary: "Paired verdicts between two runs, as `probe compare` gives them",
      query: twoRuns,
      response: z.looseObject({ comparisons: z.array(some), notes: z.array(z.string()) }),
      errors,
    },
    async ({ query }): Promise<ServedComparison> => {
      const { a, b, followed } = await both(query);
      return {
        ...compareRuns(a.run, b.run, {
          errorsAsFailures: query.errorsAsFailures,
          skipsSearch: !followed.checked,
        }),
        ...followed,
      };
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/pair",
      summary: "Two cells, of one run or of two, on the cases that they share",
      query: twoCells,
      response: z.looseObject({ overview: some, notes: z.array(z.string()) }),
      errors,
    },
    ({ query }) => pairFor(query),
  );

  app.route(
    {
      method: "get",
      path: "/api/pair/slices",
      summary: "The slices of two cells, worst first",
      query: twoCells.extend(sliceChoice.shape),
      response: z.looseObject({ groups: z.array(some), total: z.int() }),
      errors,
    },
    async ({ query }) => {
      const { a, b } = await both(query, true);
      return pairSlices(sideOf(a, query.aCell), sideOf(b, query.bCell), query);
    },
  );

  app.route(
    {
      method: "get",
      path: "/api/run-names",
      summary: "Every readable run's name, suite and cells, newest first",
      response: z.array(z.looseObject({ name: z.string(), cells: z.array(z.string()) })),
    },
    async (): Promise<RunName[]> =>
      (await index.rows()).flatMap(({ name, summary }) =>
        summary ? [{ name, suite: summary.suite, cells: summary.cells.map(({ label }) => label) }] : [],
      ),
  );
}
