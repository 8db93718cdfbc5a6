/** Gets a run's result as cheaply as possible: it reuses a saved run, resumes one, or starts a new one. */

import { wasFallbackOverSpendCap } from "../core/fold/older-events.js";
import { eventsOfType, foldResult, getStartEvent } from "../core/fold/result.js";
import { foldUsage } from "../core/fold/usage.js";
import { costAgainstCap, ZERO_USAGE } from "../core/fold/usage-sum.js";
import type { BulkCommand } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { CouncilEvent, EventOfType } from "../core/schema/events.js";
import type { Result } from "../core/schema/result.js";
import type { Job, JobOverrides } from "../council/job.js";
import type { AskOptions } from "../council/options.js";
import { SpendCapTooLowError } from "../council/spend-cap.js";
import type { Reservation } from "../runtime/ledger.js";
import type { Store } from "../store/store.js";
import type { FinishedRun, JobExecutor } from "./executor.js";
import { hashJson } from "./input/digests.js";
import { formatQuestion, type QuestionRow } from "./input/row.js";
import type { SharedBudget } from "./shared-budget.js";

export interface RowRun {
  /** The prefix of each attempt's run id. The same job always has the same key. */
  key: string;
  /** Tells apart jobs with one key that must not share a run. */
  scope?: string;
  origin: BulkCommand;
  question: string;
  options: AskOptions;
  /** The smallest spend cap that the run should have before it starts in parallel with others. */
  minBudgetUsd: number;
  overrides?: JobOverrides;
  /** Called with the events of the run whose result is returned. */
  onEvents?(events: readonly CouncilEvent[]): void;
}

export interface GetOrRunOptions {
  executor: JobExecutor;
  store: Store | undefined;
  budget: SharedBudget;
  /** The settings' cap on any one run, or Infinity. */
  runCap: number;
  /** Called with the known cost of a saved attempt. */
  onEarlierSpend?(usd: number): void;
}

export const rowRunKey = (identity: unknown): string => hashJson(identity).slice(0, 16);

export const batchRowKey = (identity: string, row: QuestionRow): string =>
  rowRunKey([identity, String(row.id), formatQuestion(row)]);

const attemptRunId = ({ key, scope }: Pick<RowRun, "key" | "scope">, attempt: number): string =>
  `${key}-${hashJson([scope, attempt]).slice(0, 6)}`;

const readUnsavedUsd = async (store: Store | undefined, runId: string): Promise<number> =>
  (await store?.unsavedSpend?.sum(runId)) ?? 0;

/** What a spend cap counts for all of a job's saved attempts. */
export async function readSavedSpend(store: Store, job: Pick<RowRun, "key" | "scope">): Promise<number> {
  let usd = 0;
  for (let attempt = 1; ; attempt++) {
    const runId = attemptRunId(job, attempt);
    const events = await store.events(runId);
    // A run that began while the store was locked may have spent money, and have no journal.
    usd += costAgainstCap(foldUsage(events).total) + (await readUnsavedUsd(store, runId));
    if (events.length === 0) return usd;
  }
}

/** Null when the spend cap or the caller stopped it. */
export async function getOrRun(
  job: RowRun,
  { executor, store, budget, runCap, onEarlierSpend }: GetOrRunOptions,
): Promise<Result | null> {
  const { question, options, overrides, origin } = job;
  /** A run that the shared cap cut short is not the run that was asked for. */
  const wasBudgetLimited = (run: FinishedRun, cap: number): boolean => cap < runCap && reachedSpendCap(run, origin);
  const runAndSettle = async (reservation: Reservation, next: Job, before = ZERO_USAGE): Promise<FinishedRun> => {
    let after = before;
    try {
      const run = await executor.run({ ...next, overrides });
      after = run.result.usage.total;
      return run;
    } finally {
      budget.knownUsd += after.known_cost_usd - before.known_cost_usd;
      reservation.settle(costAgainstCap(after) - costAgainstCap(before));
    }
  };

  const accept = ({ result, events }: FinishedRun): Result => {
    job.onEvents?.(events);
    return result;
  };

  let minBudgetUsd = Math.min(job.minBudgetUsd, runCap);
  for (let attempt = 1; !options.signal?.aborted; attempt++) {
    const run_id = attemptRunId(job, attempt);
    const saved = (await store?.events(run_id)) ?? [];
    if (saved.length > 0 && store?.isUnproven) continue;
    if (saved.length > 0) {
      const cap = getStartEvent(saved).plan.max_usd ?? Infinity;
      let run: FinishedRun = { result: foldResult(saved, "interrupted"), events: saved };
      const before = run.result.usage.total;
      onEarlierSpend?.(before.known_cost_usd);
      if (saved.at(-1)?.type !== "run.finished" || run.result.status === "cancelled") {
        // A run keeps the cap that it began with. If the current budget cannot cover that, a new run is started.
        const spentUsd = costAgainstCap(before) + (await readUnsavedUsd(store, run_id));
        const reservation = await budget.reserveExactly(Math.max(0, cap - spentUsd));
        if (!reservation) continue;
        run = await runAndSettle(reservation, toResumeJob(run_id, options), before);
        if (run.result.status === "cancelled") return null;
      }
      if (run.result.status !== "failed" && !wasBudgetLimited(run, cap)) return accept(run);
      continue;
    }

    const reservation = await budget.reserve(minBudgetUsd);
    if (!reservation) budget.isExhausted = true;
    if (!reservation || options.signal?.aborted) {
      reservation?.settle(0);
      return null;
    }
    const cap = Math.min(reservation.usd, runCap);
    const max_usd = cap === Infinity ? undefined : cap;
    try {
      const run = await runAndSettle(reservation, {
        kind: "ask",
        origin,
        question,
        options: { ...options, run_id, max_usd },
      });
      if (run.result.status === "cancelled") return null;
      if (!wasBudgetLimited(run, cap)) return accept(run);
    } catch (error) {
      if (!(error instanceof SpendCapTooLowError) || cap >= runCap) throw error;
      budget.refusal = error;
      // Nothing was saved under this attempt's id.
      attempt--;
    }
    if (reservation.isAllThatIsLeft) {
      budget.isExhausted = true;
      return null;
    }
    minBudgetUsd = Infinity;
  }
  return null;
}

/** The resumed run needs its model objects again, the chairman's among them, its check and its schema. */
function toResumeJob(run: string, { models, chairman, check, schema, signal }: AskOptions): Job {
  return {
    kind: "resume",
    run,
    options: { signal, check, schema, models: models && chairman ? [...models, chairman] : models },
  };
}

function reachedSpendCap({ result: { members, flags }, events }: FinishedRun, origin: BulkCommand): boolean {
  // The answer stands without a dispute's check, and without further lookups, and its notices say what it lacks.
  // But an evaluation must not score a member that the cap gave fewer lookups than the others.
  const isOptional = ({ stage, tool_loop }: EventOfType<"call.finished">): boolean =>
    stage === "evidence" || (tool_loop === "lookup" && origin === "batch");
  const wasCutOff = flags.includes("truncated") || members.some(({ truncated }) => truncated);
  return (
    (flags.includes("output_capped") && wasCutOff) ||
    eventsOfType(events, "call.finished").some(
      (call) => !call.outcome.ok && call.outcome.failure.status === "spend_cap" && !isOptional(call),
    ) ||
    eventsOfType(events, "L3_CHAIRMAN_FALLBACK").some(wasFallbackOverSpendCap)
  );
}

/** `buildBatchRunProfile` has already checked the options, so these errors concern only this row. */
export function rowErrorMessage(error: unknown): string {
  if (error instanceof CouncilError && (error.code === "too_large" || error.code === "invalid_request"))
    return error.message;
  throw error;
}
