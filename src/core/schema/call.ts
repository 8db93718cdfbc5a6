import type { FailureStatus } from "./constants.js";
import type { ToolCall } from "./tools.js";

/** The schema of a structured reply. The reply is validated whether or not the model was held to it. */
export interface ResponseSchema {
  /** For embedded models, Ollama and tiny models. It may limit lengths and counts, to keep them short. */
  schema: Record<string, unknown>;
  /** For every other model, in the subset that the vendors' strict modes accept. Without it, they get no schema. */
  strictSchema?: Record<string, unknown>;
  /** For a ballot: its `ranking` must be an ordering of exactly these letters. */
  orderOf?: string[];
  /** It is the caller's, so it may use any keyword, and a provider's refusal of it says nothing about other schemas. */
  isCallers?: true;
  /** It is outside the subset of the strict modes, so it is sent without `strict`. */
  isLenient?: boolean;
}

export interface Failure {
  status: FailureStatus;
  /** Finer than `status`, where the runtime or the fallback acts on the difference. */
  cause?:
    | "credit"
    | "model"
    | "deadline"
    | "released"
    | "unreachable"
    | "output_cap"
    | "context"
    | "no_tools"
    | "no_images";
  /** What happened, in the provider's words where it gave any. */
  message: string;
  remedy: string;
  http_status?: number;
  /** True for a transient error: a rate limit, a 5xx or a broken stream. */
  retryable?: boolean;
  retry_after_ms?: number;
  /** With the cause `credit`: the longest reply that the account can still pay for, if the provider said. */
  affordable_tokens?: number;
}

export interface TokenCounts {
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  cache_write_tokens?: number;
}

/** What one request used. `cost_source` is null when no part of the cost is known, or nothing was billed. */
export interface CallUsage extends TokenCounts {
  cost_usd: number | null;
  cost_source: "reported" | "estimated" | null;
  /** Where `cost_usd` is null: the part of the cost that is known. */
  known_cost_usd?: number;
  /** What a spend cap counts on top of the known cost, because the request may have cost that much more. */
  reserved_usd?: number;
  /** The most that the request may have cost, where that differs from `cost_usd` and the model has a price. */
  max_cost_usd?: number;
  /** The call was stopped after its start was recorded, and before its request went out. */
  not_sent?: true;
}

export interface SuccessfulReply {
  ok: true;
  text: string;
  reasoning: string;
  truncated: boolean;
  /** Present when the model called tools and has not answered yet. */
  tool_calls?: ToolCall[];
  /** With `tool_calls`: what the provider must be sent again with this turn, such as signed reasoning. */
  provider_data?: unknown;
}

export interface FailedReply {
  ok: false;
  failure: Failure;
}

/** How a call ended. `usage` is that of its last request, and null when none was sent. */
export type Outcome = (SuccessfulReply | FailedReply) & {
  usage: CallUsage | null;
  latency_ms: number;
  /** How each reply began that broke off: one that was tried again, or the last. */
  broken_replies?: string[];
};
