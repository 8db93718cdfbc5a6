import { getMemberSchema, hasCallerFormat } from "../core/rules/caller-format.js";
import { describeFailure } from "../core/rules/failure.js";
import { isLookupRequest } from "../core/rules/lookups.js";
import type { Outcome, ResponseSchema } from "../core/schema/call.js";
import type { Message } from "../core/schema/message.js";
import type { Brief, Member } from "../core/schema/plan.js";
import type { CallSpec } from "../runtime/call.js";
import type { Run } from "../runtime/run.js";
import { unlessSchema } from "./caller-prompt.js";
import { CHECKED_ANSWER_FORMAT, checkWithOneRetry, keepPassingAnswers } from "./check-answers.js";
import { type Answer, toAnswer } from "./member-answer.js";
import { buildAnswerPrompt, joinParagraphs } from "./prompt.js";
import { type AnswerOutcome, requestInSchema } from "./schema-answer.js";
import { waitForQuorum } from "./stragglers.js";
import { type ReplyReader, requestStructuredReply } from "./structured-reply.js";
import { callWithTools } from "./tool-loop.js";
import { CITATION_INSTRUCTIONS } from "./tool-prompt.js";

export { type Answer, toAnswer };

export interface CollectedAnswers {
  /** Those that came in time for review, in pool order. */
  answers: Answer[];
  /** Waits for the stragglers, and gives every answer. */
  everyone(): Promise<Answer[]>;
}

export interface AnswerOptions {
  /** Begins every key of this stage, for a topology that runs it more than once. */
  scope?: string;
  members?: readonly Member[];
  /** What to answer, in place of the run's own brief. */
  brief?: Brief;
  /** Added to the question: the form that the answer must take. */
  format?: string;
  shape?: ResponseSchema;
  /** @internal If this cannot read an answer, one repair is requested. */
  reader?: ReplyReader<unknown>;
  /** @internal Gets a member's reply, in place of `requestAnswer`. */
  send?(run: Run, call: CallSpec): Promise<Outcome>;
  /** Waits for every member, whatever the setting for stragglers. */
  patient?: boolean;
  isLastHope?: CallSpec["isLastHope"];
  /** The same models will be sent this prompt again. */
  cache?: boolean;
}

/** Stage 1: every member answers at once, and sees no other. With a check, only those that pass are given, if any do. */
export async function collectAnswers(run: Run, options: AnswerOptions = {}): Promise<CollectedAnswers> {
  const {
    scope = "",
    members = run.plan.members,
    brief = run.brief,
    format,
    shape,
    reader,
    patient = false,
    cache,
    isLastHope,
  } = options;
  const skipped = await findSkippedMembers(run);
  const { check } = run.plan;
  const fullFormat = check ? joinParagraphs(unlessSchema(brief, CHECKED_ANSWER_FORMAT), format) : format;
  const promptFor = ({ instructions }: Member): Message[] =>
    buildAnswerPrompt(run, brief, { instructions, format: fullFormat, cache });
  const calls = new Map(
    members.map((member) => {
      const messages = promptFor(member);
      const key = `${scope}answer/${member.name}`;
      const breakerOpen = skipped.includes(member.name);
      const call: CallSpec = { key, stage: "answer", seat: member, messages, shape, isLastHope, breakerOpen };
      const send = (): Promise<Outcome> => (options.send ?? requestAnswer)(run, call);
      return [member.name, reader ? requestStructuredAnswer(run, call, reader, send) : send()];
    }),
  );
  const onTimeNames = await run.decide(`${scope}answers/on-time`, () =>
    waitForQuorum(run, calls, { counts: ({ ok }) => ok, suffices: () => !patient && !check }),
  );

  const gather = async (seats: readonly Member[]): Promise<Answer[]> => {
    const answers: Answer[] = [];
    for (const member of seats) {
      const outcome = (await calls.get(member.name)) as AnswerOutcome;
      if (getMemberSchema(run.brief)) await recordValidation(run, `${scope}answer/${member.name}`, member, outcome);
      const late = !onTimeNames.includes(member.name);
      await recordAnswerNotices(run, `${scope}answer/${member.name}`, { member, outcome, late });
      if (outcome.ok) answers.push({ ...toAnswer(member, outcome), late });
    }
    return answers;
  };
  const onTime = await gather(members.filter(({ name }) => onTimeNames.includes(name)));
  const answers = check ? keepPassingAnswers(await checkWithOneRetry(run, scope, onTime, promptFor)) : onTime;
  return { answers, everyone: async () => (onTimeNames.length === members.length ? answers : gather(members)) };
}

/** A seat's own answer, after whatever it looks up. */
export function requestAnswer(run: Run, call: CallSpec): Promise<AnswerOutcome> {
  const citations = hasCallerFormat(run.brief) ? "" : CITATION_INSTRUCTIONS;
  // A topology that asks for JSON of its own is not asking for the run's answer.
  const schema = call.shape ? undefined : getMemberSchema(run.brief);
  return requestInSchema(run, schema, call, (spec) => callWithTools(run, spec, citations));
}

async function recordValidation(run: Run, key: string, { label }: Member, outcome: AnswerOutcome): Promise<void> {
  const verdict = outcome.ok
    ? { answer: { text: outcome.text, short_answer: outcome.short_answer ?? null, truncated: outcome.truncated } }
    : { failure: outcome.failure };
  await run.record(`${key}/validated`, { type: "member.validated", label, ...verdict });
}

async function requestStructuredAnswer(
  run: Run,
  call: CallSpec,
  reader: ReplyReader<unknown>,
  send: () => Promise<Outcome>,
): Promise<Outcome> {
  const { outcome, repair } = await requestStructuredReply(run, call, reader, { send });
  if (outcome === repair) {
    const text = `${call.seat.name}'s answer could not be read, so its reply to a repair request was used.`;
    await run.notice(`${call.key}/repaired`, text);
  }
  return outcome;
}

export function shortAnswersByLabel(answers: readonly Answer[]): Record<string, string> {
  return Object.fromEntries(
    answers.flatMap(({ label, short_answer }) => (short_answer ? [[label, short_answer]] : [])),
  );
}

/** Members with an open breaker, unless the council would be left with fewer than two. */
function findSkippedMembers(run: Run): Promise<string[]> {
  return run.decide("answers/skipped", async () => {
    const { members } = run.plan;
    const admitted = await Promise.all(members.map(({ model }) => run.breakers.admits(model)));
    return admitted.filter(Boolean).length < 2
      ? []
      : members.filter((_, index) => !admitted[index]).map(({ name }) => name);
  });
}

async function recordAnswerNotices(
  run: Run,
  key: string,
  { member, outcome, late }: { member: Member; outcome: Outcome; late: boolean },
): Promise<void> {
  if (!outcome.ok) {
    const { failure } = outcome;
    if (failure.status !== "cancelled")
      await run.notice(
        key,
        `${member.name} gave no answer (${failure.status}): ${describeFailure(failure)}`,
        "member_lost",
      );
    return;
  }
  if (late) {
    await run.record(`${key}/late`, { type: "member.late", label: member.label });
    await run.notice(
      key,
      `${member.name} answered after the others had moved on, so its answer was not reviewed.`,
      "late_answer",
    );
  }
  if (outcome.truncated)
    await run.notice(`${key}/cut`, `${member.name}'s answer was cut off at its output cap. Raise its max_tokens.`);
}

/** Whether the caller asked that a lost member end the deliberation, and one was lost. */
export function shouldStopForLostMember(run: Run): boolean {
  if (run.plan.on_partial === "synthesise") return false;
  return (
    listMemberAnswerCalls(run).some(({ outcome }) => !outcome.ok) ||
    run.validatedAnswers().some(({ failure }) => failure)
  );
}

/** The models that wrote a first-stage answer. */
export function listAnswerAuthors(run: Run): string[] {
  return listMemberAnswerCalls(run).flatMap(({ model, outcome }) => (outcome.ok ? model : []));
}

/** A second opinion is an answer too, but it is no member's, and the chairman never sees it. */
function listMemberAnswerCalls(run: Run): ReturnType<Run["finishedCalls"]> {
  return run
    .finishedCalls()
    .filter((call) => !isLookupRequest(call))
    .filter(({ stage, seat }) => stage === "answer" && run.plan.members.some(({ name }) => name === seat));
}
