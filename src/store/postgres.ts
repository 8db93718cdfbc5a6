/** Postgres as the store's database. This file and the driver are loaded only when one is used. */
import { Socket } from "node:net";
import pg from "pg";
import { CouncilError } from "../core/schema/errors.js";
import { pendingMigrations, SCHEMA_VERSION } from "./migrations.js";
import { type PostgresAddress, QUERY_TIMEOUT_MS } from "./postgres-address.js";
import type { SqlDatabase, SqlDialect, SqlRow, SqlStatement } from "./sql.js";

/** Our tables have common names, and the database may hold someone else's. */
const POSTGRES_SCHEMA = "llm_council";
const MAX_CONNECTIONS = 10;
const DEADLOCK_CODE = "40P01";
const MAX_DEADLOCK_ATTEMPTS = 3;

const epochMillisecondsSql = (time: string): string => `CAST(extract(epoch FROM ${time}) * 1000 AS BIGINT)`;

const POSTGRES_DIALECT: SqlDialect = {
  now: epochMillisecondsSql("statement_timestamp()"),
  upSince: epochMillisecondsSql("pg_postmaster_start_time()"),
  lockRows: "FOR NO KEY UPDATE",
  jsonArrayItems: "SELECT json_array_elements_text(CAST(? AS json))",
  // Before version 16, Postgres cannot test whether text is JSON, so a listing checks it with a pattern.
  unreadableEvent: `body NOT LIKE '{%"type":%}'`,
  fullText: {
    upsert: (fromRuns) =>
      `INSERT INTO run_search SELECT position, array_to_tsvector(string_to_array(?, ' ')) ${fromRuns}
       ON CONFLICT (run_position) DO UPDATE SET terms = excluded.terms`,
    from: "runs",
    // As a join, the planner would take a rare word for a common one, and read every run in order.
    where: "position = ANY (ARRAY (SELECT run_position FROM run_search WHERE terms @@ CAST(? AS tsquery)))",
    position: "position",
    toQuery: (prefixes) => prefixes.map((prefix) => `'${prefix}':*`).join(" & "),
  },
};

/** `disconnect` closes every connection at once, whatever it is waiting for. */
export async function connectPostgres(address: PostgresAddress, disconnect: AbortSignal): Promise<SqlDatabase> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    ...address.config(POSTGRES_SCHEMA),
    types,
    max: MAX_CONNECTIONS,
    allowExitOnIdle: true,
    stream: () => new Socket({ signal: disconnect }),
  });
  // A connection that breaks between statements emits an error, which with no listener would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const withClient = async <T>(work: (client: pg.PoolClient) => Promise<T>, attempt = 1): Promise<T> => {
    if (pool.ending) throw new CouncilError("storage", "The store was closed.");
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      const value = await work(client);
      client.release();
      return value;
    } catch (error) {
      // Closing the connection rolls back whatever it had begun.
      client?.release(true);
      // Postgres ends one side of a deadlock, as with someone's LOCK TABLE. That side has written nothing.
      if ((error as pg.DatabaseError).code === DEADLOCK_CODE && attempt < MAX_DEADLOCK_ATTEMPTS)
        return withClient(work, attempt + 1);
      throw address.toStorageError(error);
    }
  };

  await withClient((client) => migrate(client, address.name)).catch(async (error) => {
    await pool.end();
    throw error;
  });
  return {
    query: (...statement) => withClient((client) => runStatement(client, statement)),
    transaction: (statements) =>
      withClient(async (client) => {
        const results: SqlRow[][] = [];
        // A statement that follows a wait for a lock must see what the lock's holder committed.
        await runStatement(client, ["BEGIN ISOLATION LEVEL READ COMMITTED"]);
        for (const statement of statements) results.push(await runStatement(client, statement));
        await runStatement(client, ["COMMIT"]);
        return results;
      }),
    dialect: POSTGRES_DIALECT,
    // Machines and containers can share a host name, so only the lease shows which process is alive.
    pidNamespace: null,
    close: () => pool.end(),
  };
}

async function runStatement(client: pg.PoolClient, [text, values = []]: SqlStatement): Promise<SqlRow[]> {
  let count = 0;
  const query = {
    text: text.replaceAll("?", () => `$${++count}`),
    // Stored text is inside JSON. A NUL in what is only looked up should find nothing, and not be an error.
    values: values.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value)),
    query_timeout: QUERY_TIMEOUT_MS,
  };
  return (await client.query(query)).rows;
}

async function migrate(client: pg.PoolClient, name: string): Promise<void> {
  const pending = async (): Promise<string[]> => {
    const { rowCount } = await client.query("SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'", [
      POSTGRES_SCHEMA,
    ]);
    const version = rowCount ? (await client.query("SELECT version FROM format")).rows[0]?.version : 0;
    return pendingMigrations(version ?? 0, "postgres", name);
  };
  if ((await pending()).length === 0) return;

  const [{ server_encoding }] = (await client.query("SHOW server_encoding")).rows;
  if (!["UTF8", "SQL_ASCII"].includes(server_encoding)) {
    const message = `${name} is encoded in ${server_encoding}, which cannot hold every answer. Use a database made with ENCODING 'UTF8'.`;
    throw new CouncilError("storage", message);
  }
  // The lock is taken before the transaction, so that at any isolation level it sees the work of whoever came first.
  await client.query("SELECT pg_advisory_lock(hashtext($1))", [POSTGRES_SCHEMA]);
  await client.query("BEGIN");
  const scripts = await pending();
  if (scripts.length > 0) {
    await client.query(`
      CREATE SCHEMA IF NOT EXISTS ${POSTGRES_SCHEMA};
      CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL);
      ${scripts.join("\n")}
      DELETE FROM format;
      INSERT INTO format VALUES (${SCHEMA_VERSION})`);
  }
  await client.query("COMMIT");
  await client.query("SELECT pg_advisory_unlock(hashtext($1))", [POSTGRES_SCHEMA]);
}
