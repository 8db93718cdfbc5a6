/**
 * Every model call goes through here. The steps are: replay from the journal, check the limits, send, retry and
 * record.
 */

import type PQueue from "p-queue";
import { costAgainstCap } from "../core/fold/usage-sum.js";
import { keepStart } from "../core/rules/cut-text.js";
import { hasOptionalImages, leaveOutImages } from "../core/rules/images.js";
import { maxTextTokens } from "../core/rules/tokens.js";
import type { Outcome, ResponseSchema } from "../core/schema/call.js";
import type { ToolChoice } from "../core/schema/caller.js";
import type { ResultFlag, Stage } from "../core/schema/constants.js";
import type { CallIdentity, EventBody, RunPhase, StoredEvent, ToolLoopRequest } from "../core/schema/events.js";
import type { Message, MessageInput, MultipartMessage } from "../core/schema/message.js";
import type { Seat } from "../core/schema/plan.js";
import type { ToolDefinition } from "../core/schema/tools.js";
import type { SecretGuard } from "../core/secrets/guard.js";
import type { ModelRequest } from "../providers/model.js";
import type { ModelClient } from "../providers/model-clients.js";
import { attemptRequest } from "./attempt.js";
import type { CircuitBreakers } from "./breakers.js";
import type { RunBudget } from "./budget.js";
import {
  BREAKER_OPEN,
  CANCELLED,
  deadlineFailure,
  NO_LONGER_NEEDED_FAILURE,
  OVER_SPEND_CAP,
  outcomeForUnsentCall,
  RESERVATION_NOT_SAVED,
  timeoutFailure,
} from "./call-failures.js";
import { mustLeaveOutImages, noticeUnseenImages } from "./call-images.js";
import { type Clock, onAbort, sleep } from "./clock.js";
import { computeCallUsage } from "./cost.js";
import { withholdKeysFromReply } from "./guarded-reply.js";
import type { Journal } from "./journal.js";
import { PausableClock } from "./pausable-clock.js";
import { effortWithinLimit, isWorthRetryingAtLowerCap } from "./reply-limit.js";
import { describeRequestMismatch, hashRequest } from "./request-hash.js";
import { getRetryDelay, isLastTryWithSchema } from "./retry.js";
import type { RunTools } from "./run-tools.js";
import type { RequestToReserve } from "./spend.js";

export interface CallSpec<M extends MessageInput = Message> {
  /** The call's place in the topology. On a resume, a finished call with this key is not made again. */
  key: string;
  stage: Stage;
  seat: Seat;
  messages: readonly M[];
  shape?: ResponseSchema;
  /** What the model may call. Its reply may then hold `tool_calls`, and no answer. */
  tools?: readonly ToolDefinition[];
  /** @internal */
  toolChoice?: ToolChoice;
  /** @internal */
  parallelToolCalls?: boolean;
  /** @internal */
  toolLoop?: ToolLoopRequest;
  /** The run can do without this call, so it is made only if the spend cap could still pay to send it to these seats. */
  leavesRoomFor?: readonly Seat[];
  /** The stage found this model's breaker open and can do without it, so the call is refused and recorded. */
  breakerOpen?: boolean;
  /** Ends the call early, when its reply is no longer needed. */
  release?: AbortSignal;
  /**
   * Without this reply the chairman would have nothing to read, so the call may use the time reserved for the
   * chairman.
   */
  isLastHope?: boolean;
  /** Only an extended fallback may run past the run's deadline. */
  pastDeadline?: boolean;
}

export interface CallContext {
  runId: string;
  journal: Journal;
  clock: Clock;
  cancel: AbortSignal;
  /**
   * Events that the topology produced after a cancel. They affect this result but are not stored, so that a resume
   * does not treat them as the council's findings.
   */
  provisional: StoredEvent[];
  breakers: CircuitBreakers;
  budget: RunBudget | null;
  /** Epoch milliseconds: when the run must end, and when the stages before the synthesis must. */
  deadline: { run: number; stages: number; setting: string; extend?(ms: number): void };
  clientFor(seat: Seat): ModelClient;
  /** @internal */
  runTools: RunTools;
  guard: SecretGuard;
}

/** A call as the run hands it over. Only the synthesis phase may use the time and money kept for the chairman. */
export interface PendingModelCall extends CallSpec<MultipartMessage> {
  phase: RunPhase;
  /** Another run has paid for this call, so nothing is sent. */
  cachedOutcome?: Outcome;
  /** The reply that an earlier run got to this very request. */
  findReusableReply?(key: string, seat: Seat, requestHash: string): { outcome: Outcome; run_id: string } | undefined;
  notice(key: string, text: string, flag?: ResultFlag): Promise<void>;
}

const MAX_BROKEN_REPLY_LENGTH = 8000;

export async function callModel(context: CallContext, spec: PendingModelCall): Promise<Outcome> {
  const { cachedOutcome } = spec;
  const request_hash = hashRequest(spec);
  const stored = context.journal.findByKey(spec.key);
  // A redo with another chairman inherits the old one's calls, and must make them again.
  if (stored?.type === "call.finished" && !(stored.reused && stored.model !== spec.seat.model)) {
    const mismatch = describeRequestMismatch(stored, request_hash);
    if (mismatch) await spec.notice(mismatch.key, mismatch.text);
    if (stored.without_images) await noticeUnseenImages(spec);
    return stored.outcome;
  }

  const identity: CallIdentity = { key: spec.key, stage: spec.stage, seat: spec.seat.name, model: spec.seat.model };
  const finished = {
    type: "call.finished",
    ...identity,
    phase: spec.phase,
    request_hash,
    ...(spec.toolLoop && { tool_loop: spec.toolLoop }),
  } as const;
  if (context.cancel.aborted) {
    const outcome = outcomeForUnsentCall(CANCELLED);
    context.provisional.push(context.journal.stamp({ ...finished, outcome }));
    return outcome;
  }
  if (cachedOutcome) {
    await context.journal.append({ ...finished, outcome: cachedOutcome, reused: true });
    return cachedOutcome;
  }
  const earlier = spec.findReusableReply?.(spec.key, spec.seat, request_hash);
  if (earlier) {
    const outcome = { ...context.guard.withholdKeys(earlier.outcome), usage: null, latency_ms: 0 };
    await context.journal.append({ ...finished, outcome, reused: true, reused_from: earlier.run_id });
    return outcome;
  }
  const outcome = spec.breakerOpen ? outcomeForUnsentCall(BREAKER_OPEN) : await callWithLimits(context, spec, identity);
  const wasUnseen = outcome.usage !== null && mustLeaveOutImages(context, spec);
  await context.journal.append({ ...finished, outcome, ...(wasUnseen && { without_images: true }) });
  if (wasUnseen) await noticeUnseenImages(spec);
  // A process that was paused wakes to find its calls timed out and its run lost. That says nothing of the models.
  if (context.cancel.reason !== "lost") await context.breakers.tell(spec.seat.model, outcome);
  return outcome;
}

/** Every way to stop a call aborts one signal, with the failure to report as its reason. */
async function callWithLimits(context: CallContext, spec: PendingModelCall, identity: CallIdentity): Promise<Outcome> {
  const { clock, deadline } = context;
  const stop = new AbortController();
  const endsAt = spec.pastDeadline
    ? Infinity
    : spec.phase === "synthesis" || spec.isLastHope
      ? deadline.run
      : deadline.stages;
  const stopAtDeadline = (): void =>
    stop.abort(deadlineFailure(endsAt === deadline.run, context.journal.describeDeadlineRemedy(deadline.setting)));
  const cleanups = [
    onAbort(context.cancel, () => stop.abort(CANCELLED)),
    onAbort(spec.release, () => stop.abort(NO_LONGER_NEEDED_FAILURE)),
    clock.after(endsAt - clock.now(), stopAtDeadline),
  ];
  if (endsAt <= clock.now()) stopAtDeadline();
  try {
    cleanups.push(await acquireSlot(context.clientFor(spec.seat).queue, stop.signal));
    return await callWithRetries(context, spec, { identity, stop, endsAt });
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
}

/** Waits for a free slot in a queue, and returns the function that releases it. */
export function acquireSlot(queue: PQueue | null, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve) => {
    if (!queue) return resolve(() => {});
    queue
      .add(() => new Promise<void>((releaseSlot) => resolve(releaseSlot)), { signal })
      .catch(() => resolve(() => {}));
  });
}

async function callWithRetries(
  context: CallContext,
  spec: PendingModelCall,
  { identity, stop, endsAt }: { identity: CallIdentity; stop: AbortController; endsAt: number },
): Promise<Outcome> {
  const { journal, budget } = context;
  // The model's own clock stops while we wait for the store, so that the wait cannot time it out.
  const clock = new PausableClock(context.clock);
  const record = (event: EventBody): Promise<void> => clock.pauseDuring(journal.append(event));
  const { seat, stage } = spec;
  const client = context.clientFor(seat);
  let streamed = "";
  const onDelta = (channel: "text" | "reasoning", text: string): void => {
    if (channel === "text" && streamed.length < MAX_BROKEN_REPLY_LENGTH) streamed += text;
    journal.publish({ type: "call.delta", key: spec.key, stage, seat: seat.name, model: seat.model, channel, text });
  };
  const broken: Pick<Outcome, "broken_replies"> = {};
  /** The output cap that the account's credit can pay for, once the provider has named one. */
  let affordableTokens: number | undefined;
  let avoidsSchema = false;

  let startedAt: number | undefined;
  let cancelTimer = (): void => {};
  try {
    for (let attempt = 1; ; attempt++) {
      const { request, toReserve } = buildRequest(context, spec, affordableTokens);
      const reservation = await budget?.spend.reserve(toReserve, stop.signal);
      if (stop.signal.aborted || reservation === null) {
        reservation?.settle(null, 0);
        return { ...outcomeForUnsentCall(stop.signal.reason ?? OVER_SPEND_CAP), ...broken };
      }
      // The timeout starts only now that the call has left our own queues, and covers its retries.
      if (startedAt === undefined) cancelTimer = clock.after(seat.timeout_ms, () => stop.abort(timeoutFailure(seat)));
      startedAt ??= clock.now();

      // This is what counts if the process dies before the request ends.
      const estimate = reservation?.keepIfUnknown(toReserve.estimate) ?? toReserve.estimate;
      await record({ type: "call.started", ...identity, attempt, estimate });
      if (reservation && !(await clock.pauseDuring(journal.secureReservation(costAgainstCap(estimate), stop.signal))))
        stop.abort(RESERVATION_NOT_SAVED);
      const {
        notices = [],
        isSchemaSuspect,
        ...result
      } = await withholdKeysFromReply(context.guard.keys, onDelta, (onDelta) =>
        attemptRequest(client, { ...request, avoidsSchema, onDelta }, stop),
      );
      result.usage = reservation?.keepIfUnknown(result.usage) ?? result.usage;
      reservation?.settle(result.usage, result.ok ? maxTextTokens(result.text) : 0);
      const latency_ms = clock.now() - startedAt;
      for (const { key, text } of notices)
        await spec.notice(`reply/${seat.name}/${key}`, context.guard.keys.withhold(`${seat.name} ${text}`));
      if (result.ok) return { ...result, ...broken, latency_ms };
      if (streamed.trim())
        broken.broken_replies = [...(broken.broken_replies ?? []), keepStart(streamed, MAX_BROKEN_REPLY_LENGTH)];
      streamed = "";

      const { failure } = result;
      const timeLeft = Math.min(seat.timeout_ms - latency_ms, endsAt - context.clock.now());
      const isChairmanAttempt = stage === "synthesis" || (stage === "repair" && spec.phase === "synthesis");
      const mayRetry = !isChairmanAttempt && stage !== "probe";
      const dropsSchema = isSchemaSuspect === true && isLastTryWithSchema(failure, attempt);
      avoidsSchema ||= dropsSchema;
      const retryable = failure.retryable || dropsSchema;
      let wait_ms = mayRetry
        ? getRetryDelay({ ...failure, retryable }, attempt, timeLeft, context.runId + spec.key)
        : null;
      // Nothing was written or billed, so even for the chairman this is part of the one attempt.
      if (affordableTokens === undefined && isWorthRetryingAtLowerCap(failure, request)) {
        [affordableTokens, wait_ms] = [failure.affordable_tokens, 0];
        const text = `The account's credit did not cover the longest reply that ${seat.name} might write, so it was asked again with a limit of ${affordableTokens} tokens. Add credit to lift the limit.`;
        await spec.notice(`credit/${seat.name}`, text);
      }
      // The same holds for a refusal of images. Once it is recorded, the next request leaves them out.
      if (failure.cause === "no_images" && hasOptionalImages(request.messages)) wait_ms = 0;
      if (wait_ms === null) return { ...result, ...broken, failure, latency_ms };
      await record({ type: "call.retrying", ...identity, failure, usage: result.usage, wait_ms });
      await sleep(clock, wait_ms, stop.signal);
    }
  } finally {
    cancelTimer();
  }
}

/** A call's request within its limits, and what a spend cap must reserve for it. */
export function buildRequest(
  context: CallContext,
  spec: Omit<PendingModelCall, "key" | "notice">,
  affordableTokens?: number,
): { request: Omit<ModelRequest, "signal" | "onDelta">; toReserve: RequestToReserve } {
  const { budget, clientFor } = context;
  const { stage, seat, shape, tools, toolChoice, parallelToolCalls, leavesRoomFor, phase } = spec;
  const messages = mustLeaveOutImages(context, spec) ? leaveOutImages(spec.messages) : spec.messages;
  const client = clientFor(seat);
  const max_tokens = affordableTokens ?? seat.max_tokens ?? budget?.outputCap;
  const reasoning_effort = effortWithinLimit(seat, client, max_tokens);
  const limits = { max_tokens, reasoning_effort, context_tokens: seat.context_tokens };
  const request = { stage, messages, shape, tools, toolChoice, parallelToolCalls, ...limits };
  const estimate = computeCallUsage(null, { request, received: "" }, client);
  const laterRequests = (budget ? leavesRoomFor : undefined)?.map((other) => {
    const limited = { ...request, max_tokens: other.max_tokens ?? budget?.outputCap };
    return computeCallUsage(null, { request: limited, received: "" }, clientFor(other));
  });
  return {
    request,
    toReserve: { estimate, maxReplyTokens: max_tokens ?? 0, isChairman: phase === "synthesis", laterRequests },
  };
}
