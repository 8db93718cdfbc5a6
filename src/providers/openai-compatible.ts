/**
 * OpenRouter, and any server that speaks OpenAI's chat format. Most calls go this way, so it reads the
 * stream itself: through the AI SDK and web streams, a busy server took twice the CPU and memory.
 */

import { keepStart } from "../core/rules/cut-text.js";
import { finishFromError } from "./ai-sdk.js";
import { getCacheSessionId } from "./cache-marks.js";
import { addReasoning, type ChatReasoning, getHiddenReasoning, toChatProviderData } from "./chat-reasoning.js";
import { ChatToolCalls, type ToolCallDelta } from "./chat-tool-calls.js";
import { refusalFailure } from "./classify.js";
import { findErrorInBody } from "./error-body.js";
import {
  finishFromErrorInStream,
  type ReplyProgress,
  readFinishReason,
  readToolFinishReason,
  updateFinishReason,
} from "./finish-reason.js";
import type { Gateway } from "./gateway.js";
import type { FinishResult, Model, ModelRequest } from "./model.js";
import { toOpenAiMessages } from "./openai-messages.js";
import { createEventReader, DONE_EVENT } from "./server-events.js";
import { readUntilEnd, type StreamEnd } from "./stream-end.js";
import { finishWithToolCalls, toChatTool, toChatToolChoice } from "./tool-calls.js";
import { fetchOrThrow, type HttpPost, readNonStreamingBody, wrongUrlError } from "./transport.js";
import { joinTurns } from "./turns.js";
import type { ReportedUsage } from "./usage.js";
import { mergeUsage, readUsage } from "./usage.js";

interface ChatDelta extends ChatReasoning {
  content?: string | { type?: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: ToolCallDelta[] | null;
  function_call?: ToolCallDelta["function"];
}

/** A chunk of a stream, or the whole reply of a server that cannot stream. */
interface ChatChunk {
  choices?: { delta?: ChatDelta; message?: ChatDelta; finish_reason?: string | null }[];
  usage?: unknown;
}

interface StreamState extends ReplyProgress {
  hasOutput: boolean;
  toolCalls: ChatToolCalls;
  reasoning: ChatReasoning;
  finish?: string;
  refused?: string;
  error?: unknown;
  usage?: ReportedUsage;
}

export function createOpenAiCompatibleModel(gateway: Gateway, id: string, send: HttpPost): Model {
  const exchange = async (request: ModelRequest, state: StreamState, end: StreamEnd): Promise<void> => {
    const response = await fetchOrThrow(send, `${gateway.base_url}/chat/completions`, {
      method: "POST",
      headers: buildRequestHeaders(gateway, request),
      body: JSON.stringify(buildRequestBody(gateway, id, request)),
      signal: end.signal,
    });
    const whole = await readNonStreamingBody(response);
    if (whole !== undefined) {
      if (!Array.isArray((whole as ChatChunk | null)?.choices))
        throw wrongUrlError(undefined, "the server answered with JSON that is not a chat completion");
      onChunk(whole as ChatChunk, state, request);
      state.isDone = true;
      return;
    }
    const reader = createEventReader((data) => {
      if (data === DONE_EVENT) {
        state.isDone = true;
        end.waitFor("close");
        return;
      }
      const [chunk, hadReason] = [JSON.parse(data) as ChatChunk, state.finish !== undefined];
      if (onChunk(chunk, state, request) && hadReason && !state.isDone) end.replyContinued();
      if (!state.isDone && (state.finish || state.error)) end.waitFor("usage");
    });
    for await (const bytes of response.body ?? []) reader.feed(bytes);
    reader.end();
  };
  return {
    async send(request) {
      const state: StreamState = { hasOutput: false, toolCalls: new ChatToolCalls(request), reasoning: {} };
      try {
        await readUntilEnd(request.signal, (end) => exchange(request, state, end));
      } catch (error) {
        // Once the reply is finished or has failed, a broken socket changes nothing.
        if (!state.error && !state.finish && !state.isDone) return finishFromError(error, gateway);
      }
      return { ...readFinishResult(state, gateway, request), ...state.usage };
    },
  };
}

/** The gateway's own headers take precedence, in any letter case. */
export function buildRequestHeaders({ api_key, headers }: Gateway, { stage }: ModelRequest): Record<string, string> {
  return {
    "content-type": "application/json",
    "user-agent": "llm-council",
    "x-council-stage": stage,
    ...(api_key && { authorization: `Bearer ${api_key}` }),
    ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
  };
}

/** Its other upstreams find what they have cached without a mark. */
function getOpenRouterCacheMark(model: string, { cacheBreakpoints }: ModelRequest): object | undefined {
  if (model.includes("anthropic/")) return { cache_control: { type: "ephemeral" } };
  return cacheBreakpoints ? { prompt_cache_breakpoint: { mode: "explicit" } } : undefined;
}

function buildRequestBody({ type }: Gateway, model: string, request: ModelRequest): object {
  const { messages, max_tokens, reasoning_effort, shape, tools, tokenLimitField = "max_tokens" } = request;
  const mark = type === "openrouter" ? getOpenRouterCacheMark(model, request) : undefined;

  const common = {
    model,
    messages: joinTurns(messages, mark !== undefined).flatMap((message) => toOpenAiMessages(message, mark)),
    stream: true,
    stream_options: { include_usage: true },
    tools: tools?.map(toChatTool),
    ...toChatToolChoice(request),
    response_format: shape && {
      type: "json_schema",
      json_schema: { name: "reply", strict: !shape.isLenient, schema: shape.schema },
    },
  };
  if (type !== "openrouter") return { ...common, [tokenLimitField]: max_tokens, reasoning_effort };
  return {
    ...common,
    max_completion_tokens: max_tokens,
    session_id: getCacheSessionId(messages),
    reasoning: reasoning_effort && { effort: reasoning_effort },
    // If enabled, this silently removes the middle of a long prompt for providers with a small context.
    plugins: [{ id: "context-compression", enabled: false }],
  };
}

/** Returns whether the chunk held any of the reply. */
function onChunk(chunk: ChatChunk, state: StreamState, { onDelta, onHiddenDelta, tools }: ModelRequest): boolean {
  const choice = chunk.choices?.[0];
  const delta = choice?.delta ?? choice?.message ?? {};
  const { content, reasoning, reasoning_content, refusal: refused } = delta;
  const thought = reasoning_content || reasoning;
  const text = Array.isArray(content)
    ? content.map((part) => (part.type === "text" ? part.text : "")).join("")
    : content;
  if (typeof thought === "string") onDelta("reasoning", thought);
  if (typeof text === "string") onDelta("text", text);
  state.hasOutput ||= Boolean(thought || text);
  state.hasText ||= typeof text === "string" && text.trim() !== "";
  state.hasToolCall ||= Boolean(delta.tool_calls?.length || delta.function_call?.name);
  const calls = delta.tool_calls?.length
    ? delta.tool_calls
    : delta.function_call
      ? [{ function: delta.function_call }]
      : [];
  if (tools) {
    for (const call of calls) state.toolCalls[choice?.delta ? "addPiece" : "addWhole"](call ?? {});
    addReasoning(state.reasoning, delta);
    onHiddenDelta?.(getHiddenReasoning(delta));
  }
  state.error ||= findErrorInBody(chunk);
  state.finish = updateFinishReason(state.finish, choice?.finish_reason);
  if (chunk.usage) state.usage = mergeUsage(state.usage, readUsage(chunk.usage));
  if (refused) state.refused = (state.refused ?? "") + refused;
  return Boolean(thought || text || delta.tool_calls?.length);
}

function readFinishResult(state: StreamState, gateway: Gateway, request: ModelRequest): FinishResult {
  const { hasOutput, finish, refused, error } = state;
  if (error) return finishFromErrorInStream(error, gateway);
  if (refused) return { failure: refusalFailure(keepStart(refused, 300)) };
  const calls = state.toolCalls.list();
  if (calls.length > 0) {
    const ending = readToolFinishReason(finish, state, gateway);
    return finishWithToolCalls(ending, calls, request, toChatProviderData(state.reasoning, calls));
  }
  const result = readFinishReason(finish, state, gateway);
  if (!("failure" in result) || hasOutput || finish || gateway.type === "openrouter") return result;
  // LM Studio answers an overlong prompt with an empty 200.
  const remedy = "Check that the prompt fits the context that the server loaded the model with.";
  return { failure: { ...result.failure, remedy } };
}
