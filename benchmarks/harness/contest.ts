import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Series } from "../benchmark.ts";
import { inScratch, type Timed } from "../whole-process.ts";
import type { Arena } from "./arena.ts";
import { type Contestant, pythonApp, type Workload } from "./contestants.ts";

export const harnessSources = ["arena", "bare-client", "contest", "contestants", "server"].map(
  (name) => `benchmarks/harness/${name}.ts`,
);

export const quickCases = 50;

/** One row of a table: something to time, and how often. */
export interface Row {
  name: string;
  samples: number;
  sample(): Promise<Timed>;
}

const readings = {
  time: { unit: "s", field: "seconds" },
  "CPU time": { unit: "s", field: "cpuSeconds" },
  "peak memory": { unit: "MiB", field: "peakMiB" },
} as const;

class WrongResult extends Error {}

/** Runs the workload once, in a new folder, and refuses a wrong result. `after` may look at what is left there. */
export function runWorkload(
  arena: Arena,
  contestant: Contestant,
  workload: Workload,
  after?: (folder: string) => Promise<void>,
): Promise<Timed> {
  return inScratch(async (folder) => {
    const { files, lineOf, packages = [], env, program, words, passed } = contestant.enter(arena, workload);
    const cases = Array.from({ length: workload.cases }, (_, index) => {
      const answer = `word${index}x`;
      const fields = { question: `Say this word again: ${answer}`, answer };
      return `${JSON.stringify(lineOf?.(fields) ?? fields)}\n`;
    });
    for (const [name, text] of Object.entries({
      "cases.jsonl": cases.join(""),
      "app.py": pythonApp,
      ...files,
    })) {
      writeFileSync(join(folder, name), text);
    }
    mkdirSync(join(folder, "node_modules"));
    for (const path of packages) symlinkSync(path, join(folder, "node_modules", basename(path)));

    await arena.takeRequests();
    const timed = await arena.time([...program, ...words], folder, env);
    const [requests, passes] = [await arena.takeRequests(), await passed(timed.stdout, folder)];
    if (requests !== (workload.python ? 0 : workload.cases) || passes !== workload.cases)
      throw new WrongResult(`of ${workload.cases} cases, ${passes} passed, in ${requests} requests`);

    await after?.(folder);
    return timed;
  });
}

export function helpRow(arena: Arena, contestant: Contestant, samples: number): Row {
  const { program, env } = contestant.enter(arena, { cases: 0 });
  return {
    name: `${contestant.name} --help`,
    samples,
    async sample() {
      const timed = await arena.time([...program, "--help"], undefined, env);
      if (!/usage/i.test(timed.stdout)) throw new WrongResult("it printed no usage");
      return timed;
    },
  };
}

/** A row for a contestant. A small run comes first, untimed, to fill the caches of the disk and the runtime. */
export function workloadRow(
  arena: Arena,
  contestant: Contestant,
  workload: Workload,
  samples: number,
  label = workload.streamed ? "streamed" : "",
): Row {
  let warm = workload.cases <= quickCases;
  return {
    name: label ? `${contestant.name}, ${label}` : contestant.name,
    samples,
    async sample() {
      if (!warm) await runWorkload(arena, contestant, { ...workload, cases: quickCases });
      warm = true;
      return runWorkload(arena, contestant, workload);
    },
  };
}

/** The rows take turns, so that drift in the machine falls on all alike. One fault makes a whole row void. */
export async function contest(
  rows: Row[],
  wanted: (keyof typeof readings)[],
): Promise<Record<string, Series>> {
  const results = rows.map((row) => ({ ...row, timings: [] as Timed[], fault: "" }));

  for (let round = 0; rows.some(({ samples }) => samples > round); round++) {
    for (const result of results.filter(({ samples, fault }) => samples > round && !fault)) {
      try {
        result.timings.push(await result.sample());
      } catch (error) {
        console.error(`${result.name}: ${messageOf(error)}`);
        // Any other message may hold local paths, which a report must not.
        result.fault = error instanceof WrongResult ? error.message : "it did not run to its end";
      }
    }
  }

  return Object.fromEntries(
    wanted.flatMap((reading) => {
      const { unit, field } = readings[reading];
      return results.map(({ name, timings, fault }) => [
        `${name}: ${reading}`,
        fault ? { void: fault } : { unit, samples: timings.map((timed) => timed[field]) },
      ]);
    }),
  );
}
