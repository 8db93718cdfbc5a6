import type { StandardSchemaV1 } from "@standard-schema/spec";
import { z } from "zod";
import type { JsonSchema } from "./caller.js";
import type { AnswerCheck } from "./check.js";
import { IMAGE_MEDIA_TYPES, LIMITS, REASONING_EFFORTS, TIERS } from "./constants.js";

export const DAY_MS = 86_400_000;

const modelIdSchema = z.string().trim().min(1).max(300);

const seatFields = {
  model: modelIdSchema.describe("The model's id."),
  name: z.string().trim().min(1).max(100).optional().describe("A name to distinguish seats that use the same model."),
  timeout: z.number().positive().max(DAY_MS).optional().describe("The timeout for each call, in milliseconds."),
  max_tokens: z.int().positive().optional().describe("The cap on each reply, reasoning included."),
  context_tokens: z.int().positive().optional().describe("The model's context window."),
  reasoning_effort: z.enum(REASONING_EFFORTS).optional(),
  instructions: z.string().optional().describe("A system prompt for this seat's answers."),
};
export const seatSchema = z.strictObject(seatFields);
export type SeatSpec = z.infer<typeof seatSchema>;
const seatOrModelIdSchema = z.union([modelIdSchema, seatSchema]);

const attachmentSchema = z.strictObject({ name: z.string(), content: z.string() });
export type Attachment = z.infer<typeof attachmentSchema>;

const imageSchema = z.strictObject({
  name: z.string().min(1).max(4096),
  media_type: z.enum(IMAGE_MEDIA_TYPES),
  data: z.string().describe("The image's bytes, in base64."),
});
export type ImageAttachment = z.infer<typeof imageSchema>;

export const evidenceSchema = z.object({
  source: z.string().min(1).describe("A name to cite it by."),
  content: z.string(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

const conversationTurnSchema = z.strictObject({ role: z.enum(["user", "assistant"]), content: z.string() });
export type ConversationTurn = z.infer<typeof conversationTurnSchema>;

export const calibrationSchema = z.looseObject({
  version: z.literal(1),
  weights: z.record(z.string(), z.number()).describe("Each member's fitted weight, by its name."),
  order: z.array(z.string()).describe("The members' names, in the order of asking."),
  models: z.record(z.string(), z.string()).optional().describe("The model that each named seat held."),
  priors: z.record(z.string(), z.number()).optional().describe("What a fanout adds to each member's review score."),
  reviewer_weights: z
    .record(z.string(), z.number().positive())
    .optional()
    .describe("How much each member's ballot counts in a fanout."),
});
export type Calibration = z.infer<typeof calibrationSchema>;

/** The options of one run, the same for every interface. A server checks those that can name a path or a tool. */
export const requestSchema = z.strictObject({
  models: z
    .array(seatOrModelIdSchema)
    .min(1)
    .max(LIMITS.members, `A council seats at most ${LIMITS.members} members`)
    .optional(),
  chairman: seatOrModelIdSchema.optional(),
  tier: z.enum(TIERS).optional(),
  topology: z.string().optional().describe("fanout (the default), vote, sequential, debate, cascade or auto."),
  local: z.boolean().optional().describe("Use the tier's embedded models."),
  review: z.boolean().optional().describe("False skips the peer review."),
  verdict: z.enum(["synthesis", "binary"]).optional(),
  stakes: z.enum(["normal", "high"]).optional(),
  on_partial: z.enum(["synthesise", "error", "return_raw"]).optional().describe("What to do when a member fails."),
  files: z.array(z.string().min(1)).optional().describe("Files, folders, globs and addresses to attach."),
  evidence_files: z.array(z.string().min(1)).optional().describe("The same, to be read as evidence."),
  attachments: z.array(attachmentSchema).optional(),
  images: z.array(imageSchema).optional().describe("Images, for the models that can see."),
  evidence: z.array(evidenceSchema).optional().describe("Sources that may settle a factual dispute."),
  repo: z
    .union([z.string().min(1), z.literal(false)])
    .optional()
    .describe("A folder that members may list, search and read."),
  web: z.boolean().optional().describe("Members may search the web and fetch pages."),
  compute: z.boolean().optional().describe("Members may run JavaScript in a sandbox."),
  tools: z
    .array(z.string().trim().min(1))
    .optional()
    .describe("The MCP servers whose tools members may call, by name."),
  history: z.array(conversationTurnSchema).optional().describe("Earlier turns of a conversation."),
  system: z.string().optional().describe("Instructions for every member and the chairman."),
  schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema that the answer must fit."),
  continue_run: z.string().min(1).optional().describe("The run that this question follows up."),
  calibration: calibrationSchema.optional(),
  max_usd: z.number().positive().optional(),
  seed: z.int().optional(),
});

/** With the options that only the user's own program or command line may give. No server accepts these. */
export const ownRequestSchema = requestSchema.extend({
  /** A JSON Schema, or a Standard Schema such as Zod's. */
  schema: z
    .custom<JsonSchema | StandardSchemaV1>(
      (schema) => Object(schema) === schema,
      "expected a JSON Schema as an object, or a Standard Schema such as Zod's",
    )
    .optional(),
  /** A shell command or a function. False turns off the check that the settings give. */
  check: z
    .custom<string | AnswerCheck | false>(
      (check) =>
        check === false || typeof check === "function" || (typeof check === "string" && /^[^\0]+$/.test(check.trim())),
      "expected a command or a function",
    )
    .optional(),
  check_timeout_ms: z.number().positive().max(DAY_MS).optional(),
  /** How many checks may run at once. */
  check_concurrency: z.int().positive().optional(),
  /** A request that a saved run of the same question sent is answered with that run's reply. */
  reuse: z.boolean().optional(),
});
export type RunRequest = z.infer<typeof ownRequestSchema>;
