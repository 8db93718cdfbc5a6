import type { Council } from "../council/council.js";
import type { AskOptions } from "../council/options.js";
import type { Result } from "../schema/result.js";

/** A run to make: a new one, or with `resume` the unfinished one that is saved under its id. */
export interface Order {
  question: string;
  options: AskOptions & { run_id: string };
  resume: boolean;
}

/** Where a batch's runs are made. Every row passes through here, and nothing else in a batch starts a run. */
export function startRun(council: Council, { question, options, resume }: Order): PromiseLike<Result> {
  const { run_id, models, chairman, signal } = options;
  return resume
    ? council.resume(run_id, { signal, models: models && chairman ? [...models, chairman] : models })
    : council.ask(question, options);
}
