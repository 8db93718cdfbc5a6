import { randomUUID } from "node:crypto";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import { writeEventBody } from "./event-body.js";
import { insertEventsIfLeased, insertRun } from "./insert-run.js";
import { settleRunIfLeased } from "./spend-table.js";
import { type SqlDatabase, type SqlRow, withOutageRetries } from "./sql.js";
import { type Lease, StoreReplacedError } from "./store.js";

const HEARTBEAT_MS = 1000;
export const LEASE_MS = 8000;

/** A condition on `holders`. Nobody could renew a lease while the database was down, so its start renews them all. */
export function liveLeaseCondition({ dialect: { now, upSince } }: SqlDatabase): string {
  return `(seen_at IS NOT NULL AND (seen_at > ${now} - ${LEASE_MS} OR ${upSince} > ${now} - ${LEASE_MS}))`;
}

/** The columns that `isLeaseHolderAlive` needs, from a run joined to `holders`. */
export function leaseHolderColumns(sql: SqlDatabase): string {
  return `pid_space, pid, CASE WHEN ${liveLeaseCondition(sql)} THEN 1 ELSE 0 END AS leased`;
}

/**
 * Whether a run's lease holder is still alive. If its process id can be looked up, we need not wait for the lease to
 * expire.
 */
export function isLeaseHolderAlive({ pidNamespace }: SqlDatabase, { leased, pid_space, pid }: SqlRow): boolean {
  if (!leased) return false;
  if (pidNamespace === null || pid_space !== pidNamespace) return true;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

interface HeldLease {
  token: string;
  stop: AbortController;
  /** The generation of the database that holds the run. */
  generation: number | undefined;
  /** The run so far, kept only where the database can be removed unnoticed, so that it can be saved again. */
  events: StoredEvent[] | undefined;
  /** Puts back what was kept of the run beside the database, before the run is saved again. */
  restoreFiles?(): Promise<void>;
}

/**
 * Manages this process's leases, with one heartbeat for all its runs. A lease's expiry only tells other processes
 * when they may take over. What prevents two writers is the token that each write is checked against.
 */
export class LeaseManager {
  readonly id: string = randomUUID();
  readonly #sql: SqlDatabase;
  readonly #leases = new Map<string, HeldLease>();
  /**
   * Tokens whose release has not reached the database. While this process lives, their runs would still look leased.
   */
  readonly #unreleasedTokens = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #renewedAt = -Infinity;
  #isHeartbeatRunning = false;

  constructor(sql: SqlDatabase) {
    this.#sql = sql;
  }

  /** `claim` writes the token into the run's row and returns that row, or nothing if the run cannot be claimed. */
  async acquire(
    claim: (token: string) => Promise<SqlRow | undefined>,
    readEvents: () => Promise<readonly StoredEvent[]>,
    restoreFiles?: () => Promise<void>,
  ): Promise<Lease | null> {
    if (Math.abs(Date.now() - this.#renewedAt) > HEARTBEAT_MS) await this.renew(withOutageRetries(this.#sql));
    const token = randomUUID();
    const run = await claim(token).catch((error) => {
      this.#unreleasedTokens.add(token);
      throw error;
    });
    if (!run) return null;

    const stop = new AbortController();
    if (run.cancel_requested === 1) stop.abort("cancel");
    const lease: HeldLease = { token, stop, generation: this.#sql.generation, events: undefined, restoreFiles };
    this.#leases.set(token, lease);
    if (lease.generation !== undefined) lease.events = (await readEvents().catch(() => undefined))?.slice();
    return {
      signal: stop.signal,
      append: (event) => this.#appendToCurrentDatabase(event, lease),
      release: async () => {
        this.#leases.delete(token);
        this.#unreleasedTokens.add(token);
        await this.#release(token);
      },
    };
  }

  async renew(sql: SqlDatabase = this.#sql): Promise<void> {
    await sql.query(
      `INSERT INTO holders VALUES (?, ?, ?, ${sql.dialect.now}) ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`,
      [this.id, sql.pidNamespace, process.pid],
    );
    this.#renewedAt = Date.now();
    this.#timer ??= setInterval(() => this.#tick(), HEARTBEAT_MS).unref();
  }

  async close(): Promise<void> {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    await this.#sql.query(`DELETE FROM holders WHERE id = ? OR NOT ${liveLeaseCondition(this.#sql)}`, [this.id]);
  }

  /** If the database was removed or replaced, the whole run is first saved in the one that is there now. */
  async #appendToCurrentDatabase(event: StoredEvent, lease: HeldLease, triesLeft = 3): Promise<boolean> {
    try {
      while (lease.generation !== this.#sql.generation) await this.#saveAgain(event, lease);
      const isStored = await this.#append(event, lease.token);
      if (!isStored && lease.generation !== this.#sql.generation) return this.#appendToCurrentDatabase(event, lease);
      lease.events?.push(event);
      return isStored;
    } catch (error) {
      if (!(error instanceof StoreReplacedError) || triesLeft === 0) throw error;
      return this.#appendToCurrentDatabase(event, lease, triesLeft - 1);
    }
  }

  async #saveAgain(next: StoredEvent, lease: HeldLease): Promise<void> {
    const { generation } = this.#sql;
    const { events, token } = lease;
    await this.renew();
    await lease.restoreFiles?.();
    const run = events?.length && (await insertRun(this.#sql, events, { token, holder: this.id, takeovers: 0 }));
    if (!run && !(await this.#wasStored(next)))
      throw new CouncilError(
        "storage",
        "The store was replaced while it was in use, and the run could not be put into the new one.",
      );
    lease.generation = generation;
  }

  async #append(event: StoredEvent, token: string): Promise<boolean> {
    const statements = insertEventsIfLeased(this.#sql, [event], token);
    const isLast = event.type === "run.finished";
    if (isLast)
      statements.push(...settleRunIfLeased(event, token), [
        "UPDATE runs SET status = ?, cost_usd = ?, holder = NULL, hold = NULL, cancel_requested = 0 WHERE id = ? AND hold = ?",
        [event.result.status, event.result.usage.total.cost_usd, event.run_id, token],
      ]);
    const [only, ...others] = statements;
    const [inserted = []] =
      only && others.length === 0 ? [await this.#sql.query(...only)] : await this.#sql.transaction(statements);
    const isStored = inserted.length === 1 || (await this.#wasStored(event));
    if (isLast) this.#leases.delete(token);
    return isStored;
  }

  /** Whether an earlier attempt stored the event, and only its acknowledgement was lost. */
  async #wasStored(event: StoredEvent): Promise<boolean> {
    const [row] = await this.#sql.query("SELECT body FROM events WHERE run_id = ? AND seq = ?", [
      event.run_id,
      event.seq,
    ]);
    return row?.body === writeEventBody(event).body;
  }

  async #release(token: string): Promise<void> {
    await this.#sql.query("UPDATE runs SET holder = NULL, hold = NULL WHERE holder = ? AND hold = ?", [this.id, token]);
    this.#unreleasedTokens.delete(token);
  }

  /** A missed heartbeat is covered by the next. A lasting outage is reported by the journal's writes. */
  async #tick(): Promise<void> {
    if (this.#isHeartbeatRunning) return;
    this.#isHeartbeatRunning = true;
    await this.#heartbeat().catch(() => {});
    this.#isHeartbeatRunning = false;
  }

  async #heartbeat(): Promise<void> {
    const leases = [...this.#leases].map(([token, lease]) => [token, { ...lease }] as const);
    if (leases.length > 0) {
      await this.renew();
      const rows = await this.#sql.query("SELECT hold, cancel_requested FROM runs WHERE holder = ?", [this.id]);
      const cancelRequested = new Map(rows.map((row) => [row.hold, row.cancel_requested === 1]));
      for (const [token, { stop, generation }] of leases) {
        // A run that is missing from a new database is not lost: its next write saves it again.
        if (!this.#leases.has(token) || generation !== this.#sql.generation) continue;
        if (!cancelRequested.has(token)) stop.abort("lost");
        else if (cancelRequested.get(token)) stop.abort("cancel");
      }
    }
    for (const token of this.#unreleasedTokens) await this.#release(token);
  }
}
