/** The real store's SQL on an in-memory SQLite, with locks and removals that follow a virtual clock. */
import { isReadStatement } from "../../src/store/sql.js";
import { SqlStore } from "../../src/store/sql-store.js";
import { SqliteConnection } from "../../src/store/sqlite-connection.js";
import { SQLITE_DIALECT } from "../../src/store/sqlite-database.js";
import { StoreUnavailableError } from "../../src/store/store.js";

export const never = () => new Promise<never>(() => {});

const LOCK_WAIT_MS = 5000;

export class SimulatedDatabase {
  readonly #connection = new SqliteConnection(":memory:", { isImmutable: false });
  generation = 0;
  lockedUntil = 0;
  /** The reservations that are kept beside the database, and the chairman's decision log. */
  unsaved = new Set<{ runId: string; usd: number }>();
  logged = [];

  /** As if the state folder were removed. */
  vanish() {
    this.#connection.execute(
      ["runs", "breakers", "holders", "spend_entries", "unforeseen_costs"].map((table) => [`DELETE FROM ${table}`]),
    );
    this.unsaved.clear();
    this.generation++;
  }

  /** What the daily cap counts as spent or reserved. */
  readLedgerUsd() {
    return Number(this.#connection.execute([["SELECT sum(usd) AS usd FROM spend_entries"]])[0][0].usd);
  }

  reset() {
    this.vanish();
    this.lockedUntil = 0;
    this.logged = [];
  }

  /** One process's store. Once `isDead` is true, nothing that it asks for happens. */
  open(clock, isDead = () => false) {
    const database = this;
    const transaction = async (statements) => {
      const lockedMs = () => (statements.every(isReadStatement) ? 0 : this.lockedUntil - clock.now());
      // Only the journal retries on the virtual clock, so only its writes are failed. The others wait.
      const givesUp = lockedMs() > LOCK_WAIT_MS && statements[0][0].startsWith("INSERT INTO events");
      if (lockedMs() > 0) await new Promise((wake) => clock.after(givesUp ? LOCK_WAIT_MS : lockedMs(), wake));
      if (isDead()) return never();
      if (givesUp) throw new StoreUnavailableError("The database is locked.");
      return this.#connection.execute(statements);
    };
    return new (class extends SqlStore {
      location = "the simulated store";
      decisions = { append: async (line) => void database.logged.push(line) } as never;
      unsavedSpend = {
        async add(runId, usd) {
          const entry = { runId, usd };
          database.unsaved.add(entry);
          return async () => void database.unsaved.delete(entry);
        },
        sum: async (runId) =>
          [...database.unsaved].reduce((sum, entry) => sum + (entry.runId === runId ? entry.usd : 0), 0),
        async snapshot(runId) {
          const entries = [...database.unsaved].filter((entry) => entry.runId === runId);
          return async () => {
            for (const entry of entries) database.unsaved.add(entry);
          };
        },
      } as never;
      async connect() {
        return {
          dialect: SQLITE_DIALECT,
          pidNamespace: null,
          get generation() {
            return database.generation;
          },
          transaction,
          query: async (...statement) => (await transaction([statement]))[0],
          close: async () => {},
        };
      }
    })();
  }
}
