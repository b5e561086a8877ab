import { Pace } from "./chain";
import { GeneralChain } from "./general-chain";
import { variableCount } from "./layout";
import { seedNoise } from "./random";
import { RouterLanes } from "./router-lanes";

const longestRound = 32;
/** Shares are summed in single precision, so they are handed to the tally at least this often. */
const mostUnflushed = 256;

/**
 * A chain for a router. Its sweeps are made in SIMD lanes, which costs about a tenth as much. Once in each round of
 * sweeps, the replicas go back to their walkers for the general chain's other moves and its traces.
 */
export class RouterChain extends GeneralChain {
  private readonly lanes: RouterLanes = new RouterLanes();
  private readonly swaps: Pace = new Pace(0, 4 * f64(variableCount), 1);
  private warmed: i32 = 0;
  /** The sweeps that are left of this round, and whether the lanes hold the replicas yet. */
  private left: i32 = 0;
  private inLanes: bool = false;
  private unflushed: i32 = 0;

  /** Lanes are always at the true temperature, so a replica that is being cooled takes nothing back from them. */
  warm(progress: f64): void {
    seedNoise();
    this.warmed++;
    if (this.left === 0) {
      this.leaveLanes();
      super.warm(progress);
      this.enterLanes();
      this.swap(true);
    } else {
      this.swap(true);
      this.lanes.sweep(false);
    }
    this.left--;
  }

  advance(sweeps: i32, _stride: i32): void {
    seedNoise();
    for (let done = 0; done < sweeps; ) {
      if (this.left === 0) {
        this.leaveLanes();
        for (let replica = 0; replica < this.walkers.length; replica++) {
          this.walkers[replica].beta = 1;
          this.moveMany(this.walkers[replica], false);
        }
        this.enterLanes();
      }

      const stretch = min(this.left, sweeps - done);
      for (let sweep = 0; sweep < stretch; sweep++) {
        this.swap(false);
        this.lanes.sweep(true);
      }
      for (let replica = 0; replica < this.walkers.length; replica++) this.measure(replica, stretch);
      this.tally.grow(stretch);
      this.left -= stretch;
      done += stretch;

      this.unflushed += stretch;
      if (this.unflushed >= mostUnflushed) this.flush();
    }
  }

  close(level: i32): void {
    if (this.unflushed > 0) this.flush();
    super.close(level);
  }

  /** Next to a Gibbs update in lanes a swap is dear, so the ease of those updates counts four times over. */
  private swap(learning: bool): void {
    const attempts = this.swaps.due(4 * this.ease);
    const moved = this.lanes.swap(attempts);
    if (learning) this.swaps.learn(attempts, attempts, moved / this.walkers.length);
  }

  private leaveLanes(): void {
    for (let replica = 0; this.inLanes && replica < this.walkers.length; replica++) {
      const walker = this.walkers[replica];
      if (walker.beta === 1) this.lanes.write(replica, walker, this.moves.mobile);
    }
  }

  /**
   * Begins a round, whose length is learnt in the burn-in and then held. A round is one sweep where the other moves
   * are needed (Gibbs updates change little), where they are cheap (few tasks), or where the run is so short that
   * its traces would have too few values for the gate.
   */
  private enterLanes(): void {
    this.lanes.read(this.walkers);
    this.inLanes = true;
    const wanted = min(i32(128 * this.ease * this.ease), min(variableCount / 8, this.warmed / 12));
    this.left = max(1, min(wanted, longestRound));
  }

  private flush(): void {
    this.lanes.flush(this.tally, this.unflushed);
    this.unflushed = 0;
  }
}
