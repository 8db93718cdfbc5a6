import { withoutImageData } from "../core/rules/images.js";
import type { CouncilEvent } from "../core/schema/events.js";
import type { Result } from "../core/schema/result.js";
import { onAbort } from "./clock.js";
import { EventFeed, type FeedReadOptions } from "./event-feed.js";

/** What a handle gives to the work that it tracks. */
export interface RunSignalAndPublisher {
  /** Aborts when the run is cancelled or suspended. */
  signal: AbortSignal;
  publish(event: CouncilEvent): void;
  /** Says, before the first event is published, that those up to this `seq` happened earlier. */
  markReplayed(seq: number): void;
}

export type RunFunction<T> = (control: RunSignalAndPublisher) => Promise<T>;

/** A run under way. Await it for the result, or iterate it for the events: it is the same run either way. */
export class RunHandle<T = Result> implements PromiseLike<T>, AsyncIterable<CouncilEvent> {
  readonly result: Promise<T>;
  /** Resolves with the run's id once it has begun, and rejects if it is refused. */
  readonly started: Promise<string>;
  /**
   * The last `seq` that was only replayed from the journal. It is Infinity for a run that had already ended.
   * @internal
   */
  replayedThrough = 0;
  readonly #feed = new EventFeed();
  readonly #stop = new AbortController();

  constructor(work: RunFunction<T>, signal?: AbortSignal) {
    const unlisten = onAbort(signal, () => this.cancel());
    let begin = (_runId: string): void => {};
    const begun = new Promise<string>((resolve) => {
      begin = resolve;
    });
    this.result = work({
      signal: this.#stop.signal,
      publish: (event) => {
        begin(event.run_id);
        this.#feed.publish(withoutImageData(event));
      },
      markReplayed: (seq) => {
        this.replayedThrough = seq;
      },
    }).finally(unlisten);
    this.started = Promise.race([begun, this.result.then(() => begun)]);
    // Whichever of the three the caller uses reports the error; the others must not also.
    this.started.catch(() => {});
    this.result.then(
      () => this.#feed.end(),
      (error) => this.#feed.end({ error }),
    );
  }

  /** Stops every call in flight. The result is still given, with the status `cancelled`. */
  cancel(): void {
    this.#stop.abort();
  }

  /** Stops every call in flight, but leaves the run `interrupted`, with no last event, for another process to finish. */
  suspend(): void {
    this.#stop.abort("suspend");
  }

  /** The events from the beginning, for an observer. Leaving the loop early does not affect the run. */
  watch(signal?: AbortSignal, options?: FeedReadOptions): AsyncIterable<CouncilEvent> {
    return this.#feed.read(signal, options);
  }

  /** The events from the beginning, for the caller who waits: leaving the loop early cancels the run. */
  async *[Symbol.asyncIterator](): AsyncGenerator<CouncilEvent> {
    try {
      yield* this.#feed.read();
    } finally {
      this.cancel();
    }
  }

  // biome-ignore lint/suspicious/noThenProperty: a handle is meant to be awaited
  then<A = T, B = never>(
    onResult?: ((result: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.result.then(onResult, onError);
  }

  catch<B>(onError: (error: unknown) => B | PromiseLike<B>): Promise<T | B> {
    return this.result.catch(onError);
  }
}
