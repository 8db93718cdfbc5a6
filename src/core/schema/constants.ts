/** The fixed sets of values. This file imports nothing, so that `--help` can list them cheaply. */

export const TIERS = ["quick", "balanced", "high", "reasoning", "frontier"] as const;
export type Tier = (typeof TIERS)[number];

export const TOPOLOGIES = ["fanout", "vote", "sequential", "debate", "cascade"] as const;
export type TopologyName = (typeof TOPOLOGIES)[number];

export const STAGES = [
  "answer",
  "review",
  "repair",
  "evidence",
  "revise",
  "check",
  "judge",
  "plan",
  "synthesis",
  "probe",
  "confirm",
] as const;
export type Stage = (typeof STAGES)[number];

/** The infrastructure failures: any of these from the chairman calls for the fallback. */
export const FALLBACK_TRIGGERS = ["timeout", "rate_limited", "api_error", "auth_error", "circuit_open"] as const;
export type FallbackTrigger = (typeof FALLBACK_TRIGGERS)[number];

export const FAILURE_STATUSES = [...FALLBACK_TRIGGERS, "refusal", "invalid_request", "spend_cap", "cancelled"] as const;
export type FailureStatus = (typeof FAILURE_STATUSES)[number];

export const FALLBACK_MODES = ["off", "shadow", "canary", "on"] as const;
export type FallbackMode = (typeof FALLBACK_MODES)[number];

export const FALLBACK_OUTCOMES = ["succeeded", "failed", "no_candidate", "no_budget", "shadow"] as const;
export type FallbackOutcome = (typeof FALLBACK_OUTCOMES)[number];

export const REASONING_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

/** Each of these makes a run that has an answer `degraded`. */
export const DEGRADED_FLAGS = [
  "member_lost",
  "ballot_lost",
  "chairman_lost",
  "truncated",
  "step_failed",
  "check_failed",
] as const;

export const RESULT_FLAGS = [
  ...DEGRADED_FLAGS,
  "late_answer",
  "shared_model",
  "trial_models",
  "history_trimmed",
  "secrets_withheld",
  "unpriced_model",
  "output_capped",
  "not_saved",
  "early_agreement",
  "agreement_after_debate",
  "agreement_unconfirmed",
  "value_dispute",
  "deadlock",
  "unsupported_claims",
  "tools_unused",
  "lookups_cut_short",
  "unverified_citations",
  "images_unseen",
  "synthesis_failed_check",
  "reused",
] as const;
export type ResultFlag = (typeof RESULT_FLAGS)[number];

export const PROMPT_NAMES = [
  "answer",
  "review",
  "repair",
  "evidence",
  "critique",
  "revise",
  "check",
  "judge",
  "plan",
  "synthesis",
  "confirm",
] as const;
export type PromptName = (typeof PROMPT_NAMES)[number];

/** With fewer, weights are mostly luck. */
export const MIN_CALIBRATION_QUESTIONS = 30;

/** The mildest severity that blocks a change in the gate. */
export const FAIL_ON_SEVERITIES = ["critical", "major", "minor"] as const;
export type FailOn = (typeof FAIL_ON_SEVERITIES)[number];

export const WEBHOOK_EVENTS = ["run.finished", "run.needs_human", "chairman.fallback"] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

export const IMAGE_MEDIA_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;
export type ImageMediaType = (typeof IMAGE_MEDIA_TYPES)[number];

const MB = 1024 * 1024;
export const LIMITS = {
  input_bytes: 2 * MB,
  members: 26,
  reply_bytes: 4 * MB,
  debate_rounds: 3,
  file_bytes: 20 * MB,
  images: 20,
  image_bytes: 20 * MB,
  /** A request holds them all in one string, and is copied for each seat. */
  total_image_bytes: 100 * MB,
  schema_bytes: 64 * 1024,
  /** The levels of objects and lists in a caller's schema, and in a value that is validated against one. */
  json_depth: 64,
  caller_tools: 128,
} as const;

/**
 * What started a run. `direct` is anything but `batch` and `eval`. `bulk` is one of those two: version 0.1.0 did not
 * store which, and as a filter it matches both.
 */
export const RUN_ORIGINS = ["direct", "batch", "eval", "bulk"] as const;
export type RunOrigin = (typeof RUN_ORIGINS)[number];
export type BulkCommand = "batch" | "eval";
