import { randomUUID } from "node:crypto";
import { startOf } from "../fold/result.js";
import { type BreakerState, CLOSED } from "../rules/breaker.js";
import { CouncilError } from "../schema/errors.js";
import type { StoredEvent } from "../schema/events.js";
import type { RunSummary } from "../schema/result.js";
import { Holder, isAlive } from "./holder.js";
import { findRun, listRuns, searchable } from "./listing.js";
import type { Row, Sql, Statement } from "./sql.js";
import type { DecisionLog, Hold, RunPage, RunQuery, Store } from "./store.js";

interface Connection {
  sql: Sql;
  holder: Holder;
}

/** The store on any SQL database. It connects on first use. */
export class SqlStore implements Store {
  readonly decisions: DecisionLog;
  readonly #connect: () => Promise<Sql>;
  #connection: Promise<Connection> | undefined;
  readonly #breakerWrites = new Map<string, Promise<void>>();

  constructor(connect: () => Promise<Sql>, decisions: DecisionLog) {
    this.#connect = connect;
    this.decisions = decisions;
  }

  #open(): Promise<Connection> {
    this.#connection ??= this.#connect().then(
      (sql) => ({ sql, holder: new Holder(sql) }),
      (error) => {
        this.#connection = undefined;
        throw error;
      },
    );
    return this.#connection;
  }

  async #query(...statement: Statement): Promise<Row[]> {
    return (await this.#open()).sql.query(...statement);
  }

  async create(events: readonly StoredEvent[]): Promise<Hold> {
    const { holder } = await this.#open();
    const token = randomUUID();
    await this.#insert(events, { status: "running", holder, token });
    return holder.hold(startOf(events).run_id, token);
  }

  enqueue(events: readonly StoredEvent[]): Promise<void> {
    return this.#insert(events, { status: "queued", token: randomUUID() });
  }

  async #insert(events: readonly StoredEvent[], as: { status: string; holder?: Holder; token: string }): Promise<void> {
    const { run_id, at, brief, plan } = startOf(events);
    const summary = {
      question: brief.question.slice(0, 300),
      topology: plan.topology,
      tier: plan.tier,
      started_at: at,
    };
    const [inserted] = await (await this.#open()).sql.transaction([
      [
        "INSERT INTO runs (id, status, summary, search, holder, hold) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING id",
        [run_id, as.status, JSON.stringify(summary), searchable(brief.question), as.holder?.id ?? null, as.token],
      ],
      ...events.map(
        (event): Statement => [
          "INSERT INTO events SELECT id, ?, ? FROM runs WHERE id = ? AND hold = ?",
          [event.seq, JSON.stringify(event), run_id, as.token],
        ],
      ),
      ...(as.holder ? [as.holder.renewal()] : []),
    ]);
    if (inserted?.length !== 1) throw new CouncilError("conflict", `A run with the id ${run_id} exists already.`);
  }

  async take(runId: string, { force }: { force: boolean }): Promise<Hold | null> {
    const { sql, holder } = await this.#open();
    const [run] = await sql.query(
      "SELECT status, hold, host, pid, alive_until FROM runs LEFT JOIN holders ON holders.id = holder WHERE runs.id = ?",
      [runId],
    );
    const isUnfinished = run?.status === "queued" || run?.status === "running";
    if (!run || !(force ? isUnfinished || run.status === "cancelled" : isUnfinished && !isAlive(run))) return null;

    const token = randomUUID();
    const [[taken] = []] = await sql.transaction([
      [
        `UPDATE runs SET status = 'running', holder = ?, hold = ? ${force ? ", cancel_requested = 0" : ""}
         WHERE id = ? AND status = ? AND coalesce(hold, '') = ? RETURNING cancel_requested`,
        [holder.id, token, runId, run.status ?? null, run.hold ?? ""],
      ],
      holder.renewal(),
    ]);
    return taken ? holder.hold(runId, token, taken.cancel_requested === 1) : null;
  }

  async requestCancel(runId: string): Promise<void> {
    await this.#query("UPDATE runs SET cancel_requested = 1 WHERE id = ? AND status IN ('queued', 'running')", [runId]);
  }

  async find(reference: string): Promise<RunSummary> {
    return findRun((await this.#open()).sql, reference);
  }

  async list(query: RunQuery = {}): Promise<RunPage> {
    return listRuns((await this.#open()).sql, query);
  }

  async events(runId: string, afterSeq = 0): Promise<StoredEvent[]> {
    const rows = await this.#query("SELECT seq, body FROM events WHERE run_id = ? AND seq > ? ORDER BY seq", [
      runId,
      afterSeq,
    ]);
    return rows.map(({ seq, body }) => {
      try {
        const event = JSON.parse(body as string) as StoredEvent;
        if (typeof event.type !== "string") throw new TypeError("not an event");
        return event;
      } catch (cause) {
        const message = `Run ${runId} is damaged: its event ${seq} cannot be read. It is left as it is; \`llm-council delete ${runId}\` removes it.`;
        throw new CouncilError("storage", message, { cause });
      }
    });
  }

  async delete(runId: string): Promise<void> {
    await this.#query("DELETE FROM runs WHERE id = ?", [runId]);
  }

  async breaker(model: string): Promise<BreakerState> {
    const [row] = await this.#query("SELECT state FROM breakers WHERE model = ?", [model]);
    return row ? JSON.parse(row.state as string) : CLOSED;
  }

  /** Other processes are met with compare-and-swap; within this one, writers queue so as not to spin. */
  updateBreaker(model: string, change: (state: BreakerState) => BreakerState): Promise<void> {
    const swap = async (): Promise<void> => {
      const state = await this.breaker(model);
      const [before, after] = [JSON.stringify(state), JSON.stringify(change(state))];
      if (before === after) return;
      const swapped = await this.#query(
        "INSERT INTO breakers VALUES (?, ?) ON CONFLICT (model) DO UPDATE SET state = excluded.state WHERE breakers.state = ? RETURNING model",
        [model, after, before],
      );
      if (swapped.length === 0) return swap();
    };
    const write = (this.#breakerWrites.get(model) ?? Promise.resolve()).then(swap, swap);
    this.#breakerWrites.set(model, write);
    return write;
  }

  async close(): Promise<void> {
    const connection = await this.#connection?.catch(() => undefined);
    this.#connection = undefined;
    // A holder's row that cannot be removed expires by itself.
    await connection?.holder.close().catch(() => {});
    await connection?.sql.close();
  }
}
