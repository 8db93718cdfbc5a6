/** The parts of a vote: asking in waves, and breaking a tie. */

import { withBareAnswer } from "../core/rules/bare-answer.js";
import { consensusOf } from "../core/rules/debate-stopping.js";
import { nextVoters, type Vote, type VoteGroup } from "../core/rules/vote.js";
import type { RankedResponse } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import { type Answer, collectAnswers } from "./answer.js";
import { unlessSchema } from "./caller-prompt.js";
import { recordRound } from "./round.js";

export const SHORT_ANSWER_FORMAT = 'End with a line of the form "Answer: …" that holds only the bare result.';

/** Asks no more members than the vote needs. An answer that fails the check has a vote only if none passes. */
export async function collectVotes(run: Run): Promise<{ answers: Answer[]; votes: Vote[] }> {
  const { members, calibration } = run.plan;
  const names = members.map(({ name }) => name);
  const answers: Answer[] = [];
  const failures: Answer[] = [];
  const votes: Vote[] = [];
  for (let round = 1, wave = nextVoters(names, votes, calibration); wave.length > 0; round++) {
    const seats = members.filter(({ name }) => wave.includes(name));
    const collected = await collectAnswers(run, {
      scope: `round${round}/`,
      members: seats,
      format: unlessSchema(run.brief, SHORT_ANSWER_FORMAT),
      patient: true,
    });
    const given = collected.answers.map(withBareAnswer);
    const waveAnswers = given.filter(({ checkFailure }) => checkFailure === undefined);
    failures.push(...given.filter((answer) => !waveAnswers.includes(answer)));
    for (const { member } of waveAnswers.filter(({ short_answer }) => short_answer === null)) {
      await run.notice(
        `vote/${member.name}`,
        `${member.name} gave no short answer, so it cast no vote.`,
        "ballot_lost",
      );
    }
    answers.push(...waveAnswers);
    votes.push(
      ...wave.map((voter) => ({
        voter,
        answer: waveAnswers.find(({ member }) => member.name === voter)?.short_answer ?? null,
      })),
    );

    wave = nextVoters(names, votes, calibration);
    const consensus = consensusOf(answers.map(({ short_answer }) => short_answer));
    await recordRound(run, waveAnswers, {
      round,
      role: "vote",
      consensus,
      outcome: wave.length > 0 ? "continue" : consensus > 0.5 ? "consensus" : "no_consensus",
    });
  }
  const inPoolOrder = (list: readonly Answer[]): Answer[] =>
    members.flatMap((member) => list.filter(({ label }) => label === member.label));
  if (answers.length > 0 || failures.length === 0) return { answers: inPoolOrder(answers), votes };
  const failingVotes = failures.map(({ member, short_answer }) => ({ voter: member.name, answer: short_answer }));
  return { answers: inPoolOrder(failures), votes: failingVotes };
}

/** Of the tied groups, those whose answers the reviewers scored best on average. */
export function breakTieByReview(
  tied: readonly VoteGroup[],
  answers: readonly Answer[],
  standings: readonly RankedResponse[],
): VoteGroup[] {
  const scoreOf = (voter: string): number =>
    standings.find(({ label }) => label === answers.find(({ member }) => member.name === voter)?.label)?.borda_score ??
    0;
  const averageScores = tied.map(
    ({ voters }) => voters.reduce((sum, voter) => sum + scoreOf(voter), 0) / voters.length,
  );
  return tied.filter((_, index) => (averageScores[index] as number) > Math.max(...averageScores) - 1e-4);
}
