import { sha256 } from "../../../core/digest.ts";
import { BudgetError } from "../../../core/gateway/budget.ts";
import type { TrialContext } from "../../../core/plugin/context.ts";
import type { StrategyResult } from "../../../core/plugin/contracts.ts";
import { seededRandom } from "../../../core/stats/random.ts";
import { LimitReached } from "../../../lib/agent/limits.ts";
import { note } from "../../../lib/agent/notes.ts";
import { turnsOf } from "../../../lib/agent/turns.ts";
import { Store, stateFile } from "../../../lib/mesh-state/store.ts";
import { files } from "./agents/files.ts";
import { http } from "./agents/http.ts";
import { introspection } from "./agents/introspection.ts";
import { shell } from "./agents/shell.ts";
import { commandIn } from "./commands/dispatch.ts";
import { episodeView, planView } from "./commands/views.ts";
import { design } from "./design/index.ts";
import { federation } from "./federation/index.ts";
import { dreamIfIdle } from "./learning/dreaming.ts";
import type { Extension } from "./mesh.ts";
import { Mesh } from "./mesh.ts";
import type { MeshOptions } from "./options.ts";
import { NoRunnablePlan } from "./plan/planner.ts";
import { answerRequest } from "./request.ts";
import { Paused } from "./turn/gate.ts";
import { utility } from "./utility/index.ts";

export const builtInExtensions = [files, shell, introspection, http, utility, design, federation];

/** For a plugin that builds on the mesh. */
export interface Surroundings {
  /** Replaces the built-in extensions. */
  extensions?: Extension[];
  now?(): number;
}

export async function runMesh(
  trial: TrialContext,
  options: MeshOptions,
  { extensions = builtInExtensions, now }: Surroundings = {},
): Promise<StrategyResult> {
  const requests = [trial.prompt, ...turnsOf(trial, options.turnsField)];
  const root = trial.hasWorkspace ? (await trial.workspace()).root : trial.directory;
  const store = new Store(trial.session && stateFile(root), now);
  const seed = Number.parseInt(sha256(`${trial.case.id} ${trial.repeat}`).slice(0, 8), 16);
  const mesh = new Mesh(trial, options, store, trial.session ? Math.random : seededRandom(seed));

  const outputs: string[] = [];
  const marks = new Set<string>();
  try {
    for (const extension of extensions) mesh.hooks.push((await extension(mesh)) ?? {});
    for (const request of requests) {
      const { output, mark } = await respond(mesh, request);
      outputs.push(output);
      if (mark) marks.add(mark);

      const next = outputs.length === requests.length ? await trial.nextTurn?.(output) : undefined;
      if (next !== undefined) requests.push(next);
    }
  } catch (error) {
    marks.add(markOf(error));
    outputs.push("");
  } finally {
    await Promise.allSettled(mesh.hooks.map(async (hooks) => hooks.close?.()));
    mesh.models.close();
    store.close();
  }
  return {
    output: outputs.at(-1) ?? "",
    marks: [...marks],
    ...(requests.length > 1 && { data: { outputs } }),
  };
}

async function respond(mesh: Mesh, prompt: string): Promise<{ output: string; mark?: string }> {
  const { trial, journal } = mesh;
  if (prompt || !trial.session) note(trial, "prompt", prompt, {});
  else await mesh.gate.reopen();
  dreamIfIdle(mesh);

  let mark: string | undefined;
  const output = await journal.once("answer", async () => {
    const request = mesh.request.trim();
    const command = trial.session && commandIn(mesh, request);
    try {
      if (command) return await command();
      const answered = await answerRequest(mesh, request);
      mark = answered.mark;
      return answered.output;
    } catch (error) {
      if (!(error instanceof NoRunnablePlan)) throw error;
      mark = "no-plan";
      return error.message;
    }
  });
  const notices = trial.session ? mesh.hooks.flatMap((hooks) => hooks.notices?.() ?? []) : [];
  return { output: [output, ...notices, ...debugging(mesh)].join("\n\n"), mark };
}

function debugging({ journal, episodes }: Mesh): string[] {
  const id = journal.latest("debug") && journal.exchanges.at(-1)?.steps.get("episode");
  const episode = typeof id === "number" && episodes.get(id);
  return episode ? [planView(episode.plan), episodeView(episode)] : [];
}

/** A pause or a limit is the mesh's own outcome, not a fault. */
function markOf(error: unknown): string {
  if (error instanceof Paused) return "paused";
  if (error instanceof LimitReached) return error.mark;
  if (error instanceof BudgetError) return "turn-limit";
  throw error;
}
