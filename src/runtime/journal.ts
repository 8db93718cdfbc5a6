import { getStartEvent } from "../core/fold/result.js";
import { foldUnforeseenCosts } from "../core/fold/usage.js";
import type { CouncilEvent, EventBody, LiveEventBody, StoredEvent } from "../core/schema/events.js";
import type { Result } from "../core/schema/result.js";
import type { UnsavedSpend } from "../store/store.js";
import { describeSlowStore, describeStore, OUTAGE_RETRY } from "../store/store.js";
import { type Clock, onAbort, raceAbort } from "./clock.js";
import { JournalWriter, type JournalWriterOptions } from "./journal-writer.js";
import { StoreWaits } from "./store-waits.js";

export interface JournalOptions extends Omit<JournalWriterOptions, "onUnavailable"> {
  /** The journal so far. */
  past: readonly StoredEvent[];
  /** The answer is useless unless it is saved, so the run waits for the store however long it takes. */
  waitsOutOutages: boolean;
  /** Where the store is, for notices. */
  storeLocation?: string;
  unsavedSpend?: UnsavedSpend;
  /** What requests from before an interruption may have cost, although the journal lacks them. */
  unsavedUsd?: number;
  publish(event: CouncilEvent): void;
}

/** A write gets this long even at the deadline, so that a run which used all its time is still saved. */
const LAST_WRITE_MS = 1000;
const WAIT_AFTER_CANCEL_MS = 5000;

/** A run's events: each is stored, then published, in one order. What is stored under a key can be recalled. */
export class Journal {
  readonly events: StoredEvent[] = [];
  readonly storeWaits: StoreWaits;
  /** The run's clock. */
  readonly clock: Clock;
  readonly #options: JournalOptions;
  readonly #runId: string;
  readonly #writer: JournalWriter;
  readonly #finishedByKey = new Map<string, StoredEvent>();
  /** The events that wait to be stored, and any streamed text that must not overtake them. */
  readonly #unpublished: CouncilEvent[] = [];

  constructor(options: JournalOptions) {
    const { past, lease, clock, waitsOutOutages } = options;
    const { run_id, plan } = getStartEvent(past);
    this.#options = options;
    this.#runId = run_id;
    this.storeWaits = new StoreWaits(clock, { totalMs: plan.total_ms, waitsOutOutages });
    this.clock = this.storeWaits.clock;
    const onUnavailable = (): void => (waitsOutOutages ? this.storeWaits.spendAllowance() : undefined);
    this.#writer = new JournalWriter({ ...options, onUnavailable });
    for (const event of past) this.#indexEvent(event);

    this.#unpublished.push(...past.filter(({ type }) => type !== "run.finished"));
    if (lease instanceof Promise) {
      this.storeWaits.spendAllowance();
      void this.#writer.idle().then(() => this.#publishThrough(past.length));
    } else this.#publishThrough(past.length);
  }

  /** The stage event, or the end of the call or tool call, with this key. Cancelled calls are not returned. */
  findByKey(key: string): StoredEvent | undefined {
    return this.#finishedByKey.get(key);
  }

  stamp(body: EventBody): StoredEvent {
    return { ...body, ...this.#runIdAndTime(), seq: this.events.length + 1 };
  }

  /** Resolves when the event is stored and published, or earlier if the store is too slow to be waited for. */
  append(body: EventBody): Promise<void> {
    const event = this.stamp(body);
    this.#indexEvent(event);
    this.#unpublished.push(event);
    return this.storeWaits.waitForWrite(this.#writer.write(event).then(() => this.#publishThrough(event.seq)));
  }

  /**
   * Makes sure that a resume would count the request whose start was just appended, even if the run has gone ahead of
   * its writes. False when that cannot be done before the signal aborts.
   */
  async secureReservation(usd: number, signal: AbortSignal): Promise<boolean> {
    const writer = this.#writer;
    if (usd === 0 || !this.#options.lease || !(this.storeWaits.isAhead || writer.failure)) return true;
    const isStored = writer.idle().then(() => !writer.failure && !writer.isSuperseded);
    const remove = await this.#options.unsavedSpend?.add(this.#runId, usd).catch(() => undefined);
    if (!remove) return (await raceAbort(isStored, signal)) === true;
    isStored.then((stored) => (stored ? remove() : undefined)).catch(() => {});
    return true;
  }

  /** Appends the last event and releases the lease. The result that it returns says if any of the run is not saved. */
  async finish(result: Result): Promise<Result> {
    const writer = this.#writer;
    const { storeLocation, unsavedUsd } = this.#options;
    const wasSlow = this.storeWaits.isAhead && writer.busyMs + this.#currentWriteMs() >= LAST_WRITE_MS;
    const slowNotice = `${describeStore(storeLocation)} was locked or slow, so the run went on without waiting for each write.`;
    const unforeseen_costs = foldUnforeseenCosts(this.events, result.answer !== null && result.status !== "cancelled");
    const event = this.stamp({
      type: "run.finished",
      ...(Object.keys(unforeseen_costs).length > 0 && { unforeseen_costs }),
      ...(unsavedUsd ? { unsaved_usd: unsavedUsd } : {}),
      result: wasSlow ? { ...result, notices: [...result.notices, slowNotice] } : result,
    }) as Extract<StoredEvent, { type: "run.finished" }>;

    let isWritten = false;
    const write = writer.write(event).then(() => {
      isWritten = true;
      return writer.failure ? writer.release() : undefined;
    });
    await this.#waitForLastWrites(write);

    const cause = writer.outage ?? describeSlowStore(storeLocation);
    const storage_error = writer.failure ?? (isWritten ? null : cause);
    const unsavedResult = {
      ...result,
      flags: [...result.flags, "not_saved" as const],
      notices: [...result.notices, `The rest of this run could not be saved. ${storage_error}`],
    };
    const last = storage_error ? { ...event, result: unsavedResult, storage_error } : event;
    this.#options.publish(writer.isSuperseded ? { ...last, superseded: true as const } : last);
    return last.result;
  }

  /** What to do about a missed deadline. The store comes first if the run gave up waiting for it. */
  describeDeadlineRemedy(setting: string): string {
    const { isAhead, waitedMs } = this.storeWaits;
    if (!isAhead) return `Raise ${setting}.`;
    return `${describeStore(this.#options.storeLocation)} was locked or slow, and took ${Math.round(waitedMs)} ms of the run's time. Close any program that has locked it, or raise ${setting}.`;
  }

  /** Releases the lease so that the run can be resumed. */
  release(): Promise<void> {
    return this.#waitForLastWrites(this.#writer.release());
  }

  /** The body becomes the event, without a copy, since there is one for each streamed piece. */
  publish(body: LiveEventBody): void {
    const event = Object.assign(body, this.#runIdAndTime());
    if (this.storeWaits.isAhead && this.#unpublished.length > 0) this.#unpublished.push(event);
    else this.#options.publish(event);
  }

  /** Writes that are not waited for go on, and may yet succeed. Their events are published now, as unsaved. */
  async #waitForLastWrites(last: Promise<void>): Promise<void> {
    const { clock, cancel, isUnattended, waitsOutOutages } = this.#options;
    const timeUp = new AbortController();
    const untilDeadline = this.storeWaits.deadline - LAST_WRITE_MS - clock.now();
    const limitMs = Math.min(untilDeadline, isUnattended ? Infinity : OUTAGE_RETRY.giveUpAfterMs);
    const cleanups: (() => void)[] = [];
    const stopAfter = (ms: number): void => void cleanups.push(clock.after(ms, () => timeUp.abort()));
    if (!waitsOutOutages) stopAfter(Math.max(limitMs, LAST_WRITE_MS - this.#currentWriteMs(), 0));
    const stopListening = onAbort(waitsOutOutages ? undefined : cancel, () => stopAfter(WAIT_AFTER_CANCEL_MS));
    await raceAbort(Promise.all([last, this.storeWaits.idle()]), timeUp.signal);
    for (const cleanup of [stopListening, ...cleanups]) cleanup();
    this.#publishThrough(Infinity);
  }

  #currentWriteMs(): number {
    const { busySince } = this.#writer;
    return busySince === null ? 0 : this.#options.clock.now() - busySince;
  }

  #publishThrough(seq: number): void {
    const firstWaiting = this.#unpublished.findIndex((event) => (event.seq ?? 0) > seq);
    for (const event of this.#unpublished.splice(0, firstWaiting < 0 ? Infinity : firstWaiting))
      this.#options.publish(event);
  }

  #runIdAndTime(): { run_id: string; at: string } {
    return { run_id: this.#runId, at: new Date(this.#options.clock.now()).toISOString() };
  }

  #indexEvent(event: StoredEvent): void {
    this.events.push(event);
    if (!("key" in event) || ["call.started", "call.retrying", "tool.started"].includes(event.type)) return;
    const isCutOff =
      event.type === "call.finished" && !event.outcome.ok && event.outcome.failure.status === "cancelled";
    if (!isCutOff) this.#finishedByKey.set(event.key, event);
  }
}
