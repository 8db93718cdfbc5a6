import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { StoredEvent } from "../schema/events.js";
import type { Row, Sql, Statement } from "./sql.js";
import type { Hold } from "./store.js";

const BEAT_MS = 1000;
export const LEASE_MS = 8000;

/** Whether the process in a row of `holders` still runs. On its own machine we need not wait out its lease. */
export function isAlive({ alive_until, host, pid }: Row): boolean {
  if (Number(alive_until) < Date.now()) return false;
  if (host !== hostname()) return true;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/**
 * This process as a holder of runs. One heartbeat covers all its runs. The lease only tells others
 * when to step in; what keeps two writers apart is the token that each write is checked against.
 */
export class Holder {
  readonly id: string = randomUUID();
  readonly #sql: Sql;
  readonly #holds = new Map<string, AbortController>();
  #timer: NodeJS.Timeout | undefined;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Belongs in every transaction that gives this holder a run. */
  renewal(): Statement {
    return [
      "INSERT INTO holders VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until",
      [this.id, hostname(), process.pid, Date.now() + LEASE_MS],
    ];
  }

  hold(runId: string, token: string, cancelRequested = false): Hold {
    const stop = new AbortController();
    if (cancelRequested) stop.abort("cancel");
    this.#holds.set(token, stop);
    // A missed beat is made up by the next, and a database that stays away shows in the journal's writes.
    this.#timer ??= setInterval(() => this.#beat().catch(() => {}), BEAT_MS).unref();
    return {
      signal: stop.signal,
      append: async (event) => {
        const isLast = event.type === "run.finished";
        if (isLast) this.#holds.delete(token);
        const [held] = await this.#sql.transaction(fencedWrite(event, token));
        return held?.length === 1;
      },
      release: async () => {
        this.#holds.delete(token);
        await this.#sql.query("UPDATE runs SET holder = NULL, hold = NULL WHERE id = ? AND hold = ?", [runId, token]);
      },
    };
  }

  async #beat(): Promise<void> {
    const holds = [...this.#holds];
    if (holds.length === 0) return;
    const [, rows = []] = await this.#sql.transaction([
      this.renewal(),
      ["SELECT hold, cancel_requested FROM runs WHERE holder = ?", [this.id]],
    ]);
    const cancelRequested = new Map(rows.map((row) => [row.hold, row.cancel_requested === 1]));
    for (const [token, stop] of holds) {
      if (!this.#holds.has(token)) continue;
      if (!cancelRequested.has(token)) stop.abort("lost");
      else if (cancelRequested.get(token)) stop.abort("cancel");
    }
  }

  async close(): Promise<void> {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    await this.#sql.query("DELETE FROM holders WHERE id = ? OR alive_until < ?", [this.id, Date.now() - LEASE_MS]);
  }
}

function fencedWrite(event: StoredEvent, token: string): Statement[] {
  const held = [event.run_id, token];
  const insert: Statement = [
    "INSERT INTO events SELECT id, ?, ? FROM runs WHERE id = ? AND hold = ? RETURNING seq",
    [event.seq, JSON.stringify(event), ...held],
  ];
  if (event.type !== "run.finished") return [insert];
  const { status, usage } = event.result;
  const finish =
    "UPDATE runs SET status = ?, cost_usd = ?, holder = NULL, hold = NULL, cancel_requested = 0 WHERE id = ? AND hold = ?";
  return [insert, [finish, [status, usage.total.cost_usd, ...held]]];
}
