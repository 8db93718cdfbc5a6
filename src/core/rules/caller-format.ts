/** The rules of an answer whose form the caller has chosen. */

import type { CallerTools, JsonSchema } from "../schema/caller.js";
import type { Brief } from "../schema/plan.js";
import type { Result } from "../schema/result.js";
import type { ToolCall } from "../schema/tools.js";
import { parseJson } from "./json-answer.js";

/** Then the answer holds nothing of ours: no labels, no list of sources and no report of a deadlock. */
export function hasCallerFormat({ schema, caller_tools, plain }: Brief): boolean {
  return Boolean(schema || caller_tools || plain);
}

/** Beside the caller's tools the members only advise, so they write in prose. */
export function getMemberSchema({ schema, caller_tools }: Brief): JsonSchema | undefined {
  return caller_tools ? undefined : schema;
}

export function isCallRequired({ choice }: Pick<CallerTools, "choice">): boolean {
  return choice === "required" || typeof choice === "object";
}

/** A member's text cannot stand for a required call, or for an answer to results that the chairman asked for. */
export function needsActingChairman(tools: CallerTools): boolean {
  return isCallRequired(tools) || tools.steps.length > 0;
}

/** Why these calls cannot be passed to the caller, in words for the model that made them. */
export function findToolCallProblems({ definitions, choice }: CallerTools, calls: readonly ToolCall[]): string[] {
  if (choice === "none") return calls.length > 0 ? ["No tool may be called now."] : [];
  const wanted = typeof choice === "object" ? choice.name : undefined;
  if (calls.length === 0) return isCallRequired({ choice }) ? [`${wanted ?? "A tool"} must be called.`] : [];
  return calls.flatMap(({ name, unreadable_input }) => {
    if (!definitions.some((tool) => tool.name === name)) return `There is no tool named ${JSON.stringify(name)}.`;
    if (wanted && name !== wanted) return `Only ${wanted} may be called.`;
    return unreadable_input === undefined ? [] : `The arguments of ${name} are not a whole JSON object.`;
  });
}

/** The model's own text keeps a long number whole, but is not used if a key has been withheld from the input alone. */
export function toResultToolCall({
  id,
  name,
  input,
  exact_input,
}: ToolCall): NonNullable<Result["tool_calls"]>[number] {
  const json = JSON.stringify(input);
  const isExact = exact_input !== undefined && JSON.stringify(parseJson(exact_input)?.value) === json;
  return { id, name, input, arguments: isExact ? exact_input : json };
}

/** A call's id names its run, so that the result, when it comes back, leads to that run's advice. */
export const createToolCallId = (runId: string, index: number): string => `call_${runId}_${index}`;

/** Undefined for an id that is not ours. */
export function readRunIdOfToolCall(id: string): string | undefined {
  return /^call_([a-z\d-]{12,64})_\d+$/.exec(id)?.[1];
}
