/** An OpenAI chat request, read as a question for the council. */

import { z } from "zod";
import { keepStart } from "../../core/rules/cut-text.js";
import { didYouMean } from "../../core/rules/suggest-name.js";
import type { JsonSchema } from "../../core/schema/caller.js";
import { TIERS, TOPOLOGIES } from "../../core/schema/constants.js";
import type { RunRequest } from "../../core/schema/request.js";
import type { ChatInput } from "../chat/conversation.js";
import { chatMessageSchema, throwInvalidParam, toChatMessage } from "./chat-messages.js";
import { HttpError } from "./errors.js";

/** Each id that a client can pick, and the options that it stands for. */
export const CHAT_MODELS: ReadonlyMap<string, RunRequest> = new Map<string, RunRequest>([
  ["council", {}],
  ...TIERS.map((tier) => [`council/${tier}`, { tier }] as const),
  // A cascade would be listed by every server, and work only on those that have a check.
  ...[...TOPOLOGIES, "auto"]
    .filter((name) => name !== "cascade")
    .map((topology) => [`council/${topology}`, { topology }] as const),
]);

const jsonSchema = z.record(z.string(), z.unknown());
const functionType = z.literal("function", 'expected "function", the only type of tool that the council can call');
const toolSchema = z.looseObject({
  type: functionType,
  function: z.looseObject({
    name: z.string(),
    description: z.string().nullish(),
    parameters: jsonSchema.nullish(),
    strict: z.boolean().nullish(),
  }),
});
const toolChoiceSchema = z.union(
  [
    z.enum(["auto", "none", "required"]),
    z.looseObject({ type: functionType, function: z.looseObject({ name: z.string() }) }),
  ],
  'expected "auto", "none", "required" or {"type": "function", "function": {"name": …}}',
);
const responseFormatSchema = z.looseObject({
  type: z.enum(["text", "json_object", "json_schema"]),
  json_schema: z.looseObject({ description: z.string().nullish(), schema: jsonSchema.nullish() }).nullish(),
});

export const chatRequestSchema = z
  .looseObject({
    model: z.string().meta({ description: "An id from /v1/models.", examples: [...CHAT_MODELS.keys()] }),
    messages: z.array(chatMessageSchema).min(1),
    stream: z.boolean().nullish(),
    stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
    seed: z.int().nullish(),
    response_format: responseFormatSchema.nullish(),
    tools: z.array(toolSchema).nullish(),
    tool_choice: toolChoiceSchema.nullish(),
    parallel_tool_calls: z.boolean().nullish(),
  })
  .meta({ id: "ChatRequest" });
type ChatRequest = z.infer<typeof chatRequestSchema>;

const isSetAndNonEmpty = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

/** A client that sets one of these depends on it. Other unknown fields, such as `temperature`, only tune, and are ignored. */
const UNSUPPORTED_CHAT_FIELDS: Record<
  string,
  [isAsked: (value: unknown, all: ChatRequest) => boolean, because: string]
> = {
  functions: [
    (value, all) => isSetAndNonEmpty(value) && all.function_call !== "none",
    "takes functions only as `tools`",
  ],
  n: [(value) => value !== 1, "gives one answer"],
  logprobs: [isSetAndNonEmpty, "has no token probabilities"],
  modalities: [(value) => [value].flat().some((kind) => kind !== "text"), "answers in text"],
  audio: [isSetAndNonEmpty, "answers in text"],
  web_search_options: [isSetAndNonEmpty, "does not search the web"],
};

export function optionsForChatModel(model: string): RunRequest {
  const id = model.trim().toLowerCase();
  const options = CHAT_MODELS.get(id);
  if (options) return options;
  const [shown, known] = [keepStart(model, 100), [...CHAT_MODELS.keys()]];
  const message = `There is no model "${shown}" here.${didYouMean(shown, known)} Choose from ${known.join(", ")}.`;
  throw new HttpError("model_not_found", message, { param: "model" });
}

export function parseChatRequest(chat: ChatRequest): Omit<ChatInput, "plain"> & { request: RunRequest } {
  const options = optionsForChatModel(chat.model);
  for (const [field, [isAsked, because]] of Object.entries(UNSUPPORTED_CHAT_FIELDS)) {
    const value = chat[field] ?? undefined;
    if (value !== undefined && isAsked(value, chat))
      throwInvalidParam(field, `The council ${because}. Leave out ${field}.`);
  }
  return {
    messages: chat.messages.map(toChatMessage),
    tools: readTools(chat),
    request: { ...options, seed: chat.seed ?? undefined, schema: readSchema(chat) },
  };
}

function readTools({ tools, tool_choice, parallel_tool_calls }: ChatRequest): ChatInput["tools"] {
  const definitions = (tools ?? []).map(({ function: { name, description, parameters, strict } }) => ({
    name,
    description: description ?? "",
    parameters: parameters ?? {},
    ...(strict && { strict }),
  }));
  const choice = tool_choice ?? "auto";
  return {
    definitions,
    choice: typeof choice === "string" ? choice : { name: choice.function.name },
    parallel: parallel_tool_calls ?? true,
  };
}

function readSchema({ response_format: format }: ChatRequest): JsonSchema | undefined {
  if (!format || format.type === "text") return undefined;
  if (format.type === "json_object") return { type: "object" };
  const { schema, description } = format.json_schema ?? {};
  if (!schema) throwInvalidParam("response_format", "Give the JSON Schema in response_format.json_schema.schema.");
  return { ...(description && { description }), ...schema };
}
