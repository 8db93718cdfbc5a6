/** Lets one model look things up before it replies. Each request and each tool call is a step of the journal. */
import { describeFailure } from "../core/rules/failure.js";
import { leaveOutImages } from "../core/rules/images.js";
import {
  findLimitInFailure,
  isSameCall,
  isTooLarge,
  type Lookup,
  type LookupLimit,
  listUserLinks,
} from "../core/rules/lookups.js";
import { estimatePromptTokens } from "../core/rules/tokens.js";
import type { Failure, Outcome } from "../core/schema/call.js";
import { type MultipartMessage, toMultipartMessage } from "../core/schema/message.js";
import type { Seat } from "../core/schema/plan.js";
import type { PlannedTools, ToolCall, ToolDefinition, ToolResult } from "../core/schema/tools.js";
import type { CallSpec } from "../runtime/call.js";
import { MAX_TOOL_RESULT_LENGTH } from "../runtime/estimate.js";
import type { Run } from "../runtime/run.js";
import { addToolInstructions, buildLastPrompt, toolTurnMessages } from "./tool-prompt.js";

interface ToolLoop {
  run: Run;
  spec: CallSpec;
  tools: PlannedTools;
  instructions: string;
  lookups: Lookup[];
  /** Half of this is kept for the reply, and for the stages after it. */
  timeAtStart: number;
}

const ROOM_FOR_REPLY_TOKENS = 1024;
const BYTES_PER_TOKEN = 3;

/**
 * In a run without tools this is one ordinary call. `instructions` say what to do with what is found, and each lookup
 * is added to `lookups`.
 */
export async function callWithTools(
  run: Run,
  spec: CallSpec,
  instructions: string,
  lookups: Lookup[] = [],
): Promise<Outcome> {
  const { tools } = run.plan;
  if (!tools || spec.breakerOpen) return run.call(spec);
  const loop: ToolLoop = { run, spec, tools, instructions, lookups, timeAtStart: run.timeLeft("stages") };
  // Each step sends all of the step before it again.
  const messages = addToolInstructions(spec.messages, instructions, tools.max_steps).map((message, at, all) =>
    toMultipartMessage(at === all.length - 1 ? { ...message, cache: true } : message),
  );

  const cached = run.tools.cachedLookups?.(spec, run.plan);
  if (cached) {
    await executeToolCalls(
      loop,
      cached.map(({ call }) => call),
      cached.map(({ result }) => result),
    );
    return run.call(spec);
  }

  for (let step = 1; ; step++) {
    const key = `${spec.key}/step${step}`;
    const limit = await run.decide(`${key}/limit`, () => findLimit(loop, messages));
    if (limit) return replyWithoutTools(loop, limit);

    // Every member must still be able to answer, or to review.
    const leavesRoomFor = run.plan.members;
    const outcome = await run.call({
      ...spec,
      key,
      messages,
      shape: undefined,
      tools: run.toolDefinitions,
      toolLoop: "lookup",
      leavesRoomFor,
    });
    if (!outcome.ok) {
      const limitMet = findLimitInFailure(outcome.failure);
      return limitMet ? replyWithoutTools(loop, limitMet, outcome.failure) : outcome;
    }
    if (!outcome.tool_calls) return outcome;
    if (outcome.tool_calls.every((call) => lookups.some((earlier) => isSameCall(earlier.call, call))))
      return replyWithoutTools(loop, "repeated");
    messages.push(...toolTurnMessages(outcome, await executeToolCalls(loop, outcome.tool_calls)));
  }
}

function findLimit(
  { run, spec, tools, lookups, timeAtStart }: ToolLoop,
  messages: readonly MultipartMessage[],
): LookupLimit | null {
  if (!run.accepts(spec.seat, "tools")) return "no_tools";
  if (lookups.length >= tools.max_steps) return "steps";
  if (run.timeLeft("stages") < timeAtStart / 2) return "time";
  return freeTokens(spec.seat) < countPromptTokens(run, spec.seat, messages, run.toolDefinitions) ? "context" : null;
}

function countPromptTokens(
  run: Run,
  seat: Seat,
  messages: readonly MultipartMessage[],
  tools?: readonly ToolDefinition[],
): number {
  return estimatePromptTokens(run.accepts(seat, "images") ? messages : leaveOutImages(messages), tools);
}

const freeTokens = ({ context_tokens, max_tokens = Infinity }: Seat): number =>
  context_tokens - Math.min(max_tokens, ROOM_FOR_REPLY_TOKENS);

/** One result may fill a quarter of the context. */
export function getMaxResultLength({ context_tokens }: Seat): number {
  return Math.min(MAX_TOOL_RESULT_LENGTH, Math.floor((context_tokens * BYTES_PER_TOKEN) / 4));
}

/** Runs the calls of one reply side by side. Those that repeat a call, or pass the limit, are answered without being run. */
async function executeToolCalls(
  loop: ToolLoop,
  calls: readonly ToolCall[],
  cachedResults: readonly ToolResult[] = [],
): Promise<Lookup[]> {
  const { run, spec, tools, lookups, timeAtStart } = loop;
  const made = lookups.map(({ call }) => call);
  const limits = {
    knownLinks: [...listUserLinks(run.brief), ...lookups.flatMap(({ result }) => result.links ?? [])],
    maxLength: getMaxResultLength(spec.seat),
    timeoutMs: Math.min(tools.timeout_ms, run.timeLeft("stages") - timeAtStart / 3),
  };
  const execute = async (call: ToolCall, at: number): Promise<ToolResult | string> => {
    if (made.some((earlier) => isSameCall(earlier, call))) return "You have made this call already.";
    if (made.length >= tools.max_steps) return "You have no tool calls left.";
    const index = made.push(call) - 1;
    return run.callTool({
      key: `${spec.key}/tool${index}`,
      purpose: spec.stage,
      seat: spec.seat.name,
      index,
      call,
      cachedResult: cachedResults[at],
      ...limits,
    });
  };
  const results = await Promise.all(calls.map(execute));

  const turn: Lookup[] = [];
  for (const [at, result] of results.entries()) {
    const call = calls[at] as ToolCall;
    turn.push({ call, result: typeof result === "string" ? { ok: false, text: result } : result });
    if (typeof result === "string") continue;
    lookups.push({ call, result });
    for (const text of result.withheld ?? []) await run.notice(`tools/${text}`, text, "secrets_withheld");
  }
  return turn;
}

const LIMIT_DESCRIPTIONS: Record<Exclude<LookupLimit, "no_tools">, string> = {
  steps: "used all its tool calls (tools.max_steps)",
  time: "ran out of time for lookups",
  context: "ran out of context for lookups",
  money: "could look no further within the spend cap",
  repeated: "repeated a tool call",
  failure: "failed on a request with tools",
};

/**
 * The last request has no tools, and holds the lookups as plain material, since a model may call a tool whatever it is
 * told. If that is too long or too dear, it is sent with less of them, and then with none.
 */
async function replyWithoutTools(
  { run, spec, instructions, lookups }: ToolLoop,
  limit: LookupLimit,
  failure?: Failure,
): Promise<Outcome> {
  const { name } = spec.seat;
  const why = limit === "no_tools" ? "cannot call tools" : LIMIT_DESCRIPTIONS[limit];
  const detail = failure && limit === "failure" ? ` The failure: ${describeFailure(failure)}` : "";
  if (lookups.length === 0)
    await run.notice(
      `tools/unused/${name}`,
      `${name} ${why}, so it was asked without them, and looked nothing up.${detail}`,
      "tools_unused",
    );
  else
    await run.notice(
      `${spec.key}/limit`,
      `${name} ${why}, and was asked to answer with what it had.${detail}`,
      "lookups_cut_short",
    );

  const promptTokens = countPromptTokens(
    run,
    spec.seat,
    buildLastPrompt(spec.messages, instructions, lookups, 0).map(toMultipartMessage),
  );
  const room = (freeTokens(spec.seat) - promptTokens) * BYTES_PER_TOKEN;
  const read = Math.min(room, JSON.stringify(lookups).length);
  for (const [attempt, length] of (lookups.length > 0 && room > 0 ? [room, read / 4] : []).entries()) {
    const messages = buildLastPrompt(spec.messages, instructions, lookups, length);
    const outcome = await run.call({ ...spec, key: `${spec.key}/last${attempt + 1}`, messages, toolLoop: "last" });
    if (outcome.ok || !isTooLarge(outcome.failure)) return outcome;
  }
  if (lookups.length > 0)
    await run.notice(
      `${spec.key}/dropped`,
      `What ${name} had looked up did not fit in its last request, so it answered without it.`,
      "lookups_cut_short",
    );
  return run.call(spec);
}
