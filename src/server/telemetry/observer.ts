import type { CallUsage } from "../../core/schema/call.js";
import type { EventOfType, StoredEvent } from "../../core/schema/events.js";
import type { RunHandle } from "../../runtime/handle.js";
import type { RunListeners } from "../runner.js";

interface ObservedRun {
  start: EventOfType<"run.started">;
  cancel(): void;
}

interface RunObserver {
  event(event: StoredEvent): void;
  /** The run has left this process, finished or not. */
  end?(): void;
}

/** Logs, metrics, spans and webhooks are each one of these: a fold over a run's events. */
export type Observer = (run: ObservedRun) => RunObserver;

/**
 * Gives each observer the events that this process adds to a run, so that across all processes each is seen once.
 * What a resume replays, and the calls that a redone synthesis reuses, were observed when they happened.
 * An observer that throws cannot affect the run.
 */
export async function observeRun(handle: RunHandle<unknown>, { observers, reportError }: RunListeners): Promise<void> {
  const runId = await handle.started;
  if (handle.replayedThrough === Infinity) return;
  let active: RunObserver[] = [];
  const notifyObservers = (notify: (observer: RunObserver) => void): void => {
    for (const observer of active) {
      try {
        notify(observer);
      } catch (error) {
        reportError("an observer failed", error, runId);
      }
    }
  };
  try {
    for await (const event of handle.watch(undefined, { deltas: false })) {
      if (event.type === "run.started")
        active = observers.map((observer) => observer({ start: event, cancel: () => handle.cancel() }));
      const isReused = event.type === "call.finished" && event.reused;
      const isSuperseded = event.type === "run.finished" && event.superseded;
      if (event.seq === undefined || event.seq <= handle.replayedThrough) continue;
      if (isReused || isSuperseded) continue;
      notifyObservers((observer) => observer.event(event));
    }
  } catch (error) {
    reportError("run broke off", error, runId);
  } finally {
    notifyObservers((observer) => observer.end?.());
  }
}

/** The end of one request to a model: a call that is retried has several. */
export function getRequestStatusAndUsage(event: EventOfType<"call.retrying" | "call.finished">): {
  status: string;
  http_status?: number;
  usage: CallUsage | null;
} {
  const { usage } = event.type === "call.retrying" ? event : event.outcome;
  const failure = event.type === "call.retrying" ? event.failure : event.outcome.ok ? null : event.outcome.failure;
  return { status: failure?.status ?? "ok", http_status: failure?.http_status, usage };
}
