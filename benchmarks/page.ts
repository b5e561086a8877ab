import { slug } from "github-slugger";
import { type Figures, headline, type Measurement } from "../lib/retained/index.ts";
import { reviseClaims } from "../plugins/commands/claims/document.ts";
import type { Benchmark, Target } from "./benchmark.ts";
import type { Overview, OverviewRow } from "./overview.ts";

/** Writes BENCHMARKS.md. Figures go in as zeros of the right precision, and the code of `probe claims` fills them. */

export interface Result {
  name: string;
  benchmark: Benchmark;
  report: Measurement;
}

const introduction = `A limit is a program that does the least that the job needs, such as a client that sends the requests and keeps nothing.
It shows how much is left to gain, and is no rival.

\`./probe-dev bench\` writes this page from the definitions in \`benchmarks/\` and the measurements in \`reports/\`. Every
result is a [claim](docs/claims.md) on one of them. Spread is the range of the samples, as a share of their median.
[Running and adding benchmarks](docs/claims.md#benchmarks-in-this-repository) says what they need.`;

const smallerUnits: Record<string, string> = { s: "ms", ms: "µs", µs: "ns" };

export function pageOf(results: Result[], { rows, tried }: Overview): string {
  const losses = results.flatMap((result) => lossesOf(result, tried[result.name]));
  const summary = losses.length > 0 ? losses.join("\n") : "No target was missed, and no comparison was lost.";
  const overview = table(
    ["Work", "Probe", "Peers", "Limit"],
    rows.flatMap((row) => overviewOf(row, results)),
  );
  const parts = ["# Benchmarks", ...overview, introduction, "## Misses", summary, ...results.map(sectionOf)];
  return filled(parts.join("\n\n"), results);
}

function overviewOf(
  { work, benchmark, ours, peers = {}, limit = {} }: OverviewRow,
  results: Result[],
): string[][] {
  const result = results.find(({ name }) => name === benchmark);
  if (!result) return [];

  const named = (rows: Record<string, string>): string =>
    Object.entries(rows)
      .map(([name, row]) => `${name} ${mainFigure(result, row)}`)
      .join(", ");
  return [
    [`[${work}](#${slug(result.benchmark.title)})`, mainFigure(result, ours), named(peers), named(limit)],
  ];
}

/** One benchmark's tables, for the terminal. */
export function textOf(result: Result): string {
  const text = [`# ${result.benchmark.title}`, ...tablesOf(result)].join("\n\n");
  return filled(text, [result]).replace(/<!-- claim .*? -->/g, "");
}

function filled(text: string, results: Result[]): string {
  const read = (wanted: string): Measurement | string =>
    results.find(({ name }) => name === wanted)?.report ?? "unknown";
  const { findings, revised } = reviseClaims(text, read);
  const faulty = findings.find(({ fault }) => fault);
  if (faulty) throw new Error(`${faulty.report} ${faulty.field}: ${faulty.fault}`);
  return `${revised}\n`;
}

function sectionOf(result: Result): string {
  const { name, benchmark, report } = result;
  const { cpu, cores, memoryGiB, system } = report.hardware;
  const fact = (value: unknown, field: string): string => `${value}<!-- claim ${name} ${field} -->`;
  const versions = Object.entries(report.versions).map(
    ([key, value]) => `${key} ${fact(value, `versions[${key}]`)}`,
  );
  const hardware = [
    fact(cpu, "hardware.cpu"),
    `${fact(cores, "hardware.cores")} cores`,
    `${fact(memoryGiB, "hardware.memoryGiB")} GiB`,
    fact(system, "hardware.system"),
  ];

  return [
    `## ${benchmark.title}`,
    benchmark.method,
    ...tablesOf(result),
    `\`${report.command}\`, retained in [reports/${name}.json](reports/${name}.json).\n` +
      `Hardware: ${hardware.join(", ")}.\nVersions: ${versions.join(", ")}.`,
  ].join("\n\n");
}

function tablesOf(result: Result): string[] {
  const [sampled, counted, ratios]: [string[][], string[][], string[][]] = [[], [], []];

  for (const [row, figures] of Object.entries(result.report.summary)) {
    const cite = (figure: string, field: string): string => claim(result, figure, row, field);
    const main = mainFigure(result, row);

    if (result.report.ratios?.[row]) ratios.push([row, main]);
    else if ("unit" in figures) {
      const zero = zeroOf(figures);
      const range = figures.samples > 1 ? `${cite(zero, "min")} to ${cite(zero, "max")}` : "";
      const spread = figures.spread === null || figures.unit === "%" ? "" : cite("0%", "spread");
      sampled.push([row, main, range, spread, cite("0", "samples")]);
    } else if ("of" in figures) {
      counted.push([row, `${cite("0", "count")} of ${cite("0", "of")}`, main, cite("0.0–0.0%", "interval")]);
    } else if ("count" in figures) counted.push([row, main, "", ""]);
    else sampled.push([row, main, "", "", ""]);
  }

  const targets = (result.benchmark.targets ?? []).map((target) => {
    const { bound, status } = judge(result, target);
    return [target.of, bound, mainFigure(result, target.of), status === "met" ? status : `**${status}**`];
  });
  return [
    ...table(["Series", "Median", "Range", "Spread", "Samples"], sampled),
    ...table(["Series", "Count", "Rate", "95% interval"], counted),
    ...table(["Ratio", "Result"], ratios),
    ...table(["Target", "Bound", "Result", "Status"], targets),
  ];
}

function table(head: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [[head, head.map(() => "---"), ...rows].map(line).join("\n")] : [];
}

function lossesOf(result: Result, tried?: string): string[] {
  const { name, benchmark, report } = result;
  const missed = (benchmark.targets ?? []).flatMap((target) => {
    const { bound, status } = judge(result, target);
    return status === "missed"
      ? `missed a target. ${target.of}: ${mainFigure(result, target.of)}, not ${bound}`
      : [];
  });
  const beaten = (benchmark.rivals ?? [])
    .filter(([ours, theirs]) => headline(figuresOf(result, ours)) > headline(figuresOf(result, theirs)))
    .map((rows) => `lost. ${rows.map((row) => `${row} is ${mainFigure(result, row)}`).join(", and ")}`);
  const voids = Object.entries(report.series).flatMap(([row, series]) =>
    "void" in series ? `no result. ${row} is ${mainFigure(result, row)}` : [],
  );
  const losses = [...missed, ...beaten, ...voids].map((loss) => `- \`${name}\`: ${loss}.`);
  return losses.length > 0 && tried ? [...losses, `  ${tried}`] : losses;
}

function judge(result: Result, target: Target): { bound: string; status: "met" | "missed" | "unknown" } {
  const figures = figuresOf(result, target.of);
  const value = headline(figures);
  const [relation, limit, holds] = ((): [string, number, boolean] => {
    if ("atLeast" in target) return ["at least", target.atLeast, value >= target.atLeast];
    if ("atMost" in target) return ["at most", target.atMost, value <= target.atMost];
    if ("above" in target) return ["above", target.above, value > target.above];
    return ["below", target.below, value < target.below];
  })();

  const shown = "rate" in figures ? `${+(limit * 100).toPrecision(12)}%` : limit + suffixOf(figures);
  return {
    bound: `${relation} ${shown}`,
    status: Number.isNaN(value) ? "unknown" : holds ? "met" : "missed",
  };
}

function figuresOf({ report }: Result, row: string): Figures {
  // A definition can be newer than its measurement.
  return report.summary[row] ?? { void: "it was not measured" };
}

function mainFigure(result: Result, row: string): string {
  const figures = figuresOf(result, row);
  if ("void" in figures) return `void (${figures.void})`;
  if ("count" in figures)
    return "rate" in figures ? claim(result, "0.0%", row, "rate") : claim(result, "0", row, "count");
  return claim(result, zeroOf(figures), row, "ratio" in figures ? "ratio" : "median");
}

function suffixOf(figures: Figures): string {
  if ("ratio" in figures) return "×";
  if (!("unit" in figures)) return "";
  return ["", "%"].includes(figures.unit) ? figures.unit : ` ${figures.unit}`;
}

/** A zero with room for three digits of the figure, in a smaller unit of time if that reads better. */
function zeroOf(figures: Figures): string {
  const size = Math.abs(headline(figures));
  if ("unit" in figures) {
    const unit = smallerUnits[figures.unit];
    if (figures.unit === "%") return "0.0%";
    if (unit && size > 0 && size < 1) return zeroOf({ ...figures, unit, median: size * 1000 });
  }
  const places = size > 0 ? Math.min(Math.max(2 - Math.floor(Math.log10(size)), 0), 20) : 0;
  return (0).toFixed(places) + suffixOf(figures);
}

function claim({ name }: Result, figure: string, row: string, field: string): string {
  return `${figure}<!-- claim ${name} [${/[\]"]/.test(row) ? JSON.stringify(row) : row}].${field} -->`;
}
