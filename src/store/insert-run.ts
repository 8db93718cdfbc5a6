/** The statements that add a run and its events. */

import { createHash } from "node:crypto";
import { getStartEvent } from "../core/fold/result.js";
import { keepStart } from "../core/rules/cut-text.js";
import type { StoredEvent } from "../core/schema/events.js";
import { writeEventBody } from "./event-body.js";
import type { SqlDatabase, SqlRow, SqlStatement } from "./sql.js";

interface RunOwner {
  token: string;
  /** Null leaves the run queued. */
  holder: string | null;
  /** How many times workers may take the run over. */
  takeovers: number;
}

/** Without the index, questions are searched in lower case, by their beginning. */
export function toSearchText(text: string): string {
  return keepStart(text, 2000).toLowerCase().replaceAll("\0", " ");
}

/** A search for this finds the runs of exactly this question. It is a hash in control characters, which nobody types. */
export function toExactSearchKey(question: string): string {
  const bytes = createHash("sha256").update(question).digest().subarray(0, 20);
  return String.fromCharCode(...bytes.map((byte) => 1 + (byte % 8)));
}

/**
 * Adds a run's events and their long strings, in one transaction, if this token has the run's lease. The run's row is
 * locked, so a takeover either comes first and the write is refused, or waits and then reads the events. Each event's
 * statement comes first, and returns a row if it was added.
 */
export function insertEventsIfLeased(
  { dialect }: SqlDatabase,
  events: readonly StoredEvent[],
  token: string,
): SqlStatement[] {
  const ifLeased = "FROM runs WHERE id = ? AND hold = ?";
  const lease = [events[0]?.run_id ?? null, token];
  const written = events.map((event) => ({ seq: event.seq, ...writeEventBody(event) }));
  // Every writer locks contents in the order of their digests, so that no two wait for each other.
  const contents = [...new Map(written.flatMap(({ contents }) => [...contents]))].sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    ...written.map(
      ({ seq, body }): SqlStatement => [
        `INSERT INTO events SELECT id, ?, ? ${ifLeased} ${dialect.lockRows} ON CONFLICT DO NOTHING RETURNING seq`,
        [seq, body, ...lease],
      ],
    ),
    ...contents.flatMap(([digest, json]): SqlStatement[] => [
      // Unlike DO NOTHING, this locks a row that is there, so a delete cannot take it before it is referred to.
      [
        `INSERT INTO contents SELECT ?, ? ${ifLeased}
         ON CONFLICT (digest) DO UPDATE SET body = excluded.body WHERE contents.body <> excluded.body`,
        [digest, json, ...lease],
      ],
      [`INSERT INTO run_contents SELECT id, ? ${ifLeased} ON CONFLICT DO NOTHING`, [digest, ...lease]],
    ]),
  ];
}

/**
 * Adds whatever is missing of a run, and returns its row unless the id belongs to someone else. `first_hold` never
 * changes, so it tells our own earlier try from someone else's run of the same id.
 */
export async function insertRun(
  sql: SqlDatabase,
  events: readonly StoredEvent[],
  { token, holder, takeovers }: RunOwner,
): Promise<SqlRow | undefined> {
  const { run_id, at, brief, plan, origin = "direct" } = getStartEvent(events);
  const summary = {
    question: keepStart(brief.question, 300),
    topology: plan.topology,
    tier: plan.tier,
    started_at: at,
    origin,
  };
  const status = holder ? "running" : "queued";
  const results = await sql.transaction([
    [
      `INSERT INTO runs (id, status, summary, search, first_hold, hold, holder, rescues_left)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
      [
        run_id,
        status,
        JSON.stringify(summary),
        toSearchText(brief.question) + toExactSearchKey(brief.question),
        token,
        token,
        holder,
        takeovers,
      ],
    ],
    ...insertEventsIfLeased(sql, events, token),
    ["SELECT cancel_requested FROM runs WHERE id = ? AND (first_hold = ? OR hold = ?)", [run_id, token, token]],
  ]);
  return results.at(-1)?.[0];
}
