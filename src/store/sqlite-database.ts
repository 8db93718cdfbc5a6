/** SQLite as the store's database. It runs on another thread, so a lock or a slow disk delays only those who wait. */
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { CouncilError } from "../core/schema/errors.js";
import { isReadStatement, type SqlDatabase, type SqlDialect, type SqlRow, type SqlStatement } from "./sql.js";
import { SqliteThread, type ThreadReply } from "./sqlite-thread.js";
import { StoreReplacedError, StoreUnavailableError } from "./store.js";

export const SQLITE_DIALECT: SqlDialect = {
  now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
  upSince: "0",
  // There is one writer at a time.
  lockRows: "",
  jsonArrayItems: "SELECT value FROM json_each(?)",
  unreadableEvent:
    "CASE WHEN json_valid(body) THEN coalesce(json_extract(body, '$.type'), json_extract(body, '$.event.type')) IS NULL ELSE 1 END",
  fullText: {
    upsert: (fromRuns) => `INSERT OR REPLACE INTO run_search (rowid, terms) SELECT position, ? ${fromRuns}`,
    // In this order the index is read newest first, and only until the page is full.
    from: "run_search CROSS JOIN runs ON position = run_search.rowid",
    where: "run_search MATCH ?",
    position: "run_search.rowid",
    toQuery: (prefixes) => prefixes.map((prefix) => `"${prefix}"*`).join(" "),
  },
};

/** After this long behind another connection's lock, the store counts as unavailable. */
const LOCK_WAIT_MS = 2000;
const LOCK_RETRY_MS = 5;
/**
 * Keeps one commit, and so the wait of a read behind it, short. The runs of one commit also go on in one turn of the
 * event loop, and a health check waits behind them.
 */
const MAX_WRITES_PER_COMMIT = 48;

type Reply = ThreadReply | { status: "refused"; error: unknown };

interface PendingWrite {
  statements: readonly SqlStatement[];
  settle(reply: Reply): void;
}

export interface SqliteDatabaseOptions {
  file: string;
  /** Throws if the files may not be used. It is called before they are opened, and again after they are replaced. */
  checkFiles(): void;
  onReplaced(): void;
}

export class SqliteDatabase implements SqlDatabase {
  readonly dialect: SqlDialect = SQLITE_DIALECT;
  readonly pidNamespace: string = getPidNamespace();
  generation = 0;
  readonly #options: SqliteDatabaseOptions;
  readonly #pendingWrites: PendingWrite[] = [];
  #thread: Promise<SqliteThread> | undefined;
  #lastThreadEnded: Promise<void> = Promise.resolve();
  #isCommitting = false;
  #isClosed = false;

  constructor(options: SqliteDatabaseOptions) {
    this.#options = options;
  }

  async query(...statement: SqlStatement): Promise<SqlRow[]> {
    return (await this.transaction([statement]))[0] ?? [];
  }

  async transaction(statements: readonly SqlStatement[]): Promise<SqlRow[][]> {
    const isRead = statements.every(isReadStatement);
    const { generation } = this;
    for (const since = performance.now(); ; await sleep(LOCK_RETRY_MS)) {
      // A write that was meant for one database must not reach the one that took its place.
      if (!isRead && generation !== this.generation) throw new StoreReplacedError(this.#options.file);
      const reply = await (isRead ? this.#send(statements) : this.#queueWrite(statements));
      if (reply.status === "done") return reply.rows;
      if (reply.status === "refused") throw reply.error;
      if (reply.status === "failed") throw new CouncilError("storage", reply.message);
      if (reply.status === "locked" && performance.now() - since > LOCK_WAIT_MS)
        throw new StoreUnavailableError(reply.message);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#endThread();
    await this.#lastThreadEnded;
  }

  #queueWrite(statements: readonly SqlStatement[]): Promise<Reply> {
    return new Promise((settle) => {
      this.#pendingWrites.push({ statements, settle });
      if (!this.#isCommitting) void this.#commitPendingWrites();
    });
  }

  /** The writes that arrive during one commit make up the next. None is acknowledged before it is committed. */
  async #commitPendingWrites(): Promise<void> {
    this.#isCommitting = true;
    while (this.#pendingWrites.length > 0) {
      await nextTurn();
      await this.#commit(this.#pendingWrites.splice(0, MAX_WRITES_PER_COMMIT));
    }
    this.#isCommitting = false;
  }

  async #commit(writes: readonly PendingWrite[]): Promise<void> {
    if (writes.length === 0) return;
    const { generation } = this;
    const reply = await this.#send(writes.flatMap(({ statements }) => statements));
    for (const write of writes) {
      if (reply.status === "done") write.settle({ ...reply, rows: reply.rows.splice(0, write.statements.length) });
      else if (generation !== this.generation) write.settle({ status: "replaced" });
      // One write that cannot be made, such as a large one on a nearly full disk, must not fail the others.
      else if (reply.status === "failed" && writes.length > 1) await this.#commit([write]);
      else write.settle(reply);
    }
  }

  async #send(statements: readonly SqlStatement[]): Promise<Reply> {
    if (this.#isClosed) return { status: "failed", message: "The store was closed." };
    this.#thread ??= this.#startThread();
    const started = this.#thread;
    try {
      const thread = await started;
      const reply = await thread.send(statements);
      if (started === this.#thread && thread.hasCrashed) this.#endThread();
      if (started === this.#thread && reply.status === "replaced") this.#forgetReplacedDatabase();
      return reply;
    } catch (error) {
      if (started === this.#thread) this.#endThread();
      return { status: "refused", error };
    }
  }

  async #startThread(): Promise<SqliteThread> {
    await this.#lastThreadEnded;
    this.#options.checkFiles();
    return new SqliteThread(this.#options.file);
  }

  #forgetReplacedDatabase(): void {
    this.generation++;
    // Only the end of the thread frees all that SQLite holds of the old files.
    this.#endThread();
    for (const { settle } of this.#pendingWrites.splice(0)) settle({ status: "replaced" });
    this.#options.onReplaced();
  }

  #endThread(): void {
    if (this.#thread) this.#lastThreadEnded = this.#thread.then((thread) => thread.close()).catch(() => {});
    this.#thread = undefined;
  }
}

/** Containers that share a folder can share a host name too, but not the namespace of their process ids. */
function getPidNamespace(): string {
  const namespace = "/proc/self/ns/pid";
  return existsSync(namespace) ? `${hostname()} ${readlinkSync(namespace)}` : hostname();
}
