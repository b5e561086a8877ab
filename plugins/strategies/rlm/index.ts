import { definePlugin, defineStrategy } from "../../../core/index.ts";
import { corpusFiles } from "./corpus.ts";
import { rlmOptions } from "./options.ts";
import { runRlm } from "./run.ts";
import { corpusHidden } from "./scorers/corpus-hidden.ts";
import { evidence } from "./scorers/evidence.ts";
import { subCalls } from "./scorers/sub-calls.ts";

export { type Corpus, type CorpusDocument, corpusOf, loadCorpus } from "./corpus.ts";
export type * from "./data.ts";
export { type CorpusSource, type RlmOptions, type RlmOptionsInput, rlmOptions } from "./options.ts";
export { Repl } from "./repl/repl.ts";
export { type RlmResult, runRlm } from "./run.ts";

export default definePlugin({
  strategies: {
    rlm: defineStrategy({
      options: rlmOptions,
      reads: ({ corpus }) => ("field" in corpus ? [corpus.field] : []),
      files: ({ corpus }) => corpusFiles(corpus),
      run: runRlm,
    }),
  },
  scorers: { "corpus-hidden": corpusHidden, "sub-calls": subCalls, evidence },
});
