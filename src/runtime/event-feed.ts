import type { CouncilEvent } from "../core/schema/events.js";
import { onAbort } from "./clock.js";

/** How many live (unstored) events are kept for readers that have fallen behind. */
const MAX_BUFFERED_LIVE_EVENTS = 2000;

/**
 * One run's events, for any number of readers. Readers pull, so a slow one cannot delay the run. Each gets every
 * stored event. One that falls far behind loses deltas, but `call.finished` has the full text.
 */
export class EventFeed {
  #entries: { index: number; event: CouncilEvent }[] = [];
  #published = 0;
  #liveEventCount = 0;
  #wake: (() => void)[] = [];
  #end: { error?: unknown } | undefined;

  publish(event: CouncilEvent): void {
    this.#entries.push({ index: this.#published++, event });
    if (event.seq === undefined && ++this.#liveEventCount > 2 * MAX_BUFFERED_LIVE_EVENTS) {
      this.#entries = this.#entries.filter(
        (entry) => entry.event.seq !== undefined || this.#liveEventCount-- <= MAX_BUFFERED_LIVE_EVENTS,
      );
      this.#liveEventCount = MAX_BUFFERED_LIVE_EVENTS;
    }
    this.#wakeReaders();
  }

  end(end: { error?: unknown } = {}): void {
    this.#end = end;
    this.#wakeReaders();
  }

  #wakeReaders(): void {
    for (const wake of this.#wake.splice(0)) wake();
  }

  async *read(signal?: AbortSignal): AsyncGenerator<CouncilEvent> {
    const stopListening = onAbort(signal, () => this.#wakeReaders());
    try {
      for (let nextIndex = 0; !signal?.aborted; ) {
        const entry = this.#firstEntryFrom(nextIndex);
        if (entry) {
          nextIndex = entry.index + 1;
          yield entry.event;
        } else if (!this.#end) await new Promise<void>((wake) => this.#wake.push(wake));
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
