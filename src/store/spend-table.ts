/**
 * The ledger of the daily cap, which every process on a store shares. An open entry is a reservation, and a closed one
 * is spend. Entries outlive their runs, so deleting a run does not reset the day.
 */

import { randomUUID } from "node:crypto";
import { foldUsage } from "../core/fold/usage.js";
import { costAgainstCap } from "../core/fold/usage-sum.js";
import type { EventOfType, StoredEvent } from "../core/schema/events.js";
import { DAY_MS } from "../core/schema/request.js";
import { parseEventBody } from "./event-body.js";
import { rememberPosition } from "./listing.js";
import type { SqlDatabase, SqlStatement } from "./sql.js";
import type { DailyLedger, DailyReservation, DailyReservationRequest, RunSpend } from "./store.js";

export const startOfUtcDay = (epochMs: number): number => Math.floor(epochMs / DAY_MS) * DAY_MS;

/** Postgres cannot infer the type of a parameter in arithmetic. */
const USD = "CAST(? AS DOUBLE PRECISION)";
const RECENT_DAYS = 7;

/** The day's total as this process last saw it, so that removing the store under a server does not reset the day. */
interface RememberedDay {
  id: string;
  day: number;
  usd: number;
}

export function createDailyLedger(connect: () => Promise<SqlDatabase>): DailyLedger {
  const memory: RememberedDay = { id: randomUUID(), day: 0, usd: 0 };
  return {
    reserve: async (request) => reserve(await connect(), request, memory),

    async readSpentUsd(day): Promise<number> {
      const sql = await connect();
      const [row] = await sql.query("SELECT sum(usd) AS usd FROM spend_entries WHERE day = ? AND is_open = 0", [day]);
      return Number(row?.usd ?? 0);
    },

    async readUnforeseenCosts(day): Promise<Map<string, number>> {
      const rows = await (await connect()).query(
        "SELECT model, max(usd) AS usd FROM unforeseen_costs WHERE day > ? GROUP BY model",
        [day - RECENT_DAYS * DAY_MS],
      );
      return new Map(rows.map(({ model, usd }) => [JSON.parse(String(model)), Number(usd)]));
    },

    async readRun(runId, day): Promise<RunSpend> {
      const [row] = await (await connect()).query(
        `SELECT sum(CASE WHEN is_open = 0 THEN usd END) AS spent, sum(CASE WHEN day = ? AND is_open = 1 THEN usd END) AS reserved
         FROM spend_entries WHERE run_id = ?`,
        [day, runId],
      );
      const { spent, reserved } = row as Record<string, number | null>;
      return { spentUsd: spent ?? 0, reservedUsd: reserved ?? null };
    },
  };
}

async function reserve(
  sql: SqlDatabase,
  { day, capUsd, runId, minUsd, maxUsd }: DailyReservationRequest,
  memory: RememberedDay,
): Promise<DailyReservation | null> {
  const id = randomUUID();
  const [, , , [entry] = [], [total] = []] = await sql.transaction([
    // Writing this row makes the day's reservations take turns.
    ["INSERT INTO spend_entries VALUES (?, ?, NULL, 0, 0) ON CONFLICT (id) DO UPDATE SET usd = 0", [`day ${day}`, day]],
    // The first of these on a day enters nothing, and the rest conflict with it, unless the database is a new one.
    [
      "INSERT INTO spend_entries VALUES (?, ?, NULL, ?, 0) ON CONFLICT (id) DO NOTHING",
      [`${memory.id} ${day}`, day, memory.day === day ? memory.usd : 0],
    ],
    [
      `INSERT INTO spend_entries
       SELECT ?, ?, ?, CASE WHEN free < ${USD} THEN free ELSE ${USD} END, 1
       FROM (SELECT ${USD} - sum(usd) AS free FROM spend_entries WHERE day = ?) AS today
       WHERE free >= ${USD} AND free > 1e-9 ON CONFLICT (id) DO NOTHING`,
      [id, day, runId, maxUsd, maxUsd, capUsd, day, minUsd],
    ],
    ["SELECT usd FROM spend_entries WHERE id = ?", [id]],
    ["SELECT sum(usd) AS usd FROM spend_entries WHERE day = ?", [day]],
  ]);
  Object.assign(memory, { day, usd: Number(total?.usd) });
  if (!entry) return null;
  return {
    usd: Number(entry.usd),
    settle: async (usd) => {
      await sql.query("UPDATE spend_entries SET usd = ?, is_open = 0, run_id = NULL WHERE id = ?", [usd, id]);
    },
  };
}

/**
 * Replaces a run's reservations with what it has spent and is not yet entered, if this token has its lease. The spend
 * belongs to the day on which the run was last admitted. A run that never ends keeps its reservation.
 */
export function settleRunIfLeased(event: EventOfType<"run.finished">, token: string): SqlStatement[] {
  const { run_id, at, result, unforeseen_costs = {}, unsaved_usd = 0 } = event;
  const today = startOfUtcDay(Date.parse(at));
  const usd = costAgainstCap(result.usage.total) + unsaved_usd;
  const isLeased = "EXISTS (SELECT 1 FROM runs WHERE id = ? AND hold = ?)";
  return [
    [
      `INSERT INTO spend_entries
       SELECT ?, coalesce(admitted, ?), ?, CASE WHEN unrecorded > 0 THEN unrecorded ELSE 0 END, 0 FROM (
         SELECT max(CASE WHEN is_open = 1 THEN day END) AS admitted,
                ${USD} - coalesce(sum(CASE WHEN is_open = 0 THEN usd END), 0) AS unrecorded
         FROM spend_entries WHERE run_id = ?
       ) AS entries WHERE (unrecorded > 0 OR admitted IS NOT NULL) AND ${isLeased}`,
      [token, today, run_id, usd, run_id, run_id, token],
    ],
    [`DELETE FROM spend_entries WHERE run_id = ? AND is_open = 1 AND ${isLeased}`, [run_id, run_id, token]],
    ...Object.entries(unforeseen_costs).map(
      ([model, cost]): SqlStatement => [
        `INSERT INTO unforeseen_costs VALUES (?, ?, ?)
       ON CONFLICT (model, day) DO UPDATE SET usd = excluded.usd WHERE excluded.usd > unforeseen_costs.usd`,
        [JSON.stringify(model), today, cost],
      ],
    ),
  ];
}

/**
 * Deletes a run, and replaces its reservation with what it has spent. `readUnsavedUsd` gives the part that its journal
 * lacks, or null if that cannot be known. Its entries lose its id, which a new run may use again.
 */
export async function deleteRunAndSettle(
  sql: SqlDatabase,
  runId: string,
  readUnsavedUsd: () => Promise<number | null>,
): Promise<void> {
  const isOpen = "run_id = ? AND is_open = 1";
  const [, rows = [], [open] = [], [closed] = []] = await sql.transaction([
    [`SELECT id FROM runs WHERE id = ? ${sql.dialect.lockRows}`, [runId]],
    [
      `SELECT body FROM events WHERE run_id = ? AND EXISTS (SELECT 1 FROM spend_entries WHERE ${isOpen}) ORDER BY seq`,
      [runId, runId],
    ],
    [`SELECT id FROM spend_entries WHERE ${isOpen} ORDER BY day DESC`, [runId]],
    ["SELECT sum(usd) AS usd FROM spend_entries WHERE run_id = ? AND is_open = 0", [runId]],
    rememberPosition(runId),
    ["DELETE FROM runs WHERE id = ?", [runId]],
    ["UPDATE spend_entries SET run_id = NULL WHERE run_id = ?", [runId]],
  ]);
  const events = rows.map(({ body }) => parseEventBody(body)?.event);
  // A damaged journal shows nothing, so its reservation stays.
  if (!open || !events.every((event): event is StoredEvent => event !== undefined)) return;
  const unsavedUsd = await readUnsavedUsd();
  if (unsavedUsd === null) return;
  const usd = Math.max(0, costAgainstCap(foldUsage(events).total) + unsavedUsd - Number(closed?.usd ?? 0));
  await sql.query("UPDATE spend_entries SET usd = ?, is_open = 0 WHERE id = ?", [usd, String(open.id)]);
}
