export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Returns a function that calls it off. */
  after(ms: number, act: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, act) {
    const timer = setTimeout(act, Math.min(ms, 2 ** 31 - 1));
    return () => clearTimeout(timer);
  },
};

/** Runs `act` on abort, at once if that has happened. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, act: () => void): () => void {
  if (signal?.aborted) act();
  else signal?.addEventListener("abort", act, { once: true });
  return () => signal?.removeEventListener("abort", act);
}

/** Waits for `work`, or gives undefined as soon as the signal aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(undefined));
    work.then(resolve, reject).finally(stopListening);
  });
}

export async function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  let callOff = (): void => {};
  await unlessAborted(
    new Promise<void>((resolve) => {
      callOff = clock.after(ms, resolve);
    }),
    signal,
  );
  callOff();
}
