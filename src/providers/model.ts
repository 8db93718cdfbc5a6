import type { Failure, ResponseSchema } from "../core/schema/call.js";
import type { ToolChoice } from "../core/schema/caller.js";
import type { ReasoningEffort, Stage } from "../core/schema/constants.js";
import type { ModelLoadProgress } from "../core/schema/events.js";
import type { MultipartMessage } from "../core/schema/message.js";
import type { ToolCall, ToolDefinition } from "../core/schema/tools.js";
import type { ModelCapabilities } from "./capabilities.js";
import type { ProviderError } from "./error-body.js";
import type { ReportedUsage } from "./usage.js";

export interface ModelRequest {
  stage: Stage;
  messages: readonly MultipartMessage[];
  max_tokens?: number;
  reasoning_effort?: ReasoningEffort;
  context_tokens: number;
  shape?: ResponseSchema;
  /** An earlier attempt may have failed because of `shape`, so the prompt alone is to ask for the JSON. */
  avoidsSchema?: boolean;
  /** What the model may call. A request never has both these and a `shape`. */
  tools?: readonly ToolDefinition[];
  /** Given for the caller's own tools. A provider may ignore these two, so the stage checks the reply. */
  toolChoice?: ToolChoice;
  parallelToolCalls?: boolean;
  tokenLimitField?: ModelCapabilities["tokenLimitField"];
  cacheBreakpoints?: ModelCapabilities["cacheBreakpoints"];
  /** Must reach the socket, process or decoder: a call that nobody waits for must stop spending. */
  signal: AbortSignal;
  onDelta(channel: "text" | "reasoning", text: string): void;
  /** Output that is not shown, such as a tool call's arguments. It counts toward the limit on a reply's size. */
  onHiddenDelta?(text: string): void;
}

interface FinishedReply {
  finish: "stop" | "length";
  tool_calls?: ToolCall[];
  /** JSON that comes back as the `provider_data` of this turn's message, such as reasoning with its signature. */
  provider_data?: unknown;
}

export type FinishResult = (FinishedReply | { failure: Failure }) &
  ReportedUsage & {
    /** The request was turned away before any work, so nothing was billed. */
    unbilled?: boolean;
    /** The provider's error, whether it came with an error status or inside a 200. */
    providerError?: ProviderError;
    /** The provider refused this effort, so the request was sent without one. */
    refusedEffort?: ReasoningEffort;
    /** The reply ended with this word, whose meaning is not known. */
    unknownFinishReason?: string;
    /** The reply came to its end, but no reason was given. */
    lacksFinishReason?: boolean;
    /** The request carried a schema and gave no reply, in a way that does not rule out the schema as the cause. */
    isSchemaSuspect?: boolean;
  };

/** All that the runtime asks of a provider. It makes one request: deadlines and retries are not its job. */
export interface Model {
  send(request: ModelRequest): Promise<FinishResult>;
  /** Slow set-up, such as a download, done before the run's clock starts. A `CouncilError` says what to do. */
  prepare?(signal: AbortSignal, onProgress: (progress: ModelLoadProgress) => void): Promise<void>;
}
