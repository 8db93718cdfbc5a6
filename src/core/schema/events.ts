import type { FencedBlock } from "../rules/fence.js";
import type { CallUsage, Failure, Outcome } from "./call.js";
import type { StepProviderData } from "./caller.js";
import type { CheckRecord } from "./check.js";
import type {
  BulkCommand,
  FailureStatus,
  FallbackMode,
  FallbackOutcome,
  FallbackTrigger,
  ResultFlag,
  Stage,
  Tier,
} from "./constants.js";
import type { Brief, Plan } from "./plan.js";
import type { ChairmanFields, Conclusion, Dispute, PeerReview, RankedResponse, Result, Round } from "./result.js";
import type { ToolResult } from "./tools.js";

/** A run deliberates, and then its chairman writes. A redo of the synthesis reuses only the first phase. */
export type RunPhase = "deliberation" | "synthesis";

/** A call's key names its place in the topology, such as `review/acme/owl`, never its arrival order. */
export interface CallIdentity {
  key: string;
  stage: Stage;
  seat: string;
  model: string;
}

/** A request of a tool loop offers tools, or it is the last, which has what they returned and offers none. */
export type ToolLoopRequest = "lookup" | "last";

export interface ToolCallIdentity {
  key: string;
  /** The stage of the call whose model asked for it. */
  purpose: Stage;
  seat: string;
  /** Its place among that call's tool calls, from 0. */
  index: number;
  tool: string;
  input: Record<string, unknown>;
}

interface ChairmanFallbackEvent {
  type: "L3_CHAIRMAN_FALLBACK";
  primary_model: string;
  candidate_model: string | null;
  trigger: FallbackTrigger;
  outcome: FallbackOutcome;
  self_reviewing: boolean;
  reason: string;
  fallback_error_status?: FailureStatus;
  /** With the outcome `no_budget`: the spend cap was the obstacle, and not the time limit. */
  over_spend_cap?: true;
}

/** The events that stages record. Each is recorded once under a key, however often the run is replayed. */
export type StageEvent =
  | { type: "decision"; value: unknown; phase?: RunPhase }
  | { type: "notice"; text: string | null; flag?: ResultFlag }
  | { type: "plan.changed"; changes: Partial<Plan> }
  | { type: "member.late"; label: string }
  /** Under a schema: the member's JSON, perhaps from a repair, or why it gave none that fits. */
  | {
      type: "member.validated";
      label: string;
      answer?: { text: string; short_answer: string | null; truncated: boolean };
      failure?: Failure;
    }
  /** The chairman has called the caller's tools. This is what the run that gets their results goes on from. */
  | { type: "tools.requested"; advice: FencedBlock[]; step_provider_data: StepProviderData }
  /** `part` numbers the part of a change that the gate split, from 1, and is otherwise null. */
  | { type: "review.finished"; review: PeerReview; part?: number | null }
  | { type: "rankings.tallied"; rankings: RankedResponse[]; part?: number | null }
  | { type: "disputes.routed"; disputes: Dispute[] }
  | { type: "round.finished"; round: Round }
  | { type: "chairman.finished"; chairman: ChairmanFields }
  | { type: "answer.chosen"; conclusion: Conclusion }
  | ChairmanFallbackEvent;

export type EventBody =
  /**
   * `unattended` means that a server owns the run, and finishes it if it is interrupted. The latest `run.started` or
   * `run.resumed` decides this.
   */
  | {
      type: "run.started";
      brief: Brief;
      plan: Plan;
      parent_run_id: string | null;
      unattended?: true;
      origin?: BulkCommand;
    }
  | { type: "run.resumed"; unattended?: true }
  /** A worker has claimed a queued run. Time in the queue does not count towards the run's duration. */
  | { type: "run.dequeued" }
  /** `estimate` is what the request is taken to have cost if its end is never recorded. */
  | ({ type: "call.started"; attempt: number; estimate: CallUsage } & CallIdentity)
  | ({ type: "call.retrying"; failure: Failure; usage: CallUsage | null; wait_ms: number } & CallIdentity)
  /** A `reused` call was paid for by another run. `request_hash` covers its model, messages and response schema. */
  | ({
      type: "call.finished";
      outcome: Outcome;
      reused?: true;
      /** The run that `--reuse` took it from. */
      reused_from?: string;
      phase?: RunPhase;
      request_hash?: string;
      tool_loop?: ToolLoopRequest;
      /** The seat cannot see, so the images in its prompt were left out. */
      without_images?: true;
    } & CallIdentity)
  | ({ type: "tool.started" } & ToolCallIdentity)
  | ({ type: "tool.finished"; result: ToolResult; latency_ms: number } & ToolCallIdentity)
  | ({ type: "check.started"; key: string } & Pick<CheckRecord, "candidate" | "name" | "model">)
  /** `text` is the candidate that was checked. */
  | { type: "check.finished"; key: string; phase: RunPhase; check: CheckRecord; text: string; truncated: boolean }
  | (StageEvent & { key: string })
  /**
   * `superseded` is never stored. It means that this process lost its lease, and another process will report how the
   * run really ends. `storage_error` is never stored either: it says why a run has the flag `not_saved`.
   * `unforeseen_costs` has the dearest call to each model that has no price, or that cost more than its price.
   * `unsaved_usd` is the most that was spent, before an interruption, on calls that the journal lacks.
   */
  | {
      type: "run.finished";
      result: Result;
      unforeseen_costs?: Record<string, number>;
      unsaved_usd?: number;
      superseded?: true;
      storage_error?: string;
    };

export type StoredEvent = EventBody & { run_id: string; at: string; seq: number };

/** Published to live readers and never stored. */
export type LiveEventBody =
  | ({ type: "call.delta"; channel: "text" | "reasoning"; text: string } & CallIdentity)
  | ({ type: "model.loading"; model: string } & ModelLoadProgress);

export interface ModelLoadProgress {
  step: "downloading" | "repacking";
  done_bytes: number;
  total_bytes: number;
}

export type CouncilEvent = StoredEvent | (LiveEventBody & { run_id: string; at: string; seq?: undefined });

export type EventOfType<Type extends CouncilEvent["type"]> = Extract<CouncilEvent, { type: Type }>;

/** One line of the chairman's decision log. */
export interface ChairmanLogEntry {
  at: string;
  run_id: string;
  mode: FallbackMode;
  tier: Tier;
  primary_model: string;
  trigger: FallbackTrigger | "none";
  candidate_model: string | null;
  self_reviewing: boolean;
  breaker_open: boolean;
  outcome: FallbackOutcome | null;
  /** With the trigger `none`: how the chairman failed, where no fallback could have helped. */
  error_status?: FailureStatus;
}
