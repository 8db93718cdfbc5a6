import type { BreakerState } from "../core/rules/breaker.js";
import type { RunOrigin } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { ChairmanLogEntry, StoredEvent } from "../core/schema/events.js";
import type { RunStatus, RunSummary } from "../core/schema/result.js";

/** The database did not answer, or could not take a write just now. Whether the write happened is unknown. */
export class StoreUnavailableError extends CouncilError {
  constructor(message: string, options?: ErrorOptions) {
    super("storage", message, options);
  }
}

/** The database's files were removed or replaced, and a write did not reach the database that is there now. */
export class StoreReplacedError extends StoreUnavailableError {
  constructor(location: string) {
    super(`The store at ${location} was removed or replaced while it was in use.`);
  }
}

export const describeStore = (location: string | undefined): string =>
  location ? `The store (${location})` : "The store";

export const describeSlowStore = (location: string | undefined): string =>
  `${describeStore(location)} is locked or too slow. Close any program that has locked it.`;

/** How often an unavailable store is retried, and for how long when a caller is waiting. */
export const OUTAGE_RETRY = { intervalMs: 500, giveUpAfterMs: 30_000 } as const;

/** The right to write one run's journal. One process has it at a time. */
export interface Lease {
  /** Aborts with `"lost"` when another process takes the run, or `"cancel"` when one asks it to stop. */
  readonly signal: AbortSignal;
  /**
   * Returns false, and writes nothing, once the lease is lost. Appending `run.finished` releases the lease. It tries
   * once. After a `StoreUnavailableError`, the same event may safely be appended again.
   */
  append(event: StoredEvent): Promise<boolean>;
  /** Leaves the run as it stands, for a resume. */
  release(): Promise<void>;
}

export interface RunQuery {
  limit?: number;
  /** Only runs older than this one, for paging. */
  before?: string;
  /** Only runs whose question, answers or id hold all of these words, whatever their case and accents. */
  search?: string;
  /** The search is for this very text, in any letter case, in the start of a question. It needs no index. */
  literal?: boolean;
  /** Only the newest run of each conversation. It changes nothing together with `search` or `status`. */
  threads?: boolean;
  status?: RunStatus;
  /** Only runs that were started this way. `direct` leaves out the runs of `batch` and `eval`. */
  origin?: RunOrigin;
}

export interface RunPage {
  /** Newest first. */
  runs: RunSummary[];
  /** The ids of runs on this page that cannot be read. They are left as they are. */
  damaged: string[];
  /** The `before` of the next page, if there may be one. */
  next: string | null;
  /** Why the list is not quite what was asked for. */
  notice?: string;
}

/** A run's place in a conversation. Each id is that of the first run, of the conversation or of the turn. */
export interface ThreadLink {
  run_id: string;
  thread_id: string;
  turn_id: string;
}

/** Breakers outlive runs; with a store they outlive the process too. */
export interface BreakerStore {
  breaker(model: string): Promise<BreakerState>;
  /** Applies `change` atomically. It may be called more than once. */
  updateBreaker(model: string, change: (state: BreakerState) => BreakerState): Promise<void>;
}

export interface ChairmanDecisionLog {
  append(decision: ChairmanLogEntry): Promise<void>;
  read(): AsyncIterable<ChairmanLogEntry>;
}

export type StoreWarningListener = (warning: string, code: "replaced" | "untrusted") => void;

export interface DailyReservationRequest {
  /** Epoch milliseconds of the day's start, by UTC. */
  day: number;
  capUsd: number;
  /** Null for a call that belongs to no saved run. */
  runId: string | null;
  /** As much as is free is reserved, up to `maxUsd`. With less than `minUsd` free, nothing is. */
  minUsd: number;
  maxUsd: number;
}

export interface DailyReservation {
  usd: number;
  /** Only for work that no saved run accounts for. The end of a saved run settles its reservations. */
  settle(spentUsd: number): Promise<void>;
}

export interface RunSpend {
  spentUsd: number;
  /** Null when the run has no reservation on that day. */
  reservedUsd: number | null;
}

/** What each day's runs have spent and reserved, in every process that shares the store. */
export interface DailyLedger {
  reserve(request: DailyReservationRequest): Promise<DailyReservation | null>;
  /** What has been spent on that day, without what is only reserved. */
  readSpentUsd(day: number): Promise<number>;
  /** By model, the dearest call in the week up to that day whose cost no price allowed for. */
  readUnforeseenCosts(day: number): Promise<Map<string, number>>;
  readRun(runId: string, day: number): Promise<RunSpend>;
}

/** Keeps a request's reservation while its event cannot be stored, so that a resume after a kill still counts it. */
export interface UnsavedSpend {
  /** Returns a function that removes it again. */
  add(runId: string, usd: number): Promise<() => Promise<void>>;
  sum(runId: string): Promise<number>;
  /** Returns a function that puts back what the run has unsaved now, in case the store is removed during a resume. */
  snapshot(runId: string): Promise<() => Promise<void>>;
  clear(runId: string): Promise<void>;
}

export interface Store extends BreakerStore {
  /** Stores a new run's first events and acquires its lease. An id that already exists is a `conflict`. */
  create(events: readonly StoredEvent[]): Promise<Lease>;
  /** The same, but the run is left `queued` for whoever takes it. */
  enqueue(events: readonly StoredEvent[]): Promise<void>;
  /**
   * Acquires a run's lease. Null when the run has ended. Unless forced, also null when a live process has the lease
   * or the run was cancelled.
   */
  take(runId: string, options: { force: boolean }): Promise<Lease | null>;
  /** Asks the run's current or next lease holder to cancel it. */
  requestCancel(runId: string): Promise<void>;
  /** The run that an id, a unique prefix or `last` names. */
  find(reference: string): Promise<RunSummary>;
  events(runId: string, afterSeq?: number): Promise<StoredEvent[]>;
  /** Waits until the run has an event after this one, has ended or is gone, or until the signal aborts. */
  news(runId: string, afterSeq: number, signal: AbortSignal): Promise<void>;
  list(query?: RunQuery): Promise<RunPage>;
  /** The runs of this run's conversation, oldest first. Without it, a conversation is a run and those that it follows. */
  listThread?(runId: string): Promise<ThreadLink[]>;
  delete(runId: string): Promise<void>;
  /** Throws unless a run could be saved now. Saved runs may be readable all the same. */
  check(): Promise<void>;
  readonly decisions: ChairmanDecisionLog;
  /** Only a server's daily cap needs it. */
  readonly spend?: DailyLedger;
  /** Without it, a request under a spend cap waits until its event is stored. */
  readonly unsavedSpend?: UnsavedSpend;
  close(): Promise<void>;
  /** The passwords that it connects with, which a council withholds as it does its own keys. */
  listSecrets?(): string[];
  /** Where the store is, for messages. It holds no password. */
  readonly location?: string;
  /** Its runs may have come with a checkout, so none is resumed or reused unless the user names it. */
  readonly isUnproven?: boolean;
  /** What the user should know about the store, such as that it was removed while in use. */
  readonly warnings?: readonly string[];
  /** Calls the listener with each new warning. Returns a function that removes it. */
  onWarning?(listener: StoreWarningListener): () => void;
}
