/** Turns what a provider reported, or failed to report, into what a request cost. */
import { estimatePromptTokens, estimateTokens, maxPromptTokens, maxTextTokens } from "../core/rules/tokens.js";
import type { CallUsage, TokenCounts } from "../core/schema/call.js";
import type { FinishResult, ModelRequest } from "../providers/model.js";
import type { ModelTraits } from "../providers/model-clients.js";
import type { ModelPrices } from "../providers/prices.js";
import { FREE_PRICING, type Pricing } from "../providers/prices.js";

type BilledRequest = Pick<ModelRequest, "messages" | "tools" | "shape" | "max_tokens" | "context_tokens">;

const NO_TOKENS: TokenCounts = { prompt_tokens: 0, completion_tokens: 0, cached_tokens: 0 };

export const UNSENT_USAGE: CallUsage = { ...NO_TOKENS, cost_usd: 0, cost_source: null, not_sent: true };

/** A count this many times smaller than our own estimate cannot be that of the whole text. */
const IMPLAUSIBLE_COUNT_RATIO = 3;
const ABSURD_COUNT_RATIO = 20;
const LOWEST_CREDIBLE_SHARE_OF_PRICE = 0.01;

/**
 * The cost of one request. Where part of it is unknown, the usage also has the most that it may be, which is what a
 * spend cap counts. `received` is all the text and reasoning that arrived.
 */
export function computeCallUsage(
  finished: FinishResult | null,
  { request, received }: { request: BilledRequest; received: string },
  { pricing, assumedPricing, capabilities: { imageTokens } }: ModelTraits,
): CallUsage {
  if (finished && wasTurnedAway(finished, received)) return { ...NO_TOKENS, cost_usd: 0, cost_source: null };
  const { tokens: reported = NO_TOKENS, cost_usd: reportedCost, fee_usd = 0 } = finished ?? {};
  // A small image takes very few tokens, so only the text can show that a count is too low.
  const seen = {
    prompt: estimatePromptTokens(request.messages, request.tools, 0),
    completion: estimateTokens(received),
  };
  const tokens = {
    ...reported,
    prompt_tokens: reported.prompt_tokens || estimatePromptTokens(request.messages, request.tools, imageTokens.typical),
    completion_tokens: reported.completion_tokens || seen.completion,
  };
  // A reply that broke off may have gone on being written and billed, whatever was reported on the way.
  const hasEnded = finished !== null && ("finish" in finished || finished.failure.status === "refusal");
  // Some gateways report a cost of zero, or next to it, for every model that they have no price for.
  const isCostCredible =
    tokens.completion_tokens === 0 ||
    (pricing
      ? (reportedCost ?? 0) >= pricing(tokens) * LOWEST_CREDIBLE_SHARE_OF_PRICE
      : reportedCost !== 0 || !assumedPricing);
  if (hasEnded && reportedCost !== undefined && isCostCredible)
    return { ...tokens, cost_usd: reportedCost, cost_source: "reported" };
  if (pricing === FREE_PRICING) return { ...tokens, cost_usd: fee_usd, cost_source: "reported" };

  const hasPromptCount = reported.prompt_tokens > 0;
  const hasCompletionCount = hasEnded && (reported.completion_tokens > 0 || (hasPromptCount && !received));
  const isPlausible = (count: number, estimate: number): boolean => count * IMPLAUSIBLE_COUNT_RATIO >= estimate;
  const isPromptCounted = hasPromptCount && isPlausible(reported.prompt_tokens, seen.prompt);
  // Thinking cannot be seen, so only an absurd count of the prompt shows that the other count is made up too.
  const isMadeUp =
    hasPromptCount &&
    (reported.prompt_tokens + reported.completion_tokens <= 2 ||
      reported.prompt_tokens * ABSURD_COUNT_RATIO < seen.prompt);
  const mostCompletionTokens =
    hasCompletionCount && !isMadeUp && isPlausible(reported.completion_tokens, seen.completion)
      ? tokens.completion_tokens
      : Math.max(request.max_tokens ?? request.context_tokens, tokens.completion_tokens);
  // Some providers bill a schema as part of the prompt. Our own are small enough for the count's margin.
  const schemaTokens = request.shape?.isCallers ? maxTextTokens(JSON.stringify(request.shape.schema)) : 0;
  const priceAtMost = (price: Pricing): number =>
    isPromptCounted
      ? price({ ...tokens, completion_tokens: mostCompletionTokens })
      : worstCaseCost(
          price,
          Math.max(
            maxPromptTokens(request.messages, request.tools, imageTokens.most) + schemaTokens,
            tokens.prompt_tokens,
          ),
          mostCompletionTokens,
        );

  const known = Math.max(reportedCost ?? 0, fee_usd + (pricing?.(tokens) ?? 0));
  const highestPricing = pricing ?? assumedPricing;
  const max = highestPricing && Math.max(known, fee_usd + priceAtMost(highestPricing));
  const isKnown = pricing !== null && hasPromptCount && hasCompletionCount;
  return {
    ...tokens,
    cost_usd: isKnown ? known : null,
    cost_source: pricing ? "estimated" : known > 0 ? "reported" : null,
    ...(!isKnown && known > 0 && { known_cost_usd: known }),
    ...(max !== undefined && (max > known || !isKnown) && { reserved_usd: max - known, max_cost_usd: max }),
  };
}

/** The dearest way to bill a prompt may be to write all of it to the provider's cache. */
export function worstCaseCost(pricing: Pricing, prompt_tokens: number, completion_tokens: number): number {
  const tokens = { prompt_tokens, completion_tokens, cached_tokens: 0 };
  return Math.max(pricing(tokens), pricing({ ...tokens, cache_write_tokens: prompt_tokens }));
}

/** What `computeCallUsage` would give for a request of this size of which nothing is heard. */
export function estimateUnsentRequest(promptTokens: number, replyTokens: number, prices: ModelPrices): CallUsage {
  const pricing = prices.pricing ?? prices.assumedPricing;
  const usd = pricing && worstCaseCost(pricing, promptTokens, replyTokens);
  const cost_usd = pricing === FREE_PRICING ? 0 : null;
  return { ...NO_TOKENS, cost_usd, cost_source: null, reserved_usd: usd, max_cost_usd: usd };
}

/** A gateway that has already answered 200 sends its refusal inside the stream. */
function wasTurnedAway(finished: FinishResult, received: string): boolean {
  if (finished.unbilled) return true;
  if ("finish" in finished || received || finished.tokens || finished.cost_usd) return false;
  const { status, cause } = finished.failure;
  return status === "rate_limited" || status === "auth_error" || status === "invalid_request" || cause === "model";
}
