/** The one estimator. Plans, dry runs, the page, spend caps, batches and evaluations all price an outline here. */

import { sumOf } from "../core/rules/logit.js";
import { estimateTokens, maxTextTokens } from "../core/rules/tokens.js";
import type { Brief, Seat } from "../core/schema/plan.js";
import type { ModelCapabilities } from "../providers/capabilities.js";
import type { Pricing } from "../providers/prices.js";
import { worstCaseCost } from "./cost.js";
import type { PlannedCalls } from "./outline.js";

export const TYPICAL_REPLY_TOKENS = 700;
const TYPICAL_TOKENS_PER_SECOND = 50;
/** The longest reply that a spend cap allows a seat with no `max_tokens` of its own. */
export const HIGHEST_REPLY_TOKEN_LIMIT = 8192;
/** The most characters of one tool call's result that a model is shown. */
export const MAX_TOOL_RESULT_LENGTH = 16_000;
/** What a stage adds to a prompt when it sends other replies: its instructions, and the fences around each text. */
const INSTRUCTION_TOKENS = 600;
/** When a reply is put into a later prompt, we count up to this many tokens for each that its model counted. */
export const TOKEN_OVERCOUNT_FACTOR = 2;

export const ESTIMATE_ASSUMPTIONS = `replies of ${TYPICAL_REPLY_TOKENS} tokens at ${TYPICAL_TOKENS_PER_SECOND} a second, members answering at the same time, and no retries, repairs or reasoning tokens. In the worst case every stage runs, and each reply fills its seat's max_tokens, or ${HIGHEST_REPLY_TOKEN_LIMIT} tokens`;

export interface EstimateTotals {
  calls: number;
  prompt_tokens: number;
  completion_tokens: number;
  seconds: number;
  /** Null when a model has no known price. */
  cost_usd: number | null;
  /** The cost of the calls to models that have a price. */
  known_cost_usd: number;
}

export interface RunEstimate {
  steps: PlannedCalls[];
  /** The steps that a healthy run always has, with replies of a typical length. */
  typical: EstimateTotals;
  /** Every step, with replies of a typical length. */
  allSteps: EstimateTotals;
  /** Every step, with every reply as long as it may be. */
  worstCase: EstimateTotals;
}

type GetPricing = (seat: Seat) => Pricing | null;
type GetCapabilities = (seat: Seat) => Pick<ModelCapabilities, "images" | "imageTokens">;

/** How large the requests are taken to be, and how they are priced. */
interface RequestSizes {
  /** `tokensRead` is the length of the earlier replies that the step is sent, as their own models counted it. */
  promptTokens(step: PlannedCalls, tokensRead: number): number;
  /** What all the user's images add to a prompt for this seat. */
  imageTokens(seat: Seat): number;
  replyTokens(seat: Seat): number;
  price(pricing: Pricing, promptTokens: number, replyTokens: number): number;
}

const TYPICAL_SIZES: Omit<RequestSizes, "imageTokens"> = {
  promptTokens: ({ inputTokens, reads }, tokensRead) =>
    inputTokens + (reads.length > 0 ? INSTRUCTION_TOKENS : 0) + tokensRead,
  replyTokens: ({ max_tokens = Infinity }) => Math.min(max_tokens, TYPICAL_REPLY_TOKENS),
  price: (pricing, prompt_tokens, completion_tokens) => pricing({ prompt_tokens, completion_tokens, cached_tokens: 0 }),
};

export function typicalSizes(brief: Brief, getCapabilities: GetCapabilities): RequestSizes {
  return { ...TYPICAL_SIZES, imageTokens: createImageCounter(brief, getCapabilities, "typical") };
}

const inputDensities = new WeakMap<Brief, number>();

/** The sizes at which a spend cap reserves each request. */
export function worstCaseSizes(brief: Brief, outputCap: number, getCapabilities: GetCapabilities): RequestSizes {
  // Code and figures take more tokens than prose of the same length.
  const density = inputDensities.get(brief) ?? countBriefTokens(brief, maxTextTokens) / estimateBriefTokens(brief);
  inputDensities.set(brief, density);
  return {
    promptTokens: ({ inputTokens }, tokensRead) =>
      inputTokens * density + (INSTRUCTION_TOKENS + tokensRead) * TOKEN_OVERCOUNT_FACTOR,
    imageTokens: createImageCounter(brief, getCapabilities, "most"),
    replyTokens: ({ max_tokens }) => max_tokens ?? outputCap,
    price: worstCaseCost,
  };
}

/** The brief's text. What its images take depends on the model, so they are counted for each seat. */
export function estimateBriefTokens(brief: Brief): number {
  return countBriefTokens(brief, estimateTokens);
}

function countBriefTokens({ images, ...brief }: Brief, countText: (text: string) => number): number {
  const names = images?.map(({ name }) => name);
  // A schema is sent in the prompt, and again beside it.
  const schemaTokens = brief.schema ? countText(JSON.stringify(brief.schema)) : 0;
  return countText(JSON.stringify({ ...brief, images: names })) + schemaTokens;
}

function createImageCounter(
  { images }: Brief,
  getCapabilities: GetCapabilities,
  size: "typical" | "most",
): RequestSizes["imageTokens"] {
  return (seat) =>
    images && getCapabilities(seat).images ? images.length * getCapabilities(seat).imageTokens[size] : 0;
}

export function estimateRun(
  outline: readonly PlannedCalls[],
  brief: Brief,
  getPricing: GetPricing,
  getCapabilities: GetCapabilities,
): RunEstimate {
  const sizes = typicalSizes(brief, getCapabilities);
  const steps = outline.filter(({ seats }) => seats.length > 0);
  const unconditional = steps.filter(({ only_if }) => only_if === null);
  return {
    steps,
    typical: priceSteps(unconditional, getPricing, sizes),
    allSteps: priceSteps(steps, getPricing, sizes),
    worstCase: priceSteps(steps, getPricing, worstCaseSizes(brief, HIGHEST_REPLY_TOKEN_LIMIT, getCapabilities)),
  };
}

/**
 * Adds up these steps. A step that is not among them writes nothing for the others to read.
 * `seatsToCall` lets a resumed run leave out the calls that it has finished.
 */
export function priceSteps(
  steps: readonly PlannedCalls[],
  getPricing: GetPricing,
  sizes: RequestSizes,
  seatsToCall = (step: PlannedCalls): readonly Seat[] => step.seats,
): EstimateTotals {
  const totals = { calls: 0, prompt_tokens: 0, completion_tokens: 0, seconds: 0, known_cost_usd: 0 };
  const replyTokensByStep = new Map<PlannedCalls, number>();
  let isPriced = true;
  for (const step of steps) {
    const seats = seatsToCall(step);
    const tokensRead = sumOf(step.reads.map((earlier) => replyTokensByStep.get(earlier) ?? 0));
    const textTokens = Math.ceil(sizes.promptTokens(step, tokensRead));
    const replyTokens = seats.map(sizes.replyTokens);
    for (const seat of seats) {
      const pricing = getPricing(seat);
      const prompt_tokens = textTokens + (step.withoutImages ? 0 : sizes.imageTokens(seat));
      totals.prompt_tokens += prompt_tokens;
      isPriced &&= pricing !== null;
      totals.known_cost_usd += pricing ? sizes.price(pricing, prompt_tokens, sizes.replyTokens(seat)) : 0;
    }
    replyTokensByStep.set(step, sumOf(replyTokens));
    totals.calls += seats.length;
    totals.completion_tokens += sumOf(replyTokens);
    totals.seconds += Math.max(0, ...replyTokens) / TYPICAL_TOKENS_PER_SECOND;
  }
  return { ...totals, cost_usd: isPriced ? totals.known_cost_usd : null };
}
