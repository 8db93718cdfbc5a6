import type { CallerTools, JsonSchema, StepProviderData } from "./caller.js";
import type { PlannedCheck } from "./check.js";
import type { FallbackMode, PromptName, ReasoningEffort, ResultFlag, Tier } from "./constants.js";
import type { Attachment, Calibration, ConversationTurn, Evidence, ImageAttachment } from "./request.js";
import type { PlannedTools } from "./tools.js";

/** A seat on the council. It names its gateway but contains no URL and no key, so it can be stored. */
export interface Seat {
  /** Unique among the members; the model's id unless the seat was named. */
  name: string;
  model: string;
  endpoint: string;
  /** The id that the gateway uses for the model. */
  remote_id: string;
  timeout_ms: number;
  /** The setting that `timeout_ms` came from, to name when it is hit. */
  timeout_setting: string;
  context_tokens: number;
  max_tokens?: number;
  reasoning_effort?: ReasoningEffort;
  /** Present when the effort is the tier's, and not one that the user chose. */
  effort_source?: "tier";
  instructions?: string;
}

/** A member's label is assigned by a seeded shuffle. The chairman and the reader know the member by it. */
export interface Member extends Seat {
  label: string;
}

export interface FallbackCandidate {
  seat: Seat;
  /** Why it cannot or may not be called in this run. */
  barred?: "no_credential" | "unused_endpoint";
}

export interface FallbackPolicy {
  mode: FallbackMode;
  canary_pct: number;
  extend: boolean;
  min_budget_ms: number;
  ceiling_ms: number;
  /** The operator's list, the aggregators and the members, in that order and not yet filtered. */
  candidates: FallbackCandidate[];
}

export interface BetaDistribution {
  a: number;
  b: number;
}

export interface DebateStoppingRule {
  max_rounds: number;
  converged: BetaDistribution;
  not_converged: BetaDistribution;
  alpha: number;
  beta: number;
  /** Scores are kept this far from 0 and 1, where the densities vanish. */
  clamp: number;
  lower_from_round: number;
}

interface StepCheckConfig {
  model?: Seat;
  schema?: Record<string, unknown>;
  /** The name of one of the library's `checks`. */
  function?: string;
  /** The user did not write this check: it was added for high stakes, or by the planner. */
  automatic?: true;
}

export interface SequentialStep {
  role: "draft" | "critique" | "revise" | "final";
  seats: Member[];
  instructions?: string;
  gate?: StepCheckConfig;
}

export interface Notice {
  text: string;
  flag?: ResultFlag;
}

/** Every setting of one run, resolved. It is stored with the run, so a resume obeys the same plan. */
export interface Plan {
  topology: string;
  tier: Tier;
  seed: number;
  members: Member[];
  chairman: Seat;
  chairman_disabled: boolean;
  blind_chairman: boolean;
  fallback: FallbackPolicy;
  total_ms: number;
  per_model_ms: number;
  stragglers: "overlap" | "wait";
  review: boolean;
  exclude_self_votes: boolean;
  max_reviewers: number | null;
  max_usd: number | null;
  on_partial: "synthesise" | "error" | "return_raw";
  verdict: "synthesis" | "binary";
  stakes: "normal" | "high";
  calibration: Calibration | null;
  debate: DebateStoppingRule;
  /** Scores agreement between free texts, and reads the evidence in a factual dispute. */
  judge: Seat;
  /** Gives the extra sample when members agree at once; null where the stakes cannot be high. */
  second_opinion: Seat | null;
  /** Reads the task's shape, for the topology `auto`. */
  planner: Seat;
  steps: SequentialStep[];
  /** Checks a sequence's draft at high stakes. Version 0.1.0 had no such check, and its runs resume without one. */
  draft_checker?: Seat;
  /** Absent from the plans of version 0.1.0, whose runs must resume without a call that they had not planned. */
  attachments_are_evidence?: true;
  /** Whether the run was asked for with `--local`. Version 0.1.0 did not store it. */
  local?: boolean;
  /** Absent when the members have no tools. */
  tools?: PlannedTools;
  /** Absent when the answers are not checked. */
  check?: PlannedCheck;
  /** With `--reuse`, the earlier runs of the question, whose replies may be used in this order. */
  reuses_runs?: string[];
  /** The brief's schema came from a program's own validator, which may have more rules and cannot be stored. */
  has_own_validator?: true;
  /** For the steps of the caller's tool loop. It is not in the brief, since a signature may look like a secret. */
  step_provider_data?: StepProviderData;
  /** How the seats came about, which a follow-up needs to know. Version 0.1.0 did not store it. */
  seating?: {
    /** False when the chairman was the tier's default or the first member. */
    was_chairman_named: boolean;
    /** The ids that the settings and the environment named, whether or not the request replaced them. */
    configured: { models: string[]; chairman: string[] };
  };
  prompts: Partial<Record<PromptName, string>>;
  notices: Notice[];
}

export interface BriefImage extends ImageAttachment {
  /** It came with an earlier question of the conversation. */
  earlier?: true;
}

/** What the council is asked. */
export interface Brief {
  question: string;
  attachments: Attachment[];
  /** Absent when there are none. */
  images?: BriefImage[];
  evidence: Evidence[];
  history: ConversationTurn[];
  system?: string;
  /** The answer must be JSON that fits it. */
  schema?: JsonSchema;
  caller_tools?: CallerTools;
  /** The caller takes the answer alone, so it must not refer to the rest of the result. */
  plain?: true;
  /** The user's decision on a value dispute. */
  ruling?: string;
  /** Plain data for a topology that needs more than a question. It is stored with the run. */
  data?: unknown;
}
