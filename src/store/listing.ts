import { CouncilError } from "../schema/errors.js";
import type { RunStatus, RunSummary } from "../schema/result.js";
import { isAlive } from "./holder.js";
import type { Row, Sql, Value } from "./sql.js";
import type { RunPage, RunQuery } from "./store.js";

const COLUMNS = "runs.id, status, summary, cost_usd, host, pid, alive_until";
const FROM = "FROM runs LEFT JOIN holders ON holders.id = runs.holder";
const DEFAULT_PAGE = 50;

/** Questions are searched in lower case, by their beginning. */
export function searchable(text: string): string {
  return text.slice(0, 2000).toLowerCase().replaceAll("\0", " ");
}

function summaryOf(row: Row): RunSummary {
  const status = row.status === "running" && !isAlive(row) ? "interrupted" : (row.status as RunStatus);
  return { run_id: row.id, status, ...JSON.parse(row.summary as string), cost_usd: row.cost_usd };
}

export async function findRun(sql: Sql, reference: string): Promise<RunSummary> {
  const prefix = reference.trim().toLowerCase().replaceAll("\0", " ");
  const [first, second] =
    prefix === "last"
      ? await sql.query(`SELECT ${COLUMNS} ${FROM} ORDER BY position DESC LIMIT 1`)
      : (await sql.query(`SELECT ${COLUMNS} ${FROM} WHERE runs.id >= ? ORDER BY runs.id LIMIT 2`, [prefix])).filter(
          ({ id }) => prefix !== "" && String(id).startsWith(prefix),
        );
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
  return summaryOf(first);
}

export async function listRuns(sql: Sql, { limit = DEFAULT_PAGE, before, search, status }: RunQuery): Promise<RunPage> {
  const filters: [condition: string, value: Value][] = [];
  if (before) filters.push(["position < (SELECT position FROM runs WHERE id = ?)", before]);
  if (search)
    filters.push([String.raw`search LIKE ? ESCAPE '\'`, `%${searchable(search).replace(/[\\%_]/g, "\\$&")}%`]);
  // Whether a run's holder lives is not in the database, so that is filtered below.
  if (status) filters.push(["status = ?", status === "interrupted" ? "running" : status]);

  const damaged = `(SELECT count(*) FROM events WHERE run_id = runs.id AND ${sql.unreadableEvent}) AS damaged`;
  const where = filters.length > 0 ? `WHERE ${filters.map(([condition]) => condition).join(" AND ")}` : "";
  const rows = await sql.query(`SELECT ${COLUMNS}, ${damaged} ${FROM} ${where} ORDER BY position DESC LIMIT ?`, [
    ...filters.map(([, value]) => value),
    limit,
  ]);
  return {
    runs: rows
      .filter((row) => !row.damaged)
      .map(summaryOf)
      .filter((run) => !status || run.status === status),
    damaged: rows.filter((row) => row.damaged).map((row) => String(row.id)),
    next: rows.length === limit ? String(rows.at(-1)?.id) : null,
  };
}
