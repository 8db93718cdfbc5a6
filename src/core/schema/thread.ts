import { z } from "zod";
import { resultSchema } from "./result.js";

const turnVersionSchema = z.object({
  result: resultSchema,
  ruling: z.string().nullable().describe("The user's ruling that its chairman was given."),
  files: z.array(z.string()).describe("The names of the attachments, images and evidence that came with its question."),
});
export type TurnVersion = z.infer<typeof turnVersionSchema>;

const turnSchema = z.object({
  number: z.int().describe("From 1."),
  follows: z.int().nullable().describe("The turn that it follows up, if that is in the list."),
  follows_run_id: z.string().nullable(),
  versions: z.array(turnVersionSchema).describe("The first run, then each ruling and each other chairman."),
});
export type Turn = z.infer<typeof turnSchema>;

export const threadSchema = z.object({
  thread_id: z.string().describe("The id of the conversation's first run."),
  turns: z.array(turnSchema).describe("Oldest first."),
  notices: z.array(z.string()).describe("What is missing from it, such as a damaged run."),
});
export type Thread = z.infer<typeof threadSchema>;
