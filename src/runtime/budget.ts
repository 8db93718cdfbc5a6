/** What a run needs of a spend cap, and how long its replies may be under one. */

import { eventsOfType, getStartEvent } from "../core/fold/result.js";
import { collectCharges, foldUsage } from "../core/fold/usage.js";
import { costAgainstCap } from "../core/fold/usage-sum.js";
import { sumOf } from "../core/rules/logit.js";
import { isLookupRequest } from "../core/rules/lookups.js";
import { estimateTokens, maxTextTokens } from "../core/rules/tokens.js";
import type { RedoEstimate } from "../core/schema/choices.js";
import type { EventOfType, StoredEvent } from "../core/schema/events.js";
import type { Seat } from "../core/schema/plan.js";
import type { ModelTraits } from "../providers/model-clients.js";
import { estimateUnsentRequest } from "./cost.js";
import {
  type EstimateTotals,
  HIGHEST_REPLY_TOKEN_LIMIT,
  priceSteps,
  typicalSizes,
  worstCaseSizes,
} from "./estimate.js";
import type { PlannedCalls } from "./outline.js";
import { lowestUsefulReplyLimit } from "./reply-limit.js";
import { type EstimateChairman, SpendCap } from "./spend.js";

export interface RunBudget {
  spend: SpendCap;
  /** The cap on a reply from a seat that sets none, since an unbounded reply has no worst case to reserve. */
  outputCap: number;
}

export interface RunToPrice {
  outline: readonly PlannedCalls[];
  /** The journal so far, beginning with `run.started`. */
  past: readonly StoredEvent[];
  clientFor(seat: Seat): ModelTraits;
}

/** Spend caps for a whole run, so each includes what the run has spent already. */
export interface SpendNeeds {
  spentUsd: number;
  /** Pays for the essential steps with the shortest replies that are of any use. */
  minimumUsd: number;
  /** Pays for every step of a healthy run, with room for long replies. */
  suggestedUsd: number;
  /** Pays for every step that the run may have, with the longest replies. */
  worstCaseUsd: number;
}

const SUGGESTED_REPLY_TOKEN_LIMIT = 4096;
const SHARE_BESIDE_LOOKUPS = 1 / 3;

export function estimateSpendNeeds(run: RunToPrice): SpendNeeds {
  const { spentUsd, priceRun, essential, deliberation, lowestLimit } = priceRemainingWork(run);
  return {
    spentUsd,
    minimumUsd: priceRun(essential, lowestLimit),
    suggestedUsd: priceRun(deliberation, SUGGESTED_REPLY_TOKEN_LIMIT),
    worstCaseUsd: priceRun(run.outline, HIGHEST_REPLY_TOKEN_LIMIT),
  };
}

/** Sets up a run's spend cap, with the largest output cap at which it can pay for its essential steps. */
export function createRunBudget(maxUsd: number, run: RunToPrice): RunBudget {
  const { priceRun, essential, deliberation, lowestLimit, replyTokens } = priceRemainingWork(run);
  // The longest replies are not worth a lost review, but useful ones are.
  let outputCap =
    priceRun(deliberation, HIGHEST_REPLY_TOKEN_LIMIT) > maxUsd
      ? SUGGESTED_REPLY_TOKEN_LIMIT
      : HIGHEST_REPLY_TOKEN_LIMIT;
  // A lookup leaves room for every answer, so with tools the answers may take only a part of the cap.
  const share = getStartEvent(run.past).plan.tools ? SHARE_BESIDE_LOOKUPS : 1;
  while (outputCap > lowestLimit && priceRun(essential, outputCap) > maxUsd * share) outputCap /= 2;

  const synthesis = essential.find(({ stage }) => stage === "synthesis");
  const chairman = synthesis?.seats[0];
  let estimateChairman: EstimateChairman | null = null;
  if (synthesis && chairman) {
    const sizes = worstCaseSizes(getStartEvent(run.past).brief, outputCap, (seat) => run.clientFor(seat).capabilities);
    const ownTokens = sizes.promptTokens(synthesis, 0) + (synthesis.withoutImages ? 0 : sizes.imageTokens(chairman));
    const client = run.clientFor(chairman);
    estimateChairman = (tokensRead) =>
      estimateUnsentRequest(Math.ceil(ownTokens + tokensRead), sizes.replyTokens(chairman), client);
  }
  return {
    outputCap,
    spend: new SpendCap(maxUsd, estimateChairman, { charges: collectCharges(run.past), replyTokens }),
  };
}

/** The calls that a run has yet to make. Once it has deliberated, a member that never replied is not asked again. */
export function estimateRemainingCalls(
  { outline, past, clientFor }: RunToPrice,
  hasDeliberated: boolean,
): RedoEstimate {
  const steps = outline.filter(({ stage, only_if }) => !hasDeliberated || (stage === "synthesis" && !only_if));
  const finished = eventsOfType(past, "call.finished");
  const unfinished = findUnfinishedSeats(steps, finished);
  const sizes = typicalSizes(getStartEvent(past).brief, (seat) => clientFor(seat).capabilities);
  const replyTokens = sumOf(finished.map(({ outcome }) => (outcome.ok ? estimateTokens(outcome.text) : 0)));
  const price = (priced: readonly PlannedCalls[]): EstimateTotals =>
    priceSteps(
      priced,
      (seat) => clientFor(seat).pricing ?? null,
      {
        ...sizes,
        promptTokens: (step, read) => sizes.promptTokens(step, read + (step.reads.length ? replyTokens : 0)),
      },
      (step) => unfinished.get(step) ?? [],
    );
  const [least, most] = [price(steps.filter(({ only_if }) => !only_if)), price(steps)];
  return {
    only_synthesis: hasDeliberated,
    calls: { min: least.calls, max: most.calls },
    cost_usd: most.cost_usd === null ? null : { min: least.known_cost_usd, max: most.cost_usd },
  };
}

function priceRemainingWork({ outline, past, clientFor }: RunToPrice) {
  const finished = eventsOfType(past, "call.finished").filter(
    ({ outcome }) => outcome.ok || outcome.failure.status !== "cancelled",
  );
  const replyTokens = sumOf(finished.map(({ outcome }) => (outcome.ok ? maxTextTokens(outcome.text) : 0)));
  const spentUsd = costAgainstCap(foldUsage(past).total);
  const unfinished = findUnfinishedSeats(outline, finished);
  const essential = outline.filter(({ isEssential }) => isEssential);
  const deliberation = outline.filter(({ isOptional }) => !isOptional);
  const priceRun = (steps: readonly PlannedCalls[], outputCap: number): number => {
    const sizes = worstCaseSizes(getStartEvent(past).brief, outputCap, (seat) => clientFor(seat).capabilities);
    const { known_cost_usd } = priceSteps(
      steps,
      (seat) => clientFor(seat).pricing ?? clientFor(seat).assumedPricing ?? null,
      // A step that reads other replies also reads those from before an interruption.
      {
        ...sizes,
        promptTokens: (step, read) => sizes.promptTokens(step, read) + (step.reads.length ? replyTokens : 0),
      },
      (step) => unfinished.get(step) ?? [],
    );
    return spentUsd + known_cost_usd;
  };
  const lowestLimit = lowestUsefulReplyLimit(
    essential.flatMap(({ seats }) => seats),
    clientFor,
  );
  return { spentUsd, replyTokens, essential, deliberation, priceRun, lowestLimit };
}

/** Each step's seats that have yet to reply. A finished call counts for the first step that it could belong to. */
function findUnfinishedSeats(
  steps: readonly PlannedCalls[],
  finished: readonly EventOfType<"call.finished">[],
): Map<PlannedCalls, Seat[]> {
  // After a chairman has failed, a fallback may still have to be paid for.
  const unmatched = finished.filter(
    (call) => !isLookupRequest(call) && (call.outcome.ok || call.stage !== "synthesis"),
  );
  const hasReplied = (step: PlannedCalls, { name }: Seat): boolean => {
    const index = unmatched.findIndex(({ stage, seat }) => stage === step.stage && seat === name);
    if (index >= 0) unmatched.splice(index, 1);
    return index >= 0;
  };
  return new Map(steps.map((step) => [step, step.seats.filter((seat) => step.isOptional || !hasReplied(step, seat))]));
}
