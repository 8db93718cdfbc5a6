import { messageOf } from "../schema/errors.js";
import type { CouncilEvent, EventBody, PassingBody, StoredEvent } from "../schema/events.js";
import type { Hold } from "../store/store.js";
import type { Clock } from "./clock.js";

export interface JournalOptions {
  runId: string;
  /** What is stored already. */
  past: readonly StoredEvent[];
  /** Null for a run that is not saved. */
  hold: Hold | null;
  clock: Clock;
  publish(event: CouncilEvent): void;
  /** Another process has taken the run. */
  onLost(): void;
}

/** A run's events: each is stored, then published, in one order. What is stored under a key can be recalled. */
export class Journal {
  readonly events: StoredEvent[] = [];
  /** Why saving stopped, if it did. The run goes on, because its answer has been paid for. */
  storageFault: string | null = null;
  readonly #options: JournalOptions;
  readonly #settled = new Map<string, StoredEvent>();
  #writes: Promise<void> = Promise.resolve();

  constructor(options: JournalOptions) {
    this.#options = options;
    for (const event of options.past) this.#keep(event);
  }

  /** The fact recorded under this key, or the end of the call, unless a cancel cut that call off. */
  recall(key: string): StoredEvent | undefined {
    return this.#settled.get(key);
  }

  stamp(body: EventBody): StoredEvent {
    return { ...body, ...this.#now(), seq: this.events.length + 1 };
  }

  append(body: EventBody): Promise<void> {
    const event = this.stamp(body);
    this.#keep(event);
    this.#writes = this.#writes.then(async () => {
      await this.#store(event);
      this.#options.publish(event);
    });
    return this.#writes;
  }

  publish(body: PassingBody): void {
    this.#options.publish({ ...body, ...this.#now() });
  }

  #now(): { run_id: string; at: string } {
    return { run_id: this.#options.runId, at: new Date(this.#options.clock.now()).toISOString() };
  }

  #keep(event: StoredEvent): void {
    this.events.push(event);
    if (!("key" in event) || event.type === "call.started" || event.type === "call.retrying") return;
    const isCutOff =
      event.type === "call.finished" && !event.outcome.ok && event.outcome.failure.status === "cancelled";
    if (!isCutOff) this.#settled.set(event.key, event);
  }

  async #store(event: StoredEvent): Promise<void> {
    // After one failed write nothing more is stored: a journal with a gap could not be replayed.
    if (!this.#options.hold || this.storageFault) return;
    try {
      if (!(await this.#options.hold.append(event))) this.#options.onLost();
    } catch (error) {
      this.storageFault = messageOf(error);
    }
  }
}
