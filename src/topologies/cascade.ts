import type { Member, Plan } from "../core/schema/plan.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { type Answer, collectAnswers, shouldStopForLostMember } from "../stages/answer.js";
import { concludeWithMemberAnswer } from "../stages/member-fallback.js";
import { review } from "../stages/review.js";
import { synthesize } from "../stages/synthesize.js";
import { planAnswerCalls, planPeerReviewCalls, planSynthesisCall } from "./outline-steps.js";

/** For work that a check can judge: one member at a time, until one passes. If none does, they work on it together. */
export async function cascade(run: Run): Promise<Conclusion> {
  const failures: Answer[] = [];
  const members = listInAskingOrder(run.plan);
  for (const [index, member] of members.entries()) {
    const [answer] = (await collectAnswers(run, { scope: `${member.name}/`, members: [member] })).answers;
    // Beside the caller's tools a member only advises, and the chairman still has to act.
    if (answer && answer.checkFailure === undefined)
      return run.brief.caller_tools
        ? synthesize(run, { answers: [answer] })
        : concludeWithMemberAnswer(run, answer, "passing_member", null);
    if (answer) failures.push(answer);
    // A resume that must stop still replays the answers that were saved.
    const mustStop = shouldStopForLostMember(run) || run.signal.aborted;
    if (mustStop && !members.slice(index + 1).some((later) => hasReplied(run, later))) break;
  }
  const { ballots, standings } = await review(run, failures);
  return synthesize(run, { answers: failures, ballots, standings });
}

cascade.outline = (input: CallPlanningInput): PlannedCalls[] => {
  const answers = listInAskingOrder(input.plan).map((member, index) =>
    planAnswerCalls(input, { seats: [member], only_if: index > 0 ? "no earlier answer passed the check" : null }),
  );
  const mustAct = input.brief.caller_tools !== undefined;
  if (answers.length === 1 && !mustAct) return answers;
  const only_if = "no answer passed the check";
  const reviews = planPeerReviewCalls(input, answers, only_if);
  const receives = "the answers, the check's output for each, and the reviews";
  return [
    ...answers,
    reviews,
    planSynthesisCall(input, { reads: [...answers, reviews], receives, only_if: mustAct ? null : only_if }),
  ];
};

function hasReplied(run: Run, { name }: Member): boolean {
  return run.finishedCalls().some(({ stage, seat, outcome }) => stage === "answer" && seat === name && outcome.ok);
}

function listInAskingOrder({ members, calibration }: Plan): Member[] {
  return calibration?.order.flatMap((name) => members.filter((member) => member.name === name)) ?? members;
}
