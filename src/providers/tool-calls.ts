/** Turns the calls that a model wrote, in any format, into the calls of a finished reply. */
import { createHash } from "node:crypto";
import { isRecord } from "../core/rules/json.js";
import { isNestedDeeperThan, parseJson } from "../core/rules/json-answer.js";
import { LIMITS } from "../core/schema/constants.js";
import { type MultipartMessage, partsOfType } from "../core/schema/message.js";
import type { ToolCall, ToolDefinition } from "../core/schema/tools.js";
import type { FinishResult, ModelRequest } from "./model.js";

/** A call comes back inside a conversation, which is held to the same limit and adds a few levels. */
const MAX_INPUT_DEPTH = LIMITS.json_depth - 8;

export interface WrittenToolCall {
  id?: string;
  name: string;
  /** JSON, if the model wrote it well. */
  arguments: string;
}

/** Some servers send arguments as an object, where their format has a string. */
export function toArgumentText(value: unknown): string {
  return typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value);
}

/** A tool in the chat format, which Ollama shares. */
export function toChatTool(tool: ToolDefinition): object {
  return { type: "function", function: tool };
}

/** The defaults are left out, since some servers know neither field. */
export function toChatToolChoice({ toolChoice = "auto", parallelToolCalls }: ModelRequest): object {
  const tool_choice = typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice;
  return {
    ...(tool_choice !== "auto" && { tool_choice }),
    ...(parallelToolCalls === false && { parallel_tool_calls: false }),
  };
}

/** `ending` is how the reply ended apart from its calls. A failure stays one, since a call may be missing or partial. */
export function finishWithToolCalls(
  ending: FinishResult,
  written: readonly WrittenToolCall[],
  { messages }: Pick<ModelRequest, "messages">,
  provider_data?: unknown,
): FinishResult {
  if ("failure" in ending) return ending;
  // Some servers give no ids, and others start from the same one in every reply.
  const usedIds = new Set(messages.flatMap((message) => partsOfType(message, "tool_call")).map(({ id }) => id));
  const tool_calls = written.map((call, index): ToolCall => {
    let id = call.id;
    while (!id || usedIds.has(id)) id = toPortableId(`${usedIds.size} ${id}`);
    usedIds.add(id);
    const mayBeCut = ending.finish === "length" && index === written.length - 1;
    return { id, name: call.name, ...readInput(call.arguments, mayBeCut) };
  });
  return { ...ending, tool_calls, provider_data };
}

function readInput(text: string, mayBeCut: boolean): Omit<ToolCall, "id" | "name"> {
  const outer = parseJson(text.trim() || (mayBeCut ? "" : "{}"));
  // Some models encode their arguments twice.
  const parsed = typeof outer?.value === "string" ? parseJson(outer.value) : outer;
  const input = parsed && (parsed.value ?? {});
  if (!parsed || !isRecord(input) || isNestedDeeperThan(input, MAX_INPUT_DEPTH))
    return { input: {}, unreadable_input: text };
  return /\d{16}/.test(parsed.json) ? { input, exact_input: parsed.json } : { input };
}

/** Mistral's templates take exactly nine letters and digits, which every other provider takes too. */
function toPortableId(seed: string): string {
  return createHash("sha256").update(seed).digest("hex").slice(0, 9);
}

/** For a server whose chat template refuses the ids that the server itself gave. */
export function withPortableIds(message: MultipartMessage): MultipartMessage {
  const content = message.content.map((part) => {
    if (part.type === "tool_call") return { ...part, id: toPortableId(part.id) };
    return part.type === "tool_result" ? { ...part, call_id: toPortableId(part.call_id) } : part;
  });
  return { ...message, content } as MultipartMessage;
}
