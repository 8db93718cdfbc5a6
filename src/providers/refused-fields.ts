/** Finds which part of a request an error refuses. Providers have no code for this, so their words are read. */
import { getErrorKind } from "./classify.js";
import type { ProviderError } from "./error-body.js";
import type { ModelRequest } from "./model.js";
import { OTHER_TOKEN_LIMIT_NAME } from "./request-body.js";
import { needsPlainTurns } from "./turns.js";

/**
 * Something that a request can do without. An effort is refused by its value, since a model that lacks one level
 * may have the others. `turn_order` is a system message, or a first turn that is not the user's.
 * `field:` is followed by a top-level field of the body. Beside tools, some models take no effort
 * (`effort_with_tools`), and some must be told not to reason at all (`reasoning_with_tools`). Some servers
 * refuse what they sent themselves: the ids of tool calls (`call_ids`), or reasoning (`returned_reasoning`).
 */
export type RefusedOption =
  | "schema"
  | "tool_choice"
  | "cache_marks"
  | "token_limit_name"
  | "turn_order"
  | "call_ids"
  | "returned_reasoning"
  | "effort_with_tools"
  | "reasoning_with_tools"
  | `effort:${string}`
  | `field:${string}`;

const UNSUPPORTED_PATTERN =
  /unsupported|not (\w+ )?(support|permitted|allowed|accept)|n't support|only supported|unknown|unrecogni[sz]ed|unexpected|extra.(forbidden|input|field)|additional propert|no endpoints found that/i;
const BAD_VALUE_PATTERN = /too (large|high|big|small|low|many)|at (most|least)|(less|greater|more) than|exceed|range/i;

const SCHEMA_PATTERN =
  /response_?(format|schema|mime)|json[_ ]?(schema|mode|validate)|guided.(json|decoding)|structured.output|output_(config\.)?format|tool_choice|grammar/i;
const TURN_ORDER_PATTERN =
  /must alternate|system (role|messages?|prompts?) (is |are )?not (supported|allowed)|not support (the )?['"]?system|developer instruction is not enabled|(start|begin) with (a |the )?user|first message must/i;
const CALL_ID_PATTERN = /tool.call.ids?\b.*(length|alphanumeric|pattern|too long)/i;
const RETURNED_REASONING_PATTERN = /reasoning_(content|details)|extra_content|messages.*\breasoning\b/i;
const EFFORT_PATTERN = /effort|thinking/i;
/** These words could be about anything, so they are tried after every exact name. */
const VAGUE_SCHEMA_PATTERN = /\b(format|schema|output_config|requested parameters)\b/i;
const VAGUE_EFFORT_PATTERN = /\b(reasoning|think|output_config|requested parameters)\b/i;

/** Fields that a request needs, and those that carry a schema or an effort and so go only when that goes. */
const KEPT_FIELDS = new Set(
  `model messages contents system systemInstruction stream tools generationConfig options max_tokens
  max_completion_tokens response_format format output_config reasoning reasoning_effort think thinking`.split(/\s+/),
);

/** Some local servers answer 500 to a field that they lack, and OpenRouter answers 404. */
function isAboutRequest(error: ProviderError): boolean {
  const kind = getErrorKind(error);
  const mayBeAboutField = (kind === "model" || kind === "server") && [404, 500, 501].includes(error.status ?? 500);
  return (
    kind === "request" ||
    (mayBeAboutField && [UNSUPPORTED_PATTERN, TURN_ORDER_PATTERN].some((pattern) => pattern.test(error.message)))
  );
}

/** The options of this request that the error names, the likeliest first. `fields` are those of the body it sent. */
export function findRefusedOptions(error: ProviderError, request: ModelRequest, fields: string[]): RefusedOption[] {
  const { message, codes } = error;
  const { shape, reasoning_effort, messages } = request;
  const kind = getErrorKind(error);
  const namesSchema = SCHEMA_PATTERN.test(`${message} ${codes}`) || /\bschema\b/i.test(message);
  const hasToolTurn = messages.some(({ role }) => role === "tool");
  if (hasToolTurn && CALL_ID_PATTERN.test(message)) return ["call_ids"];
  if (hasToolTurn && RETURNED_REASONING_PATTERN.test(message))
    return UNSUPPORTED_PATTERN.test(message) ? ["returned_reasoning"] : [];
  if (!isAboutRequest(error)) return shape && namesSchema && (kind === "server" || kind === "model") ? ["schema"] : [];
  const effort = reasoning_effort && (`effort:${reasoning_effort}` as const);
  const candidates: (RefusedOption | false | undefined)[] = [
    refusesTokenLimitName(error, fields) && "token_limit_name",
    TURN_ORDER_PATTERN.test(message) && needsPlainTurns(messages) && "turn_order",
    ...fields.map((field) => !KEPT_FIELDS.has(field) && namesField(message, field) && (`field:${field}` as const)),
    fields.includes("stream_options") && message.includes("include_usage") && "field:stream_options",
    shape && SCHEMA_PATTERN.test(message) && "schema",
    messages.some(({ cache }) => cache) && /cache_?(control|breakpoint)|caching/i.test(message) && "cache_marks",
    EFFORT_PATTERN.test(message) && effort,
    shape && VAGUE_SCHEMA_PATTERN.test(message) && "schema",
    VAGUE_EFFORT_PATTERN.test(message) && effort,
    // Many gateways refuse a schema without saying so.
    shape && (kind === "request" || namesSchema) && "schema",
  ];
  return candidates.filter((option): option is RefusedOption => Boolean(option));
}

/**
 * The remedies for an error about tools that need not cost the tools themselves. Where it blames tools and reasoning
 * together, the tools matter more, so the reasoning goes.
 */
export function findToolConflicts(error: ProviderError, request: ModelRequest): RefusedOption[] {
  const { tools, reasoning_effort, toolChoice = "auto", parallelToolCalls = true } = request;
  const { message } = error;
  const limitsCalls = toolChoice !== "auto" || !parallelToolCalls;
  if (limitsCalls && /tool.?choice|parallel|forced? (tool|function)/i.test(message) && isAboutRequest(error))
    return ["tool_choice"];
  const isConflict = [/\btools?\b|function.call/i, /effort|\b(thinking|reasoning)\b/i, UNSUPPORTED_PATTERN].every(
    (pattern) => pattern.test(message.replace(/\S*-\S*/g, "it")),
  );
  if (!tools || !isConflict || !isAboutRequest(error)) return [];
  return reasoning_effort && !/\bnone\b/.test(message) ? ["effort_with_tools"] : ["reasoning_with_tools"];
}

/**
 * A complaint about the limit's value must not rename it: a server that ignores the other name would then write
 * without a limit.
 */
function refusesTokenLimitName({ message, codes }: ProviderError, fields: string[]): boolean {
  const name = fields.find((field) => Object.hasOwn(OTHER_TOKEN_LIMIT_NAME, field));
  if (!name || BAD_VALUE_PATTERN.test(message)) return false;
  const asksForOtherName = namesField(message, OTHER_TOKEN_LIMIT_NAME[name] as string);
  const isRefused = UNSUPPORTED_PATTERN.test(`${message} ${codes}`) || message === `body.${name}`;
  return asksForOtherName || (isRefused && namesField(message, name));
}

/** A field whose name is an ordinary word counts only where it is written as a name: quoted, or in a path or a list. */
function namesField(message: string, field: string): boolean {
  const pattern = /^[a-z]+$/.test(field)
    ? `(['"\`.]|[:,] |(field|parameter|property|argument) )${field}\\b|^${field}\\b`
    : `\\b${field}\\b`;
  return new RegExp(pattern).test(message);
}
