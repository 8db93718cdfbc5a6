/** The routes that help a caller put a request together. None of them calls a model or saves anything. */
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { modelListSchema, readFileSchema, serverOptionsSchema } from "../../core/schema/choices.js";
import { LIMITS } from "../../core/schema/constants.js";
import { getDocumentContent } from "../../tools/attachments/document.js";
import { inputTooLargeError } from "../../tools/text-file.js";
import { ModelSearch } from "../model-list.js";
import type { CouncilService } from "../service.js";
import { listOfferedTools } from "../tool-policy.js";
import { ERROR_RESPONSES, type HttpApp, jsonResponse, strictFields } from "./contract.js";
import { limitBodySize } from "./guards.js";

export function addChoiceRoutes(app: HttpApp, { council: { internals } }: CouncilService, maxBodyBytes: number): void {
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/council/options",
      operationId: "getOptions",
      summary: "The tools and repositories that a request may ask for",
      tags: ["Council"],
      responses: { 200: jsonResponse(serverOptionsSchema, "The options."), ...ERROR_RESPONSES },
    }),
    (c) => {
      const topology = internals.defaults.topology ?? internals.settings.data.council?.topology ?? "fanout";
      return c.json({ topology, ...listOfferedTools(internals), max_body_bytes: maxBodyBytes }, 200);
    },
  );

  const models = new ModelSearch(internals);
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/council/models",
      operationId: "searchModels",
      summary: "The models that a request may seat, with their prices",
      tags: ["Council"],
      request: {
        query: strictFields({
          search: z.string().max(300).default("").describe("Only ids that hold each of these words."),
          limit: z.coerce.number().int().min(1).max(200).default(50),
        }),
      },
      responses: { 200: jsonResponse(modelListSchema, "The models."), ...ERROR_RESPONSES },
    }),
    async (c) => c.json(await models.find(c.req.valid("query").search, c.req.valid("query").limit), 200),
  );
}

/** A PDF is far larger than its text, so this route has a limit of its own, unless the operator has set one. */
export function addAttachmentRoute(app: HttpApp, { council }: CouncilService): void {
  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/attachments",
      operationId: "readAttachment",
      summary: "Turn a text, PDF or Word file into an attachment, or check an image",
      tags: ["Council"],
      middleware: limitBodySize(council.internals.settings.data.server?.max_body_bytes ?? LIMITS.file_bytes),
      request: {
        query: strictFields({ name: z.string().min(1).max(4096).describe("What messages call the file.") }),
        body: { content: { "application/octet-stream": { schema: { type: "string", format: "binary" } } } },
      },
      responses: { 200: jsonResponse(readFileSchema, "What was read. Nothing is kept."), ...ERROR_RESPONSES },
    }),
    async (c) => {
      const { name } = c.req.valid("query");
      const { readDocument } = await import("../../tools/attachments/read-document.js");
      const document = await readDocument({ name, bytes: Buffer.from(await c.req.arrayBuffer()) }, c.req.raw.signal);
      if (document.kind === "image") return c.json({ media_type: document.mediaType }, 200);
      const content = getDocumentContent(document);
      if (Buffer.byteLength(content) > LIMITS.input_bytes) throw inputTooLargeError(name);
      return c.json({ content, notice: document.notice }, 200);
    },
  );
}
