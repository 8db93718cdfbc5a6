import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { getStartEvent } from "../core/fold/result.js";
import type { BreakerState } from "../core/rules/breaker.js";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import type { RunSummary } from "../core/schema/result.js";
import { BreakerTable } from "./breaker-table.js";
import { insertRun } from "./insert-run.js";
import { isLeaseHolderAlive, LeaseManager, leaseHolderColumns } from "./leases.js";
import { findRun } from "./listing.js";
import { readEvents } from "./read-events.js";
import { RunIndex } from "./run-index.js";
import { RunPoller } from "./run-poller.js";
import { BRIEF_INDEXING_MS, searchRuns } from "./search-runs.js";
import { createDailyLedger, deleteRunAndSettle } from "./spend-table.js";
import { type SqlDatabase, type SqlRow, type SqlStatement, withOutageRetries } from "./sql.js";
import {
  type ChairmanDecisionLog,
  type DailyLedger,
  type Lease,
  type RunPage,
  type RunQuery,
  type Store,
  StoreReplacedError,
  type StoreWarningListener,
  type ThreadLink,
} from "./store.js";

/**
 * How many times workers may take over a queued run. A run that crashes its worker must not be passed between workers
 * for ever.
 */
export const MAX_TAKEOVERS = 10;

/** How long closing waits for a database that is locked or silent. */
const CLOSE_GRACE_MS = 300;

interface StoreConnection {
  /** Retries during an outage, unlike `sqlWithoutRetry`. */
  sql: SqlDatabase;
  sqlWithoutRetry: SqlDatabase;
  leases: LeaseManager;
  breakers: BreakerTable;
  poller: RunPoller;
  index: RunIndex;
}

/** The store on any SQL database. It connects on first use. */
export abstract class SqlStore implements Store {
  abstract readonly decisions: ChairmanDecisionLog;
  abstract readonly location: string;
  readonly warnings: string[] = [];
  readonly #warningListeners = new Set<StoreWarningListener>();
  readonly spend: DailyLedger = createDailyLedger(() => this.openLedger());
  #connection: Promise<StoreConnection> | undefined;
  #disconnect = new AbortController();

  protected abstract connect(disconnect: AbortSignal): Promise<SqlDatabase>;

  warn(...[warning, code]: Parameters<StoreWarningListener>): void {
    if (!this.warnings.includes(warning)) this.warnings.push(warning);
    for (const listener of this.#warningListeners) listener(warning, code);
  }

  onWarning(listener: StoreWarningListener): () => void {
    this.#warningListeners.add(listener);
    return () => void this.#warningListeners.delete(listener);
  }

  protected open(): Promise<StoreConnection> {
    setMaxListeners(0, this.#disconnect.signal);
    this.#connection ??= this.connect(this.#disconnect.signal).then(
      (database) => ({
        sql: withOutageRetries(database),
        sqlWithoutRetry: database,
        leases: new LeaseManager(database),
        breakers: new BreakerTable(database),
        poller: new RunPoller(database),
        index: new RunIndex(database),
      }),
      (error) => {
        this.#connection = undefined;
        throw error;
      },
    );
    return this.#connection;
  }

  protected async openLedger(): Promise<SqlDatabase> {
    return (await this.open()).sql;
  }

  protected async query(...statement: SqlStatement): Promise<SqlRow[]> {
    return (await this.open()).sql.query(...statement);
  }

  async create(events: readonly StoredEvent[]): Promise<Lease> {
    const { sql, leases } = await this.open();
    const claim = (token: string): Promise<SqlRow | undefined> =>
      insertRun(sql, events, { token, holder: leases.id, takeovers: 0 });
    return (await leases.acquire(claim, async () => events)) ?? throwRunExists(events);
  }

  async enqueue(events: readonly StoredEvent[]): Promise<void> {
    const { sql } = await this.open();
    if (!(await insertRun(sql, events, { token: randomUUID(), holder: null, takeovers: MAX_TAKEOVERS })))
      throwRunExists(events);
  }

  /** A run's status and lease token, for a compare-and-swap. Null when there is no such run. */
  protected async readLeaseState(runId: string): Promise<{ status: string; hold: string; isHeld: boolean } | null> {
    const { sql } = await this.open();
    const [run] = await sql.query(
      `SELECT status, hold, ${leaseHolderColumns(sql)} FROM runs LEFT JOIN holders ON holders.id = holder WHERE runs.id = ?`,
      [runId],
    );
    return run
      ? { status: String(run.status), hold: String(run.hold ?? ""), isHeld: isLeaseHolderAlive(sql, run) }
      : null;
  }

  async take(runId: string, { force }: { force: boolean }): Promise<Lease | null> {
    const { leases } = await this.open();
    const run = await this.readLeaseState(runId);
    const isUnfinished = run?.status === "queued" || run?.status === "running";
    if (!run || !(force ? isUnfinished || run.status === "cancelled" : isUnfinished && !run.isHeld)) return null;

    // A process that takes a run by force is responsible for it from then on, so no worker will take it over.
    const extraAssignments = force
      ? "cancel_requested = 0, rescues_left = 0"
      : "rescues_left = rescues_left - CASE WHEN status = 'running' THEN 1 ELSE 0 END";
    const claim = async (token: string): Promise<SqlRow | undefined> => {
      const [taken] = await this.query(
        `UPDATE runs SET status = 'running', holder = ?, hold = ?, ${extraAssignments}
         WHERE id = ? AND status = ? AND coalesce(hold, '') = ? RETURNING cancel_requested`,
        [leases.id, token, runId, run.status, run.hold],
      );
      // An earlier try may have taken it, and its acknowledgement been lost.
      return (
        taken ?? (await this.query("SELECT cancel_requested FROM runs WHERE id = ? AND hold = ?", [runId, token]))[0]
      );
    };
    // The resume reads the unsaved spend too, and reports a failure.
    const restoreUnsavedSpend = await (this as Store).unsavedSpend?.snapshot(runId).catch(() => undefined);
    return leases.acquire(claim, () => this.events(runId), restoreUnsavedSpend);
  }

  async requestCancel(runId: string): Promise<void> {
    await this.query("UPDATE runs SET cancel_requested = 1 WHERE id = ? AND status IN ('queued', 'running')", [runId]);
  }

  async find(reference: string): Promise<RunSummary> {
    return findRun((await this.open()).sql, reference);
  }

  async list(query: RunQuery = {}): Promise<RunPage> {
    const { sql, index } = await this.open();
    return searchRuns(sql, index, query);
  }

  async listThread(runId: string): Promise<ThreadLink[]> {
    const { index } = await this.open();
    // A store that cannot be written gives what it has, and one of an earlier format has nothing.
    await index.catchUp(BRIEF_INDEXING_MS).catch(() => {});
    return index.listThread(runId).catch(() => []);
  }

  async events(runId: string, afterSeq = 0): Promise<StoredEvent[]> {
    return readEvents((await this.open()).sql, runId, afterSeq);
  }

  async news(runId: string, afterSeq: number, signal: AbortSignal): Promise<void> {
    return (await this.open()).poller.waitForEvents(runId, afterSeq, signal);
  }

  async delete(runId: string): Promise<void> {
    // The runs that follow this one are linked through it, so they are indexed while it is still there.
    await this.listThread(runId);
    // A process that holds the run may be ahead of its writes, and may go on until it notices.
    const isIdle = await this.find(runId).then(
      ({ status }) => status !== "running",
      () => false,
    );
    const readUnsavedUsd = async (): Promise<number | null> =>
      isIdle ? ((await (this as Store).unsavedSpend?.sum(runId)) ?? 0) : null;
    await deleteRunAndSettle((await this.open()).sql, runId, readUnsavedUsd);
  }

  async check(): Promise<void> {
    const { leases } = await this.open();
    await leases
      .renew()
      .catch((error) => (error instanceof StoreReplacedError ? leases.renew() : Promise.reject(error)));
  }

  async breaker(model: string): Promise<BreakerState> {
    return (await this.open()).breakers.breaker(model);
  }

  async updateBreaker(model: string, change: (state: BreakerState) => BreakerState): Promise<void> {
    return (await this.open()).breakers.updateBreaker(model, change);
  }

  async close(): Promise<void> {
    const [connecting, disconnect] = [this.#connection?.catch(() => undefined), this.#disconnect];
    this.#connection = undefined;
    this.#disconnect = new AbortController();
    const graceEnded = sleep(CLOSE_GRACE_MS, undefined, { ref: false }).then(() => disconnect.abort());
    const connection = await connecting;
    // A lease holder's row that cannot be removed expires by itself.
    await Promise.race([connection?.leases.close().catch(() => {}), graceEnded]);
    await connection?.sql.close();
  }
}

function throwRunExists(events: readonly StoredEvent[]): never {
  throw new CouncilError("conflict", `A run with the id ${getStartEvent(events).run_id} exists already.`);
}
