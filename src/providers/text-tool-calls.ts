/** A server that does not know a model's format for tool calls leaves them in the text, between tags. */
import { isRecord } from "../core/rules/json.js";
import type { ToolDefinition } from "../core/schema/tools.js";
import { parseJsonOrText } from "./error-body.js";
import type { Model, ModelRequest } from "./model.js";
import { finishWithToolCalls, toArgumentText, type WrittenToolCall } from "./tool-calls.js";

export const TOOL_CALL_TAG = "<tool_call>";
/** A model may stop before the closing tag. The tag alone is only a mention, and swallows no later call. */
const TAGGED_CALL_PATTERN = /<tool_call>(\s*(?:[[{]|[\w-]+\().*?)(?:<\/tool_call>|$)/gs;
/** Past this, held text is let through as text, so that the limit on a reply's size sees it. */
const MAX_HELD_LENGTH = 256 * 1024;

export function readToolCallsInText(model: Model): Model {
  return {
    ...model,
    async send(request) {
      if (!request.tools) return model.send(request);
      let [shown, held] = ["", ""];
      let holdsTag = false;
      const onDelta: ModelRequest["onDelta"] = (channel, text) => {
        if (channel !== "text") return request.onDelta(channel, text);
        held += text;
        // Searching all that is held again for each piece would take quadratic time.
        if (holdsTag && held.length <= MAX_HELD_LENGTH) return;
        const free = held.slice(0, held.length > MAX_HELD_LENGTH ? undefined : findTagStart(held));
        [shown, held] = [shown + free, held.slice(free.length)];
        holdsTag = held.startsWith(TOOL_CALL_TAG);
        request.onDelta("text", free);
      };
      const result = await model.send({ ...request, onDelta });
      const isText = "finish" in result && !result.tool_calls;
      const { calls, text } = isText ? extractCalls(shown, held, request.tools) : { calls: [], text: held };
      request.onDelta("text", text);
      return calls.length > 0 ? finishWithToolCalls(result, calls, request) : result;
    },
  };
}

/** Where the tag begins, or as much of it as has arrived. Otherwise the end of the text. */
function findTagStart(text: string): number {
  const [whole, last] = [text.indexOf(TOOL_CALL_TAG), text.lastIndexOf("<")];
  if (whole >= 0) return whole;
  return last >= 0 && TOOL_CALL_TAG.startsWith(text.slice(last)) ? last : text.length;
}

/** A call in code is an example, and one before the end of the reasoning is only a thought. */
function extractCalls(
  shown: string,
  held: string,
  tools: readonly ToolDefinition[],
): { calls: WrittenToolCall[]; text: string } {
  const calls: WrittenToolCall[] = [];
  const endOfReasoning = held.lastIndexOf("</think>");
  let [backticks, countedTo] = [countBackticks(shown.split("</think>").at(-1) ?? ""), 0];
  if (endOfReasoning >= 0) [backticks, countedTo] = [0, endOfReasoning];
  const text = held.replace(TAGGED_CALL_PATTERN, (block: string, json: string, at: number) => {
    if (at < endOfReasoning) return block;
    backticks += countBackticks(held.slice(countedTo, at));
    const found = backticks % 2 === 0 ? readCalls(json) : [];
    const isCall = found.some((call) => tools.some(({ name }) => name === call.name));
    countedTo = isCall ? at + block.length : at;
    if (isCall) calls.push(...found);
    return isCall ? "" : block;
  });
  return { calls, text };
}

const countBackticks = (text: string): number => text.split("`").length - 1;

function readCalls(json: string): WrittenToolCall[] {
  const parsed = parseJsonOrText(json);
  if (typeof parsed === "string") {
    const name = (/^\s*([\w-]+)\(/.exec(json) ?? /"name"\s*:\s*"([^"]+)"/.exec(json))?.[1];
    return name ? [{ name, arguments: json }] : [];
  }
  return [parsed]
    .flat()
    .flatMap((call) =>
      isRecord(call) && typeof call.name === "string"
        ? { name: call.name, arguments: toArgumentText(call.arguments ?? call.parameters) }
        : [],
    );
}
