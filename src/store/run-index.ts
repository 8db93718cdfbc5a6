/**
 * The full-text index, and which conversation each run is in. Triggers note each run that is new or has changed, and
 * whoever next reads the index brings it up to date. So a run pays almost nothing for it, and never fails because of it.
 */
import { isRedo } from "../core/rules/threads.js";
import type { Result } from "../core/schema/result.js";
import { listSearchedTexts } from "../core/search/match.js";
import { listIndexTerms } from "../core/search/terms.js";
import { readResults } from "./read-results.js";
import type { SqlDatabase, SqlStatement } from "./sql.js";
import type { ThreadLink } from "./store.js";

const RUNS_PER_COMMIT = 100;
/** Postgres takes at most 1 MB of terms for one row. */
const MAX_TERM_BYTES = 600_000;

interface RunToIndex {
  id: string;
  questionStart: string;
  /** Absent when the run is damaged. It can still be found by its id and its question. */
  result?: Result;
}

export class RunIndex {
  readonly #sql: SqlDatabase;
  #step: Promise<void> | undefined;

  constructor(sql: SqlDatabase) {
    this.#sql = sql;
  }

  /** Indexes the runs that are waiting, oldest first, for at most about `limitMs`. It throws if the store cannot be written. */
  async catchUp(limitMs = Infinity): Promise<void> {
    const [newest] = await this.#sql.query("SELECT max(id) AS id FROM unindexed_runs");
    const began = performance.now();
    // Runs that arrive meanwhile are not waited for, or a busy store would never be searched.
    const isBehind = async (): Promise<boolean> =>
      (await this.#sql.query("SELECT id FROM unindexed_runs WHERE id <= ? LIMIT 1", [newest?.id ?? 0])).length > 0;
    while (newest?.id && performance.now() - began < limitMs && (await isBehind())) {
      this.#step ??= this.#indexOldest().finally(() => {
        this.#step = undefined;
      });
      await this.#step;
    }
  }

  async listThread(runId: string): Promise<ThreadLink[]> {
    const rows = await this.#sql.query(
      `SELECT run_id, thread_id, turn_id FROM run_links
       WHERE thread_id = (SELECT thread_id FROM run_links WHERE run_id = ?) ORDER BY run_position`,
      [runId],
    );
    return rows as unknown as ThreadLink[];
  }

  async #indexOldest(): Promise<void> {
    const waiting = await this.#sql.query(
      `SELECT id, run_id, (SELECT search FROM runs WHERE runs.id = run_id) AS search
       FROM unindexed_runs ORDER BY id LIMIT ?`,
      [RUNS_PER_COMMIT],
    );
    const unwritten = new Set(waiting.map(({ run_id }) => String(run_id)));
    const results = await readResults(this.#sql, [...unwritten]);
    const statements = waiting.flatMap(({ id = null, run_id, search }): SqlStatement[] => {
      const run = { id: String(run_id), questionStart: String(search), result: results.get(String(run_id)) };
      const entry = unwritten.delete(run.id) ? this.#writeEntry(Number(id), run) : [];
      return [...entry, ["DELETE FROM unindexed_runs WHERE id = ?", [id]]];
    });
    if (statements.length > 0) await this.#sql.transaction(statements);
  }

  /** Nothing is written if another process has dealt with this note, since it may have read a later state of the run. */
  #writeEntry(noteId: number, run: RunToIndex): SqlStatement[] {
    const { lockRows, fullText } = this.#sql.dialect;
    const ifWaiting = `FROM runs WHERE id = (SELECT run_id FROM unindexed_runs WHERE id = ? ${lockRows})`;
    const inherit = (column: string): string => `coalesce((SELECT ${column} FROM run_links WHERE run_id = ?), ?, id)`;
    const parent = run.result?.parent_run_id ?? null;
    const redone = run.result && isRedo(run.result) ? parent : null;
    return [
      [
        `INSERT INTO run_links SELECT id, position, ${inherit("thread_id")}, ${inherit("turn_id")} ${ifWaiting}
         ON CONFLICT DO NOTHING`,
        [parent, parent, redone, redone, noteId],
      ],
      [fullText.upsert(ifWaiting), [collectTerms(run).join(" "), noteId]],
    ];
  }
}

/** The question comes last, since it alone can be long enough to use up the room. */
function collectTerms({ id, questionStart, result }: RunToIndex): string[] {
  const terms = new Set(listIndexTerms(questionStart, { withEndings: true }));
  const [question, ...answers] = result ? listSearchedTexts(result) : [{ text: id }];
  for (const each of [...answers, question]) for (const term of listIndexTerms(each?.text ?? "")) terms.add(term);
  let bytes = 0;
  return [...terms].filter((term) => {
    bytes += Buffer.byteLength(term) + 4;
    return bytes <= MAX_TERM_BYTES;
  });
}
