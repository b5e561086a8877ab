import { MoveBlock } from "./block";
import { burnInBeta, Chain, Origin, Pace } from "./chain";
import { CycleExchange } from "./exchange";
import {
  capLimit,
  cluster,
  collective,
  componentStart,
  componentVariable,
  cycles,
  edgeOther,
  Integers,
  Reals,
  slotValue,
  valueCount,
  variableCount,
  watchedCaps,
} from "./layout";
import { below } from "./random";
import { regrow } from "./regrow";
import { Relabel } from "./relabel";
import { byBestPairs, Scatter, ScatterOutcome } from "./scatter";
import { Walker } from "./walker";

const dispersingSweeps = 5;

/** A change of one or two variables is one that the cheaper moves would have made. */
function beyondExchange(changed: i32): i32 {
  return changed > 2 ? changed : 0;
}

/** The moves and their working space, shared by the chains of a thread. */
export class Moves {
  readonly odds: Reals;
  /** Whether each variable has ever changed, or been free to. */
  readonly mobile: Integers;
  readonly block: MoveBlock;
  readonly exchange: CycleExchange;
  readonly relabel: Relabel;
  readonly scatter: Scatter;

  constructor() {
    const odds = new StaticArray<f64>(valueCount);
    const mobile = new StaticArray<i32>(variableCount);
    const block = new MoveBlock(mobile);
    this.odds = odds;
    this.mobile = mobile;
    this.block = block;
    this.exchange = new CycleExchange(block);
    this.relabel = new Relabel(block);
    this.scatter = new Scatter(new Walker(odds));
  }
}

/** A chain for any program. Every state that it tallies meets every rule. */
export class GeneralChain extends Chain {
  protected readonly walkers: Walker[] = [];
  private readonly exchanges: Pace = new Pace(min(2 + f64(variableCount) / 4, 8), f64(variableCount) / 2, 1);
  private readonly regrowths: Pace = new Pace(12, f64(variableCount) / 4, 12);
  private readonly clusters: Pace = new Pace(4, f64(variableCount), f64(variableCount));
  /** The slots that some replica has begun in or been dispersed to, or that no plan can hold. */
  private readonly covered: StaticArray<bool> = new StaticArray<bool>(slotValue.length);
  /** The Gibbs updates of the burn-in, and those of them that changed something. */
  private updates: f64 = 1;
  private changes: f64 = 0;
  private polishing: bool = false;

  constructor(
    replicas: i32,
    private readonly index: i32,
    protected readonly moves: Moves,
  ) {
    super(replicas);
  }

  begin(replica: i32, start: Integers): void {
    const walker = new Walker(this.moves.odds);
    this.walkers.push(walker);
    const hopeful = replica === Origin.Quenched && this.index % 2 === 1 && edgeOther.length > 0;
    const found = hopeful
      ? this.moves.scatter.search(-1, byBestPairs, 1) === ScatterOutcome.Found
      : replica !== Origin.Quenched && this.scatter(replica);
    walker.adopt(found ? this.moves.scatter.walker.slots : start);
    this.cover(walker);
    this.measure(replica, 0);
    // These replicas keep the plans that their searches found, which dispersing would lose.
    if (hopeful || replica === Origin.Chilled || replica === Origin.Ordered) return;

    walker.beta = 0;
    for (let sweep = 0; sweep < dispersingSweeps; sweep++) {
      this.sweep(walker, false);
      this.cover(walker);
    }
  }

  warm(progress: f64): void {
    for (let replica = 0; replica < this.walkers.length; replica++) {
      const walker = this.walkers[replica];
      walker.beta = burnInBeta(replica, progress);
      this.sweep(walker, walker.beta === 1);
    }
  }

  advance(sweeps: i32, _stride: i32): void {
    const tally = this.tally;
    for (let sweep = 0; sweep < sweeps; sweep++) {
      for (let replica = 0; replica < this.walkers.length; replica++) {
        const walker = this.walkers[replica];
        walker.beta = 1;
        this.sweep(walker, false);
        for (let variable = 0; variable < variableCount; variable++)
          tally.count(walker.slots[variable], replica, 1);
        this.measure(replica, 1);
      }
      tally.grow(1);
    }
  }

  polish(beta: f64): void {
    const walker = this.walkers[0];
    if (!this.polishing) walker.adopt(this.best);
    this.polishing = true;

    walker.beta = beta;
    this.sweep(walker, false);
    this.measure(0, 0);
  }

  private scatter(origin: i32): bool {
    const scatter = this.moves.scatter;
    if (origin === Origin.Ordered) {
      const favourite = valueCount <= 4 ? this.index % valueCount : slotValue[below(slotValue.length)];
      return scatter.search(-1, favourite, 1) === ScatterOutcome.Found;
    }

    for (let attempt = 0; attempt < 4; attempt++) {
      let pin = below(slotValue.length);
      for (let step = 0; step < slotValue.length && this.covered[pin]; step++)
        pin = (pin + 1) % slotValue.length;
      this.covered[pin] = true;

      const outcome = scatter.search(pin, -1, origin === Origin.Chilled ? 2 : 0);
      if (outcome !== ScatterOutcome.Impossible) return outcome === ScatterOutcome.Found;
    }
    return false;
  }

  private cover(walker: Walker): void {
    for (let variable = 0; variable < variableCount; variable++) this.covered[walker.slots[variable]] = true;
  }

  private sweep(walker: Walker, learning: bool): void {
    const moves = this.moves;
    let changes = 0;
    for (let variable = 0; variable < variableCount; variable++) {
      const old = walker.lift(variable);
      const slot = walker.draw(variable, walker.weigh(variable));
      walker.place(variable, slot);
      moves.mobile[variable] |= i32(walker.options > 1);
      changes += i32(slot !== old);
    }
    if (learning) {
      this.updates += f64(variableCount);
      this.changes += f64(changes);
    }
    this.moveMany(walker, learning);
  }

  /** The share of the burn-in's Gibbs updates that changed something. */
  protected get ease(): f64 {
    return this.changes / this.updates;
  }

  /** The moves that change several variables at once. */
  protected moveMany(walker: Walker, learning: bool): void {
    const moves = this.moves;
    // At other temperatures nothing has been learnt, and the other moves get their full share.
    const ease = walker.beta === 1 ? this.ease : 0;
    if (capLimit.length > 0) {
      const attempts = this.exchanges.due(ease);
      const exchanged = moves.exchange.run(walker, attempts);
      if (learning) this.exchanges.learn(attempts, attempts, exchanged);
    }

    const block = moves.block;
    for (let due = cycles ? this.regrowths.due(ease) : 0; due > 0; due--) {
      regrow(walker, block);
      if (learning) this.regrowths.learn(1, block.size, beyondExchange(block.changed));
    }

    for (let due = cluster ? this.clusters.due(ease) : 0; due > 0; due--) {
      const visits = moves.relabel.cluster(walker);
      if (learning) this.clusters.learn(1, visits, beyondExchange(block.changed));
    }

    if (collective && below(variableCount <= 64 ? 2 : 32) === 0) {
      for (let component = 0; component < componentStart.length - 1; component++) {
        moves.relabel.component(walker, component);
      }
    }
  }

  /** Keeps the best state of each component, and adds it to the traces for `times` sweeps. */
  protected measure(replica: i32, times: i32): void {
    const walker = this.walkers[replica];
    const components = componentStart.length - 1;
    for (let component = 0; component < components; component++) {
      const weight = walker.logWeight(component);
      if (times > 0) this.tally.trace(component, replica, weight, f64(times));
      if (weight <= this.bestWeight[component]) continue;

      this.bestWeight[component] = weight;
      for (let index = componentStart[component]; index < componentStart[component + 1]; index++) {
        this.best[componentVariable[index]] = walker.slots[componentVariable[index]];
      }
    }

    for (let index = 0; times > 0 && index < watchedCaps.length; index++) {
      this.tally.trace(components + index, replica, walker.room[watchedCaps[index]], f64(times));
    }
  }
}
