import { LRUCache } from "lru-cache";
import { r6 } from "../../engine/answers/rounding.ts";
import { compileProgram, type Program, type Solution, Solver, slotOf } from "../../engine/index.ts";
import { numberText, orderedText } from "../canonical.ts";
import { samplerSeed } from "../genes.ts";
import { allowedBy, type BuiltPersona, type Habit, type Levels, ruleKinds, type Variable } from "../model.ts";
import type { State } from "../state.ts";

/** All of a turn's program but its weights. */
export interface Structure {
  habits: Habit[];
  previous: Levels;
  twin: boolean;
  /** Traits that are clamped to their hold. */
  held?: Variable[];
}

export interface Solved {
  verdict: Solution["verdict"];
  tier: string | null;
  reason?: string;
  /** The best joint assignment. The twin's variables follow the persona's own. */
  levels?: Levels;
  /** Rounded, and laid out as the weights are. */
  odds: number[];
  /** For each variable. Where it is absent, a plan is released whole. */
  released?: boolean[];
}

type Moment = Pick<State, "seed" | "turn">;

const programsKept = 256;
const programs = new WeakMap<BuiltPersona, LRUCache<string, TurnProgram>>();

/** Compiling costs many times what solving does, and a persona meets the same few structures again and again. */
export function programFor(persona: BuiltPersona, structure: Structure): TurnProgram {
  const { habits, previous, twin, held = [] } = structure;
  let key = twin ? "+" : "-";
  for (const { id, restrictions } of habits) {
    key += ` ${id} `;
    for (const { readsPrevious, variable } of restrictions)
      if (readsPrevious) key += previous[variable.index];
  }
  for (const { id } of held) key += `=${id}`;

  const kept = programs.get(persona) ?? new LRUCache({ max: programsKept });
  const known = kept.get(key);
  if (known) return known;

  const program = new TurnProgram(persona, structure);
  programs.set(persona, kept.set(key, program));
  return program;
}

/** One structure, compiled for the engine and written out around the gaps that its weights fill. */
export class TurnProgram {
  readonly habits: Habit[];
  readonly #persona: BuiltPersona;
  readonly #compiled: Program;
  readonly #solver: Solver;
  /** For each of the engine's slots, its place among the weights, and its level. */
  readonly #places: number[] = [];
  readonly #levels: number[] = [];
  readonly #ownSlots: number;
  /** The text before each variable's weights, and the text after the last. */
  readonly #pieces: string[];
  #verdict: Solution["verdict"] | undefined;

  constructor(persona: BuiltPersona, structure: Structure) {
    const document = documentOf(persona, structure);
    const { op, sweeps, polish_sweeps: polishSweeps, exact_limit: exactLimit, chains } = persona.engine;
    const compiled = compileProgram({ probbit_ir: 1, ...document });
    const { variables, values } = persona;

    this.habits = structure.habits;
    this.#persona = persona;
    this.#compiled = compiled.program;
    // No polish by the clock, which would make a stance depend on the speed of the machine.
    this.#solver = new Solver(compiled, {
      op,
      sweeps,
      polishSweeps,
      polishMs: 0,
      exactLimit,
      chains,
      lean: true,
      // A strand is verified by replaying it, so a sampled stance must always come from the same draws.
      routerKernel: false,
    });
    this.#ownSlots = compiled.program.domainStart[variables.length]!;
    this.#pieces = orderedText(document)
      .slice(1)
      .split(/(?<="h":\{)/);

    for (let index = 0; index < compiled.program.variableCount; index++) {
      const variable = variables[index % variables.length]!;
      for (const [level, value] of variable.values.entries()) {
        const slot = slotOf(compiled.program, index, values.indexOf(value));
        if (slot < 0) continue;
        this.#places[slot] = variable.offset + level;
        this.#levels[slot] = level;
      }
    }
  }

  /** The verdict of the exact methods on this structure, which no weight changes. */
  get verdict(): Solution["verdict"] {
    this.#verdict ??= this.#solver.solveExactly().verdict;
    return this.#verdict;
  }

  /** False only on a proof that no stance keeps every habit. */
  get feasible(): boolean {
    return this.verdict !== "infeasible";
  }

  async solve(weights: number[], { seed, turn }: Moment): Promise<Solved> {
    const exact = this.#persona.engine.op === "decide" ? this.solveExactly(weights) : undefined;
    if (exact && exact.verdict !== "declined") return exact;
    if (!this.feasible) return this.solveExactly(weights);
    return this.#read(await this.#solver.solve(this.#unary(weights), samplerSeed(this.#persona, seed, turn)));
  }

  solveExactly(weights: number[]): Solved {
    return this.#read(this.#solver.solveExactly(this.#unary(weights)));
  }

  /** The program as a document, to which `probe pbit run` would give the same answer. A stance carries its digest. */
  text(weights: number[], { seed, turn }: Moment): string {
    const { name, version, variables } = this.#persona;
    const active = this.habits.map(({ id }) => id).join(", ") || "none";
    const comment = `probbit persona ${name} ${version} seed ${seed} turn ${turn}; active habits: ${active}`;

    const fillings = variables.map(({ offset, values }) => {
      let filling = "";
      for (let level = 0; level < values.length; level++) {
        const weight = weights[offset + level]!;
        if (weight !== 0) filling += `${filling && ","}"${values[level]}":${numberText(weight)}`;
      }
      return filling;
    });

    let text = `{"probbit_ir":1,"comment":${JSON.stringify(comment)},${this.#pieces[0]}`;
    for (let at = 1; at < this.#pieces.length; at++)
      text += fillings[(at - 1) % fillings.length]! + this.#pieces[at];
    return text;
  }

  #unary(weights: number[]): Float64Array {
    const unary = new Float64Array(this.#compiled.unary.length);
    for (let slot = 0; slot < unary.length; slot++) unary[slot] = weights[this.#places[slot]!]!;
    return unary;
  }

  #read(solution: Solution): Solved {
    const { verdict } = solution;
    const odds = new Array<number>(this.#persona.slotCount).fill(0);
    if (!solution.plan) return { verdict, tier: null, reason: solution.reason, odds };

    const { plan, marginals, tier } = solution;
    const levels: number[] = [];
    for (let index = 0; index < plan.length; index++) levels.push(this.#levels[plan[index]!]!);
    for (let slot = 0; slot < this.#ownSlots; slot++) odds[this.#places[slot]!] = r6(marginals[slot]!);
    return { verdict, tier, levels, odds, released: "released" in solution ? solution.released : undefined };
  }
}

function documentOf(persona: BuiltPersona, { habits, previous, twin, held = [] }: Structure): object {
  const { values, variables, couplings, steps } = persona;
  const prefixes = twin ? ["", "free."] : [""];

  const vars = prefixes.flatMap((prefix) =>
    variables.map((variable) => ({
      id: prefix + variable.id,
      allowed: variable.values,
      h: {},
      clamp: !prefix && held.includes(variable) ? variable.values[variable.hold!] : undefined,
    })),
  );
  const pairs = prefixes.flatMap((prefix) =>
    couplings.map(({ first, second, table }) => ({
      i: prefix + first.id,
      j: prefix + second.id,
      table: values.map((a) =>
        values.map((b) => table[first.values.indexOf(a)]?.[second.values.indexOf(b)] ?? 0),
      ),
    })),
  );

  const lists = new Map<string, object[]>(ruleKinds.map((kind) => [kind, []]));
  const permute = (prefix: string): void => {
    if (steps.length > 0) lists.get("all_different")!.push({ vars: steps.map(({ id }) => prefix + id) });
  };
  permute("");
  for (const { restrictions, rules } of habits) {
    for (const restriction of restrictions) {
      const allow = allowedBy(restriction, previous).map((level) => [restriction.variable.values[level]]);
      lists.get("tables")!.push({ vars: [restriction.variable.id], allow });
    }
    for (const { kind, written } of rules) lists.get(kind)!.push(written);
  }
  if (twin) permute("free.");

  const filled = [["pairs", pairs] as const, ...lists].filter(([, list]) => list.length > 0);
  return { values, vars, ...Object.fromEntries(filled) };
}
