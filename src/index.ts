export { type BatchOptions, type BatchSummary, batch } from "./batch/batch.js";
export type { RowProgress } from "./batch/progress.js";
export { foldResult } from "./core/fold/result.js";
export { threadAsMarkdown } from "./core/report/decision-record.js";
export { sameAnswer } from "./core/rules/answer-equivalence.js";
export { type Ballot, readBallot } from "./core/rules/ballot.js";
export { unsupportedClaims } from "./core/rules/claims.js";
export { consensusOf, debateStop } from "./core/rules/debate-stopping.js";
export { routeDisputes } from "./core/rules/disputes.js";
export { fallbackBudget, fallbackCandidates } from "./core/rules/fallback.js";
export { fenced } from "./core/rules/fence.js";
export { selfMasker } from "./core/rules/mask.js";
export { readShortAnswer } from "./core/rules/short-answer.js";
export { tally } from "./core/rules/tally.js";
export { designFor } from "./core/rules/task-shape.js";
export { countVotes, nextVoters } from "./core/rules/vote.js";
export type { AskPreview } from "./core/schema/ask-preview.js";
export type { Failure, Outcome } from "./core/schema/call.js";
export type { AnswerCheck, CheckRecord } from "./core/schema/check.js";
export { LIMITS, type Tier } from "./core/schema/constants.js";
export type { CouncilPlan } from "./core/schema/council-plan.js";
export { CouncilError } from "./core/schema/errors.js";
export type { CouncilEvent, StoredEvent } from "./core/schema/events.js";
export type { Health } from "./core/schema/health.js";
export type { Message, MessageInput, MessagePart, MultipartMessage } from "./core/schema/message.js";
export type { Brief, Member, Plan, Seat } from "./core/schema/plan.js";
export type { Calibration, Evidence, ImageAttachment } from "./core/schema/request.js";
export { type Conclusion, type Result, type RunSummary, resultSchema } from "./core/schema/result.js";
export type { Stats, StatsOptions } from "./core/schema/stats.js";
export type { Thread, Turn, TurnVersion } from "./core/schema/thread.js";
export type { ToolCall, ToolDefinition } from "./core/schema/tools.js";
export type { TypedResult } from "./council/answer-schema.js";
export { type Council, createCouncil } from "./council/council.js";
export type { Drill, DrillCase } from "./council/drill.js";
export type { HealthOptions } from "./council/health.js";
export type { Job } from "./council/job.js";
export type { AskOptions, CouncilOptions, ModelInput, ResumeOptions, VerifyOptions } from "./council/options.js";
export type { PlanOptions } from "./council/planner/plan.js";
export { type PostResultOptions, postGateResult } from "./council/post.js";
export { type FitCalibrationOptions, type FittedCalibration, fitCalibration } from "./eval/calibration/fit.js";
export type { MarkedVotes, ObservedVotes } from "./eval/calibration/vote-patterns.js";
export { calibrate } from "./eval/calibration/vote-weights.js";
export { type EvaluateOptions, evaluate } from "./eval/evaluate.js";
export type { Evaluation } from "./eval/evaluation.js";
export { evaluationAsHtml } from "./eval/report/html.js";
export { acceptFinding } from "./gate/accept.js";
export {
  type Finding,
  type FindingToGroup,
  type GatePreview,
  type GateResult,
  gateResultAsMarkdown,
  gateResultAsRdjson,
  gateResultAsSarif,
  gateResultOf,
  gateResultSchema,
  groupFindings,
} from "./gate/index.js";
export type { LanguageModel } from "./providers/ai-sdk.js";
export type { CallSpec } from "./runtime/call.js";
export type { Clock } from "./runtime/clock.js";
export type { RunHandle } from "./runtime/handle.js";
export type { PlannedCalls, TopologyCallPlanner } from "./runtime/outline.js";
export type { Check, Run, Topology } from "./runtime/run.js";
export { type CouncilModelOptions, councilModel } from "./server/chat/ai-sdk-model.js";
export { NoAnswerError } from "./server/chat/reply.js";
export { type Answer, collectAnswers } from "./stages/answer.js";
export { resolveDisputes as resolve } from "./stages/disputes.js";
export { review } from "./stages/review.js";
export { revise } from "./stages/revise.js";
export { synthesize } from "./stages/synthesize.js";
export { postgresStore } from "./store/postgres-store.js";
export { sqliteStore } from "./store/sqlite.js";
export type { Store } from "./store/store.js";
export type { ToolFunction } from "./tools/functions.js";
export type { EvidenceTool } from "./tools/mcp-evidence.js";
