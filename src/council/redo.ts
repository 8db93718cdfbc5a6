/** A new run that reuses a saved one's paid work, and redoes only the synthesis. */

import { resolvePlan } from "../config/plan.js";
import { getEventPhase } from "../core/fold/older-events.js";
import { foldResult, getStartEvent } from "../core/fold/result.js";
import { describeRedo } from "../core/rules/threads.js";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import type { Plan } from "../core/schema/plan.js";
import type { SeatSpec } from "../core/schema/request.js";
import { findRunToBuildOn } from "../store/unproven.js";
import { type CouncilContext, newRunId, requireStore } from "./context.js";
import type { RunInput } from "./new-run.js";
import { createStartEvent } from "./new-run.js";
import type { ResumeOptions } from "./options.js";
import { resolveRequest } from "./plan-run.js";

export async function prepareSynthesisRedo(
  context: CouncilContext,
  reference: string,
  { models, chairman, ruling, max_usd, run_id = newRunId() }: ResumeOptions & { ruling?: string },
): Promise<RunInput> {
  const store = requireStore(context);
  const { run_id: parent, status } = await findRunToBuildOn(store, reference);
  const events = await store.events(parent);
  const result = foldResult(events, status);
  const { brief, plan } = getStartEvent(events);

  const refuse = (problem: string): never => {
    throw new CouncilError("invalid_request", problem);
  };
  if (status === "running" || status === "queued")
    refuse(`Run ${parent} is still ${status}. Wait for it, or cancel it.`);
  if (result.topology === "vote" && ruling === undefined)
    refuse(`Run ${parent} was a vote, which has no chairman. Ask again with --topology fanout.`);
  if (ruling === undefined && result.synthesis_source === null && status !== "interrupted") {
    refuse(
      `Run ${parent} never reached a chairman (${result.answer_source ?? status}), so there is no synthesis to redo. Ask again.`,
    );
  }
  if (ruling !== undefined && !ruling.trim()) refuse("The ruling is empty. Say what you have decided.");
  if (ruling !== undefined && !result.needs_human && result.disputes.length === 0) {
    refuse(`Run ${parent} left nothing to decide. To take it further, ask with --continue ${parent}.`);
  }

  const { request, objects } = resolveRequest(context, { models, chairman, max_usd });
  const chosen = chairman ? request.chairman : undefined;
  const pool = plan.members.map(({ model, name }): SeatSpec => ({ model, name }));
  // The chairman comes from the current settings. The rest of the plan must stay as it was for the reused calls.
  const currentPlan = resolvePlan(context.settings, {
    request: { tier: plan.tier, topology: "fanout", seed: plan.seed, chairman: chosen ?? plan.chairman.model },
    pool,
    objects,
  });
  const redoPlan: Plan = {
    ...plan,
    chairman: chosen ? currentPlan.chairman : { ...plan.chairman, timeout_ms: currentPlan.chairman.timeout_ms },
    total_ms: Math.max(plan.total_ms, currentPlan.total_ms),
    per_model_ms: currentPlan.per_model_ms,
    max_usd: max_usd ?? plan.max_usd,
    // A vote has no chairman of its own, but a ruling needs one.
    chairman_disabled: false,
    // The user has asked for a new synthesis.
    reuses_runs: undefined,
    fallback: { ...currentPlan.fallback, candidates: plan.fallback.candidates },
    notices: [...plan.notices.filter(({ flag }) => flag), { text: describeRedo(parent) }],
  };

  const first = createStartEvent(context, run_id, {
    brief: { ...brief, ruling: ruling ?? brief.ruling },
    plan: redoPlan,
    parent_run_id: parent,
  });
  const reused = events.filter(isReusableEvent).map((event, index): StoredEvent => {
    const stamp = { run_id, at: first.at, seq: index + 2 };
    return event.type === "call.finished" ? { ...event, ...stamp, reused: true } : { ...event, ...stamp };
  });
  return { objects, past: [first, ...reused], parentEvents: events };
}

/** Calls, lookups, checks and decisions from before stage 3. Everything else follows from them on replay. */
function isReusableEvent(event: StoredEvent): boolean {
  if (event.type === "call.finished" && !event.outcome.ok && event.outcome.failure.status === "cancelled") return false;
  if (event.type === "tool.finished") return true;
  if (event.type === "check.finished") return event.phase === "deliberation";
  return (event.type === "call.finished" || event.type === "decision") && getEventPhase(event) === "deliberation";
}
