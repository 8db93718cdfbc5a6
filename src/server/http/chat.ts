/** The council as one model, for any client of OpenAI's chat API. */

import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { readConversation, readSavedRun } from "../chat/conversation.js";
import { streamChatReply, toChatReply } from "../chat/reply.js";
import type { CouncilService } from "../service.js";
import { completionSchema, streamChatChunks, toChatCompletion, toNoticesHeader } from "./chat-reply.js";
import { CHAT_MODELS, chatRequestSchema, optionsForChatModel, parseChatRequest } from "./chat-request.js";
import { ERROR_RESPONSES, type HttpApp, jsonRequestBody, jsonResponse } from "./contract.js";
import { waitForRun } from "./council.js";
import { errorSchema } from "./errors.js";
import { sseResponse } from "./sse.js";

const OPENAPI_TAGS = ["Chat"];
const modelSchema = z.object({ id: z.string(), object: z.literal("model"), created: z.int(), owned_by: z.string() });
const epochSeconds = (): number => Math.floor(Date.now() / 1000);

export function addChatRoutes(app: HttpApp, service: CouncilService): void {
  const created = epochSeconds();
  const toModelEntry = (id: string): z.infer<typeof modelSchema> => ({
    id,
    object: "model",
    created,
    owned_by: "llm-council",
  });

  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/models",
      operationId: "listModels",
      summary: "The ids that a chat client can pick",
      tags: OPENAPI_TAGS,
      responses: {
        200: jsonResponse(z.object({ object: z.literal("list"), data: z.array(modelSchema) }), "The ids."),
        ...ERROR_RESPONSES,
      },
    }),
    (c) => c.json({ object: "list" as const, data: [...CHAT_MODELS.keys()].map(toModelEntry) }, 200),
  );

  // An id can hold a slash, which an OpenAPI path cannot describe.
  app.get("/v1/models/:id{.+}", (c) => {
    optionsForChatModel(c.req.param("id"));
    return c.json(toModelEntry(c.req.param("id")));
  });

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/chat/completions",
      operationId: "chat",
      summary: "Put the last message to the council",
      tags: OPENAPI_TAGS,
      request: { body: jsonRequestBody(chatRequestSchema) },
      responses: {
        200: {
          description: "The answer.",
          content: { "application/json": { schema: completionSchema }, "text/event-stream": { schema: z.unknown() } },
        },
        502: jsonResponse(errorSchema, "The run failed or was cancelled."),
        ...ERROR_RESPONSES,
      },
    }),
    async (c) => {
      const chat = c.req.valid("json");
      const { chat_plain_content: plain = false, chat_stream_synthesis: streamsSynthesis = false } =
        service.council.internals.settings.data.server ?? {};
      const { request, ...input } = parseChatRequest(chat);
      const { question, options } = await readConversation({ ...input, plain }, (id) =>
        readSavedRun(service.council.store, id),
      );
      const style = {
        plain,
        streamsSynthesis,
        hasSchema: Boolean(request.schema),
        hasTools: Boolean(options.chat.tools),
      };
      const { signal } = c.req.raw;
      const runId = await service.ask(question, { ...request, ...options });
      const metadata = { id: `chatcmpl-${runId}`, created: epochSeconds(), model: chat.model };
      c.header("X-Council-Run-Id", runId);
      if (!chat.stream) {
        const result = await waitForRun(service, runId, signal);
        c.header("X-Council-Status", result.status);
        c.header("X-Council-Notices", toNoticesHeader(result.notices));
        return c.json(toChatCompletion(metadata, toChatReply(result, style)), 200);
      }

      service.cancelOnAbort(runId, signal);
      const withUsage = chat.stream_options?.include_usage === true;
      const pieces = streamChatReply(service.council.watch(runId, { signal }), style);
      return sseResponse(c, streamChatChunks(metadata, pieces, { runId, withUsage }));
    },
  );
}
