import { setTimeout as sleep } from "node:timers/promises";
import { OUTAGE_RETRY, StoreUnavailableError } from "./store.js";

export type SqlValue = string | number | null;
export type SqlRow = Record<string, SqlValue>;
export type SqlStatement = readonly [text: string, values?: readonly SqlValue[]];

/** The few phrases in which the databases differ. */
export interface SqlDialect {
  /** Epoch milliseconds by the database's clock: the one clock that leases are written and read by. */
  now: string;
  /** When the database started and could first receive a heartbeat, in the same unit. */
  upSince: string;
  /** Ends a SELECT whose rows must not change before the statement commits. */
  lockRows: string;
  /** A subquery over a JSON array of strings, given as one parameter. */
  jsonArrayItems: string;
  /** A condition on `events.body` that holds when it is not a readable event. */
  unreadableEvent: string;
  fullText: {
    /** Sets the terms of the run that `fromRuns` selects. They are the first parameter, with spaces between them. */
    upsert(fromRuns: string): string;
    /** The runs that a query finds. `where` takes the query as its parameter, and `position` orders them. */
    from: string;
    where: string;
    position: string;
    /** A query for the runs in which each of these begins a term. They hold no quotation mark or backslash. */
    toQuery(prefixes: readonly string[]): string;
  };
}

/** All that the store asks of a database. Placeholders are `?`, and integers come back as numbers. */
export interface SqlDatabase {
  query(...statement: SqlStatement): Promise<SqlRow[]>;
  /** Runs the statements in one transaction, and gives each one's rows. */
  transaction(statements: readonly SqlStatement[]): Promise<SqlRow[][]>;
  readonly dialect: SqlDialect;
  /** Identifies the namespace in which this process can look up process ids. With null, process ids are not used. */
  readonly pidNamespace: string | null;
  /** How many times the database was found removed or replaced. It is absent where that cannot go unnoticed. */
  readonly generation?: number;
  close(): Promise<void>;
}

export const isReadStatement = ([text]: SqlStatement): boolean => /^\s*(SELECT|PRAGMA)/.test(text);

/**
 * Wraps a database so that statements are retried while it is unavailable. A statement may have committed although
 * its acknowledgement was lost, so every statement sent through here must be idempotent.
 */
export function withOutageRetries(sql: SqlDatabase): SqlDatabase {
  const withRetries = async <T>(attempt: () => Promise<T>): Promise<T> => {
    for (const since = performance.now(); ; await sleep(OUTAGE_RETRY.intervalMs)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof StoreUnavailableError) || performance.now() - since > OUTAGE_RETRY.giveUpAfterMs)
          throw error;
      }
    }
  };
  return {
    dialect: sql.dialect,
    pidNamespace: sql.pidNamespace,
    close: () => sql.close(),
    query: (...statement) => withRetries(() => sql.query(...statement)),
    transaction: (statements) => withRetries(() => sql.transaction(statements)),
  };
}
