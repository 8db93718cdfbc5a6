import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { CouncilError, messageOf } from "../schema/errors.js";
import { fileDecisionLog } from "./decision-log.js";
import { migrationsFrom, SCHEMA_VERSION } from "./migrations.js";
import type { Row, Sql, Statement } from "./sql.js";
import { SqlStore } from "./sql-store.js";
import type { Store } from "./store.js";

/** A store in a state folder, which several processes may share. The folder is made on first use. */
export function sqliteStore(folder: string): Store {
  return new SqlStore(() => connect(folder), fileDecisionLog(join(folder, "chairman", "decisions.jsonl")));
}

async function connect(folder: string): Promise<Sql> {
  const { DatabaseSync } = await import("@photostructure/sqlite");
  const file = join(folder, "council.db");
  const guarded = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw error instanceof CouncilError ? error : storageError(file, error);
    }
  };

  const db = guarded(() => {
    makePrivate(folder, file);
    const opened = new DatabaseSync(file, { timeout: 10_000 });
    migrate(opened, file);
    return opened;
  });
  const prepared = new Map<string, StatementSyncInstance>();
  const run = ([text, values = []]: Statement): Row[] => {
    const statement = prepared.get(text) ?? db.prepare(text);
    prepared.set(text, statement);
    return statement.all(...values) as Row[];
  };
  return {
    query: async (...statement) => guarded(() => run(statement)),
    transaction: async (statements) => guarded(() => inTransaction(db, () => statements.map(run))),
    unreadableEvent: "CASE WHEN json_valid(body) THEN json_extract(body, '$.type') IS NULL ELSE 1 END",
    close: async () => db.close(),
  };
}

function makePrivate(folder: string, file: string): void {
  if (existsSync(file)) return;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n");
  closeSync(openSync(file, "a", 0o600));
}

function migrate(db: DatabaseSyncInstance, file: string): void {
  const pending = (): string[] => {
    const { user_version } = db.prepare("PRAGMA user_version").get() as { user_version: number };
    return migrationsFrom(user_version, { serial: "INTEGER PRIMARY KEY" }, file);
  };
  const isBehind = pending().length > 0;
  // In WAL mode, NORMAL survives a killed process and spares a disk flush for each event.
  enterWalMode(db);
  db.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
  if (!isBehind) return;
  inTransaction(db, () => {
    // Asked again under the write lock: another process may have got there first.
    for (const script of pending()) db.exec(script);
    db.exec(`PRAGMA user_version = ${SCHEMA_VERSION}`);
  });
}

/** SQLite does not apply its busy timeout when two new connections race to change the journal mode. */
function enterWalMode(db: DatabaseSyncInstance, triesLeft = 200): void {
  try {
    db.exec("PRAGMA journal_mode = WAL");
  } catch (error) {
    if (triesLeft === 0 || !/locked/.test(messageOf(error))) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    enterWalMode(db, triesLeft - 1);
  }
}

function inTransaction<T>(db: DatabaseSyncInstance, work: () => T): T {
  db.exec("BEGIN IMMEDIATE");
  try {
    const value = work();
    db.exec("COMMIT");
    return value;
  } catch (error) {
    if (db.isTransaction) db.exec("ROLLBACK");
    throw error;
  }
}

function storageError(file: string, cause: unknown): CouncilError {
  const said = messageOf(cause);
  const remedy = /full|ENOSPC/i.test(said)
    ? "Free some disk space"
    : /malformed|not a database/i.test(said)
      ? "It is damaged and was left as it is: move it aside"
      : "Make its folder writable";
  const message = `Cannot use ${file}: ${said}. ${remedy}, set LLM_COUNCIL_HOME to another folder, or ask with --no-save.`;
  return new CouncilError("storage", message, { cause });
}
