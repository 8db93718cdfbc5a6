/** Turns the seats that the user wrote into seats that a run can call. */

import { canonicalModelId } from "../core/rules/fallback.js";
import { responseLabelAt } from "../core/rules/labels.js";
import { seededShuffle } from "../core/rules/random.js";
import { LIMITS, type Tier } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { FallbackCandidate, Member, Seat } from "../core/schema/plan.js";
import type { RunRequest, SeatSpec } from "../core/schema/request.js";
import { chooseTierEffort } from "./capabilities.js";
import { DEFAULT_TIERS, getDefaultModels, getLocalModelPool, routesToHostedGateway, toSeatSpec } from "./pools.js";
import { isGatewayUsable, routeModel, type SdkModelsById } from "./routing.js";
import { getChosenEffort } from "./seat-setting.js";
import type { Settings } from "./settings.js";

export interface Timeouts {
  total: number;
  per_model: number;
  chairman: number;
}

/** Models on the user's own machine are this much slower than the hosted ones that the tiers are timed for. */
const LOCAL_MODEL_TIMEOUT_FACTOR = 5;
const AGGREGATOR_ORDER: readonly Tier[] = ["frontier", "reasoning", "high", "balanced", "quick"];

export class SeatResolver {
  readonly timeouts: Timeouts;
  /** True when some gateway's concurrency limit is lower than its number of members. */
  readonly hasQueuedMembers: boolean;
  readonly #settings: Settings;
  readonly #tier: Tier;
  readonly #objects: SdkModelsById;

  constructor(settings: Settings, tier: Tier, pool: readonly SeatSpec[], objects: SdkModelsById) {
    this.#settings = settings;
    this.#tier = tier;
    this.#objects = objects;

    const gateways = pool.flatMap(
      ({ model }) => settings.gateways.get(routeModel(model, settings, objects).endpoint) ?? [],
    );
    const batchesNeeded = Math.max(
      1,
      ...gateways.map((one) => Math.ceil(gateways.filter((other) => other === one).length / one.concurrency)),
    );
    const slowdown = gateways.some(({ type }) => type === "local" || type === "ollama")
      ? LOCAL_MODEL_TIMEOUT_FACTOR
      : 1;
    const { multiplier = 1, [tier]: tierTimeouts } = settings.data.timeouts ?? {};
    const per_model = tierTimeouts?.per_model ?? DEFAULT_TIERS[tier].per_model * slowdown;
    this.hasQueuedMembers = batchesNeeded > 1;
    this.timeouts = {
      total: (tierTimeouts?.total ?? DEFAULT_TIERS[tier].total * slowdown * batchesNeeded) * multiplier,
      per_model: per_model * multiplier,
      chairman: (tierTimeouts?.chairman ?? per_model) * multiplier,
    };
  }

  seat(
    { model, name, timeout, context_tokens, ...rest }: SeatSpec,
    role: "per_model" | "chairman" = "per_model",
  ): Seat {
    const route = routeModel(model, this.#settings, this.#objects);
    const tierEffort = rest.reasoning_effort
      ? undefined
      : chooseTierEffort(this.#settings, this.#tier, { model, ...route });
    const limit = timeout ?? this.#settings.gateways.get(route.endpoint)?.timeout_ms;
    const limitSetting = timeout ? "this seat's timeout" : `gateways.providers.${route.endpoint}.timeout`;
    return {
      name: name ?? model,
      model,
      ...route,
      ...rest,
      ...(tierEffort && { reasoning_effort: tierEffort, effort_source: "tier" }),
      timeout_ms: limit ? limit * (this.#settings.data.timeouts?.multiplier ?? 1) : this.timeouts[role],
      timeout_setting: limit ? limitSetting : `timeouts.${this.#tier}.${role}`,
      context_tokens: context_tokens ?? this.#settings.gateways.get(route.endpoint)?.context_tokens ?? 128_000,
    };
  }

  /** The members in pool order. Each gets a unique name, and a label that is shuffled by the seed. */
  members(pool: readonly SeatSpec[], seed: number): Member[] {
    if (pool.length > LIMITS.members) {
      throw new CouncilError(
        "too_large",
        `A council seats at most ${LIMITS.members} members, and this one has ${pool.length}. Remove some.`,
      );
    }
    const shuffledIndexes = seededShuffle([...pool.keys()], seed);
    const taken = new Set<string>();
    return pool.map((spec, index) => {
      if (spec.name && taken.has(spec.name))
        throw new CouncilError("invalid_request", `Two seats are named "${spec.name}". Give each its own name.`);
      let name = spec.name ?? spec.model;
      for (let copy = 2; taken.has(name); copy++) name = `${spec.model} #${copy}`;
      taken.add(name);
      return { ...this.seat({ ...spec, name }), label: responseLabelAt(shuffledIndexes.indexOf(index)) };
    });
  }

  chairman(request: RunRequest, members: readonly Member[]): Seat {
    return this.seat(this.chooseChairman(request, members), "chairman");
  }

  /**
   * The default chairman is used only if the run already sends its question to that gateway. Otherwise the first
   * member is the chairman.
   */
  chooseChairman(request: RunRequest, members: readonly Member[]): SeatSpec {
    const { tiers, council } = this.#settings.data;
    const local = request.models ? undefined : getLocalModelPool(this.#tier).chairman;
    const configured =
      request.chairman ?? (request.local ? local : (tiers?.pools?.[this.#tier]?.chairman ?? council?.chairman));
    if (configured) return toSeatSpec(configured);

    const defaultChairman = { model: getDefaultModels(this.#settings).tiers[this.#tier].chairman };
    if (this.#isGatewayInUse(this.seat(defaultChairman), members)) return defaultChairman;
    const first = members[0] as Member;
    const { model, context_tokens, max_tokens } = first;
    return { model, context_tokens, max_tokens, reasoning_effort: getChosenEffort(first) };
  }

  /**
   * Every candidate for fallback chairman. `--local` promises that nothing leaves the machine, so it allows only
   * members.
   */
  candidates(request: RunRequest, members: readonly Member[], chairman: Seat): FallbackCandidate[] {
    const { tiers, council } = this.#settings.data;
    const toCandidate = (seat: Seat): FallbackCandidate =>
      isGatewayUsable(seat, this.#settings) ? { seat } : { seat, barred: "no_credential" };
    const aggregator = (tier: Tier): FallbackCandidate => {
      const configuredAggregator = tiers?.pools?.[tier]?.aggregator_model;
      const candidate = toCandidate(this.seat(configuredAggregator ?? { model: DEFAULT_TIERS[tier].aggregator_model }));
      return configuredAggregator || this.#isGatewayInUse(candidate.seat, [...members, chairman])
        ? candidate
        : { ...candidate, barred: "unused_endpoint" };
    };
    const outsiders = [
      ...(council?.chairman_fallback ?? []).map((spec) => toCandidate(this.seat(spec))),
      ...AGGREGATOR_ORDER.slice(AGGREGATOR_ORDER.indexOf(this.#tier)).map(aggregator),
    ];
    // A member's instructions apply to its answers, and not to its work as chairman.
    const memberCandidates = members.map(({ label: _label, instructions: _instructions, ...seat }) =>
      toCandidate({ ...seat, name: seat.model }),
    );
    return [...(request.local ? [] : outsiders), ...memberCandidates];
  }

  #isGatewayInUse(defaultSeat: Seat, seats: readonly Seat[]): boolean {
    const isSeated = seats.some(({ model }) => canonicalModelId(model) === canonicalModelId(defaultSeat.model));
    return (
      isSeated ||
      (routesToHostedGateway(defaultSeat.model, this.#settings) &&
        seats.some(({ endpoint }) => endpoint === defaultSeat.endpoint))
    );
  }
}
