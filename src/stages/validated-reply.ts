/** Asks for a reply in the caller's form. One that is not in that form gets one repair, and is then a failure. */
import { keepStart } from "../core/rules/cut-text.js";
import { fenced } from "../core/rules/fence.js";
import type { Failure, Outcome, SuccessfulReply } from "../core/schema/call.js";
import type { MessageInput } from "../core/schema/message.js";
import type { CallSpec } from "../runtime/call.js";
import type { Run } from "../runtime/run.js";
import { joinParagraphs, UNTRUSTED_TEXT_WARNING } from "./prompt.js";
import { getRepairSeat } from "./structured-reply.js";

export interface ReplyValidator {
  /** Such as "the schema". It completes "the reply did not fit". */
  subject: string;
  /** Empty when the reply may be used. */
  findProblems(reply: SuccessfulReply): Promise<string[]>;
  repairInstructions: string;
}

const MAX_PROBLEMS = 10;
const MAX_PROBLEM_LENGTH = 300;

/** `first` is the outcome of `spec`, which the caller has sent, perhaps through a tool loop. */
export async function validateOrRepair(
  run: Run,
  spec: CallSpec<MessageInput>,
  first: Outcome,
  validator: ReplyValidator,
): Promise<Outcome> {
  if (!first.ok) return first;
  const problems = await findStoredProblems(run, spec.key, () => validator.findProblems(first));
  if (problems.length === 0) return first;
  const fail = (message: string, remedy: string, status: Failure["status"] = "api_error"): Outcome => ({
    ok: false,
    failure: { status, message: `the reply did not fit ${validator.subject}${message}`, remedy },
    usage: first.usage,
    latency_ms: first.latency_ms,
  });
  // A repair would be cut off at the same place.
  if (first.truncated) return fail(", since it was cut off at its output cap", "Raise this seat's max_tokens.");

  const key = `${spec.key}/repair`;
  const complaint = fenced([{ title: "What is wrong with your reply", text: problems.join("\n") }]);
  const repair = await run.call({
    ...spec,
    key,
    stage: "repair",
    seat: getRepairSeat(spec, first),
    messages: [
      ...spec.messages,
      ...(first.text.trim() ? [{ role: "assistant" as const, content: first.text }] : []),
      { role: "user", content: joinParagraphs(complaint, UNTRUSTED_TEXT_WARNING, validator.repairInstructions) },
    ],
  });
  if (!repair.ok) {
    const { message, remedy, status } = repair.failure;
    return fail(`, and the request to repair it failed: ${message}`, remedy, status);
  }
  const remaining = await findStoredProblems(run, key, () => validator.findProblems(repair));
  if (remaining.length === 0) return repair;
  return fail(`, even after a repair. ${remaining[0]}`, `Use another model, or simplify ${validator.subject}.`);
}

/** A verdict may depend on a time limit or on the caller's own function, so a resume uses the stored one. */
export function findStoredProblems(run: Run, key: string, findProblems: () => Promise<string[]>): Promise<string[]> {
  return run.decide(`${key}/problems`, async () =>
    (await findProblems()).slice(0, MAX_PROBLEMS).map((problem) => keepStart(run.scrub(problem), MAX_PROBLEM_LENGTH)),
  );
}
