import { withBareAnswer } from "../core/rules/bare-answer.js";
import { keepStart } from "../core/rules/cut-text.js";
import { debateStop } from "../core/rules/debate-stopping.js";
import { findEarlierMajority, findLeadingPosition } from "../core/rules/leading-position.js";
import type { AgreementJudgement } from "../core/rules/replies.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { checkAgreementWithSecondOpinion } from "../stages/agreement.js";
import { type Answer, collectAnswers, shouldStopForLostMember } from "../stages/answer.js";
import { unlessSchema } from "../stages/caller-prompt.js";
import { recordDeadlock } from "../stages/disputes.js";
import { isUnanimous, judgeAgreement } from "../stages/judge.js";
import type { LeadingAnswers } from "../stages/member-fallback.js";
import { revise } from "../stages/revise.js";
import { recordRound } from "../stages/round.js";
import { synthesize } from "../stages/synthesize.js";
import {
  planAnswerCalls,
  planCalls,
  planJudgeCall,
  planSecondOpinionCalls,
  planSynthesisCall,
  REVISION_FORMAT_SUMMARY,
  SHORT_ANSWER_FORMAT_SUMMARY,
} from "./outline-steps.js";

const OPTIONAL_SHORT_ANSWER_FORMAT =
  'If the question has a short, checkable answer, end with a line of the form "Answer: …" that holds only that.';
const AGREED_AFTER_DEBATE_NOTICE =
  "The members agreed only after reading each other, which is weaker evidence than independent agreement.";

interface KnownMajority {
  round: number;
  holders: readonly Answer[];
}

/** The last resort: members revise after reading each other, until the stopping rule ends it. */
export async function debate(run: Run): Promise<Conclusion> {
  const format = unlessSchema(run.brief, OPTIONAL_SHORT_ANSWER_FORMAT);
  const collected = await collectAnswers(run, { format, patient: true, cache: true });
  let answers = collected.answers.map(withBareAnswer);
  const judgements: (AgreementJudgement | null)[] = [];
  let isCutShort = false;
  // Who agrees with whom among the current answers. It is empty until those have been judged.
  let sides: AgreementJudgement["sides"] = [];
  let lastMajority: KnownMajority | undefined;
  for (let round = 1; answers.length > 1 && !shouldStopForLostMember(run); round++) {
    judgements.push(await judgeAgreement(run, `round${round}/judge`, answers));
    const scores = judgements.map((judgement) => judgement?.consensus ?? null);
    const stop = debateStop(scores, run.plan.debate);
    sides = judgements.at(-1)?.sides ?? [];
    const holders = findLeadingPosition(answers, sides);
    if (holders.length > answers.length / 2) lastMajority = { round, holders };
    else if (hasEveryoneASide(answers, sides)) lastMajority = undefined;
    await recordRound(run, answers, { round, role: "debate", sides, consensus: scores.at(-1), ...stop });
    const revised = stop.outcome === "continue" ? await revise(run, round + 1, answers, format) : [];
    // One revision that passes the check is worth more than any number of answers that fail it.
    if (revised.length === 1 && answers[0]?.checkFailure && !revised[0]?.checkFailure) {
      await recordRound(run, revised, { round: round + 1, role: "debate", outcome: "passed" });
      return synthesize(run, { answers: revised });
    }
    // If fewer than two members revise, the round is discarded and the previous one stands.
    isCutShort = stop.outcome === "continue" && revised.length < 2;
    if (revised.length < 2) break;
    [answers, sides] = [revised.map(withBareAnswer), []];
  }

  const [first, last] = [judgements[0], judgements.at(-1)];
  if (isCutShort)
    await run.notice("debate/cut", "Too few members revised their answers, so the debate was not finished.");
  if (last && isUnanimous(last)) await flagUnanimity(run, answers, first);
  const majority = last?.sides.find(({ labels }) => labels.length > answers.length / 2);
  const isSplit = !isCutShort && last && (last.sides.length > 0 ? !majority : last.consensus <= 0.5);
  const disputes = isSplit ? await recordDeadlock(run, positionsByLabel(answers, last)) : [];
  const conclusion = await synthesize(run, {
    answers,
    disputes,
    leading: chooseLeadingAnswers(answers, sides, lastMajority),
    context: last ? { rounds: judgements.length, positions: last.sides } : undefined,
  });
  const majorityAnswer = answers.find(({ label }) => majority?.labels.includes(label))?.short_answer;
  return {
    ...conclusion,
    short_answer:
      conclusion.short_answer ?? (conclusion.answer_source === "synthesis" ? (majorityAnswer ?? null) : null),
  };
}

debate.outline = (input: CallPlanningInput): PlannedCalls[] => {
  const { members, debate: stoppingRule } = input.plan;
  const answers = planAnswerCalls(input, { returns: SHORT_ANSWER_FORMAT_SUMMARY });
  if (members.length === 1) return [answers];
  // Each round's answers are taken to be as long as the first round's.
  const reads = [answers];
  const judge = planJudgeCall(input, { reads, receives: "the round's answers", only_if: "most gave no short answer" });
  const laterRounds = Array.from({ length: stoppingRule.max_rounds - 1 }, (_, index) => [
    planCalls(input, {
      stage: "revise",
      seats: members,
      reads,
      only_if: `round ${index + 1} did not end the debate`,
      receives: "its own answer and the others', without names",
      returns: REVISION_FORMAT_SUMMARY,
    }),
    judge,
  ]);
  const synthesis = planSynthesisCall(input, { reads, receives: "the last round's answers" });
  return [answers, judge, ...laterRounds.flat(), ...planSecondOpinionCalls(input), synthesis];
};

function hasEveryoneASide(answers: readonly Answer[], sides: AgreementJudgement["sides"]): boolean {
  return answers.every(({ label }) => sides.some(({ labels }) => labels.includes(label)));
}

/** Where the last answers show no majority and cannot all be placed, the last known majority is the best evidence. */
function chooseLeadingAnswers(
  answers: readonly Answer[],
  sides: AgreementJudgement["sides"],
  lastMajority: KnownMajority | undefined,
): LeadingAnswers {
  const holders = findLeadingPosition(answers, sides);
  const earlier = findEarlierMajority(answers, lastMajority?.holders ?? []);
  return holders.length > answers.length / 2 || earlier.length === 0
    ? { answers: holders }
    : { answers: earlier, majorityOfRound: lastMajority?.round };
}

async function flagUnanimity(run: Run, answers: readonly Answer[], first?: AgreementJudgement | null): Promise<void> {
  if (first && isUnanimous(first))
    return checkAgreementWithSecondOpinion(
      run,
      answers[0] as Answer,
      unlessSchema(run.brief, OPTIONAL_SHORT_ANSWER_FORMAT),
    );
  const nobodyMoved = first?.sides.some(({ labels }) => answers.every(({ label }) => labels.includes(label)));
  if (nobodyMoved)
    return run.notice("agreement", "The remaining members agree, but only because the members who disagreed failed.");
  return run.notice("agreement", AGREED_AFTER_DEBATE_NOTICE, "agreement_after_debate");
}

function positionsByLabel(answers: readonly Answer[], { sides }: AgreementJudgement): Record<string, string> {
  return Object.fromEntries(
    answers.map(({ label, text }) => [
      label,
      sides.find(({ labels }) => labels.includes(label))?.summary ?? keepStart(text, 200),
    ]),
  );
}
