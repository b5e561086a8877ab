import type { Entry } from "../../core/plugin/ref.ts";
import { Run } from "../../core/record/run.ts";
import type { SuiteInput } from "../../core/suite/schema.ts";
import type { Watch } from "../command-line/present.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import type { ThreadDocument } from "../github/index.ts";
import type { RlmData } from "../rlm/data.ts";
import { type RlmOptionsInput, rlmOptions } from "../rlm/options.ts";
import type { AnalysisPlan } from "./plan.ts";
import { type AnalysisRoute, routes } from "./trigger.ts";
import { type ModelWork, Stopped } from "./work.ts";

export interface ThreadQuestion extends Partial<Watch> {
  plan: AnalysisPlan;
  route: AnalysisRoute;
  documents: ThreadDocument[];
  backend: Entry;
  seconds: number;
  /** The folder for the run's record. */
  out: string;
}

/** Puts the plan's question to a model, as a suite of one case. */
export async function ask(
  question: ThreadQuestion,
): Promise<{ model: ModelWork; stopped: Stopped | undefined }> {
  const { out, signal, onProgress } = question;
  const { folder, report } = await evaluate(suiteFor(question), { out, signal, onProgress });

  const run = await Run.open(folder);
  try {
    const [entry, grade, cell] = [run.outputAt(0), run.gradeAt(0), run.manifest.suite.cells[0]];
    const detail = entry && run.detail(entry);
    const model = {
      answer: detail?.output.trim() || null,
      backend: cell?.label ?? question.backend.use,
      stand_in: cell?.standIn ?? null,
      marks: entry?.marks ?? [],
      data: (detail?.data as RlmData | undefined) ?? null,
    };

    const problem = grade ? grade.problem?.message : (report.stopped ?? "the model was not asked");
    return {
      model,
      stopped: problem === undefined ? stopOf(model, question.route) : new Stopped("error", problem),
    };
  } finally {
    run.close();
  }
}

function suiteFor({ plan, route, documents, backend, seconds }: ThreadQuestion): SuiteInput {
  const { budget } = plan.assignment;
  const options: RlmOptionsInput = {
    corpus: { field: "documents" },
    mode: route === routes.direct ? "direct" : "rlm",
    depth: budget.max_sub_lm_calls === 0 ? 0 : 1,
    contextTokens: plan.context_tokens,
    repl: { outputBytes: budget.max_stdout_bytes ?? undefined },
    budget: {
      iterations: budget.max_iterations,
      subCalls: budget.max_sub_lm_calls ?? undefined,
      loadedBytes: budget.max_loaded_bytes ?? undefined,
      outputBytes: budget.max_observation_bytes ?? undefined,
      seconds,
    },
  };
  const { iterations, subCalls } = rlmOptions.parse(options).budget;

  return {
    name: route,
    cases: [{ id: "thread", query: plan.query, documents }],
    prompt:
      "{{ query }}\n\nThe corpus is a GitHub issue thread, oldest first. Cite the ids of the documents that you rely on.",
    matrix: { backend, strategy: { use: "rlm", ...options } },
    score: { use: "regex", label: "answered", value: "\\S" },
    // The plan's budgets, not the suite's defaults, must end the trial. One extra call is allowed to force an
    // answer, and one to ask again with no stop sequence.
    limits: { trialSeconds: Math.ceil(seconds), callsPerTrial: iterations + subCalls + 2 },
  };
}

function stopOf({ answer, marks, data }: ModelWork, route: AnalysisRoute): Stopped | undefined {
  if (marks.includes("overflow")) {
    const remedy = route === routes.direct ? "Use the RLM strategy" : "Use a model with a longer window";
    return new Stopped("error", `the prompt is too long for the model. ${remedy}.`);
  }

  const limits = marks.filter((mark) => mark.endsWith("-limit")).join(", ");
  if (data?.forced || (answer === null && limits)) {
    return new Stopped(
      "budget_exhausted",
      `${limits}: ${answer ? "the answer was forced" : "there is no answer"}`,
    );
  }
  // Under RLM the `truncated` mark may come from a sub-call, while the answer itself is whole.
  if (marks.includes("truncated") && route === routes.direct)
    return new Stopped("error", "the model's reply was cut off at its limit of tokens");
  return answer === null ? new Stopped("error", "the model gave no answer") : undefined;
}
