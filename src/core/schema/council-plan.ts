import { z } from "zod";
import { FALLBACK_MODES, STAGES, TIERS, TOPOLOGIES } from "./constants.js";
import { requestSchema, seatSchema } from "./request.js";
import { usageSchema } from "./result.js";

export const planRequestSchema = z.strictObject({
  checkable: z.boolean().optional().describe("The answer is short and can be checked."),
  dependent_steps: z.boolean().optional().describe("Each step needs the one before."),
  contested: z.boolean().optional().describe("Informed people disagree on it."),
  latency_sensitive: z.boolean().optional().describe("The answer is needed quickly."),
  infer: z.boolean().optional().describe("Spend one cheap call to infer the task shape."),
  topology: z.enum(TOPOLOGIES).optional().describe("Plan this topology, whatever the task shape."),
  check_draft: z
    .boolean()
    .optional()
    .describe("False plans a sequence as it runs by default: its draft is checked only at high stakes."),
  ...requestSchema.pick({
    stakes: true,
    tier: true,
    models: true,
    chairman: true,
    local: true,
    review: true,
    continue_run: true,
  }).shape,
});

export const minMaxSchema = z.object({ min: z.number(), max: z.number() });

const plannedStageSchema = z.object({
  stage: z.enum(STAGES),
  models: z.array(z.string()).describe("The stage makes one call to each of these models."),
  only_if: z.string().nullable().describe("Null for a stage that a healthy run always has."),
  receives: z.string(),
  returns: z.string(),
});
export type PlannedStage = z.infer<typeof plannedStageSchema>;

export const councilPlanSchema = z.object({
  task: z.string(),
  shape: z.object({
    checkable: z.boolean(),
    dependent_steps: z.boolean(),
    contested: z.boolean(),
    high_stakes: z.boolean(),
    latency_sensitive: z.boolean(),
  }),
  topology: z.enum(TOPOLOGIES),
  why: z.string(),
  tier: z.enum(TIERS),
  models: z.array(z.string()),
  seats: z.array(seatSchema).optional().describe("The members with their names and settings, to give as `models`."),
  chairman_model: z.string().nullable(),
  stages: z.array(plannedStageSchema),
  stopping_rule: z.string().nullable(),
  on_failure: z.object({
    member: z.string(),
    chairman: z.string(),
    fallback_mode: z.enum(FALLBACK_MODES),
    fallback_candidate: z.string().nullable(),
  }),
  left_open: z.array(z.object({ question: z.string(), see: z.string() })),
  estimate: z.object({
    calls: minMaxSchema,
    seconds: minMaxSchema,
    deadline_seconds: z.number(),
    cost_usd: minMaxSchema.nullable().describe("Null when a model has no known price."),
    worst_case_usd: z.number().nullable().describe("If every stage runs and every reply is as long as it may be."),
    assumes: z.string(),
  }),
  settings: z.record(z.string(), z.unknown()).describe("The contents of a settings file that runs this plan."),
  carried: z
    .object({ files: z.array(z.string()), notices: z.array(z.string()) })
    .optional()
    .describe("For a follow-up: the earlier files and images that are sent again, and what is left out or changed."),
  notices: z.array(z.string()),
  usage: usageSchema
    .nullable()
    .describe("The usage of the call that inferred the task shape. Null when no call was made."),
});
export type CouncilPlan = z.infer<typeof councilPlanSchema>;
