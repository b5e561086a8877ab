import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../core/report/types.ts";
import { Dice } from "../evals/dice.ts";
import { needle } from "../evals/rlm/needle.ts";
import { startChatServer } from "../fixtures/chat-server.ts";
import { defineBenchmark, type Series } from "./benchmark.ts";
import { inScratch, probeBin, timeProcess } from "./whole-process.ts";

const js = (code: string): string => `\`\`\`js\n${code}\n\`\`\``;

interface Sample {
  peakMiB: number;
  seconds: number;
  firstBytes: number;
  lastBytes: number;
}

/** Whole runs of `probe eval` that find the needle in a file of `size` bytes. */
async function samples(size: number, seed: number, runs: number): Promise<Sample[]> {
  const { corpus, question, answer } = needle(size, new Dice(String(seed)));
  const room = /of the (.*)\?/.exec(question)?.[1];
  const turns = [
    js("print(preview(context))"),
    js(`const { matches } = search("door code of the ${room}"); print(matches)`),
    js("FINAL(llm_query(slice_lines(matches[0].line)))"),
  ];
  const server = await startChatServer(({ messages }, { prompt }) =>
    messages.length === 1 ? prompt : turns[messages.length / 2 - 1],
  );

  return inScratch(async (folder) => {
    const suite = {
      cases: [{ question }],
      prompt: "{{ question }}",
      matrix: {
        backend: { use: "openai-compatible", baseUrl: server.baseUrl, model: "scripted" },
        strategy: { use: "rlm", corpus: { path: "corpus.txt" } },
      },
      score: [{ use: "number", value: answer }],
    };
    writeFileSync(join(folder, "corpus.txt"), String(corpus));
    writeFileSync(join(folder, "suite.json"), JSON.stringify(suite));

    const taken: Sample[] = [];
    while (taken.length < runs) {
      const command = [process.execPath, probeBin, "eval", "suite.json", "--json"];
      const { peakMiB, seconds, stdout } = await timeProcess(command, { cwd: folder });
      if ((JSON.parse(stdout) as Report).cells[0]?.passed !== 1) throw new Error("the needle was not found");

      const sizes = server.requests.splice(0).map(({ body }) => JSON.stringify(body.messages).length);
      taken.push({ peakMiB, seconds, firstBytes: sizes[0] ?? NaN, lastBytes: Math.max(...sizes) });
    }
    return taken;
  }).finally(() => server.close());
}

export default defineBenchmark({
  title: "RLM on a 50 MB corpus",
  method:
    "`probe eval` runs one `rlm` trial, with default options, on a file of 50 kB and on one of 50 MB, both ASCII. " +
    "A scripted model on loopback previews the corpus, searches every line and makes one sub-call, so this " +
    "measures the harness and no model. Prompts are measured at the server. Memory is the whole process's peak.",
  sources: ["lib/rlm/repl/prelude.ts", "plugins/strategies/rlm/prompts.ts"],
  ratios: {
    "first prompt, 50 MB over 50 kB": ["first prompt, 50 MB", "first prompt, 50 kB"],
    "added memory over the corpus": ["added memory", "corpus"],
  },
  targets: [
    { of: "first prompt, 50 MB over 50 kB", atMost: 1.01 },
    { of: "added memory over the corpus", atMost: 5 },
  ],
  async measure({ quick, seed }) {
    const [size, runs] = [50_000_000, quick ? 1 : 5];
    const small = await samples(size / 1000, seed, runs);
    const large = await samples(size, seed, runs);
    const series = (from: Sample[], figure: keyof Sample, unit: string): Series => ({
      samples: from.map((sample) => sample[figure]),
      unit,
    });

    return {
      "first prompt, 50 kB": series(small, "firstBytes", "bytes"),
      "first prompt, 50 MB": series(large, "firstBytes", "bytes"),
      "largest prompt, 50 kB": series(small, "lastBytes", "bytes"),
      "largest prompt, 50 MB": series(large, "lastBytes", "bytes"),
      "peak memory, 50 kB": series(small, "peakMiB", "MiB"),
      "peak memory, 50 MB": series(large, "peakMiB", "MiB"),
      "added memory": {
        samples: large.map(({ peakMiB }, run) => peakMiB - (small[run]?.peakMiB ?? NaN)),
        unit: "MiB",
      },
      corpus: { samples: [size / 2 ** 20], unit: "MiB" },
      "time, 50 MB": series(large, "seconds", "s"),
    };
  },
});
