/** The routes that list saved runs, and read them as conversations and as documents. */
import { z } from "zod";
import { runSummarySchema } from "../../core/schema/result.js";
import { threadSchema } from "../../core/schema/thread.js";
import { exportDocument } from "../page/export.js";
import type { CouncilService } from "../service.js";
import { ERROR_RESPONSES, type HttpApp, httpResultSchema, jsonResponse } from "./contract.js";
import { createRunsRoute, params } from "./runs.js";

const EXPORT_TYPES = { md: "text/markdown; charset=utf-8", html: "text/html; charset=UTF-8", json: "application/json" };

const runPageSchema = z.object({
  runs: z.array(runSummarySchema.meta({ id: "RunSummary" })).describe("Newest first."),
  damaged: z.array(z.string()).describe("The ids of runs on this page that cannot be read."),
  next: z.string().nullable().describe("The `before` of the next page."),
  notice: z.string().optional().describe("Why the list is not quite what was asked for."),
});

export function addHistoryRoutes(app: HttpApp, { council }: CouncilService): void {
  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs",
      operationId: "listRuns",
      summary: "List saved runs",
      request: {
        query: z.object({
          limit: z.coerce.number().int().min(1).max(200).default(50),
          before: z.string().optional().describe("Only runs older than this one."),
          search: z.string().optional().describe("Only runs whose question, answers or id hold all of these words."),
          threads: z.stringbool().optional().describe("Only the newest run of each conversation."),
          status: runSummarySchema.shape.status.optional(),
          origin: runSummarySchema.shape.origin.describe(
            "Only runs that were started this way. `direct` leaves out `batch` and `eval`, and `bulk` is both.",
          ),
        }),
      },
      responses: { 200: jsonResponse(runPageSchema, "One page."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await council.store.list(c.req.valid("query")), 200),
  );

  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs/{id}/thread",
      operationId: "getThread",
      summary: "Read the conversation that a run belongs to",
      request: { params },
      responses: { 200: jsonResponse(threadSchema.meta({ id: "Thread" }), "Its turns."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await council.thread(c.req.param("id")), 200),
  );

  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs/{id}/export",
      operationId: "exportRun",
      summary: "Download a run as a document",
      request: {
        params,
        query: z.object({
          format: z.enum(["md", "json", "html"]).default("md"),
          thread: z.stringbool().optional().describe("Its whole conversation. The JSON is then that of `/thread`."),
        }),
      },
      responses: {
        200: {
          description: "The document.",
          content: {
            "text/markdown": { schema: z.string() },
            "text/html": { schema: z.string() },
            "application/json": { schema: httpResultSchema },
          },
        },
        ...ERROR_RESPONSES,
      },
    }),
    async (c) => {
      const options = c.req.valid("query");
      const { run_id } = await council.find(c.req.param("id"));
      return c.body(await exportDocument(council, run_id, options), 200, {
        "Content-Disposition": `attachment; filename="council-${run_id}.${options.format}"`,
        "Content-Type": EXPORT_TYPES[options.format],
      });
    },
  );
}
