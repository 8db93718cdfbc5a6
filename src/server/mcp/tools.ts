/** What an agent reads before it chooses a tool. Every word here is sent with each of its requests. */

import { z } from "zod";
import { LIMITS, TIERS, TOPOLOGIES } from "../../core/schema/constants.js";
import { councilPlanSchema, planRequestSchema } from "../../core/schema/council-plan.js";
import { healthSchema } from "../../core/schema/health.js";
import { requestSchema } from "../../core/schema/request.js";
import { resultSchema } from "../../core/schema/result.js";
import { changeOptionsSchema } from "../../gate/options.js";
import { gateResultSchema } from "../../gate/result.js";
import { evidenceField, filesField, removeNullFields } from "../request-fields.js";
import { parseStringArguments } from "./string-arguments.js";

/** Null is accepted but left out of the schema, where it would lengthen every field. */
const toolInputSchema = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((input) => removeNullFields(parseStringArguments(input, shape)), z.strictObject(shape));

const { continue_run, stakes, max_usd } = requestSchema.shape;
const tier = z.enum(TIERS).optional();
const run_id = z.string().min(1).describe("An id, a unique prefix, or `last`.");
const wait_seconds = z
  .number()
  .min(0)
  .max(3600)
  .optional()
  .describe("After this long (default 50), returns the run_id with status `running`. Keep it under your tool timeout.");
const displayOptionFields = {
  include_details: z.boolean().optional().describe("Also every member's answer and the critiques."),
  include_dissent: z.boolean().optional().describe("A well-ranked minority view (default true)."),
};

const truncationInfoFields = {
  shortened: z.boolean().optional().describe("Long texts were cut to fit. get_run with an offset gives them whole."),
  page: z.object({ text: z.string(), next_offset: z.int().nullable() }).optional(),
};
const runOutputSchema = resultSchema.extend({
  ...truncationInfoFields,
  next_step: z.string().nullish().describe("What to do, when the run has not finished."),
});
const gateOutputSchema = gateResultSchema.extend({ status: resultSchema.shape.status, ...truncationInfoFields });
/** The id may be a code review's. The output then has the gate's fields as well as the run's. */
const runOrGateOutputSchema = z.object({ ...gateResultSchema.partial().shape, ...runOutputSchema.shape });
const { snapshot, paths, repo: _repo, ...change } = changeOptionsSchema.shape;

const READ_ONLY_ANNOTATIONS = { readOnlyHint: true, idempotentHint: true, openWorldHint: false };
/** It changes none of the user's files, but sends text to models and costs money. */
const PAID_CALL_ANNOTATIONS = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: true,
};

export const MCP_TOOLS = {
  consult_council: {
    title: "Consult the council",
    description:
      "Several models answer independently and rank each other blind, and a chairman writes one answer, with their disagreements. N members cost 2N+1 paid calls and up to a few minutes, so use it where a wrong answer is costly: a design choice, a risky change, a second opinion. Not for lookups or routine edits. Members see only what you pass: name code in `files` or `repo` rather than retyping it. If the status is `running`, call get_run; do not ask again.",
    inputSchema: toolInputSchema({
      query: z.string().min(1).describe("The question, with all that is needed to answer it."),
      confidence: tier.describe("The tier: quick is the cheapest. Leave it out for the user's default."),
      topology: z
        .enum([...TOPOLOGIES, "auto"])
        .optional()
        .describe(
          "fanout for open questions; vote for short checkable answers; sequential for drafts; debate as a last resort.",
        ),
      verdict_type: z.enum(["synthesis", "binary"]).optional().describe("binary gives approved or rejected."),
      ...displayOptionFields,
      evidence: evidenceField,
      files: requestSchema.shape.files.describe(
        "Paths, folders or globs in the workspace to attach (not over HTTP), or web addresses if the server allows.",
      ),
      repo: z
        .union([z.string().min(1), z.boolean()])
        .optional()
        .describe(
          "A folder in the workspace, such as `.`, for members to search and read. Over HTTP, a name that the server offers.",
        ),
      models: z
        .array(z.string().trim().min(1).max(300))
        .min(1)
        .max(LIMITS.members)
        .optional()
        .describe("The members' ids. Leave it out for the user's council."),
      schema: requestSchema.shape.schema.describe("A JSON Schema for the answer, which is then in `object`."),
      continue_run,
      on_partial: requestSchema.shape.on_partial.describe(
        "If a member is lost: synthesise (default), error, or return_raw answers.",
      ),
      stakes: stakes.describe("high double-checks an early agreement with one more sample."),
      max_usd: max_usd.describe("Never spend more than this."),
      wait_seconds,
    }),
    outputSchema: runOutputSchema,
    annotations: PAID_CALL_ANNOTATIONS,
  },
  verify: {
    title: "Review a change",
    description:
      "The council reviews a code change and gives pass, fail or unclear, with findings by file and line. It costs at least N+1 paid calls, so use it before a merge or after a risky edit, not after each one. Give a git revision, `staged`, `unstaged`, a `diff` or `files`; with none it is HEAD. Over HTTP, only `diff` or `files`. If the status is `running`, there is no verdict yet: call get_run.",
    inputSchema: toolInputSchema({
      snapshot_id: snapshot,
      target_paths: paths,
      ...change,
      repo: z.boolean().optional().describe("Members may search and read the reviewed snapshot."),
      files: filesField,
      tier: tier.describe("By default, balanced."),
      evidence: evidenceField.describe("What the reviewers should also read, such as a test log."),
      wait_seconds,
    }),
    outputSchema: gateOutputSchema,
    annotations: PAID_CALL_ANNOTATIONS,
  },
  council_health_check: {
    title: "Check the council",
    description: "Whether a run would work: the seats, keys, breakers and warnings. Free unless `deep` is set.",
    inputSchema: toolInputSchema({
      deep: z.boolean().optional().describe("Send each seat one tiny paid request."),
      tier,
    }),
    outputSchema: healthSchema,
    annotations: { ...READ_ONLY_ANNOTATIONS, openWorldHint: true },
  },
  plan_council: {
    title: "Plan a council",
    description:
      "The cheapest topology that suits a task, with its stages, calls, time and cost, without running it. Free unless `infer` is set.",
    inputSchema: toolInputSchema({
      task: z.string().min(1),
      ...planRequestSchema.omit({ local: true, models: true, chairman: true, check_draft: true, continue_run: true })
        .shape,
    }),
    outputSchema: councilPlanSchema,
    annotations: { ...READ_ONLY_ANNOTATIONS, openWorldHint: true },
  },
  get_run: {
    title: "Get a run",
    description: "Waits for a run that is still going, or reads a saved one. Free: it repeats no model call.",
    inputSchema: toolInputSchema({
      run_id,
      ...displayOptionFields,
      offset: z.int().min(0).optional().describe("Read a shortened report whole, a page at a time, from 0."),
      wait_seconds,
    }),
    outputSchema: runOrGateOutputSchema,
    annotations: READ_ONLY_ANNOTATIONS,
  },
  cancel_run: {
    title: "Cancel a run",
    description: "Stops a run and its spending. What it has paid for is kept.",
    inputSchema: toolInputSchema({ run_id }),
    outputSchema: runOrGateOutputSchema,
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  },
};

export type ToolName = keyof typeof MCP_TOOLS;
export type ToolInput<Name extends ToolName> = z.infer<(typeof MCP_TOOLS)[Name]["inputSchema"]>;
