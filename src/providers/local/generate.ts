import type {
  ChatHistoryItem,
  ChatWrapper,
  LLamaChatGenerateResponseOptions,
  LlamaContextSequence,
  Token,
} from "node-llama-cpp";
import type { ResponseSchema } from "../../core/schema/call.js";
import type { ToolDefinition } from "../../core/schema/tools.js";
import type { ModelRequest } from "../model.js";
import { TOOL_CALL_TAG } from "../text-tool-calls.js";
import type { WrittenToolCall } from "../tool-calls.js";
import { ConstrainedDecoder, ContextFullError } from "./constrained-decoder.js";
import type { LoadedModel, SamplingOptions } from "./decode.js";
import { writeJsonForSchema } from "./json-writer.js";
import { writeToolCall } from "./tool-call-writer.js";
import { listToolsForForcedCall } from "./tool-prompt.js";

const FENCE_MARKER = "<<<";
/** What a structured reply gets when its seat has no cap, and what it may take past any cap to close its JSON. */
export const DEFAULT_JSON_REPLY_TOKENS = 2048;
/** The same for a tool call, whose arguments are sampled coolly, since they are mostly names to be copied. */
export const TOOL_CALL_TOKENS = 512;
const TOOL_CALL_TEMPERATURE = 0.2;

interface LocalGenerationState {
  sequence: LlamaContextSequence;
  template: ChatWrapper;
  history: ChatHistoryItem[];
  prompt: Token[];
  sampling: SamplingOptions;
  /** How many tokens the context has left for the reply. */
  maxTokens: number;
}

interface GenerationResult {
  finish: "stop" | "length";
  completion_tokens: number;
  /** The text before a tool call, if the model began one. */
  textBeforeCall?: string;
  call?: WrittenToolCall;
}

export async function generateText(
  loaded: LoadedModel,
  generation: LocalGenerationState,
  { messages, tools, max_tokens = Infinity, signal, onDelta }: ModelRequest,
): Promise<GenerationResult> {
  const { sequence, template, history, sampling, maxTokens } = generation;
  const chat = new loaded.engine.LlamaChat({ contextSequence: sequence, chatWrapper: template });
  const isFenced = loaded.isSmall && messages.some((message) => JSON.stringify(message.content).includes(FENCE_MARKER));
  const { metadata, response } = await chat.generateResponse(history, {
    ...sampling,
    ...(isFenced && suppressPromptEcho(loaded, generation, Boolean(tools))),
    customStopTriggers: [...(isFenced ? [FENCE_MARKER] : []), ...(tools ? [TOOL_CALL_TAG] : [])],
    signal,
    maxTokens: Math.min(maxTokens, max_tokens),
    contextShift: {
      strategy() {
        throw new ContextFullError();
      },
    },
    onResponseChunk: ({ type, text }) => onDelta(type === "segment" ? "reasoning" : "text", text),
  });
  const trigger = metadata.stopReason === "customStopTrigger" ? metadata.customStopTrigger : [];
  const stoppedAt = trigger.map((part) => (typeof part === "string" ? part : loaded.model.detokenize([part], true)));
  return {
    textBeforeCall: stoppedAt.join("").includes(TOOL_CALL_TAG) ? response : undefined,
    finish: metadata.stopReason === "maxTokens" ? "length" : "stop",
    completion_tokens: sequence.tokenMeter.usedOutputTokens,
  };
}

/** Shown fenced blocks, a small model tends to write more of them. It may not open with a fence or a quotation. */
function suppressPromptEcho(
  { engine, model }: LoadedModel,
  { sequence, prompt }: LocalGenerationState,
  mayCallTool: boolean,
): LLamaChatGenerateResponseOptions {
  const openers = [...(mayCallTool ? [] : ["<"]), "<<", FENCE_MARKER, '"', "\n", "\n\n"].flatMap((text) =>
    model.tokenize(text, false, "trimLeadingSpace"),
  );
  const [opening, later] = [engine.TokenBias.for(model).set(openers, "never"), engine.TokenBias.for(model)];
  return {
    tokenBias: () => (sequence.nextTokenIndex <= prompt.length ? opening : later),
  };
}

/** The model writes freely until it opens a call, and from there on is held to a grammar. */
export async function generateTextOrCall(
  loaded: LoadedModel,
  generation: LocalGenerationState,
  tools: readonly ToolDefinition[],
  request: ModelRequest,
  isCallForced = false,
): Promise<GenerationResult> {
  const free = isCallForced ? undefined : await generateText(loaded, generation, request);
  if (free && free.textBeforeCall === undefined) return free;
  const { engine, model, templates } = loaded;
  // The call follows the text without the reasoning, so its prompt must not open any.
  const { contextText } = templates.direct.generateContextState({ chatHistory: generation.history });
  const prompt = [
    ...contextText.tokenize(model.tokenizer),
    ...model.tokenize(free?.textBeforeCall ?? "", false, "trimLeadingSpace"),
  ];
  const maxTokens = generation.maxTokens + generation.prompt.length - prompt.length;
  const decoder = new ConstrainedDecoder({
    engine,
    sequence: generation.sequence,
    prompt,
    sampling: { ...generation.sampling, temperature: TOOL_CALL_TEMPERATURE },
    targetTokens: Math.min(request.max_tokens ?? TOOL_CALL_TOKENS, Math.floor(maxTokens / 2)),
    maxTokens,
    signal: request.signal,
    onText: (text) => request.onHiddenDelta?.(text),
  });
  const isLookup = isCallForced && !request.toolChoice;
  const call = await writeToolCall(decoder, isLookup ? listToolsForForcedCall(request.messages, tools) : tools);
  return { finish: "stop", completion_tokens: (free?.completion_tokens ?? 0) + decoder.tokensUsed, call };
}

export async function generateJson(
  { engine, isTiny }: LoadedModel,
  generation: LocalGenerationState,
  shape: ResponseSchema,
  request: ModelRequest,
): Promise<GenerationResult> {
  const { signal, onDelta, max_tokens = DEFAULT_JSON_REPLY_TOKENS } = request;
  const targetTokens = Math.min(max_tokens, Math.floor(generation.maxTokens * 0.75));
  const decoder = new ConstrainedDecoder({
    ...generation,
    engine,
    targetTokens,
    signal,
    onText: (text) => onDelta("text", text),
  });
  const { isCut } = await writeJsonForSchema(decoder, shape, { rankingOnly: isTiny });
  return { finish: isCut ? "length" : "stop", completion_tokens: decoder.tokensUsed };
}
