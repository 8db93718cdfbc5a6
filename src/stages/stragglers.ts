import type { Run } from "../runtime/run.js";

const SHORTEST_GRACE_MS = 1000;

export interface Patience<T> {
  /** Whether a value counts toward the two thirds. */
  counts(value: T): boolean;
  /** Whether the stage may go on with these values, by name, and without the rest. */
  suffices(arrived: ReadonlyMap<string, T>): boolean;
}

/**
 * The names of the jobs that a stage goes on with: all of them, or those that had ended once two
 * thirds had, and as long again had passed. This depends on the clock, so store it as a decision.
 */
export function onTime<T>(run: Run, jobs: ReadonlyMap<string, Promise<T>>, patience: Patience<T>): Promise<string[]> {
  const began = run.clock.now();
  const quorum = Math.ceil((jobs.size * 2) / 3);
  const arrived = new Map<string, T>();
  let callOff: (() => void) | undefined;
  let graceIsOver = false;

  return new Promise((resolve, reject) => {
    const reconsider = (): void => {
      if (arrived.size === jobs.size || (graceIsOver && patience.suffices(arrived))) {
        callOff?.();
        resolve([...jobs.keys()].filter((name) => arrived.has(name)));
      } else if (
        !callOff &&
        run.plan.stragglers === "overlap" &&
        [...arrived.values()].filter(patience.counts).length >= quorum
      ) {
        callOff = run.clock.after(Math.max(SHORTEST_GRACE_MS, run.clock.now() - began), () => {
          graceIsOver = true;
          reconsider();
        });
      }
    };
    for (const [name, job] of jobs) {
      job.then((value) => {
        arrived.set(name, value);
        reconsider();
      }, reject);
    }
    reconsider();
  });
}
