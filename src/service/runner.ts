import type { AskOptions, ResumeOptions } from "../council/options.js";
import type { VerifyOptions } from "../verify/options.js";

export type Job =
  | { kind: "ask"; question: string; options: AskOptions }
  | { kind: "verify"; options: VerifyOptions }
  | { kind: "resume"; run: string; options: ResumeOptions }
  | { kind: "decide"; run: string; ruling: string; options: ResumeOptions };

/**
 * Where a server's runs are carried out. Nothing is read through it: results, events and cancels all
 * go through the council and its store, so a route cannot tell which process has a run.
 */
export interface Runner {
  /** Runs begun and not ended. A job counts from the moment that `start` is called. */
  readonly active: number;
  /** Gives the run's id once it is saved. It rejects, with nothing spent, if the council refuses the job. */
  start(job: Job): Promise<string>;
  /** Takes up the unattended runs whose process has died. */
  recover(): Promise<void>;
  /** Waits this long for the runs under way, and leaves the rest interrupted. */
  drain(timeoutMs: number): Promise<void>;
}
