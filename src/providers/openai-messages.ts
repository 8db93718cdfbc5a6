/** Our messages in OpenAI's chat format. */
import type { FilePart, ImagePart, MessagePart, MultipartMessage } from "../core/schema/message.js";
import { getMessageText, partsOfType } from "../core/schema/message.js";
import type { ChatProviderData } from "./chat-reasoning.js";

/** Each tool result is a message of its own there. `cacheMark` is added to the part that ends a cacheable prefix. */
export function toOpenAiMessages(message: MultipartMessage, cacheMark?: object): object[] {
  const mark = message.cache ? cacheMark : undefined;
  if (message.role === "tool")
    return message.content.map(({ call_id, output }, at, all) => ({
      role: "tool",
      tool_call_id: call_id,
      content: mark && at === all.length - 1 ? [{ type: "text", text: output, ...mark }] : output,
    }));

  const kept = (message.role === "assistant" ? message.provider_data : undefined) as ChatProviderData | undefined;
  const tool_calls = partsOfType(message, "tool_call").map(({ id, name, input }, index) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
    ...kept?.calls?.[index],
  }));
  const content = toOpenAiContent(message, mark);
  if (tool_calls.length === 0) return [{ role: message.role, content }];
  return [{ role: message.role, content: content || null, tool_calls, ...kept?.message }];
}

/** Text alone is sent as a string, since some servers accept nothing else. */
function toOpenAiContent(message: MultipartMessage, mark: object | undefined): string | object[] {
  const parts = (message.content as readonly MessagePart[]).flatMap(toOpenAiPart);
  if (mark && parts.length > 0) return parts.with(-1, { ...parts.at(-1), ...mark });
  return parts.length > partsOfType(message, "text").length ? parts : getMessageText(message);
}

function toOpenAiPart(part: MessagePart): object[] {
  const dataUrl = ({ media_type, data }: ImagePart | FilePart): string => `data:${media_type};base64,${data}`;
  if (part.type === "text") return [{ type: "text", text: part.text }];
  if (part.type === "image") return [{ type: "image_url", image_url: { url: dataUrl(part) } }];
  return part.type === "file" ? [{ type: "file", file: { filename: part.name, file_data: dataUrl(part) } }] : [];
}
