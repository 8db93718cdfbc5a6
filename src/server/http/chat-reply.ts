/** Formats a run as an OpenAI chat completion. */
import { z } from "zod";
import { keepStart } from "../../core/rules/cut-text.js";
import type { Result } from "../../core/schema/result.js";
import type { ChatReply, ReplyPiece } from "../chat/reply.js";
import { httpResultSchema } from "./contract.js";
import { runInterruptedError } from "./council.js";
import { toHttpError } from "./errors.js";
import { formatSseEvent } from "./sse.js";

const toolCallSchema = z.object({
  id: z.string(),
  type: z.literal("function"),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

export const completionSchema = z
  .object({
    id: z.string().describe("chatcmpl- and the run's id."),
    object: z.literal("chat.completion"),
    created: z.int(),
    model: z.string(),
    choices: z.array(
      z.object({
        index: z.int(),
        message: z.object({
          role: z.literal("assistant"),
          content: z.string().nullable().describe("Null only beside tool calls."),
          refusal: z.null(),
          tool_calls: z.array(toolCallSchema).optional(),
        }),
        logprobs: z.null(),
        finish_reason: z.enum(["stop", "length", "tool_calls"]),
      }),
    ),
    usage: z
      .object({
        prompt_tokens: z.int(),
        completion_tokens: z.int(),
        total_tokens: z.int(),
        prompt_tokens_details: z.object({ cached_tokens: z.int() }),
      })
      .describe("Summed over every call of the run."),
    council: httpResultSchema,
  })
  .meta({ id: "ChatCompletion" });
type ChatCompletion = z.infer<typeof completionSchema>;

export type CompletionMetadata = Pick<ChatCompletion, "id" | "created" | "model">;

export function toChatCompletion(metadata: CompletionMetadata, reply: ChatReply): ChatCompletion {
  const { content, tool_calls, finish, result } = reply;
  const calls = tool_calls.length > 0 && { content: content || null, tool_calls: tool_calls.map(toChatToolCall) };
  const message = { role: "assistant", content, refusal: null, ...calls } as const;
  const choices = [{ index: 0, message, logprobs: null, finish_reason: finish }];
  return { ...metadata, object: "chat.completion", choices, usage: toChatUsage(result), council: result };
}

export async function* streamChatChunks(
  metadata: CompletionMetadata,
  pieces: AsyncIterable<ReplyPiece>,
  { runId, withUsage }: { runId: string; withUsage: boolean },
): AsyncGenerator<string> {
  const chunk = (rest: object): string => formatSseEvent({ ...metadata, object: "chat.completion.chunk", ...rest });
  const delta = (delta: object): string => chunk({ choices: [{ index: 0, delta, finish_reason: null }] });
  yield delta({ role: "assistant", content: "" });
  try {
    for await (const piece of pieces) {
      if (piece.type !== "finish") {
        yield delta({ [piece.type === "content" ? "content" : "reasoning_content"]: piece.text });
        continue;
      }
      const { tool_calls, finish, result } = piece.reply;
      for (const [index, call] of tool_calls.entries())
        yield delta({ tool_calls: [{ index, ...toChatToolCall(call) }] });
      yield chunk({ choices: [{ index: 0, delta: {}, finish_reason: finish }], council: result });
      if (withUsage) yield chunk({ choices: [], usage: toChatUsage(result) });
      return yield "data: [DONE]\n\n";
    }
    throw runInterruptedError(runId);
  } catch (error) {
    // A stream that merely stops is taken by OpenAI's SDK for a whole answer.
    yield formatSseEvent(toHttpError(error).body);
  }
}

function toChatToolCall({
  id,
  name,
  arguments: json,
}: ChatReply["tool_calls"][number]): z.infer<typeof toolCallSchema> {
  return { id, type: "function", function: { name, arguments: json } };
}

/** Proxies refuse a response whose headers pass 4 kB. */
const MAX_NOTICES_HEADER_LENGTH = 2500;
const MAX_HEADER_NOTICE_LENGTH = 400;
const MORE_NOTICES = "The rest are in the `council` field.";

/** A JSON list in ASCII, so that no text of a model's or a provider's can end the header. */
export function toNoticesHeader(notices: readonly string[]): string {
  const write = (texts: readonly string[]): string =>
    JSON.stringify(texts).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  if (write(notices).length <= MAX_NOTICES_HEADER_LENGTH) return write(notices);
  const kept = notices.map((notice) => keepStart(notice, MAX_HEADER_NOTICE_LENGTH));
  while (write([...kept, MORE_NOTICES]).length > MAX_NOTICES_HEADER_LENGTH) kept.pop();
  return write([...kept, MORE_NOTICES]);
}

function toChatUsage({ usage }: Result): ChatCompletion["usage"] {
  const { prompt_tokens, completion_tokens, cached_tokens } = usage.total;
  const total_tokens = prompt_tokens + completion_tokens;
  return { prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details: { cached_tokens } };
}
