/** Runs that go on without their caller. Each route reads the store, so it serves a run of any process. */
import { createRoute } from "@hono/zod-openapi";
import type { Context, TypedResponse } from "hono";
import { z } from "zod";
import { redoEstimateSchema } from "../../core/schema/choices.js";
import type { CouncilEvent } from "../../core/schema/events.js";
import { requestSchema } from "../../core/schema/request.js";
import { type RunStatus, runSummarySchema } from "../../core/schema/result.js";
import { type CouncilService, isInProgress } from "../service.js";
import {
  ERROR_RESPONSES,
  type HttpApp,
  httpResultSchema,
  jsonRequestBody,
  jsonResponse,
  nonBlankText,
  parseRunRequest,
  requestBodySchema,
  runRequestSchema,
} from "./contract.js";
import { toHttpError } from "./errors.js";
import { formatSseEvent, sseResponse } from "./sse.js";

export const params = z.object({ id: z.string().min(1).describe("A run's id, a unique prefix of it, or `last`.") });
const { chairman } = requestSchema.shape;
const status = runSummarySchema.shape.status;
const acceptedResponse = jsonResponse(
  z.object({ run_id: z.string(), status }).meta({ id: "Accepted" }),
  "The run, which continues in the background.",
);
const idempotencyHeader = z.object({
  "idempotency-key": z.string().max(255).optional().describe("A repeat with the same key gives the same run."),
});
const eventIdSchema = z.string().regex(/^\d{0,15}$/, "expected an event's seq");

export const createRunsRoute = <const Config extends Parameters<typeof createRoute>[0]>(config: Config) =>
  createRoute({ tags: ["Runs"], ...config });

export function addRunRoutes(app: HttpApp, service: CouncilService): void {
  const { council } = service;
  const accept = async (
    c: Context,
    run_id: string,
  ): Promise<Response & TypedResponse<{ run_id: string; status: RunStatus }, 202, "json">> => {
    const { status } = await council.find(run_id);
    return c.json({ run_id, status }, 202, { Location: `/v1/runs/${run_id}` });
  };

  app.openapi(
    createRunsRoute({
      method: "post",
      path: "/v1/runs",
      operationId: "submitRun",
      summary: "Start a run without waiting for it",
      request: { body: jsonRequestBody(runRequestSchema), headers: idempotencyHeader },
      responses: { 202: acceptedResponse, ...ERROR_RESPONSES },
    }),
    async (c) => {
      const { prompt, request } = parseRunRequest(c.req.valid("json"));
      const idempotencyKey = c.req.valid("header")["idempotency-key"];
      return accept(c, await service.ask(prompt, request, { unattended: true, idempotencyKey }));
    },
  );

  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs/{id}",
      operationId: "getRun",
      summary: "Read a run's result, or its result so far",
      request: { params },
      responses: { 200: jsonResponse(httpResultSchema, "The result."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await council.get(c.req.param("id")), 200),
  );

  app.openapi(
    createRunsRoute({
      method: "delete",
      path: "/v1/runs/{id}",
      operationId: "deleteRun",
      summary: "Delete a run, cancelling it first if it is under way",
      request: { params },
      responses: { 204: { description: "Deleted." }, ...ERROR_RESPONSES },
    }),
    async (c) => {
      const { run_id, status } = await council.store.find(c.req.param("id"));
      if (isInProgress(status)) await service.cancel(run_id);
      await council.store.delete(run_id);
      return c.body(null, 204);
    },
  );

  app.openapi(
    createRunsRoute({
      method: "post",
      path: "/v1/runs/{id}/cancel",
      operationId: "cancelRun",
      summary: "Stop a run, which can be resumed",
      request: { params },
      responses: { 200: jsonResponse(httpResultSchema, "The result after the cancel."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await service.cancel(c.req.param("id")), 200),
  );

  app.openapi(
    createRunsRoute({
      method: "post",
      path: "/v1/runs/{id}/resume",
      operationId: "resumeRun",
      summary: "Finish an interrupted or cancelled run; with a chairman, redo only the synthesis as a new run",
      request: { params, body: jsonRequestBody(requestBodySchema({ chairman }), false), headers: idempotencyHeader },
      responses: { 202: acceptedResponse, ...ERROR_RESPONSES },
    }),
    async (c) =>
      accept(
        c,
        await service.resume(c.req.param("id"), c.req.valid("json").chairman, c.req.valid("header")["idempotency-key"]),
      ),
  );

  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs/{id}/estimate",
      operationId: "estimateRedo",
      summary: "What it would cost to redo a run's synthesis with this chairman",
      request: { params, query: z.object({ chairman: z.string().trim().min(1).max(300) }) },
      responses: { 200: jsonResponse(redoEstimateSchema, "The estimate."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await service.estimateRedo(c.req.param("id"), c.req.valid("query").chairman), 200),
  );

  app.openapi(
    createRunsRoute({
      method: "post",
      path: "/v1/runs/{id}/decide",
      operationId: "decideRun",
      summary: "Decide a question that a run left to a human, and redo the synthesis as a new run",
      request: {
        params,
        body: jsonRequestBody(requestBodySchema({ ruling: nonBlankText, chairman })),
        headers: idempotencyHeader,
      },
      responses: { 202: acceptedResponse, ...ERROR_RESPONSES },
    }),
    async (c) => {
      const { ruling, chairman } = c.req.valid("json");
      return accept(
        c,
        await service.decide(c.req.param("id"), ruling, chairman, c.req.valid("header")["idempotency-key"]),
      );
    },
  );

  app.openapi(
    createRunsRoute({
      method: "get",
      path: "/v1/runs/{id}/events",
      operationId: "watchRun",
      summary: "Follow a run's events to its end",
      request: { params, headers: z.object({ "last-event-id": eventIdSchema.optional() }) },
      responses: {
        200: {
          description: "A stored event has its `seq` as its id. Token deltas have none, and are sent only live.",
          content: { "text/event-stream": { schema: z.unknown() } },
        },
        204: { description: "The run has ended, and no event follows Last-Event-ID." },
        ...ERROR_RESPONSES,
      },
    }),
    async (c) => {
      const after = Number(c.req.valid("header")["last-event-id"] ?? 0);
      const { run_id, status } = await council.find(c.req.param("id"));
      const hasEnded = !isInProgress(status) && status !== "interrupted";
      // Only a 204 stops a browser's EventSource from connecting again for ever.
      if (hasEnded && after > 0 && (await council.store.events(run_id, after)).length === 0) return c.body(null, 204);
      return sseResponse(c, toSseFrames(council.watch(run_id, { after, signal: c.req.raw.signal })));
    },
  );
}

async function* toSseFrames(events: AsyncIterable<CouncilEvent>): AsyncGenerator<string> {
  try {
    for await (const event of events) yield formatSseEvent(event, { id: event.seq, event: event.type });
  } catch (error) {
    yield formatSseEvent({ type: "error", ...toHttpError(error).body }, { event: "error" });
  }
}
