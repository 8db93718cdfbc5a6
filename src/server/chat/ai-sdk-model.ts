/** The council as an AI SDK language model, in the caller's own process. */
import type {
  JSONObject,
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
} from "@ai-sdk/provider";
import type { CouncilEvent } from "../../core/schema/events.js";
import type { Council } from "../../council/council.js";
import type { RequestOptions } from "../../council/options.js";
import type { RunHandle } from "../../runtime/handle.js";
import { listIgnoredSettings, readSdkCall } from "./ai-sdk-call.js";
import { readConversation, readSavedRun } from "./conversation.js";
import { type ChatReply, NoAnswerError, type ReplyStyle, streamChatReply, toChatReply } from "./reply.js";

export interface CouncilModelOptions extends Omit<RequestOptions, "schema" | "history" | "continue_run"> {
  /** Streams the synthesis as text while it is written. If the chairman then fails, the stream ends in an error. */
  stream_synthesis?: boolean;
}

/** A council without a store keeps the advice of this many tool steps, the newest. */
const MAX_REMEMBERED_STEPS = 256;
/** A program may make its model anew for each step. */
const stepsByCouncil = new WeakMap<Council, Map<string, CouncilEvent>>();

export function councilModel(council: Council, modelOptions: CouncilModelOptions = {}): LanguageModelV3 {
  const { stream_synthesis = false, ...request } = modelOptions;
  const remembered = stepsByCouncil.get(council) ?? new Map<string, CouncilEvent>();
  stepsByCouncil.set(council, remembered);
  const remember = async (run: RunHandle): Promise<void> => {
    for await (const event of run.watch()) if (event.type === "tools.requested") remembered.set(event.run_id, event);
    for (const runId of [...remembered.keys()].slice(0, -MAX_REMEMBERED_STEPS)) remembered.delete(runId);
  };
  const readRun = async (runId: string): Promise<CouncilEvent[]> => {
    const event = remembered.get(runId);
    return event ? [event] : readSavedRun(council.internals.store, runId);
  };

  const start = async (call: LanguageModelV3CallOptions): Promise<{ run: RunHandle; style: ReplyStyle }> => {
    const { input, schema } = readSdkCall(call);
    const { question, options } = await readConversation(input, readRun);
    const run = council.ask(question, {
      ...request,
      ...options,
      system: [request.system, options.system].filter(Boolean).join("\n\n") || undefined,
      schema,
      seed: call.seed ?? request.seed,
      signal: call.abortSignal,
    });
    await run.started;
    // A failure reaches the caller through the run itself.
    remember(run).catch(() => {});
    const hasTools = options.chat.tools !== undefined;
    return { run, style: { plain: true, hasSchema: Boolean(schema), hasTools, streamsSynthesis: stream_synthesis } };
  };

  return {
    specificationVersion: "v3",
    provider: "llm-council",
    modelId: "council",
    // The AI SDK then downloads whatever is given by address.
    supportedUrls: {},

    async doGenerate(call) {
      const { run, style } = await start(call);
      const result = await run;
      call.abortSignal?.throwIfAborted();
      const reply = toChatReply(result, style);
      const notices = result.status === "degraded" || result.needs_human ? result.notices : [];
      return {
        content: [...(reply.content ? [{ type: "text" as const, text: reply.content }] : []), ...toToolCalls(reply)],
        ...describeFinish(reply),
        response: { id: result.run_id },
        warnings: [...listIgnoredSettings(call), ...notices.map((message) => ({ type: "other" as const, message }))],
      };
    },

    async doStream(call) {
      const { run, style } = await start(call);
      const parts = streamParts(run, style, call);
      const stream = new ReadableStream<LanguageModelV3StreamPart>({
        async pull(controller) {
          const { done, value } = await parts.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
        cancel: () => run.cancel(),
      });
      return { stream };
    },
  };
}

async function* streamParts(
  run: RunHandle,
  style: ReplyStyle,
  call: LanguageModelV3CallOptions,
): AsyncGenerator<LanguageModelV3StreamPart> {
  yield { type: "stream-start", warnings: listIgnoredSettings(call) };
  yield { type: "response-metadata", id: await run.started };
  let open: "reasoning" | "text" | undefined;
  try {
    for await (const piece of streamChatReply(run.watch(), style)) {
      const kind = piece.type === "finish" ? undefined : piece.type === "content" ? "text" : piece.type;
      if (open && open !== kind) yield { type: `${open}-end`, id: open };
      if (kind && open !== kind) yield { type: `${kind}-start`, id: kind };
      open = kind;
      if (piece.type === "finish")
        yield* [...toToolCalls(piece.reply), { type: "finish" as const, ...describeFinish(piece.reply) }];
      else if (kind) yield { type: `${kind}-delta`, id: kind, delta: piece.text };
    }
  } catch (error) {
    call.abortSignal?.throwIfAborted();
    if (!(error instanceof NoAnswerError)) throw error;
    yield { type: "error", error };
    yield { type: "finish", ...describeFinish({ finish: "error", result: error.result }) };
  }
}

function toToolCalls({ tool_calls }: Pick<ChatReply, "tool_calls">): LanguageModelV3ToolCall[] {
  return tool_calls.map(({ id, name, arguments: input }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input,
  }));
}

function describeFinish({
  finish,
  result,
}: Pick<ChatReply, "result"> & { finish: ChatReply["finish"] | "error" }): Pick<
  LanguageModelV3GenerateResult,
  "finishReason" | "usage" | "providerMetadata"
> {
  const { prompt_tokens: total, completion_tokens, cached_tokens: cacheRead } = result.usage.total;
  return {
    finishReason: { unified: finish === "tool_calls" ? "tool-calls" : finish, raw: result.status },
    usage: {
      inputTokens: { total, noCache: total - cacheRead, cacheRead, cacheWrite: undefined },
      outputTokens: { total: completion_tokens, text: undefined, reasoning: undefined },
    },
    providerMetadata: { council: result as JSONObject },
  };
}
