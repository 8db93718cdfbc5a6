/** The listings that need the index: a search, and one row for each conversation. */
import { getErrorMessage } from "../core/schema/errors.js";
import type { RunSummary } from "../core/schema/result.js";
import { findMatch, listSearchedTexts } from "../core/search/match.js";
import { listQueryTerms } from "../core/search/terms.js";
import { listRuns } from "./listing.js";
import { parseStoredJson } from "./parse-stored.js";
import { readResults } from "./read-results.js";
import type { RunIndex } from "./run-index.js";
import type { SqlDatabase } from "./sql.js";
import type { RunPage, RunQuery } from "./store.js";

/** Until a large backlog is indexed, its runs are listed one by one. Only a search waits for all of it. */
export const BRIEF_INDEXING_MS = 2000;

export async function searchRuns(sql: SqlDatabase, index: RunIndex, query: RunQuery): Promise<RunPage> {
  const terms = query.search && !query.literal ? listQueryTerms(query.search) : [];
  const byThread = query.threads && !query.search && !query.status;
  if (terms.length === 0 && !byThread) return listRuns(sql, query);
  try {
    await index.catchUp(byThread ? BRIEF_INDEXING_MS : Infinity);
  } catch (error) {
    const effect = byThread ? "each run is listed by itself" : "only the starts of questions were searched";
    const notice = `The index could not be brought up to date, so ${effect}. ${getErrorMessage(error)}`;
    return { ...(await listRuns(sql, query)), notice };
  }
  const page = await listRuns(sql, query, { terms, byThread });
  return { ...page, runs: await (byThread ? addThreads(sql, page.runs) : addMatches(sql, page.runs, terms)) };
}

async function addMatches(sql: SqlDatabase, runs: RunSummary[], terms: string[]): Promise<RunSummary[]> {
  const results = await readResults(
    sql,
    runs.map(({ run_id }) => run_id),
  );
  return runs.map((run) => {
    const result = results.get(run.run_id);
    const match = result && findMatch(listSearchedTexts(result), terms);
    return match ? { ...run, match } : run;
  });
}

async function addThreads(sql: SqlDatabase, runs: RunSummary[]): Promise<RunSummary[]> {
  const rows = await sql.query(
    `SELECT totals.*, summary FROM (
       SELECT listed.run_id, listed.thread_id, count(DISTINCT each_run.turn_id) AS turns, min(position) AS first_position,
         CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END AS cost_usd
       FROM run_links AS listed JOIN run_links AS each_run ON each_run.thread_id = listed.thread_id
         JOIN runs ON runs.id = each_run.run_id
       WHERE listed.run_id IN (${sql.dialect.jsonArrayItems}) GROUP BY listed.run_id, listed.thread_id
     ) AS totals JOIN runs ON position = first_position`,
    [JSON.stringify(runs.map(({ run_id }) => run_id))],
  );
  return runs.map((run) => {
    const row = rows.find(({ run_id }) => run_id === run.run_id);
    if (!row) return run;
    const { question = run.question } = parseStoredJson<Partial<RunSummary>>(row.summary) ?? {};
    const cost_usd = row.cost_usd as number | null;
    return { ...run, thread: { thread_id: String(row.thread_id), question, turns: Number(row.turns), cost_usd } };
  });
}
