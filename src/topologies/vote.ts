import { countVotes, getLeadingVoteGroups, nextVoters } from "../core/rules/vote.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { checkAgreementWithSecondOpinion, hasEarlyAgreement } from "../stages/agreement.js";
import { shortAnswersByLabel } from "../stages/answer.js";
import { unlessSchema } from "../stages/caller-prompt.js";
import { recordDeadlock } from "../stages/disputes.js";
import {
  concludeIfTooFewAnswers,
  concludeWithBestAnswer,
  concludeWithMemberAnswer,
} from "../stages/member-fallback.js";
import { review } from "../stages/review.js";
import { synthesize } from "../stages/synthesize.js";
import { breakTieByReview, collectVotes, SHORT_ANSWER_FORMAT } from "../stages/voting.js";
import {
  planAnswerCalls,
  planPeerReviewCalls,
  planSecondOpinionCalls,
  planSynthesisCall,
  SHORT_ANSWER_FORMAT_SUMMARY,
} from "./outline-steps.js";

/** For short, checkable answers: count them, asking as few members as will do. No chairman. */
export async function vote(run: Run): Promise<Conclusion> {
  const { answers, votes } = await collectVotes(run);
  const tied = getLeadingVoteGroups(countVotes(votes, run.plan.calibration?.weights));
  const winners = answers.filter(({ member }) => tied[0]?.voters.includes(member.name));
  const leading = tied.length === 1 ? { answers: winners, wonVote: true } : undefined;
  // A calibration may trust one member enough to ask no other. That is a decided vote, and not a run with too few
  // answers.
  const early =
    votes.length === 1 && answers.length === 1 && run.plan.members.length > 1
      ? null
      : await concludeIfTooFewAnswers(run, answers, leading);
  if (early) return early;

  const { ballots, standings } = await review(run, tied.length === 1 ? [] : answers);
  const [winner, ...rivals] = breakTieByReview(tied, answers, standings);
  const winningAnswer = answers.find(({ member }) => winner?.voters.includes(member.name));
  if (!winner || !winningAnswer) return concludeWithBestAnswer(run, { answers, standings }, "No member cast a vote");
  // A tie that the review had no time to break is no deadlock.
  if (rivals.length > 0 && run.signal.aborted && run.plan.review && ballots.length < answers.length)
    return concludeWithBestAnswer(run, { answers, standings }, "The vote was tied, and its review was not finished");
  if (votes.length === 1 || hasEarlyAgreement(answers))
    await checkAgreementWithSecondOpinion(run, winningAnswer, unlessSchema(run.brief, SHORT_ANSWER_FORMAT));

  if (rivals.length > 0 || run.brief.ruling) {
    const positions = shortAnswersByLabel(answers);
    return synthesize(run, {
      answers,
      standings,
      leading,
      disputes: rivals.length > 0 ? await recordDeadlock(run, positions) : [],
    });
  }
  const why = tied.length > 1 ? "The vote was tied, and the review broke the tie." : null;
  return { ...(await concludeWithMemberAnswer(run, winningAnswer, "vote", why)), short_answer: winner.answer };
}

vote.outline = (input: CallPlanningInput): PlannedCalls[] => {
  const { members, calibration } = input.plan;
  const firstNames = nextVoters(
    members.map(({ name }) => name),
    [],
    calibration,
  );
  const first = planAnswerCalls(input, {
    seats: members.filter(({ name }) => firstNames.includes(name)),
    returns: SHORT_ANSWER_FORMAT_SUMMARY,
  });
  if (members.length === 1) return [first];
  const rest = planAnswerCalls(input, {
    seats: members.filter(({ name }) => !firstNames.includes(name)),
    only_if: calibration ? "the vote could still be overturned" : "the first two differ",
    returns: SHORT_ANSWER_FORMAT_SUMMARY,
  });
  // A vote has a chairman only when it is redone with the user's ruling.
  const synthesis = planSynthesisCall(input, { reads: [first, rest], receives: "the answers and the user's ruling" });
  return [
    first,
    rest,
    planPeerReviewCalls(input, [first, rest], "the vote is tied"),
    ...planSecondOpinionCalls(input),
    ...(input.brief.ruling ? [synthesis] : []),
  ];
};
