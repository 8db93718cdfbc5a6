/** What a server lets its callers choose from, and what it makes of their files. */
import { z } from "zod";
import { IMAGE_MEDIA_TYPES } from "./constants.js";
import { minMaxSchema } from "./council-plan.js";

export const serverOptionsSchema = z.object({
  topology: z.string().describe("The topology of a request that names none."),
  tools: z.array(z.string()).describe("The tools that a request may ask for: `web`, `compute` and MCP servers."),
  default_tools: z.array(z.string()).describe("The tools of a request that names none."),
  repos: z.array(z.string()).describe("The names that a request may give as `repo`."),
  max_body_bytes: z.int(),
});
export type ServerOptions = z.infer<typeof serverOptionsSchema>;

export const modelListSchema = z.object({
  models: z.array(
    z.object({
      model: z.string().describe("The id to seat it by."),
      gateway: z.string(),
      price: z.object({ input: z.number(), output: z.number() }).nullable().describe("Dollars for a million tokens."),
    }),
  ),
  total: z.int().describe("How many match, those past the limit included."),
  warnings: z.array(z.string()).describe("The gateways whose lists could not be read."),
});
export type ModelList = z.infer<typeof modelListSchema>;

export const readFileSchema = z.object({
  content: z.string().optional().describe("A document's text, to send in `attachments`."),
  media_type: z.enum(IMAGE_MEDIA_TYPES).optional().describe("An image's type, to send with its bytes in `images`."),
  notice: z.string().optional().describe("What the text lacks."),
});
export type ReadFile = z.infer<typeof readFileSchema>;

export const redoEstimateSchema = z.object({
  calls: minMaxSchema.describe("The new calls: those that it is sure to make, and all that its stages may need."),
  only_synthesis: z.boolean().describe("False when the earlier run was stopped before its members had finished."),
  cost_usd: minMaxSchema.nullable().describe("With replies of a typical length. Null when a model has no price."),
});
export type RedoEstimate = z.infer<typeof redoEstimateSchema>;
