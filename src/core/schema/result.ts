import { z } from "zod";
import { checkRecordSchema } from "./check.js";
import {
  FAILURE_STATUSES,
  FALLBACK_OUTCOMES,
  FALLBACK_TRIGGERS,
  RESULT_FLAGS,
  RUN_ORIGINS,
  TIERS,
} from "./constants.js";
import { calibrationSchema } from "./request.js";

const nullableText = z.string().nullable();

const usageTotalsSchema = z.object({
  calls: z.int(),
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  cached_tokens: z.int(),
  cost_usd: z.number().nullable().describe("Null when the cost of any call is unknown."),
  known_cost_usd: z.number().describe("The part of the cost that is known."),
  reserved_usd: z
    .number()
    .optional()
    .describe(
      "Present when a call may have cost more than is known: what a spend cap counts on top of the known cost.",
    ),
  max_cost_usd: z
    .number()
    .nullable()
    .optional()
    .describe("Present with reserved_usd: the most that the calls may have cost. Null when a model has no price."),
  cost_source: z.enum(["reported", "estimated", "mixed"]).nullable(),
});
export type UsageTotals = z.infer<typeof usageTotalsSchema>;

export const usageSchema = z.object({
  total: usageTotalsSchema,
  by_stage: z.record(z.string(), usageTotalsSchema),
  by_model: z.record(z.string(), usageTotalsSchema),
});
export type Usage = z.infer<typeof usageSchema>;

const lookupSchema = z.object({ tool: z.string(), input: z.record(z.string(), z.unknown()), ok: z.boolean() });

const sourceSchema = z.object({
  id: z.string(),
  uri: z.string().describe("A path in the repository, an address, an attachment's name or a tool's."),
  title: z.string(),
  read_by: z.array(z.string()).describe("The names of the seats that read it."),
});
export type Source = z.infer<typeof sourceSchema>;

const citationSchema = z.object({
  source: z.string().describe("The source's id, or the name that was cited if nobody read such a source."),
  quote: z.string(),
  verified: z.boolean().describe("The quotation is in the source, as it was read."),
  cited_by: z.array(z.string()).describe("The names of the members whose answers hold it."),
  in_answer: z.boolean().describe("The final answer holds it."),
});
export type Citation = z.infer<typeof citationSchema>;

const memberSchema = z.object({
  model: z.string(),
  name: z.string(),
  label: z.string(),
  status: z.enum(["ok", "pending", ...FAILURE_STATUSES]),
  answer: nullableText,
  reasoning: nullableText,
  short_answer: nullableText,
  late: z.boolean(),
  truncated: z.boolean(),
  latency_ms: z.number().nullable(),
  error_detail: nullableText,
  lookups: z.array(lookupSchema).optional().describe("Its tool calls, in order. Absent from a run of version 0.1.0."),
});
export type MemberResult = z.infer<typeof memberSchema>;

const peerReviewSchema = z.object({
  reviewer: z.string(),
  label: z.string().describe("The reviewer's own label."),
  status: z.enum(["ok", "invalid", "released", ...FAILURE_STATUSES]),
  repaired: z.boolean(),
  ranking: z.array(z.string()).describe("Model ids, best first."),
  ranking_labels: z.array(z.string()).describe("The same order, as labels."),
  shown: z.array(z.string()).describe("Labels, in the order that this reviewer saw the answers."),
  critiques: z.record(z.string(), z.string()),
  comment: z.string().optional().describe("What the reviewer wrote in prose, outside its ballot."),
  error_detail: nullableText,
});
export type PeerReview = z.infer<typeof peerReviewSchema>;

const rankedResponseSchema = z.object({
  model: z.string(),
  label: z.string(),
  rank: z.int().describe("Tied answers share a rank."),
  borda_score: z.number(),
  vote_count: z.int(),
  calibrated_score: z.number().optional().describe("With a calibration, the score that decides the rank."),
});
export type RankedResponse = z.infer<typeof rankedResponseSchema>;

const disputeSchema = z.object({
  topic: z.string(),
  type: z.enum(["factual", "interpretive", "value", "deadlock"]),
  route: z.enum(["evidence", "framings", "human", "report"]),
  central: z.boolean().describe("Most reviewers called it central."),
  raised_by: z.array(z.string()).describe("The labels of the reviewers who reported it."),
  positions: z.record(z.string(), z.string()).describe("Each answer's position, by label."),
  resolution: z
    .object({
      finding: z.string(),
      source: z.string().describe("The evidence's name, or `user` for a ruling."),
      quote: nullableText.describe("Checked against the source. Null for a ruling."),
    })
    .nullable(),
  unresolved_because: nullableText,
});
export type Dispute = z.infer<typeof disputeSchema>;

const positionSchema = z.object({
  model: z.string(),
  label: z.string(),
  text: z.string(),
  short_answer: nullableText,
  changed_because: nullableText,
});

const roundSchema = z.object({
  round: z.int(),
  role: z.enum(["vote", "debate", "draft", "critique", "revise", "final"]),
  positions: z.array(positionSchema),
  sides: z
    .array(z.object({ summary: z.string(), labels: z.array(z.string()) }))
    .optional()
    .describe("In a debate, each conclusion and who holds it."),
  consensus: z.number().nullable(),
  log_likelihood_ratio: z.number().nullable(),
  outcome: z
    .enum(["continue", "consensus", "no_consensus", "cap", "passed", "unchecked", "sent_back", "stopped"])
    .describe("A step has `passed` only if something checked it."),
  reasons: z.array(z.string()),
});
export type Round = z.infer<typeof roundSchema>;

export const chairmanFieldsSchema = z.object({
  synthesis_source: z.enum(["primary", "fallback", "disabled"]).nullable(),
  chairman_model: nullableText.describe("The primary chairman."),
  chairman_model_used: nullableText.describe("The model that wrote the synthesis."),
  chairman_self_reviewing: z.boolean(),
  chairman_fallback_outcome: z.enum(FALLBACK_OUTCOMES).nullable(),
  chairman_fallback_reason: z.enum(FALLBACK_TRIGGERS).nullable(),
  chairman_fallback_candidate: nullableText,
  chairman_fallback_self_reviewing: z.boolean(),
  error_status: z.enum(FAILURE_STATUSES).nullable(),
  error_detail: nullableText,
});
export type ChairmanFields = z.infer<typeof chairmanFieldsSchema>;

const conclusionSchema = z.object({
  answer: nullableText,
  answer_model: nullableText,
  answer_source: z
    .enum([
      "synthesis",
      "top_ranked_member",
      "unranked_member",
      "sole_member",
      "vote",
      "draft",
      "disagreement_report",
      "reused_review",
      "passing_member",
    ])
    .nullable(),
  short_answer: nullableText,
  dissent: z.object({ model: z.string(), label: z.string(), topic: z.string(), position: z.string() }).nullable(),
  unsupported_claims: z.array(z.string()),
  verdict: z.enum(["approved", "rejected", "pass", "fail", "unclear"]).nullable(),
  verdict_source: z.enum(["mechanical", "legacy", "chairman_disabled"]).nullable(),
  checked: z
    .boolean()
    .nullable()
    .optional()
    .describe("Whether the answer passed the run's check. Null when it was not checked, and absent in version 0.1.0."),
  object: z
    .unknown()
    .optional()
    .describe("With a schema, the answer parsed, which fits it. Otherwise null, and absent in version 0.1.0."),
  tool_calls: z
    .array(
      z.object({
        id: z.string(),
        name: z.string(),
        input: z.record(z.string(), z.unknown()),
        arguments: z.string().describe("The input as JSON."),
      }),
    )
    .optional()
    .describe("The calls of the caller's own tools that the chairman asks for."),
  data: z.unknown().optional().describe("Whatever else the run's topology concluded."),
});
/** What a topology returns. A field left out is null or empty in the result. */
export type Conclusion = Partial<z.infer<typeof conclusionSchema>>;

const statusSchema = z.enum(["complete", "degraded", "failed", "cancelled", "queued", "running", "interrupted"]);
export type RunStatus = z.infer<typeof statusSchema>;

export const resultSchema = z.object({
  run_id: z.string(),
  status: statusSchema,
  question: z.string(),
  images: z.array(z.string()).optional().describe("The names of the images that came with the question."),
  topology: z.string(),
  tier: z.enum(TIERS),
  seed: z.int(),
  parent_run_id: nullableText.describe("The run that this one follows up, or whose answers it reuses."),
  started_at: z.string(),
  duration_ms: z.number(),
  ...conclusionSchema.shape,
  ...chairmanFieldsSchema.shape,
  members: z.array(memberSchema),
  reviews: z.array(peerReviewSchema),
  rankings: z.array(rankedResponseSchema),
  disputes: z.array(disputeSchema),
  rounds: z.array(roundSchema),
  sources: z.array(sourceSchema).optional().describe("Absent from a run of version 0.1.0."),
  citations: z.array(citationSchema).optional().describe("Absent from a run of version 0.1.0."),
  checks: z.array(checkRecordSchema).optional().describe("Absent from a run of version 0.1.0."),
  calibration: calibrationSchema
    .omit({ models: true })
    .optional()
    .describe("The weights that the run used, if it used any."),
  flags: z.array(z.enum(RESULT_FLAGS)),
  needs_human: z.boolean(),
  notices: z.array(z.string()),
  usage: usageSchema,
});
export type Result = z.infer<typeof resultSchema>;

const searchMatchSchema = z.object({
  place: z.string().describe("Where the passage stands, such as `the answer`."),
  parts: z.array(z.object({ text: z.string(), is_match: z.boolean() })).describe("The passage, in order."),
});
export type SearchMatch = z.infer<typeof searchMatchSchema>;

export const runSummarySchema = z.object({
  run_id: z.string(),
  status: statusSchema,
  question: z.string().describe("Its first 300 characters."),
  topology: z.string(),
  tier: z.enum(TIERS),
  started_at: z.string(),
  cost_usd: z.number().nullable(),
  origin: z
    .enum(RUN_ORIGINS)
    .optional()
    .describe("What started it. `bulk` is a `batch` or an `eval` of version 0.1.0."),
  match: searchMatchSchema.optional().describe("In a search, the passage that was found."),
  thread: z
    .object({
      thread_id: z.string(),
      question: z.string().describe("The start of its first question."),
      turns: z.int(),
      cost_usd: z.number().nullable().describe("Of all its runs. Null when any run's is unknown."),
    })
    .optional()
    .describe("In a list of conversations, the one whose newest run this is."),
});
export type RunSummary = z.infer<typeof runSummarySchema>;
