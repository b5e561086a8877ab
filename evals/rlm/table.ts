import type { Run } from "../../core/record/run.ts";
import type { Report } from "../../core/report/types.ts";
import { scalingOf } from "../../lib/run-view/scaling.ts";
import { countText, percent, points } from "../../lib/wording.ts";

/** Each arm at each size, with overflow apart from wrong answers. */
export function sizeTable(report: Report, run: Run): string {
  const scaling = scalingOf(report, run);
  if (!scaling) return "";

  const amount = (value: number | undefined): string => {
    if (value === undefined) return "–";
    return scaling.unit === "tokens" ? countText(value) : `$${value.toPrecision(2)}`;
  };
  const rows = scaling.sizes.flatMap(({ size, group, cells }) =>
    cells.map(({ overflow, forced, spend }, cell) => {
      const { cells: rates = [], comparisons = [] } = report.groups?.[group] ?? {};
      const { label = "", passRate = null, passed = 0, failed = 0, trials = 0 } = rates[cell] ?? {};
      const against = comparisons.find(({ candidate }) => candidate === label);
      return [
        cell === 0 ? countText(size) : "",
        label,
        percent(passRate),
        ...[passed, failed - overflow, overflow, trials - passed - failed, forced].map(countText),
        ...[spend?.p50, spend?.p90, spend?.max].map(amount),
        against && against.difference !== null ? `${points(against.difference)} ${against.verdict}` : "",
      ];
    }),
  );

  const heading = ["Size", "Arm", "Accuracy", "Right", "Wrong", "Overflow", "Lost", "Forced"];
  const table = [[...heading, "Median", "p90", "Max", `Against ${report.cells[0]?.label}`], ...rows];
  const padded = (text: string, column: number): string => {
    const width = Math.max(...table.map((row) => row[column]?.length ?? 0));
    return column === 1 || column === 11 ? text.padEnd(width) : text.padStart(width);
  };
  const lines = table.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd());
  return `By size, with the ${scaling.unit} of one trial (overflows left out)\n${lines.join("\n")}\n`;
}
