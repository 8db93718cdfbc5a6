import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { checkAgreementWithSecondOpinion, hasEarlyAgreement } from "../stages/agreement.js";
import { collectAnswers } from "../stages/answer.js";
import { MAX_DISPUTES_CHECKED, resolveDisputes } from "../stages/disputes.js";
import { review } from "../stages/review.js";
import { synthesize } from "../stages/synthesize.js";
import {
  planAnswerCalls,
  planCalls,
  planPeerReviewCalls,
  planSecondOpinionCalls,
  planSynthesisCall,
} from "./outline-steps.js";

/** The default: everyone answers, everyone ranks, the chairman writes. N members cost 2N + 1 calls. */
export async function fanout(run: Run): Promise<Conclusion> {
  const collected = await collectAnswers(run);
  const { ballots, standings } = await review(run, collected.answers);
  const disputes = await resolveDisputes(run, { ballots, standings });

  const answers = await collected.everyone();
  if (answers[0] && hasEarlyAgreement(answers, ballots)) await checkAgreementWithSecondOpinion(run, answers[0]);
  return synthesize(run, { answers, ballots, standings, disputes });
}

fanout.outline = (input: CallPlanningInput): PlannedCalls[] => {
  const { plan, hasEvidence } = input;
  const answers = planAnswerCalls(input);
  if (plan.members.length === 1)
    return input.brief.caller_tools
      ? [answers, planSynthesisCall(input, { reads: [answers], receives: "the advice" })]
      : [answers];
  const reviews = planPeerReviewCalls(input, [answers]);

  const evidence = planCalls(input, {
    stage: "evidence",
    withoutImages: true,
    seats: hasEvidence && plan.review ? Array(MAX_DISPUTES_CHECKED).fill(plan.judge) : [],
    reads: [reviews],
    isOptional: true,
    only_if: "a fact is disputed; one call for each such fact",
    receives: "a factual dispute and the evidence",
    returns: '{"finding", "source", "quote"}',
  });
  const receives = "the answers, rankings, critiques and disputes, without the models' names";
  return [
    answers,
    reviews,
    evidence,
    ...planSecondOpinionCalls(input),
    planSynthesisCall(input, { reads: [answers, reviews], receives }),
  ];
};
