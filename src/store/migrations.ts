import { CouncilError } from "../core/schema/errors.js";

export type DatabaseEngine = "sqlite" | "postgres";

const COLUMN_TYPES = {
  sqlite: { serial: "INTEGER PRIMARY KEY", id: "TEXT" },
  // A locale's collation ignores dashes, which would break the search for an id by its prefix.
  postgres: { serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", id: 'TEXT COLLATE "C"' },
};

/**
 * Each entry takes the database one version on. Append only: a released entry is never edited.
 * Text from users and models is stored inside JSON, because SQLite cuts text at NUL and Postgres rejects it.
 */
const MIGRATIONS: readonly ((engine: DatabaseEngine) => string)[] = [
  (engine) => {
    const { serial, id } = COLUMN_TYPES[engine];
    const everywhere = `
      CREATE TABLE runs (
        position ${serial},
        id ${id} NOT NULL UNIQUE,
        status TEXT NOT NULL,
        summary TEXT NOT NULL,
        search TEXT NOT NULL,
        cost_usd DOUBLE PRECISION,
        first_hold TEXT NOT NULL,
        holder TEXT,
        hold TEXT,
        cancel_requested INTEGER NOT NULL DEFAULT 0,
        rescues_left INTEGER NOT NULL
      );
      CREATE INDEX runs_by_status ON runs (status, position);
      CREATE INDEX runs_by_holder ON runs (holder) WHERE holder IS NOT NULL;
      CREATE TABLE events (
        run_id ${id} NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        seq BIGINT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run_id, seq)
      );
      CREATE TABLE holders (id TEXT PRIMARY KEY, pid_space TEXT, pid INTEGER NOT NULL, seen_at BIGINT NOT NULL);
      CREATE TABLE breakers (model TEXT PRIMARY KEY, state TEXT NOT NULL);`;
    const forWorkers = `
      CREATE TABLE decisions (position ${serial}, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
      CREATE TABLE spend (day BIGINT, spender TEXT, usd DOUBLE PRECISION NOT NULL, PRIMARY KEY (day, spender));`;
    return engine === "postgres" ? everywhere + forWorkers : everywhere;
  },
  (engine) => {
    const table = `
      CREATE TABLE IF NOT EXISTS spend_entries (
        id TEXT PRIMARY KEY,
        day BIGINT NOT NULL,
        run_id ${COLUMN_TYPES[engine].id},
        usd DOUBLE PRECISION NOT NULL,
        is_open INTEGER NOT NULL
      );
      CREATE INDEX IF NOT EXISTS spend_entries_by_day ON spend_entries (day);
      CREATE INDEX IF NOT EXISTS spend_entries_by_run ON spend_entries (run_id);
      CREATE TABLE IF NOT EXISTS unforeseen_costs (
        model TEXT NOT NULL,
        day BIGINT NOT NULL,
        usd DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (model, day)
      );`;
    // Format 1 took a day's spend from the runs themselves on SQLite, and from each process's total on Postgres.
    const startedAt = "unixepoch(CASE WHEN json_valid(summary) THEN json_extract(summary, '$.started_at') END)";
    // A run's own column is null if any call's cost was unknown.
    const knownCost = `coalesce(cost_usd, (
      SELECT CASE WHEN json_valid(body) THEN json_extract(body, '$.result.usage.total.known_cost_usd') END
      FROM events WHERE run_id = runs.id ORDER BY seq DESC LIMIT 1
    ))`;
    const earlierSpend =
      engine === "sqlite"
        ? `SELECT first_hold, coalesce(${startedAt}, 0) / 86400 * 86400000, id, ${knownCost} AS usd, 0 FROM runs WHERE usd > 0`
        : "SELECT spender || ' ' || day, day, NULL, usd, 0 FROM spend";
    return `${table} INSERT INTO spend_entries ${earlierSpend} ON CONFLICT DO NOTHING;`;
  },
  (engine) => {
    const { id } = COLUMN_TYPES[engine];
    const tables = `
      CREATE TABLE IF NOT EXISTS contents (digest ${id} PRIMARY KEY, body TEXT NOT NULL);
      CREATE TABLE IF NOT EXISTS run_contents (
        run_id ${id} NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        digest ${id} NOT NULL REFERENCES contents (digest),
        PRIMARY KEY (run_id, digest)
      );
      CREATE INDEX IF NOT EXISTS run_contents_by_digest ON run_contents (digest);`;
    // A trigger removes content with its last run, so that it goes whoever deletes the run, an earlier version included.
    const isUnused = "NOT EXISTS (SELECT 1 FROM run_contents WHERE digest = contents.digest)";
    if (engine === "sqlite")
      return `${tables}
        CREATE TRIGGER IF NOT EXISTS delete_unused_contents AFTER DELETE ON run_contents BEGIN
          DELETE FROM contents WHERE digest = OLD.digest AND ${isUnused};
        END;`;
    // The lock waits for other runs' inserts and deletes of the same content, and the next statement sees them.
    return `${tables}
      CREATE OR REPLACE FUNCTION delete_unused_contents() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
      BEGIN
        PERFORM FROM contents WHERE digest IN (SELECT digest FROM removed) ORDER BY digest FOR UPDATE;
        DELETE FROM contents WHERE digest IN (SELECT digest FROM removed) AND ${isUnused};
        RETURN NULL;
      END $$;
      DROP TRIGGER IF EXISTS delete_unused_contents ON run_contents;
      CREATE TRIGGER delete_unused_contents AFTER DELETE ON run_contents REFERENCING OLD TABLE AS removed
        FOR EACH STATEMENT EXECUTE FUNCTION delete_unused_contents();`;
  },
  (engine) => {
    const { serial, id } = COLUMN_TYPES[engine];
    const ofRun = `${id} NOT NULL REFERENCES runs (id) ON DELETE CASCADE`;
    const tables = `
      CREATE TABLE IF NOT EXISTS unindexed_runs (id ${serial}${engine === "sqlite" ? " AUTOINCREMENT" : ""}, run_id ${ofRun});
      CREATE INDEX IF NOT EXISTS unindexed_runs_by_run ON unindexed_runs (run_id);
      INSERT INTO unindexed_runs (run_id) SELECT id FROM runs ORDER BY position;
      CREATE TABLE IF NOT EXISTS run_links (
        run_id ${ofRun} PRIMARY KEY,
        run_position BIGINT NOT NULL,
        thread_id ${id} NOT NULL,
        turn_id ${id} NOT NULL
      );
      CREATE INDEX IF NOT EXISTS run_links_by_thread ON run_links (thread_id, run_position);
      CREATE TABLE IF NOT EXISTS deleted_runs (id_digest ${id} PRIMARY KEY, run_position BIGINT NOT NULL);`;
    const note = "INSERT INTO unindexed_runs (run_id) VALUES (NEW.id);";
    // Without secure-delete, the words of a deleted run would stay in the index's pages.
    if (engine === "sqlite")
      return `${tables}
        CREATE VIRTUAL TABLE IF NOT EXISTS run_search
          USING fts5 (terms, tokenize = "ascii tokenchars '+#'", detail = none, columnsize = 0);
        INSERT INTO run_search (run_search, rank) VALUES ('secure-delete', 1);
        CREATE TRIGGER IF NOT EXISTS note_new_run AFTER INSERT ON runs BEGIN ${note} END;
        CREATE TRIGGER IF NOT EXISTS note_changed_run AFTER UPDATE OF status ON runs BEGIN ${note} END;
        CREATE TRIGGER IF NOT EXISTS unindex_run AFTER DELETE ON runs BEGIN
          DELETE FROM run_search WHERE rowid = OLD.position;
        END;`;
    // The lock keeps a run from being added between the list of old runs and the trigger.
    return `LOCK TABLE runs IN SHARE ROW EXCLUSIVE MODE; ${tables}
      CREATE TABLE IF NOT EXISTS run_search (
        run_position BIGINT PRIMARY KEY REFERENCES runs (position) ON DELETE CASCADE,
        terms TSVECTOR NOT NULL
      );
      CREATE INDEX IF NOT EXISTS run_search_by_term ON run_search USING GIN (terms);
      CREATE OR REPLACE FUNCTION note_run() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
      BEGIN ${note} RETURN NULL; END $$;
      DROP TRIGGER IF EXISTS note_run ON runs;
      CREATE TRIGGER note_run AFTER INSERT OR UPDATE OF status ON runs FOR EACH ROW EXECUTE FUNCTION note_run();`;
  },
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

/** The scripts that bring a database at `version` up to date. */
export function pendingMigrations(version: number, engine: DatabaseEngine, where: string): string[] {
  if (version > SCHEMA_VERSION) {
    const elsewhere =
      engine === "sqlite" ? "LLM_COUNCIL_HOME to another folder" : "LLM_COUNCIL_DATABASE_URL to another database";
    throw new CouncilError(
      "storage",
      `${where} was written by a newer llm-council (format ${version}; this one reads up to ${SCHEMA_VERSION}). It is untouched. Upgrade llm-council, or set ${elsewhere}.`,
    );
  }
  return MIGRATIONS.slice(version).map((migration) => migration(engine));
}
