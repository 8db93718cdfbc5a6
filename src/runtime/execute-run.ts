/** Takes a run from its journal, new or interrupted, to its result. */

import { setMaxListeners } from "node:events";
import { foldResult, getStartEvent } from "../core/fold/result.js";
import { CouncilError } from "../core/schema/errors.js";
import type { CouncilEvent, StoredEvent } from "../core/schema/events.js";
import type { Conclusion, Result } from "../core/schema/result.js";
import type { SecretGuard } from "../core/secrets/guard.js";
import type { ModelClient } from "../providers/model-clients.js";
import type { Lease, UnsavedSpend } from "../store/store.js";
import type { CircuitBreakers } from "./breakers.js";
import { createRunBudget, type RunBudget } from "./budget.js";
import { addBudgetNotices, addUnsavedSpendNotice } from "./budget-notices.js";
import { type Clock, onAbort } from "./clock.js";
import { Journal } from "./journal.js";
import type { PlannedCalls } from "./outline.js";
import { Run, type RunDependencies, type Topology } from "./run.js";
import { RunTools } from "./run-tools.js";
import { createClientLookup, listCallableSeats, seatKey } from "./seats.js";

export interface RunExecution {
  topology: Topology;
  /** The calls that the topology will make. */
  outline(): PlannedCalls[];
  /** The journal so far, beginning with `run.started`. */
  past: readonly StoredEvent[];
  /** How a run that was saved earlier begins here. */
  opening?: "run.resumed" | "run.dequeued";
  unattended?: true;
  /** A spend cap that holds beside the plan's own. */
  maxUsd?: number;
  /** A promise for a new run that the store was too slow to take. The run begins without waiting for it. */
  lease: Lease | Promise<Lease> | null;
  /** The part of the run's time limit that was spent waiting for that lease. */
  leaseWaitMs?: number;
  waitsOutOutages?: boolean;
  storeLocation?: string;
  unsavedSpend?: UnsavedSpend;
  /** What requests from before an interruption may have cost, although the journal lacks them. */
  unsavedUsd?: number;
  /** By `seatKey`. */
  clients: ReadonlyMap<string, ModelClient>;
  tools: RunDependencies;
  clock: Clock;
  breakers: CircuitBreakers;
  cancel: AbortSignal;
  guard: SecretGuard;
  publish(event: CouncilEvent): void;
}

/** The share of a run's time that is kept for the chairman. */
export const CHAIRMAN_TIME_SHARE = 1 / 3;

export async function executeRun(execution: RunExecution): Promise<Result> {
  const { past, lease, clock, publish, opening, unattended } = execution;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const unlisten = onAbort(execution.cancel, () =>
    stop.abort(execution.cancel.reason === "suspend" ? "suspend" : "cancel"),
  );
  const journal = new Journal({
    past,
    lease,
    clock,
    isUnattended: unattended === true,
    waitsOutOutages: execution.waitsOutOutages === true,
    storeLocation: execution.storeLocation,
    unsavedSpend: execution.unsavedSpend,
    unsavedUsd: execution.unsavedUsd,
    cancel: execution.cancel,
    publish,
    onStop: (reason) => stop.abort(reason),
  });
  const { tools: planned } = getStartEvent(past).plan;
  const { openTools } = execution.tools;
  const runTools = new RunTools(planned && openTools && (() => openTools(planned, stop.signal)));
  let run: Run | undefined;
  try {
    if (opening) await journal.append(opening === "run.resumed" ? { type: opening, unattended } : { type: opening });

    const prepareError =
      (await prepareTools(runTools, execution, journal, stop.signal)) ??
      (await prepareModels(execution, journal, stop.signal));
    const created = createRun(execution, { journal, runTools }, stop.signal);
    run = created.run;
    if (created.budget) await addBudgetNotices(run, created.budget, execution.clients);
    if (execution.unsavedUsd) await addUnsavedSpendNotice(run, execution.unsavedUsd);
    if (prepareError) await run.notice("prepare", prepareError);
    const conclusion = prepareError ? {} : await execution.topology(run);
    return await finishRun(run, journal, conclusion, lease !== null);
  } catch (error) {
    // This is a bug, in our code or in a custom topology, or a model that would not load. Paid calls stay in the
    // journal, so the run can be resumed.
    stop.abort("cancel");
    await run?.idle();
    await journal.release();
    throw error;
  } finally {
    unlisten();
    await runTools.close();
  }
}

/** Starting a tool's server does not count towards the deadline. Returns the reason if a tool cannot be opened. */
async function prepareTools(
  runTools: RunTools,
  { guard }: RunExecution,
  journal: Journal,
  signal: AbortSignal,
): Promise<string | null> {
  try {
    await runTools.prepare(journal, (value) => guard.withholdKeys(value));
  } catch (error) {
    if (signal.aborted) return null;
    if (!(error instanceof CouncilError)) throw error;
    return error.message;
  }
  return null;
}

/**
 * Downloading and loading do not count towards the deadline. Returns the reason if a model that the run needs cannot
 * be prepared.
 */
async function prepareModels(
  { past, clients }: RunExecution,
  journal: Journal,
  signal: AbortSignal,
): Promise<string | null> {
  const { plan } = getStartEvent(past);
  const needed = listCallableSeats({ ...plan, fallback: { ...plan.fallback, candidates: [] } }).map(seatKey);
  for (const seat of listCallableSeats(plan)) {
    try {
      await clients.get(seatKey(seat))?.model.prepare?.(signal, (progress) => {
        journal.publish({ type: "model.loading", model: seat.model, ...progress });
      });
    } catch (error) {
      if (signal.aborted) return null;
      if (!(error instanceof CouncilError)) throw error;
      // A broken fallback model must not fail a healthy run. If it is ever called, that call fails with an error that
      // names it.
      if (!needed.includes(seatKey(seat))) continue;
      // A run that has paid for something must stay open to another resume.
      if (past.some(({ type }) => type === "call.finished")) throw error;
      return error.message;
    }
  }
  return null;
}

/** Starts the clock. Spend carries over from before an interruption; time does not. */
function createRun(
  execution: RunExecution,
  { journal, runTools }: { journal: Journal; runTools: RunTools },
  cancel: AbortSignal,
): { run: Run; budget: RunBudget | null } {
  const { past, clients, breakers, guard, tools } = execution;
  const { clock } = journal;
  const { run_id, plan, brief } = getStartEvent(past);
  const clientFor = createClientLookup(clients);
  const maxUsd = Math.min(plan.max_usd ?? Infinity, execution.maxUsd ?? Infinity) - (execution.unsavedUsd ?? 0);
  const budget =
    maxUsd === Infinity ? null : createRunBudget(maxUsd, { outline: execution.outline(), past, clientFor });
  const { storeWaits } = journal;
  storeWaits.waitedMs += execution.leaseWaitMs ?? 0;
  let end = clock.now() + plan.total_ms - storeWaits.waitedMs;
  const chairmanMs = plan.chairman_disabled ? 0 : plan.total_ms * CHAIRMAN_TIME_SHARE;
  storeWaits.deadline = end;
  const deadline = {
    get run(): number {
      return end;
    },
    extend(ms: number): void {
      end += ms;
      storeWaits.deadline = end;
    },
    // A wait for the store comes out of the chairman's share, since a lost answer or ballot cannot be made up for.
    get stages(): number {
      return end - chairmanMs + Math.min(storeWaits.waitedMs, chairmanMs / 2);
    },
    setting: `timeouts.${plan.tier}.total`,
  };
  const context = {
    runId: run_id,
    journal,
    clock,
    cancel,
    provisional: [],
    breakers: breakers.within(journal.storeWaits),
    budget,
    deadline,
    clientFor,
    runTools,
    guard,
  };
  return { run: new Run(context, { plan, brief, tools: limitStoreWaits(tools, journal) }), budget };
}

function limitStoreWaits(tools: RunDependencies, { storeWaits }: Journal): RunDependencies {
  const { logDecision } = tools;
  return { ...tools, logDecision: logDecision && ((decision) => storeWaits.waitForWrite(logDecision(decision))) };
}

async function finishRun(run: Run, journal: Journal, conclusion: Conclusion, isSaved: boolean): Promise<Result> {
  await run.idle();
  await run.record("conclusion", { type: "answer.chosen", conclusion });
  const result = foldResult([...journal.events, ...run.provisional]);

  // A cancel that comes after the conclusion is stored has nothing left to stop.
  if (run.provisional.length > 0) {
    if (run.signal.reason === "suspend") {
      await journal.release();
      return foldResult(journal.events, "interrupted");
    }
    result.status = "cancelled";
    const resume = isSaved ? ` \`llm-council resume ${run.id}\` finishes it without repeating a finished call.` : "";
    const isLost = run.signal.reason === "lost";
    result.notices.unshift(
      isLost ? "This run was taken over or deleted by another process." : `The run was cancelled.${resume}`,
    );
  }
  return journal.finish(result);
}
