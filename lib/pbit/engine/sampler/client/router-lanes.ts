import { maskAt, newMasks, setMask } from "./lanes";
import {
  affinityOdds,
  crowdCount,
  domainStart,
  groupOf,
  Integers,
  scoreOdds,
  slotCrowd,
  slotValue,
  valueCount,
  variableCount,
  workerLimit,
} from "./layout";
import { below, noise } from "./random";
import { RunningSums } from "./tally";
import { slotOf, Walker } from "./walker";

const routerLanes = 4;

function laneAddress(words: usize, index: i32, lane: i32): usize {
  return words + (usize(index) << 4) + (usize(lane) << 2);
}

/** A number from 0 up to, but never, 1 in each lane. Its product with a float always rounds to less than that float. */
function uniforms(): v128 {
  return f32x4.mul(f32x4.convert_i32x4_s(i32x4.shr_u(noise(), 8)), f32x4.splat(1.0 / 16777216));
}

/** The four replicas of a router side by side, one in each 32-bit lane of a SIMD word. */
export class RouterLanes {
  /** The worker that holds each task. */
  private readonly held: usize = newMasks(variableCount);
  /** How many more tasks each worker can take. */
  private readonly room: usize = newMasks(valueCount);
  /**
   * The odds of joining each crowd. They are multiplied and divided as tasks come and go, and `read` works them
   * out afresh before rounding can build up.
   */
  private readonly pull: usize = newMasks(crowdCount);
  /** The odds of each slot of the task in hand. */
  private readonly odds: usize = newMasks(valueCount);
  /** For each slot, the sum of the probabilities with which it could have been drawn. */
  private readonly shares: usize = newMasks(slotValue.length);

  read(walkers: Walker[]): void {
    for (let worker = 0; worker < valueCount; worker++)
      setMask(this.room, worker, i32x4.splat(workerLimit[worker]));
    for (let crowd = 0; crowd < crowdCount; crowd++) setMask(this.pull, crowd, f32x4.splat(1));

    for (let lane = 0; lane < routerLanes; lane++) {
      const slots = walkers[lane].slots;
      for (let task = 0; task < variableCount; task++) {
        const room = laneAddress(this.room, slotValue[slots[task]], lane);
        const pull = laneAddress(this.pull, slotCrowd[slots[task]], lane);
        store<i32>(laneAddress(this.held, task, lane), slotValue[slots[task]]);
        store<i32>(room, load<i32>(room) - 1);
        store<f32>(pull, load<f32>(pull) * affinityOdds[task]);
      }
    }
  }

  /** Puts a walker in a lane's state, and sets `mobile` for each task that this moves. */
  write(lane: i32, walker: Walker, mobile: Integers): void {
    for (let task = 0; task < variableCount; task++) {
      const slot = slotOf(task, load<i32>(laneAddress(this.held, task, lane)));
      mobile[task] |= i32(walker.lift(task) !== slot);
      walker.place(task, slot);
    }
  }

  /**
   * A Gibbs update of each task. What is tallied is the probability of each slot, and not the slot that was drawn
   * (Rao-Blackwellization): the mean is the same, and the noise of the draw is gone.
   */
  sweep(tallied: bool): void {
    const room = this.room;
    const pull = this.pull;
    const odds = this.odds;
    const shares = this.shares;
    const workers = slotValue;
    const crowds = slotCrowd;
    const scores = scoreOdds;
    const zero = i32x4.splat(0);
    const one = f32x4.splat(1);

    for (let task = 0; task < variableCount; task++) {
      const first = domainStart[task];
      const end = domainStart[task + 1];
      const affinity = f32x4.splat(affinityOdds[task]);
      let held = maskAt(this.held, task);

      // A lane of a mask is -1 where it is set, so subtracting the mask gives the task's place back.
      let total = zero;
      for (let slot = first; slot < end; slot++) {
        const own = i32x4.eq(held, i32x4.splat(workers[slot]));
        const free = i32x4.sub(maskAt(room, workers[slot]), own);
        const others = f32x4.div(maskAt(pull, crowds[slot]), v128.bitselect(affinity, one, own));
        const weight = v128.and(f32x4.mul(others, f32x4.splat(scores[slot])), i32x4.gt_s(free, zero));
        setMask(room, workers[slot], free);
        setMask(pull, crowds[slot], others);
        setMask(odds, slot - first, weight);
        total = f32x4.add(total, weight);
      }

      const target = f32x4.mul(uniforms(), total);
      const scale = f32x4.div(f32x4.splat(f32(tallied)), total);
      let running = zero;
      let passed = zero;
      for (let slot = first; slot < end; slot++) {
        const weight = maskAt(odds, slot - first);
        const worker = workers[slot];
        const crowd = crowds[slot];
        running = f32x4.add(running, weight);
        const reached = f32x4.lt(target, running);
        const drawn = v128.xor(reached, passed);
        passed = reached;

        held = v128.bitselect(i32x4.splat(worker), held, drawn);
        setMask(room, worker, i32x4.add(maskAt(room, worker), drawn));
        setMask(pull, crowd, f32x4.mul(maskAt(pull, crowd), v128.bitselect(affinity, one, drawn)));
        setMask(shares, slot, f32x4.add(maskAt(shares, slot), f32x4.mul(weight, scale)));
      }
      setMask(this.held, task, held);
    }
  }

  /**
   * Offers pairs of tasks each other's workers, which full caps allow. The pairs are the same in every lane, and each
   * lane makes its own Metropolis test. Returns how many tasks moved, in all lanes.
   */
  swap(attempts: i32): i32 {
    let moved = 0;
    for (let attempt = 0; attempt < attempts; attempt++) {
      const first = below(variableCount);
      const second = below(variableCount);
      // The odds below take the two tasks' crowds to be separate. The other moves exchange within a group.
      if (groupOf[first] >= 0 && groupOf[first] === groupOf[second]) continue;

      const from = maskAt(this.held, first);
      const to = maskAt(this.held, second);
      const ratio = f32x4.mul(this.oddsOfMove(first, from, to), this.oddsOfMove(second, to, from));
      const accepted = v128.and(f32x4.lt(uniforms(), ratio), i32x4.ne(from, to));
      if (!v128.any_true(accepted)) continue;

      this.move(first, from, v128.bitselect(to, from, accepted));
      this.move(second, to, v128.bitselect(from, to, accepted));
      moved += 2 * popcnt(i32x4.bitmask(accepted));
    }
    return moved;
  }

  /** Hands over the shares of so many sweeps, scaled so that rounding leaves each task's total whole. */
  flush(tally: RunningSums, sweeps: i32): void {
    for (let task = 0; task < variableCount; task++) {
      const first = domainStart[task];
      const end = domainStart[task + 1];
      for (let lane = 0; lane < routerLanes; lane++) {
        let total: f64 = 0;
        for (let slot = first; slot < end; slot++) total += load<f32>(laneAddress(this.shares, slot, lane));
        for (let slot = first; slot < end; slot++) {
          tally.count(slot, lane, (load<f32>(laneAddress(this.shares, slot, lane)) / total) * f64(sweeps));
        }
      }
    }
    memory.fill(this.shares, 0, usize(slotValue.length) << 4);
  }

  /** What a task's odds are multiplied by if it changes workers. It is 0 where the new worker may not have it. */
  @inline
  private oddsOfMove(task: i32, from: v128, to: v128): v128 {
    let before = f32x4.splat(0);
    let after = before;
    for (let slot = domainStart[task], end = domainStart[task + 1]; slot < end; slot++) {
      const worker = i32x4.splat(slotValue[slot]);
      const weight = f32x4.mul(maskAt(this.pull, slotCrowd[slot]), f32x4.splat(scoreOdds[slot]));
      before = v128.or(before, v128.and(weight, i32x4.eq(worker, from)));
      after = v128.or(after, v128.and(weight, i32x4.eq(worker, to)));
    }
    // The crowd that the task is in counts the task itself.
    return f32x4.div(after, f32x4.div(before, f32x4.splat(affinityOdds[task])));
  }

  @inline
  private move(task: i32, from: v128, to: v128): void {
    const affinity = f32x4.splat(affinityOdds[task]);
    const one = f32x4.splat(1);
    for (let slot = domainStart[task], end = domainStart[task + 1]; slot < end; slot++) {
      const worker = i32x4.splat(slotValue[slot]);
      const leaves = v128.bitselect(affinity, one, i32x4.eq(worker, from));
      const joins = v128.bitselect(affinity, one, i32x4.eq(worker, to));
      const crowd = slotCrowd[slot];
      setMask(this.pull, crowd, f32x4.mul(maskAt(this.pull, crowd), f32x4.div(joins, leaves)));
    }
    setMask(this.held, task, to);
  }
}
