import { canonicalModelId } from "../core/rules/fallback.js";
import type { Seat } from "../core/schema/plan.js";
import type { Gateway } from "./gateway.js";
import { isOllamaCloud } from "./ollama.js";
import { fetchOpenRouterPrices, toListingKey } from "./openrouter-prices.js";
import {
  FREE_PRICING,
  findVendor,
  lookUpDearestPricing,
  lookUpPublishedPricing,
  type ModelPrices,
  type PricePerMillionTokens,
  type Pricing,
  pricingFromRates,
} from "./prices.js";
import type { Fetch } from "./transport.js";

/** A seat whose model was passed as an object has a gateway name made of this prefix and its provider. */
export const SDK_GATEWAY_PREFIX = "sdk:";

type PricedSeat = Pick<Seat, "model" | "endpoint" | "remote_id">;

interface PriceSources {
  gateways: ReadonlyMap<string, Gateway>;
  prices: Readonly<Record<string, PricePerMillionTokens>>;
  fetch: Fetch;
}

const MAX_CACHED_PRICES = 1000;
const LISTING_MAX_AGE_MS = 600_000;

/** Finds each model's price: the one in the settings, else the published one, else OpenRouter's. */
export class PriceList {
  readonly #sources: PriceSources;
  readonly #cache = new Map<string, Promise<Pricing | null>>();
  #listing: { prices: Promise<Map<string, PricePerMillionTokens>>; fetchedAt: number } | undefined;

  constructor(sources: PriceSources) {
    this.#sources = sources;
  }

  /** A spend cap needs a price before the call, so only then is OpenRouter asked, or a price assumed. */
  async lookUp(seat: PricedSeat, { isCapped = false } = {}): Promise<ModelPrices> {
    const { model, endpoint, remote_id: id } = seat;
    const configured = Object.entries(this.#sources.prices).find(
      ([name]) => canonicalModelId(name) === canonicalModelId(model),
    );
    if (configured) return { pricing: pricingFromRates(configured[1]) };

    const { type, base_url = "" } = this.#sources.gateways.get(endpoint) ?? {};
    if (type === "local") return { pricing: FREE_PRICING };
    if (type === "ollama")
      return { pricing: isOllamaCloud(id) || new URL(base_url).host === "ollama.com" ? null : FREE_PRICING };
    const provider = endpoint.startsWith(SDK_GATEWAY_PREFIX) ? endpoint.slice(SDK_GATEWAY_PREFIX.length) : type;
    if (!provider || ["command", "requesty", "openai_compatible"].includes(provider)) return { pricing: null };

    const pricing = await this.#cached(`${provider} ${id}`, () => lookUpPublishedPricing(provider, id));
    const vendor = findVendor(provider, id);
    if (pricing || !isCapped || !vendor) return { pricing };
    const listed = (await this.#listedPrices()).get(toListingKey(provider === "openrouter" ? id : `${provider}/${id}`));
    if (listed) return { pricing: pricingFromRates(listed) };
    return { pricing, assumedPricing: (await this.#cached(vendor, () => lookUpDearestPricing(vendor))) ?? undefined };
  }

  /** A search of the catalogue takes longer than the rest of a run's set-up. */
  #cached(key: string, lookUp: () => Promise<Pricing | null>): Promise<Pricing | null> {
    // Ids come from requests, so the cache must be bounded.
    if (this.#cache.size > MAX_CACHED_PRICES) this.#cache.clear();
    const pricing = this.#cache.get(key) ?? lookUp();
    this.#cache.set(key, pricing);
    return pricing;
  }

  /** OpenRouter is not contacted for a user who has not set it up. */
  async #listedPrices(): Promise<ReadonlyMap<string, PricePerMillionTokens>> {
    const { gateways, fetch } = this.#sources;
    const gateway = [...gateways.values()].find(
      ({ type, missing_key, untrusted }) => type === "openrouter" && !missing_key && !untrusted,
    );
    if (!gateway) return new Map();
    if (!this.#listing || performance.now() - this.#listing.fetchedAt > LISTING_MAX_AGE_MS)
      this.#listing = { prices: fetchOpenRouterPrices(gateway, fetch), fetchedAt: performance.now() };
    return this.#listing.prices;
  }
}
