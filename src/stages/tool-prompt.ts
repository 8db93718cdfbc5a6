/** The messages of a tool loop. Whatever a tool returns reaches a model only between fences. */
import { CITATION_FORM } from "../core/rules/citations.js";
import { fenced } from "../core/rules/fence.js";
import { describeToolCall, type Lookup, limitToolResult, toolResultBlocks } from "../core/rules/lookups.js";
import type { SuccessfulReply } from "../core/schema/call.js";
import type { Message, MultipartMessage } from "../core/schema/message.js";
import { joinParagraphs, UNTRUSTED_TEXT_WARNING } from "./prompt.js";

export const CITATION_INSTRUCTIONS = `After each claim that rests on a source, cite it as ${CITATION_FORM}. Its name is what follows "Source:" or "File:". Every quotation will be checked against its source.`;

export function addToolInstructions(messages: readonly Message[], instructions: string, maxSteps: number): Message[] {
  const offer = `Use your tools to find what you need before you answer, and do not guess what you can look up. You have ${maxSteps} tool calls.`;
  return addToSystemPrompt(messages, joinParagraphs(offer, instructions));
}

function addToSystemPrompt(messages: readonly Message[], text: string): Message[] {
  const [first, ...rest] = messages;
  const system = first?.role === "system" ? first.content : "";
  const content = joinParagraphs(system, text, !system.includes(UNTRUSTED_TEXT_WARNING) && UNTRUSTED_TEXT_WARNING);
  return [{ role: "system", content }, ...(first?.role === "system" ? rest : messages)];
}

/** A reply that called tools, and what they returned. */
export function toolTurnMessages(
  { text, provider_data }: SuccessfulReply,
  turn: readonly Lookup[],
): MultipartMessage[] {
  const calls = turn.map(({ call: { id, name, input } }) => ({ type: "tool_call" as const, id, name, input }));
  const results = turn.map(({ call, result }) => ({
    type: "tool_result" as const,
    call_id: call.id,
    name: call.name,
    output: fenced(toolResultBlocks(result)),
    is_error: !result.ok,
    lacks_source: !result.passages?.some(({ is_search_hit }) => !is_search_hit),
  }));
  return [
    {
      role: "assistant",
      content: [...(text.trim() ? [{ type: "text" as const, text }] : []), ...calls],
      provider_data,
    },
    { role: "tool", content: results, cache: true },
  ];
}

/** The first prompt, with at most `maxLength` characters of the lookups before its last message. */
export function buildLastPrompt(
  messages: readonly Message[],
  instructions: string,
  lookups: readonly Lookup[],
  maxLength: number,
): Message[] {
  const sizes = lookups.map(({ result }) => fenced(toolResultBlocks(result)).length);
  const share = findEqualShare(sizes, maxLength);
  const blocks = lookups.flatMap(({ call, result }) => [
    { title: "Your tool call", text: describeToolCall(call.name, call.input) },
    ...toolResultBlocks(limitToolResult(result, share)),
  ]);
  const prompt = addToSystemPrompt(messages, instructions);
  const last = prompt.at(-1) as Message;
  const content = joinParagraphs(
    fenced(blocks),
    "That is what you looked up. You have no more tools, so answer now.",
    last.content,
  );
  return prompt.with(-1, { ...last, content });
}

/** The most that each may keep, so that short ones stay whole and the rest are cut alike. */
function findEqualShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    // Line numbers and fences are added to what is kept.
    if (size > share) return Math.floor(share * 0.8);
    left -= size;
  }
  return Infinity;
}
