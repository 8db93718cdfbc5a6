/**
 * Node accepts one connection in each turn of its event loop. If each turn also began a run, a burst of callers would
 * keep a health check waiting behind all of their runs. So requests that bring work wait here, in order of arrival.
 */

/** A steady flow of new connections may hold up the waiting requests for only this long at a time. */
const MAX_HOLD_MS = 20;

export class RequestPacer {
  readonly #waiting: (() => void)[] = [];
  #hasNewConnection = false;
  #lastReleasedAt = 0;

  noteConnection(): void {
    this.#hasNewConnection = true;
  }

  /** Calls `start` in a later turn of the event loop: one in which no other request starts and no connection arrives. */
  add(start: () => void): void {
    if (this.#waiting.push(start) > 1) return;
    this.#lastReleasedAt = performance.now();
    setImmediate(this.#releaseOne);
  }

  readonly #releaseOne = (): void => {
    const isHeld = this.#hasNewConnection && performance.now() - this.#lastReleasedAt < MAX_HOLD_MS;
    this.#hasNewConnection = false;
    if (!isHeld) {
      this.#lastReleasedAt = performance.now();
      this.#waiting.shift()?.();
    }
    if (this.#waiting.length > 0) setImmediate(this.#releaseOne);
  };
}
