/** Time that jumps to the next timer whenever nothing else is left to do. */
export class VirtualClock {
  time: number;
  #timers = new Set<{ at: number; act: () => void }>();

  constructor(start = Date.UTC(2030, 0, 1)) {
    this.time = start;
  }

  now = () => this.time;

  after = (ms: number, act: () => void) => {
    const timer = { at: this.time + Math.max(0, ms), act };
    if (ms !== Infinity) this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  };

  /** Fires timers until the work ends, or until `halted` says that its process has died. */
  async run<T>(work: PromiseLike<T>, halted = () => false): Promise<T | undefined> {
    let ended = false;
    const ending = Promise.resolve(work).finally(() => {
      ended = true;
    });
    ending.catch(() => {});
    for (;;) {
      await new Promise(setImmediate);
      if (halted()) return undefined;
      if (ended) return ending;
      const next = [...this.#timers].reduce((a, b) => (a && a.at <= b.at ? a : b), undefined);
      if (!next) continue;
      this.#timers.delete(next);
      this.time = next.at;
      next.act();
    }
  }
}
