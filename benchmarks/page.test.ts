import { expect, test } from "vitest";
import { measurementOf } from "../lib/retained/index.ts";
import { reviseClaims } from "../plugins/commands/claims/document.ts";
import { pageOf } from "./page.ts";

test("the page states missed targets, lost comparisons and void rows, in claims that hold", async () => {
  const benchmark = {
    title: "Made up",
    method: "Nothing ran.",
    targets: [
      { of: "gain", atLeast: 2 },
      { of: "ours", below: 1 },
      { of: "broken", atMost: 1 },
      { of: "wrong", below: 0.05 },
    ],
    rivals: [
      ["ours", "a|b [c]"],
      ["a|b [c]", "ours"],
    ],
  };
  const report = await measurementOf({
    command: "none",
    series: {
      ours: { unit: "s", samples: [0.4, 0.5, 0.6] },
      "a|b [c]": { unit: "s", samples: [0.25] },
      broken: { void: "it crashed" },
      wrong: { count: 12, of: 1000 },
    },
    ratios: { gain: ["a|b [c]", "ours"] },
  });
  const page = pageOf([{ name: "m", benchmark, report }], {
    rows: [
      {
        work: "A job",
        benchmark: "m",
        ours: "ours",
        peers: { other: "a|b [c]" },
        limit: { floor: "broken" },
      },
    ],
    tried: { m: "A cache gained nothing." },
  });
  const shown = page.replace(/<!--.*?-->/g, "").split("\n");

  expect(reviseClaims(page, () => report).findings.filter(({ change, fault }) => change || fault)).toEqual(
    [],
  );
  expect(shown.filter((line) => line.startsWith("- "))).toEqual([
    "- `m`: missed a target. gain: 0.500×, not at least 2×.",
    "- `m`: lost. ours is 500 ms, and a|b [c] is 250 ms.",
    "- `m`: no result. broken is void (it crashed).",
  ]);
  expect(shown).toEqual(
    expect.arrayContaining([
      "| [A job](#made-up) | 500 ms | other 250 ms | floor void (it crashed) |",
      "  A cache gained nothing.",
      "| ours | 500 ms | 400 ms to 600 ms | 40% | 3 |",
      "| ours | below 1 s | 500 ms | met |",
      "| broken | at most 1 | void (it crashed) | **unknown** |",
      "| wrong | below 5% | 1.2% | met |",
    ]),
  );
});
