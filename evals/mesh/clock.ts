/** Simulated time, which jumps to the next sleeper once nothing else can run. It is the same on any machine. */
export class SimulatedClock {
  elapsedMs = 0;
  readonly #sleepers: { until: number; wake(): void }[] = [];

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => {
      this.#sleepers.push({ until: this.elapsedMs + ms, wake });
      setImmediate(() => this.#wakeNext());
    });
  }

  #wakeNext(): void {
    const next = this.#sleepers.sort((a, b) => a.until - b.until).shift();
    this.elapsedMs = next?.until ?? this.elapsedMs;
    next?.wake();
  }
}
