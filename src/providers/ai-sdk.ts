import type {
  APICallError,
  LanguageModelV3,
  LanguageModelV3ToolChoice,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { isRecord } from "../core/rules/json.js";
import type { Failure } from "../core/schema/call.js";
import { toSdkMessage, toV4Message } from "./ai-sdk-messages.js";
import { readSdkFinish, readSdkPart, type SdkStreamState } from "./ai-sdk-stream.js";
import { SdkTurn } from "./ai-sdk-turn.js";
import { classifyNetworkError, classifyProviderError, type FailureSource } from "./classify.js";
import { type ProviderError, parseProviderError } from "./error-body.js";
import type { FinishResult, Model, ModelRequest } from "./model.js";
import { listCauses } from "./network-error.js";
import { readUntilEnd, type StreamEnd } from "./stream-end.js";
import { ProviderHttpError } from "./transport.js";
import { joinTurns } from "./turns.js";
import { mergeUsage } from "./usage.js";

/** An AI SDK language model of specification v3 or v4, typed structurally. */
export interface LanguageModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

export function isLanguageModel(value: unknown): value is LanguageModel {
  return isRecord(value) && typeof value.doStream === "function" && typeof value.modelId === "string";
}

/** What one wire format needs beyond the common call options. */
export interface SdkVendorOptions {
  options?(request: ModelRequest): SharedV3ProviderOptions;
  /** Put on a message that ends a prefix worth caching. */
  cacheMark?(request: ModelRequest): SharedV3ProviderOptions | undefined;
  /** The types of event that carry the reply, where the vendor may add others at any time. */
  events?: RegExp;
  /** The SDK ignores the fields in which other servers of its format send reasoning. */
  dropsReasoning?: boolean;
}

export function createAiSdkModel(model: LanguageModel, origin: FailureSource, vendor: SdkVendorOptions = {}): Model {
  return {
    async send(request) {
      const state: SdkStreamState = { turn: new SdkTurn(request), readsRawReasoning: vendor.dropsReasoning };
      const read = async (end: StreamEnd): Promise<void> => {
        const cacheMark = vendor.cacheMark?.(request);
        const turns = joinTurns(request.messages, cacheMark !== undefined);
        const prompt = turns.map((message) => toSdkMessage(message, cacheMark));
        const { stream } = await (model as LanguageModelV3).doStream({
          prompt: model.specificationVersion === "v4" ? prompt.map(toV4Message) : prompt,
          tools: request.tools?.map(({ parameters, ...tool }) => ({
            type: "function",
            ...tool,
            inputSchema: parameters,
          })),
          toolChoice: toSdkToolChoice(request),
          maxOutputTokens: request.max_tokens,
          responseFormat: request.shape && { type: "json", name: "reply", schema: request.shape.schema },
          providerOptions: vendor.options?.(request),
          headers: { "X-Council-Stage": request.stage },
          abortSignal: end.signal,
          // The SDK's own parts drop some errors, and the fields that tell others apart.
          includeRawChunks: true,
        });
        for await (const part of stream) {
          if (end.signal.aborted) break;
          if (part.type !== "error" || !isUnknownEventError(part.error, vendor)) readSdkPart(part, state, request, end);
        }
      };
      try {
        await readUntilEnd(request.signal, read);
      } catch (error) {
        // Once the reply is finished or has failed, a broken socket changes nothing.
        if (!state.error && !state.finish && !state.isReasonFinal && !state.isDone)
          return finishFromError(error, origin);
      }
      const ending = state.error ? classifySdkError(state.error, origin) : readSdkFinish(state, origin, request);
      // Counts from the middle of a stream that was cut off are not the whole cost.
      const hasEnded = state.rawReason || state.isDone || state.error;
      return { ...ending, ...mergeUsage(hasEnded ? state.rawUsage : undefined, state.usage ?? {}) };
    },
  };
}

/** For `none`, Anthropic's SDK removes the tools, without which its API refuses the earlier calls. So the prompt says it. */
function toSdkToolChoice({ toolChoice }: ModelRequest): LanguageModelV3ToolChoice | undefined {
  if (typeof toolChoice === "object") return { type: "tool", toolName: toolChoice.name };
  return toolChoice === "required" ? { type: toolChoice } : undefined;
}

export function finishFromError(error: unknown, origin: FailureSource): FinishResult {
  const { failure, providerError } = classifySdkError(error, origin);
  // A gateway that gave up waiting for the model may still be billed for its reply.
  const wasTurnedAway = failure.http_status !== undefined && failure.status !== "timeout";
  return {
    failure,
    unbilled: wasTurnedAway || failure.cause === "unreachable",
    providerError,
  };
}

/** The SDKs report an event that is new to them as an error, although vendors may add events at any time. */
function isUnknownEventError(error: unknown, { events }: SdkVendorOptions): boolean {
  const type = error instanceof Error ? (error as { value?: { type?: unknown } }).value?.type : undefined;
  return events !== undefined && typeof type === "string" && !events.test(type);
}

function classifySdkError(error: unknown, origin: FailureSource): { failure: Failure; providerError?: ProviderError } {
  const providerError = findProviderError(error);
  const failure = providerError ? classifyProviderError(providerError, origin) : classifyNetworkError(error, origin);
  return { failure, providerError };
}

function findProviderError(error: unknown): ProviderError | undefined {
  const thrown = listCauses(error).find((cause) => cause instanceof ProviderHttpError);
  if (thrown) return thrown.providerError;
  // An error part may be the provider's plain object.
  if (!(error instanceof Error)) return parseProviderError(undefined, { error });
  const { statusCode = 0, responseBody, responseHeaders } = error as Partial<APICallError>;
  // A socket that is reset mid-stream throws with status 200.
  if (statusCode < 400) return undefined;
  return parseProviderError(statusCode, responseBody || error.message, new Headers(responseHeaders));
}
