/** Calls the primary chairman once, and then at most one fallback chairman. */

import { EMPTY_CHAIRMAN_FIELDS } from "../core/fold/result.js";
import {
  canonicalModelId,
  type FallbackTimeLimit,
  fallbackBudget,
  fallbackCandidates,
  getFallbackTrigger,
  shouldCallFallback,
} from "../core/rules/fallback.js";
import type { Failure, Outcome, ResponseSchema, SuccessfulReply } from "../core/schema/call.js";
import type { FallbackOutcome, FallbackTrigger } from "../core/schema/constants.js";
import type { MessageInput } from "../core/schema/message.js";
import type { Seat } from "../core/schema/plan.js";
import type { CallSpec } from "../runtime/call.js";
import type { Run } from "../runtime/run.js";
import { listAnswerAuthors } from "./answer.js";
import { type ChairmanAttempts, recordChairmanOutcome } from "./chairman-outcome.js";
import { type ReplyReader, requestStructuredReply } from "./structured-reply.js";

export interface ChairmanTask {
  /** `quick` asks for a short synthesis, for an attempt past the deadline. */
  messages(quick: boolean, seat: Seat): MessageInput[];
  /** Makes one attempt, with any repair, in place of one plain call. */
  request?(call: CallSpec<MessageInput>): Promise<Outcome>;
  /** A fallback that is known not to call tools would be no use. */
  needsTools?: boolean;
  shape?: ResponseSchema;
  /** For a structured reply. If this cannot read it, one repair is requested as part of the same attempt. */
  reader?: ReplyReader<unknown>;
}

export interface Synthesis extends SuccessfulReply {
  seat: Seat;
}

/** What to do about a failed chairman. It is stored, so that a resume cannot make a second fallback attempt. */
export interface FallbackChoice {
  trigger: FallbackTrigger;
  candidate: Seat | null;
  reason: string;
  /** The time limit for the candidate's call, or the reason that it is not called. */
  verdict: FallbackTimeLimit | Exclude<FallbackOutcome, "succeeded" | "failed">;
  overSpendCap?: true;
}

const OVER_SPEND_CAP = {
  reason: "it could have exceeded the spend cap (raise --max-usd)",
  verdict: "no_budget",
  overSpendCap: true,
} as const;

/**
 * Null when no chairman wrote anything, in which case the caller uses a member's answer. Call it only once in a run.
 */
export async function callChairmanWithFallback(run: Run, task: ChairmanTask): Promise<Synthesis | null> {
  const { chairman, chairman_disabled, fallback } = run.plan;
  run.beginSynthesis();
  if (chairman_disabled) {
    await run.record("synthesis/finished", {
      type: "chairman.finished",
      chairman: { ...EMPTY_CHAIRMAN_FIELDS, synthesis_source: "disabled" },
    });
    return null;
  }
  const synthesise = async (
    key: string,
    seat: Seat,
    options: { breakerOpen?: boolean; pastDeadline?: boolean },
  ): Promise<Outcome> => {
    const call: CallSpec<MessageInput> = {
      key: `synthesis/${key}`,
      stage: "synthesis",
      seat,
      messages: task.messages(options.pastDeadline ?? false, seat),
      shape: task.shape,
      ...options,
    };
    if (task.reader) return (await requestStructuredReply(run, call, task.reader)).outcome;
    return task.request ? task.request(call) : run.call(call);
  };

  // An open breaker skips the chairman only if a fallback will really be called. Otherwise there is nothing to lose
  // by trying it.
  const breaker = await run.decide("synthesis/breaker", async () => {
    const open = !(await run.breakers.admits(chairman.model));
    const choice = open ? await chooseFallback(run, task, "circuit_open") : null;
    return { open, bypass: typeof choice?.verdict === "object" ? choice : null };
  });
  const primary = await synthesise("primary", chairman, { breakerOpen: breaker.bypass !== null });
  const attempts: ChairmanAttempts = { primary, breakerOpen: breaker.open, choice: null, fallbackAttempt: null };

  const trigger = primary.ok || fallback.mode === "off" ? null : getFallbackTrigger(primary.failure);
  if (trigger && !primary.ok) {
    const choice = await run.decide(
      "synthesis/token",
      () => breaker.bypass ?? chooseFallback(run, task, trigger, primary.failure),
    );
    attempts.choice = choice;
    if (choice.candidate && typeof choice.verdict === "object") {
      const timeout_setting = choice.verdict.extended
        ? "LLM_COUNCIL_CHAIRMAN_FALLBACK_MIN_BUDGET_CEILING"
        : `timeouts.${run.plan.tier}`;
      const seat = { ...choice.candidate, timeout_ms: choice.verdict.ms, timeout_setting };
      const attempt = await synthesise("fallback", seat, { pastDeadline: choice.verdict.extended });
      // The cap had room when the fallback was chosen, but a resume prices the request again.
      if (!attempt.ok && attempt.failure.status === "spend_cap" && !run.wasStarted("synthesis/fallback"))
        attempts.choice = { ...choice, ...OVER_SPEND_CAP };
      else attempts.fallbackAttempt = attempt;
    }
  }

  await recordChairmanOutcome(run, attempts, async () => (await findFallbackCandidate(run, task, "none")).candidate);
  if (primary.ok) return { ...primary, seat: chairman };
  return attempts.fallbackAttempt?.ok && attempts.choice?.candidate
    ? { ...attempts.fallbackAttempt, seat: attempts.choice.candidate }
    : null;
}

async function chooseFallback(
  run: Run,
  task: ChairmanTask,
  trigger: FallbackTrigger,
  failure?: Failure,
): Promise<FallbackChoice> {
  const { fallback, per_model_ms } = run.plan;
  const { candidate, reason } = await findFallbackCandidate(run, task, trigger, failure);
  if (!shouldCallFallback(fallback, run.id)) return { trigger, candidate, reason, verdict: "shadow" };
  if (!candidate) return { trigger, candidate, reason, verdict: "no_candidate" };

  const timeLimit = fallbackBudget(fallback, run.timeLeft(), per_model_ms);
  if (!timeLimit) {
    const remedy = `raise timeouts.${run.plan.tier}, or set LLM_COUNCIL_CHAIRMAN_FALLBACK_EXTEND=true`;
    return {
      trigger,
      candidate,
      reason: `it would have had less than the minimum of ${fallback.min_budget_ms / 1000} s (${remedy})`,
      verdict: "no_budget",
    };
  }
  if (!run.affords({ seat: candidate, messages: task.messages(timeLimit.extended, candidate) }))
    return { trigger, candidate, ...OVER_SPEND_CAP };
  return { trigger, candidate, reason, verdict: timeLimit };
}

async function findFallbackCandidate(
  run: Run,
  { needsTools }: ChairmanTask,
  trigger: FallbackTrigger | "none",
  failure?: Failure,
): Promise<{ candidate: Seat | null; reason: string }> {
  const { chairman, fallback } = run.plan;
  const models = [
    ...new Set(fallback.candidates.flatMap(({ seat, barred }) => (barred ? [] : canonicalModelId(seat.model)))),
  ];
  const breakerStatuses = await Promise.all(models.map((model) => run.breakers.position(model)));
  const calls = run.finishedCalls();
  // In the other modes the candidates are only named, and the run has no client for them.
  const skipsToolless = needsTools && (fallback.mode === "on" || fallback.mode === "canary");
  const { seats, reason } = fallbackCandidates({
    primary: chairman,
    candidates: fallback.candidates.filter(
      ({ seat, barred }) => !skipsToolless || barred || run.accepts(seat, "tools"),
    ),
    trigger,
    creditSpent: failure?.cause === "credit",
    open: models.filter((_, index) => breakerStatuses[index] === "open"),
    answered: listAnswerAuthors(run),
    failed: calls.filter(({ outcome }) => !outcome.ok).map(({ model }) => model),
  });
  return { candidate: seats[0] ?? null, reason };
}
