import type { Council } from "../council/council.js";
import { type Observer, requestEnded } from "../observe/observer.js";
import { dollars } from "../report/words.js";
import { DAY_MS } from "../schema/request.js";
import { Refusal } from "./refusal.js";

/**
 * The cap on one day's spend, by UTC. It opens with what the store holds for today, so a restart does
 * not reset it, and counts each request from then on. A cost that nobody knows cannot be counted.
 */
export class DailySpend {
  readonly #council: Council;
  readonly #capUsd: number;
  #day: number;
  #spentUsd = 0;
  #opened: Promise<void> | undefined;

  constructor(council: Council, capUsd: number) {
    this.#council = council;
    this.#capUsd = capUsd;
    this.#day = this.#today();
  }

  /** Must settle before the first run starts, or that run would be counted twice. */
  open(): Promise<void> {
    this.#opened ??= this.#storedToday().then((usd) => this.#add(usd));
    return this.#opened;
  }

  /** Dollars left today. It refuses when there are none. */
  async allowance(): Promise<number> {
    await this.open();
    const left = this.#left();
    if (left > 0) return left;
    throw new Refusal(
      "daily_cap",
      `This server has spent its ${dollars(this.#capUsd)} for today. Try again after midnight UTC, or raise server.daily_max_usd.`,
      Math.ceil((this.#day + DAY_MS - this.#council.context.clock.now()) / 1000),
    );
  }

  /** Runs admitted together could each spend all that was left, so past the cap each is cancelled at its next call. */
  readonly observer: Observer = (run) => ({
    event: (event) => {
      if (event.type === "call.started" && this.#left() <= 0) run.cancel();
      if (event.type === "call.retrying" || event.type === "call.finished")
        this.#add(requestEnded(event).usage?.cost_usd ?? 0);
    },
  });

  #today(): number {
    return Math.floor(this.#council.context.clock.now() / DAY_MS) * DAY_MS;
  }

  #add(usd: number): void {
    const today = this.#today();
    this.#spentUsd = (today === this.#day ? this.#spentUsd : 0) + usd;
    this.#day = today;
  }

  #left(): number {
    this.#add(0);
    return Number((this.#capUsd - this.#spentUsd).toFixed(10));
  }

  async #storedToday(): Promise<number> {
    let usd = 0;
    let before: string | undefined;
    do {
      const page = await this.#council.store.list({ limit: 200, before });
      for (const { run_id, started_at, cost_usd } of page.runs) {
        if (Date.parse(started_at) < this.#day) return usd;
        usd += cost_usd ?? (await this.#council.get(run_id)).usage.total.known_cost_usd;
      }
      before = page.next ?? undefined;
    } while (before);
    return usd;
  }
}
