/** OpenAI's chat messages, read as ours. */
import { z } from "zod";
import { keepStart } from "../../core/rules/cut-text.js";
import { isRecord } from "../../core/rules/json.js";
import type { MessagePart } from "../../core/schema/message.js";
import { parseJsonOrText } from "../../providers/error-body.js";
import { isWebAddress } from "../../tools/attachments/document.js";
import type { ChatMessage } from "../chat/conversation.js";
import { HttpError } from "./errors.js";

const contentPartSchema = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  image_url: z.union([z.string(), z.looseObject({ url: z.string() })]).optional(),
});
const toolCallSchema = z.looseObject({
  id: z.string().min(1),
  function: z.looseObject({ name: z.string(), arguments: z.string().nullish() }),
});
export const chatMessageSchema = z.looseObject({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union([z.string(), z.array(contentPartSchema), z.null()]).optional(),
  tool_calls: z.array(toolCallSchema).nullish(),
  tool_call_id: z.string().nullish(),
});

export function throwInvalidParam(param: string, message: string): never {
  throw new HttpError("invalid_request", message, { param });
}

export function toChatMessage(message: z.infer<typeof chatMessageSchema>, index: number): ChatMessage {
  const { role, content, tool_calls, tool_call_id } = message;
  const param = `messages.${index}`;
  if (role === "function")
    throwInvalidParam(param, "The council does not read the older form of function calls. Use `tools`.");
  const given = Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }];
  const other = given.find(({ type }) => type !== "text" && !(type === "image_url" && role === "user"));
  if (other)
    throwInvalidParam(
      `${param}.content`,
      `The council reads text, and a user's images. Leave out the ${keepStart(other.type, 100)} part.`,
    );
  const text = given.flatMap((part) => (part.type === "text" ? (part.text ?? "") : [])).join("\n\n");
  const words = { type: "text", text } as const;

  if (role === "system" || role === "developer") return { role: "system", content: [words] };
  if (role === "tool")
    return { role, content: [{ type: "tool_result", call_id: tool_call_id ?? "", name: "", output: text }] };
  if (role === "assistant") return { role, content: [words, ...(tool_calls ?? []).map(toToolCallPart)] };
  const urls = given.flatMap(({ type, image_url = "" }) =>
    type !== "image_url" ? [] : typeof image_url === "string" ? image_url : image_url.url,
  );
  const images = urls.filter((url) => !isWebAddress(url)).map((url) => toImagePart(url, `${param}.content`));
  return { role, content: [words, ...images], addresses: urls.filter(isWebAddress) };
}

function toToolCallPart({ id, function: call }: z.infer<typeof toolCallSchema>): MessagePart & { type: "tool_call" } {
  const input = parseJsonOrText(call.arguments || "{}");
  return { type: "tool_call", id, name: call.name, input: isRecord(input) ? input : { arguments: call.arguments } };
}

function toImagePart(url: string, param: string): MessagePart & { type: "image" } {
  const [prefix, media_type = ""] = /^data:([^;,]{0,100})[^,]{0,200};base64,/i.exec(url) ?? [];
  if (!prefix) throwInvalidParam(param, "An image's url must be a data: URL in base64, or an http or https address.");
  return { type: "image", media_type, data: url.slice(prefix.length) };
}
