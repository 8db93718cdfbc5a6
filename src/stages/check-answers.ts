/** Checks the members' answers. A member that fails sees the check's output, and gets one more try. */
import { getMemberSchema } from "../core/rules/caller-format.js";
import { describeFailure } from "../core/rules/failure.js";
import { type FencedBlock, fenced } from "../core/rules/fence.js";
import { selfMasker } from "../core/rules/mask.js";
import type { CheckRecord } from "../core/schema/check.js";
import type { Message } from "../core/schema/message.js";
import type { Member } from "../core/schema/plan.js";
import type { Run } from "../runtime/run.js";
import { type Answer, toAnswer } from "./member-answer.js";
import { joinParagraphs, UNTRUSTED_TEXT_WARNING } from "./prompt.js";
import { requestInSchema } from "./schema-answer.js";

export const CHECKED_ANSWER_FORMAT =
  "A program will check your answer. If you give code, put all of it in your last code block.";
const RETRY_INSTRUCTIONS =
  "Your answer failed its check. Find the cause, and then give your whole answer again, corrected and in the same form.";

/** Those that passed. If none did, the council has only the failures to work on, so all are kept. */
export function keepPassingAnswers(answers: readonly Answer[]): Answer[] {
  const passing = answers.filter(({ checkFailure }) => checkFailure === undefined);
  return passing.length > 0 ? passing : [...answers];
}

/** Gives each member's last try, marked if it failed. `promptFor` gives the prompt that a member first answered. */
export async function checkWithOneRetry(
  run: Run,
  scope: string,
  answers: readonly Answer[],
  promptFor: (member: Member) => Message[],
): Promise<Answer[]> {
  const first = await checkAnswers(run, `${scope}answer`, "answer", answers);
  const failed = first.filter(({ checkFailure }) => checkFailure !== undefined);
  const retries = await Promise.all(failed.map((answer) => requestRetry(run, scope, answer, promptFor(answer.member))));
  const second = await checkAnswers(run, `${scope}retry`, "retry", retries.flat());
  return first.map((answer) => second.find(({ label }) => label === answer.label) ?? answer);
}

/** A revision that fails does not replace an answer that passed. `before` gives what each one revises. */
export async function checkRevisions(
  run: Run,
  scope: string,
  revisions: readonly Answer[],
  before: (revision: Answer) => Answer,
): Promise<Answer[]> {
  if (!run.plan.check) return [...revisions];
  const kept: Answer[] = [];
  for (const revision of await checkAnswers(run, `${scope}revision`, "revision", revisions)) {
    const breaksIt = revision.checkFailure !== undefined && before(revision).checkFailure === undefined;
    const { name } = revision.member;
    if (breaksIt && !run.signal.aborted)
      await run.notice(`${scope}revision/${name}`, `${name}'s revision failed the check, so the earlier text stands.`);
    kept.push(breaksIt ? before(revision) : revision);
  }
  return kept;
}

/** What the check said of each answer that failed, for those who work on it. */
export function checkFailureBlocks(answers: readonly Answer[], titleOf: (answer: Answer) => string): FencedBlock[] {
  return answers.flatMap((answer) =>
    answer.checkFailure === undefined
      ? []
      : { title: `The failed check of ${titleOf(answer)}`, text: selfMasker([answer.model])(answer.checkFailure) },
  );
}

async function checkAnswers(
  run: Run,
  key: string,
  candidate: CheckRecord["candidate"],
  answers: readonly Answer[],
): Promise<Answer[]> {
  const checks = await run.check(
    answers.map(({ member: { name, model }, text, truncated }) => ({
      key: `${key}/${name}`,
      candidate,
      name,
      model,
      text,
      truncated,
    })),
  );
  return answers.map((answer, index) => {
    const check = checks[index];
    return { ...answer, checkFailure: check?.passed ? undefined : check?.output || "The check printed nothing." };
  });
}

async function requestRetry(run: Run, scope: string, failed: Answer, prompt: readonly Message[]): Promise<Answer[]> {
  const { member, text, checkFailure = "" } = failed;
  const output = fenced([{ title: "The check's output", text: checkFailure }]);
  const key = `${scope}retry/${member.name}`;
  const outcome = await requestInSchema(run, getMemberSchema(run.brief), {
    key,
    stage: "revise",
    seat: member,
    messages: [
      ...prompt,
      { role: "assistant", content: text },
      { role: "user", content: joinParagraphs(output, UNTRUSTED_TEXT_WARNING, RETRY_INSTRUCTIONS) },
    ],
  });
  if (outcome.ok && outcome.truncated)
    await run.notice(`${key}/cut`, `${member.name}'s second try was cut off at its output cap. Raise its max_tokens.`);
  if (outcome.ok) return [toAnswer(member, outcome)];
  const { failure } = outcome;
  if (failure.status !== "cancelled")
    await run.notice(
      key,
      `${member.name} failed the check and gave no second try (${failure.status}): ${describeFailure(failure)}`,
      "member_lost",
    );
  return [];
}
