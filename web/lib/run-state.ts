import { applyCallEvent, type CallView } from "../../src/core/fold/calls.js";
import { foldResultWith, getStartEvent, type TextReaders } from "../../src/core/fold/result.js";
import { foldUsage } from "../../src/core/fold/usage.js";
import type { EventOfType, StoredEvent } from "../../src/core/schema/events.js";
import type { Result, RunStatus, UsageTotals } from "../../src/core/schema/result.js";

/** The page shows short answers and sources only once a run has ended, and its last event then carries them. */
const NO_READERS: TextReaders = { readShortAnswer: () => null, foldSources: () => ({ sources: [], citations: [] }) };

export const isInProgress = (status: RunStatus): boolean => status === "queued" || status === "running";

/** All that the view of a run is drawn from, whether the run is live, saved or exported. */
export interface RunState {
  events: readonly StoredEvent[];
  start: EventOfType<"run.started">;
  result: Result;
  calls: readonly CallView[];
  isLive: boolean;
  loading?: EventOfType<"model.loading">;
}

/** `calls` is given by a watcher, whose own fold also holds the text that has streamed. */
export function buildRunState(
  events: readonly StoredEvent[],
  status: RunStatus,
  calls = collectCallViews(events),
): RunState {
  return {
    events,
    start: getStartEvent(events),
    result: foldResultWith(NO_READERS, events, status),
    calls: [...calls.values()],
    isLive: events.at(-1)?.type !== "run.finished" && status !== "interrupted",
  };
}

/** What some calls have cost so far. One under way has no cost yet, and its estimate would make the figure jump. */
export function usageOfCalls({ events, calls, isLive }: RunState, isWanted: (call: CallView) => boolean): UsageTotals {
  const keys = new Set(calls.filter((call) => isWanted(call) && (call.outcome || !isLive)).map(({ key }) => key));
  return foldUsage(events.filter((event) => "stage" in event && keys.has(event.key))).total;
}

function collectCallViews(events: readonly StoredEvent[]): Map<string, CallView> {
  const calls = new Map<string, CallView>();
  for (const event of events) applyCallEvent(calls, event);
  return calls;
}
