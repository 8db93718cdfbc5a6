import { CouncilError } from "../schema/errors.js";

export interface ColumnTypes {
  /** An integer primary key that rises with each insert. */
  serial: string;
}

/**
 * Each entry takes the database one version on. Append only: a released entry is never edited.
 * Text from users and models is stored inside JSON, because SQLite cuts text at NUL and Postgres rejects it.
 */
const MIGRATIONS: readonly ((types: ColumnTypes) => string)[] = [
  ({ serial }) => `
    CREATE TABLE runs (
      position ${serial},
      id TEXT NOT NULL UNIQUE,
      status TEXT NOT NULL,
      summary TEXT NOT NULL,
      search TEXT NOT NULL,
      cost_usd DOUBLE PRECISION,
      holder TEXT,
      hold TEXT,
      cancel_requested INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_status ON runs (status, position);
    CREATE INDEX runs_by_holder ON runs (holder) WHERE holder IS NOT NULL;
    CREATE TABLE events (
      run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
      seq INTEGER NOT NULL,
      body TEXT NOT NULL,
      PRIMARY KEY (run_id, seq)
    );
    CREATE TABLE holders (id TEXT PRIMARY KEY, host TEXT NOT NULL, pid INTEGER NOT NULL, alive_until BIGINT NOT NULL);
    CREATE TABLE breakers (model TEXT PRIMARY KEY, state TEXT NOT NULL);`,
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

/** The scripts that bring a database at `version` up to date. */
export function migrationsFrom(version: number, types: ColumnTypes, where: string): string[] {
  if (version > SCHEMA_VERSION) {
    throw new CouncilError(
      "storage",
      `${where} was written by a newer llm-council (format ${version}; this one reads up to ${SCHEMA_VERSION}). It is untouched. Upgrade llm-council, or set LLM_COUNCIL_HOME to another folder.`,
    );
  }
  return MIGRATIONS.slice(version).map((migration) => migration(types));
}
