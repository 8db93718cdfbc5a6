/** One request to a loaded model. */

import { randomInt } from "node:crypto";
import type { ChatHistoryItem, ChatWrapper, Llama, LlamaModel } from "node-llama-cpp";
import { isCallRequired } from "../../core/rules/caller-format.js";
import { getErrorMessage } from "../../core/schema/errors.js";
import type { MultipartMessage } from "../../core/schema/message.js";
import { getMessageText } from "../../core/schema/message.js";
import type { FinishResult, ModelRequest } from "../model.js";
import { finishWithToolCalls } from "../tool-calls.js";
import { joinTurns } from "../turns.js";
import { rejectUnsupportedParts } from "../unsupported-parts.js";
import { ContextFullError } from "./constrained-decoder.js";
import type { LlamaCppModule } from "./engine.js";
import {
  DEFAULT_JSON_REPLY_TOKENS,
  generateJson,
  generateText,
  generateTextOrCall,
  TOOL_CALL_TOKENS,
} from "./generate.js";
import { needsLookup, renderToolsAsText } from "./tool-prompt.js";
import { simplifySchema } from "./tool-schema.js";

export interface LoadedModel {
  engine: LlamaCppModule;
  model: LlamaModel;
  /** The chat template, with the model's reasoning switched off and left on. */
  templates: { direct: ChatWrapper; reasoning: ChatWrapper };
  isTiny: boolean;
  /** It copies the fences of its prompt, and left to choose it would answer without its tools. */
  isSmall: boolean;
}

export interface SamplingOptions {
  temperature: number;
  topP: number;
  seed: number;
}

/** Below this many parameters, a model's critiques are useless, and it rambles unless the temperature is low. */
const TINY_MODEL_PARAMETERS = 1e9;
const SMALL_MODEL_PARAMETERS = 2e9;
const MIN_REPLY_TOKENS = 16;
/** llama.cpp starts to drop the prompt's first tokens just before the context is full. */
const CONTEXT_MARGIN_TOKENS = 8;
/** A cancel is noticed between batches. */
const PROMPT_BATCH_TOKENS = 128;

export async function loadModel(engine: LlamaCppModule, llama: Llama, modelPath: string): Promise<LoadedModel> {
  const model = await llama.loadModel({ modelPath });
  // The engine's built-in ChatML wrapper adds a start token and drops the default system prompt, so the model's own
  // template is used.
  const isChatMl = engine.resolveChatWrapper(model, { warningLogs: false }) instanceof engine.ChatMLChatWrapper;
  const template = (reasons: boolean): ChatWrapper =>
    engine.resolveChatWrapper(model, {
      type: isChatMl && model.fileInfo.metadata.tokenizer.chat_template ? "jinjaTemplate" : "auto",
      warningLogs: false,
      customWrapperSettings: {
        qwen: { thoughts: reasons ? "auto" : "discourage" },
        jinjaTemplate: { additionalRenderParameters: { enable_thinking: reasons } },
      },
    });
  const templates = { direct: template(false), reasoning: template(true) };
  const size = model.fileInsights.totalParameters;
  return {
    engine,
    model,
    templates,
    isTiny: size < TINY_MODEL_PARAMETERS,
    isSmall: size < SMALL_MODEL_PARAMETERS,
  };
}

export async function generateReply(loaded: LoadedModel, request: ModelRequest): Promise<FinishResult> {
  const { model, templates, isTiny } = loaded;
  const { toolChoice, signal, max_tokens, reasoning_effort = "none" } = request;
  const [shape, tools] = [toWritableShape(request), listCallableTools(request)];
  signal.throwIfAborted();
  const rejected = rejectUnsupportedParts(request.messages, ["text", "tool_call", "tool_result"], "an embedded model");
  if (rejected) return rejected;
  const isCallForced =
    tools && (toolChoice ? isCallRequired({ choice: toolChoice }) : loaded.isSmall && needsLookup(request.messages));
  const template = shape || isCallForced || reasoning_effort === "none" ? templates.direct : templates.reasoning;
  const turns = joinTurns(renderToolsAsText(request.messages, tools));
  const history = [...turns.map(toChatHistoryItem), { type: "model" as const, response: [] }];
  const prompt = template.generateContextState({ chatHistory: history }).contextText.tokenize(model.tokenizer);

  const limit = Math.min(request.context_tokens, model.trainContextSize);
  const free = limit - prompt.length - CONTEXT_MARGIN_TOKENS;
  if (free < MIN_REPLY_TOKENS) return promptTooLongResult(prompt.length, limit, model.trainContextSize);
  const maxTokens = Math.min(
    free,
    shape
      ? (max_tokens ?? DEFAULT_JSON_REPLY_TOKENS) + DEFAULT_JSON_REPLY_TOKENS
      : (max_tokens ?? free) + (tools ? TOOL_CALL_TOKENS : 0),
  );

  // A context for each call, no larger than the call needs: kept between calls, they would take as much memory as the weights.
  const context = await model
    .createContext({ contextSize: prompt.length + maxTokens + CONTEXT_MARGIN_TOKENS, batchSize: PROMPT_BATCH_TOKENS })
    .catch(getErrorMessage);
  if (typeof context === "string")
    return {
      failure: { status: "api_error", message: context, remedy: "Free some memory, or lower this seat's max_tokens." },
    };
  try {
    const sequence = context.getSequence();
    for (let at = 0; at + PROMPT_BATCH_TOKENS < prompt.length; at += PROMPT_BATCH_TOKENS) {
      await sequence.evaluateWithoutGeneratingNewTokens(prompt.slice(at, at + PROMPT_BATCH_TOKENS));
      signal.throwIfAborted();
    }
    const sampling = { temperature: isTiny ? 0.2 : 0.6, topP: 0.9, seed: randomInt(2 ** 31) };
    const generation = { sequence, template, history, prompt, sampling, maxTokens };
    const { finish, completion_tokens, call } = await (shape
      ? generateJson(loaded, generation, shape, request)
      : tools
        ? generateTextOrCall(loaded, generation, tools, request, isCallForced)
        : generateText(loaded, generation, request));
    const ending = { finish, tokens: { prompt_tokens: prompt.length, completion_tokens, cached_tokens: 0 } };
    return call ? finishWithToolCalls(ending, [call], request) : ending;
  } catch (error) {
    if (error instanceof ContextFullError) return promptTooLongResult(prompt.length, limit, model.trainContextSize);
    throw error;
  } finally {
    await context.dispose();
  }
}

/** The writer would fill an object whose fields are not listed with nothing, so the model writes that freely. */
function toWritableShape({ shape }: ModelRequest): ModelRequest["shape"] {
  if (!shape?.isCallers) return shape;
  const schema = simplifySchema(shape.schema);
  const isOpenObject = schema?.type === "object" && Object.keys(schema.properties ?? {}).length === 0;
  return schema && !isOpenObject ? { schema: { ...schema } } : undefined;
}

function listCallableTools({ tools, toolChoice }: ModelRequest): ModelRequest["tools"] {
  if (toolChoice === "none") return undefined;
  return typeof toolChoice === "object" ? tools?.filter(({ name }) => name === toolChoice.name) : tools;
}

function toChatHistoryItem(message: MultipartMessage): ChatHistoryItem {
  const text = getMessageText(message);
  if (message.role === "assistant") return { type: "model", response: [text] };
  return { type: message.role === "system" ? "system" : "user", text };
}

function promptTooLongResult(tokens: number, limit: number, trained: number): FinishResult {
  const other =
    limit < trained ? `raise context_tokens (this model takes ${trained})` : "use a model with a longer context";
  return {
    unbilled: true,
    failure: {
      status: "invalid_request",
      cause: "context",
      message: `the prompt has ${tokens} tokens, which leaves no room for a reply in a context of ${limit}`,
      remedy: `Shorten the input, or ${other}.`,
    },
  };
}
