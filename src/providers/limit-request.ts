/** Reduces each request to what its model accepts, just before it is sent. */

import type { ResponseSchema } from "../core/schema/call.js";
import type { ToolDefinition } from "../core/schema/tools.js";
import { limitCacheMarks, schemaWouldMissCache } from "./cache-marks.js";
import { type ModelCapabilities, nearestAcceptedEffort } from "./capabilities.js";
import type { Model } from "./model.js";
import { rejectUnacceptedContent } from "./refused-content.js";

export function limitToCapabilities(model: Model, capabilities: ModelCapabilities): Model {
  return {
    ...model,
    send: async (request) =>
      rejectUnacceptedContent(request, capabilities) ??
      model.send({
        ...request,
        reasoning_effort: nearestAcceptedEffort(request.reasoning_effort, capabilities),
        messages: limitCacheMarks(request.messages, capabilities),
        shape: schemaWouldMissCache(request, capabilities)
          ? undefined
          : request.shape && chooseSchema(request.shape, capabilities),
        tools: request.tools?.length ? request.tools.map(toPortableTool) : undefined,
        ...(!request.tools?.length && { toolChoice: undefined, parallelToolCalls: undefined }),
        tokenLimitField: capabilities.tokenLimitField,
        cacheBreakpoints: capabilities.cacheBreakpoints,
      }),
  };
}

/** Anthropic refuses a schema without a type, and OpenAI one without properties. */
function toPortableTool({ name, description, parameters }: ToolDefinition): ToolDefinition {
  return { name, description, parameters: { type: "object", properties: {}, ...parameters } };
}

function chooseSchema(shape: ResponseSchema, capabilities: ModelCapabilities): ResponseSchema | undefined {
  if (!capabilities.structuredOutput) return undefined;
  return capabilities.shortReplies ? shape : shape.strictSchema && { ...shape, schema: shape.strictSchema };
}
