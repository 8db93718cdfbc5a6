import { getRunOrigin } from "../core/rules/run-origin.js";
import { RUN_ORIGINS } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { RunSummary } from "../core/schema/result.js";
import { digestOf, HAS_REFERENCES_SQL } from "./event-body.js";
import { toSearchText } from "./insert-run.js";
import { isLeaseHolderAlive, leaseHolderColumns } from "./leases.js";
import { parseStoredJson } from "./parse-stored.js";
import type { SqlDatabase, SqlRow, SqlStatement, SqlValue } from "./sql.js";
import type { RunPage, RunQuery } from "./store.js";

const runSummaryColumns = (sql: SqlDatabase): string =>
  `runs.id, status, summary, cost_usd, ${leaseHolderColumns(sql)}`;
const JOIN_HOLDERS = "LEFT JOIN holders ON holders.id = runs.holder";
const FROM_RUNS_CLAUSE = `FROM runs ${JOIN_HOLDERS}`;
const IS_NEWEST_OF_THREAD = `NOT EXISTS (
  SELECT 1 FROM run_links AS own JOIN run_links AS later ON later.thread_id = own.thread_id
  WHERE own.run_id = runs.id AND later.run_position > own.run_position)`;
const DEFAULT_PAGE_SIZE = 50;

/** A summary only repeats what the journal holds, so one that cannot be read must not stand in the way of the run. */
function rowToRunSummary(sql: SqlDatabase, row: SqlRow): RunSummary {
  const status = row.status === "running" && !isLeaseHolderAlive(sql, row) ? "interrupted" : row.status;
  const summary = { run_id: row.id, status, ...parseStoredJson(row.summary), cost_usd: row.cost_usd } as RunSummary;
  return { ...summary, origin: getRunOrigin(summary) };
}

/**
 * `getRunOrigin` in SQL, so that a filtered page is still full. The summary is matched as text, since a damaged one is
 * not JSON. Quotation marks inside a question are escaped, so they cannot match.
 */
const RUN_ORIGIN_SQL = `CASE
  ${RUN_ORIGINS.map((name) => `WHEN summary LIKE '%"origin":"${name}"%' THEN '${name}'`).join(" ")}
  WHEN length(runs.id) = 23 AND substr(runs.id, 17, 1) = '-'
    AND rtrim(ltrim(runs.id, '0123456789abcdef'), '0123456789abcdef') = '-' THEN 'bulk'
  ELSE 'direct' END`;

export async function findRun(sql: SqlDatabase, reference: string): Promise<RunSummary> {
  const prefix = reference.trim().toLowerCase().replaceAll("\0", " ");
  const [first, second] =
    prefix === "last"
      ? await sql.query(`SELECT ${runSummaryColumns(sql)} ${FROM_RUNS_CLAUSE} ORDER BY position DESC LIMIT 1`)
      : (
          await sql.query(
            `SELECT ${runSummaryColumns(sql)} ${FROM_RUNS_CLAUSE} WHERE runs.id >= ? ORDER BY runs.id LIMIT 2`,
            [prefix],
          )
        ).filter(({ id }) => prefix !== "" && String(id).startsWith(prefix));
  if (!first) {
    const what = prefix === "last" ? "No run is saved yet." : `No saved run has the id "${reference}".`;
    throw new CouncilError("not_found", `${what} \`llm-council runs\` lists the saved runs.`);
  }
  if (second && first.id !== prefix) {
    throw new CouncilError(
      "invalid_request",
      `"${reference}" could be ${first.id} or ${second.id}. Give more of the id.`,
    );
  }
  return rowToRunSummary(sql, first);
}

export async function listRuns(
  sql: SqlDatabase,
  { limit = DEFAULT_PAGE_SIZE, before, search, status, origin }: RunQuery,
  { terms = [], byThread }: { terms?: readonly string[]; byThread?: boolean } = {},
): Promise<RunPage> {
  const { fullText } = sql.dialect;
  const { from, position } = terms.length > 0 ? fullText : { from: "runs", position: "position" };
  const filters: [condition: string, ...values: SqlValue[]][] = [];
  if (before) filters.push([`${position} < ?`, await findPosition(sql, before)]);
  if (byThread) filters.push([IS_NEWEST_OF_THREAD]);
  if (terms.length > 0) filters.push([fullText.where, fullText.toQuery(terms)]);
  else if (search)
    filters.push([String.raw`search LIKE ? ESCAPE '\'`, `%${toSearchText(search).replace(/[\\%_]/g, "\\$&")}%`]);
  if (origin)
    filters.push(origin === "bulk" ? [`${RUN_ORIGIN_SQL} <> ?`, "direct"] : [`${RUN_ORIGIN_SQL} = ?`, origin]);
  // The database does not know whether a lease holder is alive, so that is filtered below.
  if (status) filters.push(["status = ?", status === "interrupted" ? "running" : status]);

  // Events are numbered from 1 without a gap, so the last number is the count of those that should be readable.
  const damaged = `(SELECT coalesce(max(seq), 1) - count(*) FILTER (WHERE NOT (${sql.dialect.unreadableEvent}))
    FROM events WHERE run_id = runs.id) AS damaged`;
  const hasContents = `(SELECT count(*) FROM events WHERE run_id = runs.id AND ${HAS_REFERENCES_SQL}) AS has_contents`;
  const where = filters.length > 0 ? `WHERE ${filters.map(([condition]) => condition).join(" AND ")}` : "";
  const rows = await sql.query(
    `SELECT ${runSummaryColumns(sql)}, ${damaged}, ${hasContents} FROM ${from} ${JOIN_HOLDERS} ${where}
     ORDER BY ${position} DESC LIMIT ?`,
    [...filters.flatMap(([, ...values]) => values), limit],
  );
  const incomplete = await findRunsMissingContent(
    sql,
    rows.filter((row) => row.has_contents).map(({ id }) => String(id)),
  );
  const isDamaged = (row: SqlRow): boolean =>
    row.damaged !== 0 || incomplete.has(String(row.id)) || !parseStoredJson(row.summary);
  return {
    runs: rows
      .filter((row) => !isDamaged(row))
      .map((row) => rowToRunSummary(sql, row))
      .filter((run) => !status || run.status === status),
    damaged: rows.filter(isDamaged).map((row) => String(row.id)),
    next: rows.length === limit ? String(rows.at(-1)?.id) : null,
  };
}

/** A page's address may name a run that has since been deleted, so its place is remembered. */
export function rememberPosition(runId: string): SqlStatement {
  return [
    `INSERT INTO deleted_runs SELECT ?, position FROM runs WHERE id = ?
     ON CONFLICT (id_digest) DO UPDATE SET run_position = excluded.run_position`,
    [digestOf(runId), runId],
  ];
}

/** Nothing is older than a run that never was. */
async function findPosition(sql: SqlDatabase, runId: string): Promise<number> {
  const [run] = await sql.query("SELECT position FROM runs WHERE id = ?", [runId]);
  if (run) return Number(run.position);
  const [deleted] = await sql.query("SELECT run_position FROM deleted_runs WHERE id_digest = ?", [digestOf(runId)]);
  return Number(deleted?.run_position ?? 0);
}

/** With no ids it asks nothing, since a database of an earlier format that cannot be written has no such tables. */
async function findRunsMissingContent(sql: SqlDatabase, runIds: readonly string[]): Promise<Set<string>> {
  if (runIds.length === 0) return new Set();
  const rows = await sql.query(
    `SELECT run_id FROM run_contents WHERE run_id IN (${sql.dialect.jsonArrayItems})
     AND NOT EXISTS (SELECT 1 FROM contents WHERE digest = run_contents.digest)`,
    [JSON.stringify(runIds)],
  );
  return new Set(rows.map(({ run_id }) => String(run_id)));
}
