import { describeFailedCitations } from "../report/sources.js";
import { describeFailure } from "../rules/failure.js";
import { sumOf } from "../rules/logit.js";
import { isLookupRequest } from "../rules/lookups.js";
import { readShortAnswer } from "../rules/short-answer.js";
import { TOOL_TURN_TOPOLOGY } from "../schema/caller.js";
import { DEGRADED_FLAGS, type ResultFlag } from "../schema/constants.js";
import { CouncilError } from "../schema/errors.js";
import type { CouncilEvent, EventOfType } from "../schema/events.js";
import type { Member, Notice } from "../schema/plan.js";
import type { ChairmanFields, MemberResult, Result, RunStatus } from "../schema/result.js";
import { foldSources } from "./sources.js";
import { foldUsage } from "./usage.js";

export const EMPTY_CHAIRMAN_FIELDS: ChairmanFields = {
  synthesis_source: null,
  chairman_model: null,
  chairman_model_used: null,
  chairman_self_reviewing: false,
  chairman_fallback_outcome: null,
  chairman_fallback_reason: null,
  chairman_fallback_candidate: null,
  chairman_fallback_self_reviewing: false,
  error_status: null,
  error_detail: null,
};

const NEEDS_HUMAN_FLAGS: readonly ResultFlag[] = ["value_dispute", "agreement_unconfirmed", "deadlock"];

export function eventsOfType<Type extends CouncilEvent["type"]>(
  events: readonly CouncilEvent[],
  type: Type,
): EventOfType<Type>[] {
  return events.filter((event): event is EventOfType<Type> => event.type === type);
}

export function getStartEvent(events: readonly CouncilEvent[]): EventOfType<"run.started"> {
  const [first] = events;
  if (first?.type !== "run.started") throw new CouncilError("storage", "This run's journal has no beginning.");
  return first;
}

/** What reads the models' texts. They are passed in, since they are most of this code's weight in the web page. */
export interface TextReaders {
  readShortAnswer: typeof readShortAnswer;
  foldSources: typeof foldSources;
}

/**
 * The result of a run, whole or so far. `unfinished` is the status to give while no answer has been
 * chosen, since the events alone cannot tell a live run from one whose process died.
 */
export function foldResult(events: readonly CouncilEvent[], unfinished: RunStatus = "running"): Result {
  return foldResultWith({ readShortAnswer, foldSources }, events, unfinished);
}

export function foldResultWith(readers: TextReaders, events: readonly CouncilEvent[], unfinished: RunStatus): Result {
  const last = events.at(-1);
  if (last?.type === "run.finished") return last.result;

  const { run_id, at, brief, plan, parent_run_id } = getStartEvent(events);
  const conclusion = eventsOfType(events, "answer.chosen").at(-1)?.conclusion;
  const members = plan.members.map((member) => buildMemberResult(member, events, readers, plan.topology === "gate"));
  const lookups = eventsOfType(events, "tool.finished");
  const reading = readers.foldSources({ plan, brief, lookups }, members, conclusion?.answer ?? null);
  const notices = [
    ...plan.notices,
    ...eventsOfType(events, "notice"),
    ...describeFailedCitations(reading),
    ...describeReuse(events),
  ];
  const flags = [...new Set(notices.flatMap(({ flag }) => flag ?? []))];
  const degraded = DEGRADED_FLAGS.some((flag) => flags.includes(flag));
  const hasAnswer = typeof conclusion?.answer === "string";

  return {
    run_id,
    status: !conclusion ? unfinished : !hasAnswer ? "failed" : degraded ? "degraded" : "complete",
    question: brief.question,
    ...(brief.images && { images: brief.images.map(({ name }) => name) }),
    topology: eventsOfType(events, "plan.changed").at(-1)?.changes.topology ?? plan.topology,
    tier: plan.tier,
    seed: plan.seed,
    parent_run_id,
    started_at: at,
    duration_ms: activeDurationMs(events),
    answer: null,
    answer_model: null,
    answer_source: null,
    short_answer: null,
    dissent: null,
    unsupported_claims: [],
    verdict: null,
    verdict_source: null,
    checked: null,
    object: null,
    ...conclusion,
    ...(eventsOfType(events, "chairman.finished").at(-1)?.chairman ?? EMPTY_CHAIRMAN_FIELDS),
    // A vote may end before every member was needed.
    members:
      conclusion || plan.topology === TOOL_TURN_TOPOLOGY
        ? members.filter(({ status }) => status !== "pending")
        : members,
    reviews: eventsOfType(events, "review.finished").map(({ review }) => review),
    rankings: eventsOfType(events, "rankings.tallied").at(-1)?.rankings ?? [],
    disputes: eventsOfType(events, "disputes.routed").at(-1)?.disputes ?? [],
    rounds: eventsOfType(events, "round.finished").map(({ round }) => round),
    ...reading,
    checks: eventsOfType(events, "check.finished").map(({ check }) => check),
    ...(plan.calibration && { calibration: plan.calibration }),
    flags,
    needs_human: NEEDS_HUMAN_FLAGS.some((flag) => flags.includes(flag)),
    notices: notices.flatMap(({ text }) => text ?? []),
    usage: foldUsage(events),
  };
}

function describeReuse(events: readonly CouncilEvent[]): Notice[] {
  const calls = eventsOfType(events, "call.finished").filter(({ outcome }) => outcome.ok);
  const sources = calls.flatMap(({ reused_from }) => reused_from ?? []);
  const runs = [...new Set(sources)].sort().join(", ");
  const text = `${sources.length} of this run's ${calls.length} replies were not asked for again, but reused from run ${runs}.`;
  return sources.length > 0 ? [{ flag: "reused", text }] : [];
}

/** Excludes time spent in a queue, and between an interruption and the resume. */
function activeDurationMs(events: readonly CouncilEvent[]): number {
  return events.reduce((sum, event, index) => {
    const previous = events[index - 1];
    const followsAWait = event.type === "run.resumed" || event.type === "run.dequeued";
    return previous && !followsAWait ? sum + Date.parse(event.at) - Date.parse(previous.at) : sum;
  }, 0);
}

function buildMemberResult(
  { model, name, label }: Member,
  events: readonly CouncilEvent[],
  readers: TextReaders,
  answersInParts: boolean,
): MemberResult {
  const resumedAt = eventsOfType(events, "run.resumed").at(-1)?.seq ?? 0;
  const requests = eventsOfType(events, "call.finished").filter(
    ({ seat, seq, outcome }) =>
      seat === name && (seq > resumedAt || outcome.ok || outcome.failure.status !== "cancelled"),
  );
  const calls = requests.filter((request) => !isLookupRequest(request));
  const lookups = eventsOfType(events, "tool.finished")
    .filter(({ seat, purpose }) => seat === name && purpose === "answer")
    .sort((a, b) => a.index - b.index);
  const lookupMs = sumOf([
    ...requests
      .filter((each) => each.stage === "answer" && isLookupRequest(each))
      .map(({ outcome }) => outcome.latency_ms),
    ...lookups.map(({ latency_ms }) => latency_ms),
  ]);
  // A critic in a sequence never answers, so its status comes from its critique.
  const answerCalls = calls.filter(({ stage }) => stage === "answer");
  const outcome = answerCalls.at(-1)?.outcome;
  const replies = (answersInParts ? answerCalls : answerCalls.slice(-1))
    .sort((a, b) => a.key.localeCompare(b.key, "en", { numeric: true }))
    .flatMap((call) => (call.outcome.ok ? call.outcome : []));
  const lastOutcome = outcome ?? calls.findLast(({ stage }) => stage === "review" || stage === "revise")?.outcome;
  const position = eventsOfType(events, "round.finished")
    .flatMap(({ round }) => round.positions)
    .findLast((candidate) => candidate.label === label);
  const reply = outcome?.ok ? outcome : null;
  const retry = eventsOfType(events, "check.finished").findLast(
    ({ check }) => check.name === name && check.candidate === "retry",
  );
  const shortAnswerText = retry ?? reply;
  const validated = eventsOfType(events, "member.validated").findLast((event) => event.label === label);
  const failure = position ? null : lastOutcome?.ok === false ? lastOutcome.failure : (validated?.failure ?? null);
  const firstAnswer =
    validated?.answer?.text ?? (replies.length > 0 ? replies.map(({ text }) => text).join("\n\n") : null);
  const shortAnswer = validated
    ? (!retry && validated.answer?.short_answer) || null
    : shortAnswerText && readers.readShortAnswer(shortAnswerText.text);
  return {
    model,
    name,
    label,
    status: failure?.status ?? (lastOutcome || position ? "ok" : "pending"),
    answer: position?.text ?? retry?.text ?? firstAnswer,
    reasoning: reply?.reasoning || null,
    short_answer: position ? position.short_answer : shortAnswer,
    late: eventsOfType(events, "member.late").some((late) => late.label === label),
    truncated: retry?.truncated ?? validated?.answer?.truncated ?? replies.some(({ truncated }) => truncated),
    latency_ms: lastOutcome ? lastOutcome.latency_ms + lookupMs : null,
    error_detail: failure && describeFailure(failure),
    lookups: lookups.map(({ tool, input, result }) => ({ tool, input, ok: result.ok })),
  };
}
