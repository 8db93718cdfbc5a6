/** An AI SDK call's options, read as a chat. */
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
  SharedV3Warning,
} from "@ai-sdk/provider";
import { isRecord } from "../../core/rules/json.js";
import type { CallerTool, JsonSchema } from "../../core/schema/caller.js";
import { CouncilError } from "../../core/schema/errors.js";
import type { MessagePart } from "../../core/schema/message.js";
import type { ChatInput, ChatMessage } from "./conversation.js";

const TUNING_SETTINGS = [
  "maxOutputTokens",
  "temperature",
  "stopSequences",
  "topP",
  "topK",
  "presencePenalty",
  "frequencyPenalty",
] as const;

export function listIgnoredSettings(call: LanguageModelV3CallOptions): SharedV3Warning[] {
  return TUNING_SETTINGS.flatMap((feature) => (call[feature] === undefined ? [] : { type: "unsupported", feature }));
}

export function readSdkCall(call: LanguageModelV3CallOptions): { input: ChatInput; schema: JsonSchema | undefined } {
  const { prompt, tools = [], toolChoice = { type: "auto" }, responseFormat } = call;
  const choice = toolChoice.type === "tool" ? { name: toolChoice.toolName } : toolChoice.type;
  return {
    input: {
      messages: prompt.map(toChatMessage),
      tools: { definitions: tools.map(toCallerTool), choice, parallel: true },
      plain: true,
    },
    schema: responseFormat?.type === "json" ? { ...(responseFormat.schema ?? {}) } : undefined,
  };
}

function toCallerTool(tool: NonNullable<LanguageModelV3CallOptions["tools"]>[number]): CallerTool {
  if (tool.type !== "function")
    throw new CouncilError(
      "invalid_request",
      `${tool.name} is another provider's own tool. Give the council function tools.`,
    );
  const { name, description = "", inputSchema, strict } = tool;
  return { name, description, parameters: { ...inputSchema }, ...(strict && { strict }) };
}

type SdkPart = Exclude<LanguageModelV3Message["content"], string>[number];

function toChatMessage({ role, content }: LanguageModelV3Message): ChatMessage {
  const parts: readonly SdkPart[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return { role, content: parts.flatMap(toParts) } as ChatMessage;
}

function toParts(part: SdkPart): MessagePart[] {
  switch (part.type) {
    case "text":
      return [{ type: "text", text: part.text }];
    case "file":
      return [toImagePart(part)];
    case "tool-call":
      return [
        { type: "tool_call", id: part.toolCallId, name: part.toolName, input: isRecord(part.input) ? part.input : {} },
      ];
    case "tool-result":
      return [{ type: "tool_result", call_id: part.toolCallId, name: part.toolName, output: toText(part.output) }];
    default:
      return [];
  }
}

function toImagePart({ mediaType, data }: LanguageModelV3FilePart): MessagePart {
  if (!mediaType.startsWith("image") || data instanceof URL)
    throw new CouncilError(
      "invalid_request",
      `The council takes text and images in a message, and this is ${mediaType}. Give its path in the model's \`files\` option.`,
    );
  return {
    type: "image",
    media_type: mediaType,
    data: typeof data === "string" ? data : Buffer.from(data).toString("base64"),
  };
}

function toText(output: LanguageModelV3ToolResultOutput): string {
  switch (output.type) {
    case "text":
      return output.value;
    case "json":
      return JSON.stringify(output.value);
    case "error-text":
    case "error-json":
      return `The tool failed: ${output.type === "error-text" ? output.value : JSON.stringify(output.value)}`;
    case "execution-denied":
      return `The user did not allow this call. ${output.reason ?? ""}`.trim();
    case "content":
      return output.value
        .map((part) => (part.type === "text" ? part.text : "[A file, which is not shown.]"))
        .join("\n\n");
  }
}
