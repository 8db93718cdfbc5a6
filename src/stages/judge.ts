import { groupByAnswer } from "../core/rules/answer-equivalence.js";
import { consensusOf } from "../core/rules/debate-stopping.js";
import { sortByLabel } from "../core/rules/labels.js";
import { type AgreementJudgement, RESPONSE_SCHEMAS, readJudgement } from "../core/rules/replies.js";
import type { Run } from "../runtime/run.js";
import type { Answer } from "./answer.js";
import { buildJudgingPrompt } from "./prompt.js";
import { describeUnusableReply, requestStructuredReply } from "./structured-reply.js";

const JUDGE_INSTRUCTIONS =
  "Several anonymous authors answered one question. Say how far they reach the same conclusion. Shared wording is not agreement, and a refusal to concede is disagreement. Do not judge who is right.";
const JUDGE_FORMAT = `Reply with JSON only:
{"positions": [{"summary": one conclusion, "labels": [the letters of those who hold it]}], "consensus": the share of authors who hold the most common conclusion, from 0 to 1}`;

const MULTI_WORD_ANSWER_PATTERN = /\p{L}{2},? \p{L}+ \p{L}{2}|^(?:yes|no)[,:;] /iu;

/** Who agrees with whom: counted from short answers where most gave one, otherwise by a judge. Null if it cannot be told. */
export async function judgeAgreement(
  run: Run,
  key: string,
  answers: readonly Answer[],
): Promise<AgreementJudgement | null> {
  const shortAnswers = answers.map(({ short_answer }) => short_answer);
  const given = shortAnswers.filter((answer) => answer !== null);
  // Phrases that differ may still say one thing, which counting cannot tell.
  const arePhrases = consensusOf(given) < 1 && given.some((answer) => MULTI_WORD_ANSWER_PATTERN.test(answer));
  if (given.length > answers.length / 2 && !arePhrases) {
    const unread = answers.filter(({ short_answer }) => short_answer === null).map(({ member }) => member.name);
    if (unread.length > 0)
      await run.notice(
        `${key}/unread`,
        `${unread.length} of ${answers.length} replies had no readable short answer, and counted for no position: ${unread.join(", ")}.`,
      );
    const groups = groupByAnswer(answers, ({ short_answer }) => short_answer);
    const sides = groups.map((group) => ({
      summary: group[0]?.short_answer as string,
      labels: group.map(({ label }) => label),
    }));
    return { consensus: consensusOf(shortAnswers), sides };
  }

  const blocks = [...sortByLabel(answers).map(({ label, blind }) => ({ title: label, text: blind }))];
  const messages = buildJudgingPrompt(run, { name: "judge", task: JUDGE_INSTRUCTIONS, format: JUDGE_FORMAT }, blocks);
  const seat = run.plan.judge;
  const labels = answers.map(({ label }) => label);
  const reply = await requestStructuredReply(
    run,
    { key, stage: "judge", seat, messages, shape: RESPONSE_SCHEMAS.judgement },
    { read: (text) => readJudgement(text, labels) },
  );
  if (!reply.value) {
    const why = describeUnusableReply(reply);
    await run.notice(key, `The judge ${seat.model} could not say whether the answers agree: ${why}`, "step_failed");
  }
  return reply.value;
}

/** A judge seldom gives exactly 1, even to identical answers. */
export function isUnanimous({ consensus, sides }: AgreementJudgement): boolean {
  return consensus >= 0.9 && sides.length <= 1;
}
