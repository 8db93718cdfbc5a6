/** `--reuse`: a request that an earlier run of the same question sent is answered with that run's reply. */
import { eventsOfType, getStartEvent } from "../core/fold/result.js";
import type { Outcome } from "../core/schema/call.js";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import type { Plan, Seat } from "../core/schema/plan.js";
import type { RunSummary } from "../core/schema/result.js";
import type { RunDependencies } from "../runtime/run.js";
import { listAllSeats } from "../runtime/seats.js";
import { toExactSearchKey } from "../store/insert-run.js";
import { type CouncilContext, requireStore } from "./context.js";

/** Runs from version 0.1.0, and those in a program's own store, are found by text, along with other questions' runs. */
const MAX_RUNS_SEARCHED = 50;
const MAX_RUNS_REUSED = 10;

/**
 * The newest saved runs of this question. The seed decides the order in which reviewers read the answers, so their
 * requests are the same only under the seed of an earlier run by the same members.
 */
export async function findRunsToReuse(
  context: CouncilContext,
  question: string,
  { members, topology }: Plan,
): Promise<{ runIds: string[]; seed: number | undefined }> {
  const store = requireStore(context);
  if (store.isUnproven)
    throw new CouncilError(
      "untrusted",
      "These saved runs may be a stranger's, so their replies are not reused. If they are yours, run `llm-council trust`.",
    );
  const { value: asked } = await context.guard.redact(question, "the question");
  const found: { run_id: string; plan: Plan }[] = [];
  const search = async (text: string): Promise<RunSummary[]> =>
    (await store.list({ search: text, literal: true, limit: MAX_RUNS_SEARCHED })).runs;
  const exact = await search(toExactSearchKey(asked));
  for (const { run_id, question: start } of exact.length > 0 ? exact : await search(asked)) {
    if (!asked.startsWith(start)) continue;
    const events = await readIfWhole(context, run_id);
    if (events.length > 0 && getStartEvent(events).brief.question === asked) found.push(getStartEvent(events));
    if (found.length === MAX_RUNS_REUSED) break;
  }
  const namesOf = (seats: readonly Seat[]): string => JSON.stringify(seats.map(({ name }) => name));
  const alike = found.filter(({ plan }) => namesOf(plan.members) === namesOf(members));
  const nearest = alike.find(({ plan }) => plan.topology === topology) ?? alike[0];
  // Its replies come first, so that the later stages' requests are the ones that it went on to send.
  const runIds = [...new Set([...(nearest ? [nearest] : []), ...found].map(({ run_id }) => run_id))];
  return { runIds, seed: nearest?.plan.seed };
}

/**
 * A reply is reused only for the same place in the topology. So a model that holds two seats, or is sampled twice,
 * never gives one reply for both. A second opinion is there to be independent of what came before, and is never reused.
 */
export async function loadReusableReplies(
  context: CouncilContext,
  plan: Plan,
): Promise<RunDependencies["findReusableReply"]> {
  if (!plan.reuses_runs?.length) return undefined;
  const replies = new Map<string, { outcome: Outcome; run_id: string }>();
  for (const run_id of plan.reuses_runs.toReversed()) {
    const events = await readIfWhole(context, run_id);
    const seats = events.length > 0 ? listAllSeats(getStartEvent(events).plan) : [];
    for (const call of eventsOfType(events, "call.finished")) {
      const { key, seat: name, model, request_hash, outcome, without_images } = call;
      // An evaluation hands a topology answers that were written for other requests, or that came with the user's rows.
      if (call.reused && !call.reused_from) continue;
      if (!outcome.ok || outcome.truncated || without_images || !request_hash) continue;
      const seat = seats.find((each) => each.name === name && each.model === model);
      if (seat) replies.set(identifyRequest(key, seat, request_hash), { outcome, run_id });
    }
  }
  return (key, seat, requestHash) =>
    seat.name === plan.second_opinion?.name ? undefined : replies.get(identifyRequest(key, seat, requestHash));
}

/** The hash covers the model, the messages and the form of the reply. */
function identifyRequest(
  key: string,
  { endpoint, remote_id, reasoning_effort, max_tokens }: Seat,
  hash: string,
): string {
  return JSON.stringify([key, endpoint, remote_id, reasoning_effort, max_tokens, hash]);
}

/** A run that is damaged, or has since been deleted, has nothing to reuse. */
function readIfWhole(context: CouncilContext, runId: string): Promise<StoredEvent[]> {
  return requireStore(context)
    .events(runId)
    .catch((error) => (error instanceof CouncilError ? [] : Promise.reject(error)));
}
