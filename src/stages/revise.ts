import { getMemberSchema } from "../core/rules/caller-format.js";
import { describeFailure } from "../core/rules/failure.js";
import { type FencedBlock, fenced } from "../core/rules/fence.js";
import { rotateArray, sortByLabel } from "../core/rules/labels.js";
import { RESPONSE_SCHEMAS, type RevisedAnswer, readJsonRevision, readRevision } from "../core/rules/replies.js";
import type { Member } from "../core/schema/plan.js";
import type { Run } from "../runtime/run.js";
import { type Answer, toAnswer } from "./answer.js";
import { checkFailureBlocks, checkRevisions, keepPassingAnswers } from "./check-answers.js";
import { withCitationChecks } from "./citation-checks.js";
import { buildAnswerPrompt, joinParagraphs, UNTRUSTED_TEXT_WARNING } from "./prompt.js";
import { requestInSchema } from "./schema-answer.js";
import { type ReplyReader, requestStructuredReply } from "./structured-reply.js";

const REVISION_FORMAT = `Reply with JSON only:
{"text": your whole answer, "short_answer": the bare result if the question has one, else "", "changed_because": what made you change it, else ""}`;

const DEBATE_REVISION_INSTRUCTIONS =
  "These are other authors' answers. Give yours again. Change it only for a reason that you can name: that others disagree is no reason.";

/** Prose that gives its short answer holds all that a revision needs, so no repair is paid for. */
const REVISION_READER: ReplyReader<RevisedAnswer> = {
  read(text) {
    const revision = readRevision(text);
    return revision.short_answer === null ? readJsonRevision(text) : revision;
  },
};

export interface RewriteOptions {
  key: string;
  member: Member;
  task: string;
  material: readonly FencedBlock[];
  /** The member's own last answer, if it is rewriting that. */
  previousAnswer?: string;
  /** What the member was first asked to add, so that the prompt begins as it did then and can be read from a cache. */
  format?: string;
}

/** Has one member rewrite an answer, given some material. On failure it records a notice and returns null. */
export async function rewriteAnswer(
  run: Run,
  { key, member, task, material, previousAnswer, format }: RewriteOptions,
): Promise<Answer | null> {
  const messages = buildAnswerPrompt(run, run.brief, {
    instructions: member.instructions,
    format,
    cache: previousAnswer !== undefined,
  });
  if (previousAnswer) messages.push({ role: "assistant", content: previousAnswer });
  const schema = getMemberSchema(run.brief);
  const form = schema ? "Reply with JSON alone, in the same schema." : REVISION_FORMAT;
  messages.push({
    role: "user",
    content: joinParagraphs(fenced(material), run.plan.prompts.revise ?? task, UNTRUSTED_TEXT_WARNING, form),
  });
  const call = { key, stage: "revise", seat: member, messages } as const;
  const outcome = schema
    ? await requestInSchema(run, schema, call)
    : (await requestStructuredReply(run, { ...call, shape: RESPONSE_SCHEMAS.revision }, REVISION_READER)).outcome;
  if (!outcome.ok) {
    const { failure } = outcome;
    if (failure.status !== "cancelled")
      await run.notice(
        key,
        `${member.name} gave no revision (${failure.status}) and was dropped: ${describeFailure(failure)}`,
        "member_lost",
      );
    return null;
  }
  if (schema) return toAnswer(member, outcome);
  const { text, short_answer, changed_because } = readRevision(outcome.text);
  return { ...toAnswer(member, { text, truncated: outcome.truncated }), short_answer, changed_because };
}

/** A round of debate: each member reads the others blind, in its own order, and answers again. */
export async function revise(run: Run, round: number, answers: readonly Answer[], format?: string): Promise<Answer[]> {
  const order = sortByLabel(answers);
  const revised = await Promise.all(
    answers.map((answer) => {
      const material = rotateArray(order, order.indexOf(answer))
        .slice(1)
        .map(({ label, blind, short_answer }) => ({
          title: label,
          text: short_answer && !blind.includes(short_answer) ? `${blind}\n\nAnswer: ${short_answer}` : blind,
        }));
      const { member, text } = answer;
      return rewriteAnswer(run, {
        key: `round${round}/revise/${member.name}`,
        member,
        task: DEBATE_REVISION_INSTRUCTIONS,
        material: [...withCitationChecks(run, material), ...checkFailureBlocks([answer], () => "your answer")],
        previousAnswer: text,
        format,
      });
    }),
  );
  const before = ({ label }: Answer): Answer => answers.find((answer) => answer.label === label) as Answer;
  const given = revised.filter((answer) => answer !== null);
  return keepPassingAnswers(await checkRevisions(run, `round${round}/`, given, before));
}
