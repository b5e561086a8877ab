import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sumOf } from "../core/stats/sample.ts";
import { gsm8kFile, gsm8kSuite } from "../fixtures/gsm8k.ts";
import { equalScenarios, simulateUntilDecided } from "../fixtures/simulation.ts";
import {
  falseSteeredVerdicts,
  type KnownCase,
  replayCases,
  steeredNulls,
} from "../fixtures/steered-simulation.ts";
import { evaluate } from "../lib/evaluate/evaluate.ts";
import { type Bettor, plugInBettor } from "../lib/sequential/betting.ts";
import { spreadBettor } from "../lib/sequential/spread-bet.ts";
import { defineBenchmark, type Series, type Sitting } from "./benchmark.ts";
import { readEvouna, systems } from "./review/evouna.ts";
import { inScratch } from "./whole-process.ts";

const [baseline, candidate] = ["175b_finetuning", "175b_verification"] as const;
const [unsteered, steered, plugIn] = ["no earlier run", "steered by the baseline", "plug-in stakes"];
const bettors: Record<string, (earlier: number[]) => Bettor> = {
  [plugIn]: () => plugInBettor,
  [unsteered]: () => spreadBettor(),
  [steered]: spreadBettor,
};

const suites = {
  "a fixed suite of 200": [200, false],
  "drawn suites of 100": [100, true],
  "drawn suites of 1,000": [1000, true],
} as const;
const falseVerdicts = (name: string): string => `false verdicts: ${name}`;
const falseSteered = (name: string, suite: string): string =>
  falseVerdicts(`the earlier run ${name}; ${suite}`);

export default defineBenchmark({
  title: "Stopping when decided",
  method: `OpenAI's recorded GSM8K solutions of \`${baseline}\` and \`${candidate}\` are 21 points apart (1,319 cases,
so 2,638 calls in full). *Whole runs* are \`--until-decided\` on 41 seeds. The median of so few is uncertain by about 6
cases, so *replays* put the same outcomes through the same schedule and test in 1,001 orders. Calls include those
under way at the verdict, and a replay begins every case that the schedule allows. An earlier run never holds the
candidate's outcomes, and its calls are not counted. The baseline's is the best case, since a recording repeats itself
exactly: the other rows steer by a copy with a fifth of its results flipped, by the two 6B systems, and by the reverse of the truth.
*Plug-in stakes* are the bets of release 0.1.0. The stakes were chosen with GSM8K in view, so the ten pairs of EVOUNA's five
systems (3,018 cases, labelled by its annotators) are replayed too, in 40 orders each. A pair that stays undecided counts all its cases.
The false verdicts are a simulation of equal cells, with a look after every case: 500 cases of 2 repeats with no earlier run, and
steered suites that are exactly equal (fixed), or equal only on average (drawn).`,
  sources: [
    ...["betting", "spread-bet", "in-seeded-order", "report", "until-decided"].map(
      (file) => `lib/sequential/${file}.ts`,
    ),
    "fixtures/steered-simulation.ts",
  ],
  targets: [
    ...["whole runs", "replays"].flatMap((kind) =>
      [unsteered, steered].flatMap((way) => [
        { of: `${kind}, ${way}: cases`, atMost: 45 },
        { of: `${kind}, ${way}: calls`, atMost: 110 },
      ]),
    ),
    { of: falseVerdicts("the worst scenario with no earlier run"), below: 0.05 },
    { of: falseVerdicts("the worst steered scenario"), below: 0.05 },
  ],

  measure: async (sitting) => ({
    ...(await wholeRuns(sitting)),
    ...gsm8kReplays(sitting),
    ...evounaReplays(sitting),
    ...nulls(sitting),
  }),
});

function sizesOf(name: string, runs: { cases: number; calls: number }[]): Record<string, Series> {
  return {
    [`${name}: cases`]: { samples: runs.map(({ cases }) => cases), unit: "cases" },
    [`${name}: calls`]: { samples: runs.map(({ calls }) => calls), unit: "calls" },
  };
}

function wholeRuns({ quick, seed }: Sitting): Promise<Record<string, Series>> {
  return inScratch(async (folder) => {
    const earlier = join(folder, "earlier");
    await evaluate(gsm8kSuite([baseline]), { out: earlier, page: false });

    const series: Record<string, Series> = {};
    for (const [way, steer] of Object.entries({ [unsteered]: undefined, [steered]: earlier })) {
      const runs = [];
      for (let run = 0; run < (quick ? 1 : 41); run++) {
        const options = {
          untilDecided: true,
          steer,
          seed: seed + run,
          out: join(folder, `${way} ${run}`),
          page: false,
        };
        const { cells, comparisons } = (await evaluate(gsm8kSuite([baseline, candidate]), options)).report;
        if (comparisons[0]?.verdict !== "better")
          throw new Error(`seed ${options.seed} gave a wrong verdict`);
        runs.push({ cases: comparisons[0].cases, calls: sumOf(cells, ({ spend }) => spend.calls) });
      }
      Object.assign(series, sizesOf(`whole runs, ${way}`, runs));
    }
    return series;
  });
}

function gsm8kReplays({ quick, seed }: Sitting): Record<string, Series> {
  const rows = readFileSync(gsm8kFile, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const passed = (position: number, system: string): number => Number(rows[position][system].is_correct);
  const replays = (way: string, earlier = (position: number) => passed(position, baseline)) => {
    const cases = rows.map(
      (_, at): KnownCase => ({
        outcomes: [passed(at, baseline), passed(at, candidate)],
        earlier: earlier(at),
      }),
    );
    return Array.from({ length: quick ? 3 : 1001 }, (_, run) =>
      replayCases(cases, seed + run, bettors[way] ?? spreadBettor),
    );
  };
  const casesOf = (way: string, earlier?: (position: number) => number): Record<string, Series> => ({
    [`replays, ${way}: cases`]: { samples: replays(way, earlier).map(({ cases }) => cases), unit: "cases" },
  });

  return {
    ...casesOf(plugIn),
    ...sizesOf(`replays, ${unsteered}`, replays(unsteered)),
    ...sizesOf(`replays, ${steered}`, replays(steered)),
    ...casesOf("steered by a noisy baseline", (at) => Math.abs(passed(at, baseline) - Number(at % 5 === 0))),
    ...casesOf(
      "steered by other systems",
      (at) => (passed(at, "6b_finetuning") + passed(at, "6b_verification")) / 2,
    ),
    ...casesOf("steered by the reverse", (at) => 1 - passed(at, baseline)),
  };
}

function evounaReplays({ quick, seed }: Sitting): Record<string, Series> {
  const rows = readEvouna(join(dirname(gsm8kFile), "../evouna"));
  const pairs = systems.flatMap((second, at) =>
    systems.slice(0, at).map((first) => {
      const cases = rows.map(({ correct }) => {
        const outcomes: [number, number] = [Number(correct[first]), Number(correct[second])];
        return { outcomes, earlier: outcomes[0] };
      });
      const gap = Math.abs(sumOf(cases, ({ outcomes }) => outcomes[1] - outcomes[0])) / cases.length;
      return { cases, group: gap >= 0.05 ? "EVOUNA, 5 points apart or more" : "EVOUNA, closer" };
    }),
  );

  const series: Record<string, { samples: number[]; unit: string }> = {};
  for (const [pair, { cases, group }] of pairs.entries()) {
    for (const [way, bettor] of Object.entries(bettors)) {
      series[`${group}, ${way}: cases`] ??= { samples: [], unit: "cases" };
      for (let run = 0; run < (quick ? 1 : 40); run++)
        series[`${group}, ${way}: cases`]?.samples.push(
          replayCases(cases, seed + 40 * pair + run, bettor).cases,
        );
    }
  }
  return series;
}

function nulls({ quick, seed }: Sitting): Record<string, Series> {
  const of = quick ? 10 : 2000;
  const plain = equalScenarios(500, 2).map(
    (scenario) =>
      [falseVerdicts(scenario.name), simulateUntilDecided(scenario, of, seed).falseVerdicts] as const,
  );
  const withSteering = Object.entries(steeredNulls).flatMap(([name, kinds]) =>
    Object.entries(suites).map(
      ([suite, [size, isDrawn]]) =>
        [falseSteered(name, suite), falseSteeredVerdicts(kinds, { size, isDrawn, runs: of, seed })] as const,
    ),
  );

  const worst = (counts: (readonly [string, number])[]): number =>
    Math.max(...counts.map(([, count]) => count));
  const counts = [
    [falseVerdicts("the worst scenario with no earlier run"), worst(plain)] as const,
    [falseVerdicts("the worst steered scenario"), worst(withSteering)] as const,
    ...plain,
    ...withSteering,
  ];
  return Object.fromEntries(counts.map(([name, count]) => [name, { count, of }]));
}
