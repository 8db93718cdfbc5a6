/** Holds answers to the caller's schema. Every answer that could become the run's own passes through here. */

import {
  isNestedDeeperThan,
  type JsonAnswer,
  readJsonAnswer,
  toComparableAnswer,
  toShortAnswer,
} from "../core/rules/json-answer.js";
import { toCallerResponseSchema } from "../core/rules/response-schema.js";
import type { FailedReply, Outcome, SuccessfulReply } from "../core/schema/call.js";
import type { JsonSchema } from "../core/schema/caller.js";
import { LIMITS } from "../core/schema/constants.js";
import { getErrorMessage } from "../core/schema/errors.js";
import type { MessageInput } from "../core/schema/message.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallSpec } from "../runtime/call.js";
import { withTimeout } from "../runtime/clock.js";
import type { Run } from "../runtime/run.js";
import { findStoredProblems, validateOrRepair } from "./validated-reply.js";

/** Under a schema, `text` is the JSON alone, and `short_answer` comes from its value. */
export type AnswerOutcome = Outcome & (FailedReply | { short_answer?: string | null });

const REPAIR_INSTRUCTIONS = "Write your answer again as JSON alone, so that it fits the schema. Keep your conclusion.";
const VALIDATOR_TIMEOUT_MS = 30_000;

/** Without a schema this is just `send`. */
export async function requestInSchema<M extends MessageInput>(
  run: Run,
  schema: JsonSchema | undefined,
  call: CallSpec<M>,
  send = (spec: CallSpec<M>): Promise<Outcome> => run.call(spec),
): Promise<AnswerOutcome> {
  if (!schema) return send(call);
  const spec = { ...call, shape: toCallerResponseSchema(schema) };
  const outcome = await validateOrRepair(run, spec, await send(spec), {
    subject: "the schema",
    findProblems: (reply) => findAnswerProblems(run, schema, reply),
    repairInstructions: REPAIR_INSTRUCTIONS,
  });
  if (!outcome.ok) return outcome;
  const { json, value } = readGuardedAnswer(run, outcome) as JsonAnswer;
  return { ...outcome, text: json, short_answer: toComparableAnswer(value, { isVote: run.plan.topology === "vote" }) };
}

/** A key that was written with escapes shows only in the value. What is validated must be what is returned. */
function readGuardedAnswer(run: Run, reply: Pick<SuccessfulReply, "text" | "truncated">): JsonAnswer | null {
  const answer = readJsonAnswer(reply);
  if (!answer || isNestedDeeperThan(answer.value, LIMITS.json_depth)) return answer;
  const value = run.guard.withholdKeys(answer.value);
  return value === answer.value ? answer : { json: JSON.stringify(value), value };
}

export async function findAnswerProblems(
  run: Run,
  schema: JsonSchema,
  reply: Pick<SuccessfulReply, "text" | "truncated">,
): Promise<string[]> {
  const answer = readGuardedAnswer(run, reply);
  if (!answer) return ["It is not one valid JSON value."];
  if (isNestedDeeperThan(answer.value, LIMITS.json_depth))
    return [`It is nested more than ${LIMITS.json_depth} levels deep.`];
  // A program's own schema has the last word, since its JSON Schema may be stricter, as for a pattern with flags.
  const { validateObject } = run.tools;
  if (!validateObject) return findValueProblems(schema, answer.value);
  // It is not tied to a cancel, which would make a paid answer that fits look like one that does not.
  const limit = { clock: run.clock, ms: VALIDATOR_TIMEOUT_MS, signal: new AbortController().signal };
  return withTimeout(limit, () => validateObject(answer.value)).catch((error) => [
    `The schema's own validation failed: ${getErrorMessage(error)}`,
  ]);
}

export async function findValueProblems(schema: JsonSchema, value: unknown): Promise<string[]> {
  return (await import("../tools/json-schema/validate.js")).findSchemaProblems(schema, value);
}

/** The last word, whatever the topology: an answer that does not fit is no answer. */
export async function concludeWithObject(run: Run, schema: JsonSchema, conclusion: Conclusion): Promise<Conclusion> {
  const { answer: text, tool_calls } = conclusion;
  if (typeof text !== "string" || tool_calls) return { ...conclusion, object: null };
  run.beginSynthesis();
  if (run.plan.has_own_validator && !run.tools.validateObject)
    await run.notice(
      "final/validator",
      "This run was finished without its program's schema object, so the replies since then were validated against its JSON Schema alone.",
    );
  const reply = { text, truncated: false };
  const [problem] = await findStoredProblems(run, "final", () => findAnswerProblems(run, schema, reply));
  if (problem) {
    await run.notice("final/schema", `That text does not fit the schema, so there is no answer. ${problem}`);
    return {};
  }
  const { json, value } = readGuardedAnswer(run, reply) as JsonAnswer;
  return { ...conclusion, answer: json, object: value, short_answer: toShortAnswer(value) };
}
