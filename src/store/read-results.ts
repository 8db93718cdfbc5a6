import { foldResult } from "../core/fold/result.js";
import { type Result, resultSchema } from "../core/schema/result.js";
import { parseEventBody } from "./event-body.js";
import { readEvents } from "./read-events.js";
import type { SqlDatabase } from "./sql.js";
import { StoreUnavailableError } from "./store.js";

/** One run whose result is malformed must not stop the others from being indexed. */
const readableSchema = resultSchema
  .pick({ run_id: true, parent_run_id: true, question: true, answer: true, notices: true, disputes: true })
  .extend({ members: resultSchema.shape.members.element.pick({ name: true, answer: true }).array() });

/** These runs' results, from their last events where they have ended. A damaged or deleted run is left out. */
export async function readResults(sql: SqlDatabase, runIds: readonly string[]): Promise<Map<string, Result>> {
  const rows = await sql.query(
    `SELECT run_id, seq, body FROM runs JOIN events ON run_id = runs.id
       AND seq = (SELECT max(seq) FROM events AS own WHERE own.run_id = runs.id)
     WHERE runs.id IN (${sql.dialect.jsonArrayItems})`,
    [JSON.stringify(runIds)],
  );
  const results = new Map<string, Result>();
  for (const { run_id, seq, body } of rows) {
    const last = parseEventBody(body);
    const hasEnded = last?.event.type === "run.finished";
    try {
      const isWhole = hasEnded && Object.keys(last.references).length === 0;
      const events = isWhole ? [last.event] : await readEvents(sql, String(run_id), hasEnded ? Number(seq) - 1 : 0);
      const result = foldResult(events);
      if (readableSchema.safeParse(result).success) results.set(String(run_id), result);
    } catch (error) {
      if (error instanceof StoreUnavailableError) throw error;
    }
  }
  return results;
}
