export { type Council, createCouncil } from "./council/council.js";
export type { Drill, DrillCase } from "./council/drill.js";
export type { HealthOptions } from "./council/health.js";
export type { AskOptions, CouncilOptions, ModelInput, ResumeOptions } from "./council/options.js";
export { type BatchOptions, type BatchSummary, batch } from "./evaluate/batch/batch.js";
export { calibrate, type MarkedVotes } from "./evaluate/calibrate.js";
export { type EvaluateOptions, evaluate } from "./evaluate/evaluate.js";
export type { Evaluation } from "./evaluate/evaluation.js";
export type { RowProgress } from "./evaluate/progress.js";
export { evaluationAsHtml } from "./evaluate/report/html.js";
export { foldResult } from "./fold/result.js";
export type { PlanOptions } from "./planner/plan.js";
export type { CouncilPlan } from "./planner/schema.js";
export type { LanguageModel } from "./providers/ai-sdk.js";
export { type Ballot, readBallot } from "./rules/ballot.js";
export { unsupportedClaims } from "./rules/claims.js";
export { routeDisputes } from "./rules/disputes.js";
export { sameAnswer } from "./rules/equivalence.js";
export { fallbackBudget, fallbackCandidates } from "./rules/fallback.js";
export { fenced } from "./rules/fence.js";
export { selfMasker } from "./rules/mask.js";
export { readShortAnswer } from "./rules/short-answer.js";
export { consensusOf, debateStop } from "./rules/stopping.js";
export { tally } from "./rules/tally.js";
export { designFor } from "./rules/task-shape.js";
export { countVotes, nextVoters } from "./rules/vote.js";
export type { CallSpec } from "./runtime/call.js";
export type { Clock } from "./runtime/clock.js";
export type { RunHandle } from "./runtime/handle.js";
export type { Check, EvidenceTool, Run, Topology } from "./runtime/run.js";
export type { Failure, Message, Outcome } from "./schema/call.js";
export { CouncilError } from "./schema/errors.js";
export type { CouncilEvent, StoredEvent } from "./schema/events.js";
export type { Health } from "./schema/health.js";
export { LIMITS, type Tier } from "./schema/names.js";
export type { Brief, Member, Plan, Seat } from "./schema/plan.js";
export type { Calibration, Evidence } from "./schema/request.js";
export { type Conclusion, type Result, type RunSummary, resultSchema } from "./schema/result.js";
export { type Answer, collectAnswers } from "./stages/answer.js";
export { resolve } from "./stages/resolve.js";
export { review } from "./stages/review.js";
export { revise } from "./stages/revise.js";
export { synthesize } from "./stages/synthesize.js";
export type { Stats, StatsOptions } from "./stats/schema.js";
export { postgresStore } from "./store/fleet-store.js";
export { sqliteStore } from "./store/sqlite.js";
export type { Store } from "./store/store.js";
export {
  type Finding,
  type GatePreview,
  type GateResult,
  gateResultAsMarkdown,
  gateResultAsSarif,
  gateResultOf,
  gateResultSchema,
  type VerifyOptions,
} from "./verify/index.js";
