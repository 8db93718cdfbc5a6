import type { ReactNode } from "react";
import type { TurnVersion } from "../../src/core/schema/thread.js";
import type { RunState } from "../lib/run-state.js";
import type { WatchedRun } from "../lib/watch.js";

/** What differs between the served page and an exported file. A file only shows its runs. */
export interface ThreadHost {
  /** Gives a run's events, and goes on giving them until it ends or the signal aborts. It must not change between renders. */
  watch(run: string, signal: AbortSignal, show: (watched: WatchedRun) => void): void;
  /** Makes this run the one that is open. */
  focus(run: string): void;
  /** The conversation that was given no longer has this run's status. */
  onStatusChanged?(): void;
  renderActions?(version: TurnVersion, runState: RunState, watchAgain: () => void): ReactNode;
  renderRuling?(run: string, hasRuled: boolean): ReactNode;
}
