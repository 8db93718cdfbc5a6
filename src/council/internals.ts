/** What the package's own servers, batches and commands need from a council, beyond its public methods. */

import type { Settings } from "../config/settings.js";
import { eventsOfType, getStartEvent } from "../core/fold/result.js";
import type { BreakerStatus } from "../core/rules/breaker.js";
import type { RedoEstimate } from "../core/schema/choices.js";
import type { CouncilError } from "../core/schema/errors.js";
import type { Brief, Plan, Seat } from "../core/schema/plan.js";
import type { RunRequest } from "../core/schema/request.js";
import type { SecretGuard } from "../core/secrets/guard.js";
import type { ModelCatalogue } from "../providers/catalogue.js";
import type { Pricing } from "../providers/prices.js";
import type { Fetch } from "../providers/transport.js";
import { estimateRemainingCalls } from "../runtime/budget.js";
import type { Clock } from "../runtime/clock.js";
import type { RunEstimate } from "../runtime/estimate.js";
import { createClientLookup } from "../runtime/seats.js";
import type { Store } from "../store/store.js";
import { createGrader, type Grader } from "./checker.js";
import { type CouncilContext, requireStore } from "./context.js";
import { admitUnderDailyCap } from "./daily-cap.js";
import { resolveQuestionRequest } from "./follow-up.js";
import type { Job, JobOverrides } from "./job.js";
import { applyOverrides } from "./job.js";
import type { RoutedModel, SeatWithPrice } from "./models.js";
import { listSeats, lookUpPrice } from "./models.js";
import type { ModelRegistry, RequestOptions } from "./options.js";
import { planRun, planRunOrDefault, resolveRequest } from "./plan-run.js";
import type { PreparedRun } from "./prepare-job.js";
import { prepareJob } from "./prepare-job.js";
import { readRequestFiles } from "./read-files.js";
import { createEstimator } from "./topology.js";

export class CouncilInternals {
  readonly settings: Settings;
  /** The options that every run starts from. */
  readonly defaults: RunRequest;
  /** Undefined when runs are not saved. */
  readonly store: Store | undefined;
  readonly clock: Clock;
  readonly fetch: Fetch;
  /** A signal that also aborts when the council is closed. */
  readonly untilClosed: (signal?: AbortSignal) => AbortSignal;
  readonly guard: SecretGuard;
  readonly #context: CouncilContext;

  constructor(context: CouncilContext, untilClosed: (signal?: AbortSignal) => AbortSignal) {
    this.untilClosed = untilClosed;
    this.#context = context;
    this.settings = context.settings;
    this.defaults = context.defaults;
    this.store = context.store;
    this.clock = context.clock;
    this.guard = context.guard;
    this.fetch = context.transport.fetch;
  }

  /** From now on, this council's spend counts against `server.daily_max_usd`, and its checks need `server.allow_checks`. */
  beginServing(): void {
    this.#context.isServing = true;
    this.#context.dailyMaxUsd = this.settings.data.server?.daily_max_usd;
  }

  /** Reserves a prepared run's money from the daily cap, if there is one, and then calls `save`. */
  admit(run: PreparedRun, save: () => Promise<void>): Promise<void> {
    return admitUnderDailyCap(this.#context, run, save);
  }

  /** Checks a job as `start` would, but saves nothing and makes no call. */
  prepare(job: Job): Promise<PreparedRun> {
    return prepareJob(applyOverrides(this.#context, job.overrides), job);
  }

  /** Returns a function that estimates a run of this plan on any input. */
  createEstimator(
    plan: Plan,
    { overrides, isCapped }: { overrides?: JobOverrides; isCapped?: boolean } = {},
  ): Promise<(brief: Brief) => RunEstimate> {
    return createEstimator(applyOverrides(this.#context, overrides), plan, { isCapped });
  }

  /** The options with their files read, for work that must read them only once. */
  async readFiles<Options extends RequestOptions>(
    options: Options,
    signal?: AbortSignal,
  ): Promise<{ options: Options; notices: string[] }> {
    const read = await readRequestFiles(this.#context, options, { signal }).catch((error) =>
      Promise.reject(this.guard.withholdKeysFromError(error)),
    );
    return { options: read.options, notices: this.guard.withholdKeys(read.notices) };
  }

  /** Throws if the command cannot be run. */
  createGrader(request: RunRequest): Promise<Grader> {
    return createGrader(this.#context, request);
  }

  resolveRequest(options: RequestOptions): { request: RunRequest; objects: ModelRegistry } {
    return resolveRequest(this.#context, options);
  }

  /** A model's price, or the one that a spend cap would assume. Null when it has neither. */
  async lookUpPricingUnderCap(seat: Seat): Promise<Pricing | null> {
    const { pricing, assumedPricing } = await this.#context.gateways.prices.lookUp(seat, { isCapped: true });
    return pricing ?? assumedPricing ?? null;
  }

  /** The plan that a run with these options would obey. */
  async resolvePlan(options: RequestOptions, overrides?: JobOverrides): Promise<Plan> {
    const context = applyOverrides(this.#context, overrides);
    const { request, objects } = await resolveQuestionRequest(context, options);
    return planRun(context, request, objects);
  }

  /** The same, but with no model set up it plans the default ones, and `setupError` says why. */
  resolvePlanOrDefault(options: RequestOptions): Promise<{ plan: Plan; setupError: CouncilError | null }> {
    const { request, objects } = resolveRequest(this.#context, options);
    return planRunOrDefault(this.#context, request, objects);
  }

  listSeats(options: RequestOptions): Promise<{ seats: SeatWithPrice[]; warnings: string[] }> {
    return listSeats(this.#context, options);
  }

  lookUpPrice(model: RoutedModel): Promise<SeatWithPrice["price"]> {
    return lookUpPrice(this.#context, model);
  }

  /** What a redo of a run's synthesis with this chairman would cost. It makes no call. */
  async estimateRedo(run: string, chairman: NonNullable<RunRequest["chairman"]>): Promise<RedoEstimate> {
    const { outline, past, clients } = await this.prepare({ kind: "resume", run, options: { chairman } });
    const parentEvents = await requireStore(this.#context).events(getStartEvent(past).parent_run_id as string);
    const hasDeliberated = eventsOfType(parentEvents, "call.started").some(({ stage }) => stage === "synthesis");
    return estimateRemainingCalls({ outline: outline(), past, clientFor: createClientLookup(clients) }, hasDeliberated);
  }

  fetchCatalogue(gateway: string): Promise<ModelCatalogue> {
    return this.#context.gateways.catalogue(gateway);
  }

  getBreakerStatus(model: string): Promise<BreakerStatus> {
    return this.#context.breakers.position(model);
  }

  /** The text with every configured key withheld. */
  scrub(text: string): string {
    return this.guard.keys.withhold(text);
  }
}
