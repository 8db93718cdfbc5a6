import type { CouncilEvent } from "../core/schema/events.js";
import { onAbort } from "./clock.js";

/** How many live (unstored) events are kept for readers that have fallen behind. */
const MAX_BUFFERED_LIVE_EVENTS = 2000;

export interface FeedReadOptions {
  /** False leaves out `call.delta`, which is most of a run's events. */
  deltas?: boolean;
}

/**
 * One run's events, for any number of readers. Readers pull, so a slow one cannot delay the run. Each gets every
 * stored event. One that falls far behind loses deltas, but `call.finished` has the full text.
 */
export class EventFeed {
  #entries: { index: number; event: CouncilEvent }[] = [];
  #published = 0;
  #liveEventCount = 0;
  readonly #waiting = { forAnyEvent: [] as (() => void)[], forOtherThanDelta: [] as (() => void)[] };
  #end: { error?: unknown } | undefined;

  publish(event: CouncilEvent): void {
    this.#entries.push({ index: this.#published++, event });
    if (event.seq === undefined && ++this.#liveEventCount > 2 * MAX_BUFFERED_LIVE_EVENTS) {
      this.#entries = this.#entries.filter(
        (entry) => entry.event.seq !== undefined || this.#liveEventCount-- <= MAX_BUFFERED_LIVE_EVENTS,
      );
      this.#liveEventCount = MAX_BUFFERED_LIVE_EVENTS;
    }
    if (event.type === "call.delta") wakeAll(this.#waiting.forAnyEvent);
    else this.#wakeReaders();
  }

  end(end: { error?: unknown } = {}): void {
    this.#end = end;
    this.#wakeReaders();
  }

  #wakeReaders(): void {
    wakeAll(this.#waiting.forAnyEvent);
    wakeAll(this.#waiting.forOtherThanDelta);
  }

  async *read(signal?: AbortSignal, { deltas = true }: FeedReadOptions = {}): AsyncGenerator<CouncilEvent> {
    const waiting = deltas ? this.#waiting.forAnyEvent : this.#waiting.forOtherThanDelta;
    const stopListening = onAbort(signal, () => this.#wakeReaders());
    try {
      for (let nextIndex = 0; !signal?.aborted; ) {
        const entry = this.#firstEntryFrom(nextIndex);
        if (entry) {
          nextIndex = entry.index + 1;
          if (deltas || entry.event.type !== "call.delta") yield entry.event;
        } else if (!this.#end) await new Promise<void>((wake) => waiting.push(wake));
        else if ("error" in this.#end) throw this.#end.error;
        else return;
      }
    } finally {
      stopListening();
    }
  }

  /** The first entry at or after an index. Recent entries have no gaps, so it is usually found at once. */
  #firstEntryFrom(index: number): { index: number; event: CouncilEvent } | undefined {
    if (index >= this.#published) return undefined;
    const guess = this.#entries[this.#entries.length - (this.#published - index)];
    return guess?.index === index ? guess : this.#entries.find((entry) => entry.index >= index);
  }
}

function wakeAll(waiting: (() => void)[]): void {
  while (waiting.length > 0) waiting.shift()?.();
}
